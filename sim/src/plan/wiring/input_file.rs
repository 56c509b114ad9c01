//! Gives each node, and each group of Model Exchange FMUs, its columns of an input table.

use std::collections::BTreeMap;

use crate::grid::Grid;
use crate::sources::{NumberColumn, Series, Source};
use crate::values::Values;
use fmi_system::{ColumnValues, InputColumn, InputTable};

use super::exchange::add;
use super::slots::Wiring;

/// The share of a time that is rounding error, when another tool has summed it from its steps.
const ROUNDING: f64 = 1e-12;

/// Moves a time like 0.30000000000000004 onto its point of the grid, so that its row is not a step
/// late. A time that closely follows another stays: that is how some files write a jump.
fn on_grid(times: &[f64], grid: &Grid) -> Vec<f64> {
    let (mut before, mut moved_to) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
    let moved = |&time: &f64| {
        if time != before {
            let point = grid.time(grid.index_at(time));
            let error = ROUNDING * time.abs().max(grid.step);
            let is_late = point < time && time - point <= error && before < point - error;
            (before, moved_to) = (time, if is_late { point } else { time });
        }
        moved_to
    };
    times.iter().map(moved).collect()
}

fn add_column(series: &mut Series, column: &InputColumn, slot: u32) {
    match column.values.clone() {
        ColumnValues::Numbers(values) => series.numbers.push(NumberColumn {
            slot,
            interpolate: column.interpolate,
            values,
        }),
        ColumnValues::Texts(texts) => series.texts.push((slot, texts)),
    }
}

impl Wiring<'_> {
    pub fn feed(&mut self, table: &InputTable) {
        let times = on_grid(&table.times, &self.plan.timing.grid);
        let mut slots = Vec::new();
        let mut series: BTreeMap<usize, Series> = BTreeMap::new();
        self.feed_groups(table, &times);
        for column in &table.columns {
            if self.plan.groups.locate(column.port.model).is_some() {
                continue;
            }
            let node = self.plan.node_of[column.port.model];
            let slot = self.new_slot(node, matches!(column.values, ColumnValues::Texts(_)));
            let own = series.entry(node).or_insert_with(|| Series {
                times: times.clone(),
                ..Series::default()
            });
            add_column(own, column, slot);
            slots.push((column.port, node, slot));
        }
        let mut at_start = BTreeMap::new();
        for (index, series) in series {
            let node = &mut self.plan.nodes[index];
            let mut values = node.schedule.new_slots();
            series.sample(node.schedule.grid.start, &mut 0, &mut values);
            at_start.insert(index, values);
            node.table.series.push(series);
        }
        for (port, node, slot) in slots {
            self.set_input(port, Source::Slot(slot));
            self.start_from(port, &at_start[&node], slot);
        }
    }

    /// Gives the groups their columns of a table, whose rows are at `times`.
    fn feed_groups(&mut self, table: &InputTable, times: &[f64]) {
        let mut all = BTreeMap::<usize, (Series, Vec<_>)>::new();
        for column in &table.columns {
            let Some((_, member)) = self.plan.groups.locate(column.port.model) else {
                continue;
            };
            let key = self.plan.system.key(column.port);
            let first = self.plan.groups.first(column.port.model);
            let (series, fed) = all.entry(first).or_default();
            let group = self.group(first);
            let slot = group.new_slot(key.is_text());
            add_column(series, column, slot);
            let transfer = match column.interpolate {
                true => &mut group.continuous[0],
                false => &mut group.discrete[member],
            };
            add(&mut transfer.writes, member, (key, Source::Slot(slot)));
            fed.push((column.port, slot));
        }
        let start = self.plan.timing.grid.start;
        for (first, (mut series, fed)) in all {
            let group = self.group(first);
            let mut values = Values::with_lengths(group.number_slots, group.text_slots);
            series.times = times.to_vec();
            series.sample(start, &mut 0, &mut values);
            group.tables.push(series);
            for (port, slot) in fed {
                self.start_from(port, &values, slot);
            }
        }
    }
}
