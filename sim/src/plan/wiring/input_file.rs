//! Gives each node its columns of an input table.

use std::collections::BTreeMap;

use crate::grid::Grid;
use crate::sources::{NumberColumn, Series, Source};
use crate::values::Key;
use fmi_system::{ColumnValues, InputTable};

use super::slots::Wiring;

/// The share of a time that is rounding error, when another tool has summed it from its steps.
const ROUNDING: f64 = 1e-12;

/// Moves a time like 0.30000000000000004 onto its point of the grid, so that its row is not a step
/// late. A time that closely follows another stays: that is how some files write a jump.
fn on_grid(times: &[f64], grid: &Grid) -> Vec<f64> {
    let (mut before, mut moved_to) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
    let moved = |&time: &f64| {
        if time != before {
            let (point, error) = (
                grid.time(grid.index_at(time)),
                ROUNDING * time.abs().max(grid.step),
            );
            let is_late = point < time && time - point <= error && before < point - error;
            (before, moved_to) = (time, if is_late { point } else { time });
        }
        moved_to
    };
    times.iter().map(moved).collect()
}

impl Wiring<'_> {
    pub fn feed(&mut self, table: &InputTable) {
        let times = on_grid(&table.times, &self.plan.timing.grid);
        let mut slots = Vec::new();
        let mut series: BTreeMap<usize, Series> = BTreeMap::new();
        self.feed_groups(table, &times);
        for column in &table.columns {
            if self.plan.groups.place(column.port.model).is_some() {
                continue;
            }
            let node = self.plan.node_of[column.port.model];
            let slot = self.new_slot(node, matches!(column.values, ColumnValues::Texts(_)));
            let own = series.entry(node).or_insert_with(|| Series {
                times: times.clone(),
                ..Series::default()
            });
            match column.values.clone() {
                ColumnValues::Numbers(values) => own.numbers.push(NumberColumn {
                    slot,
                    interpolate: column.interpolate,
                    values,
                }),
                ColumnValues::Texts(texts) => own.texts.push((slot, texts)),
            }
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
            let key = Key::of(self.plan.system.variable(port));
            self.model(port.model)
                .inputs
                .push((key, Source::Slot(slot)));
            self.start_from(port, &at_start[&node], slot);
        }
    }
}
