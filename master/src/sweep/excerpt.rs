//! What is kept in memory of each case's rows.

use std::io;
use std::path::Path;

use fmi_report::Traces;
use fmi_sim::plan::Plan;
use fmi_system::Table;

use super::statistics::{Accumulator, Statistics};
use crate::record::Sink;
use crate::report;

/// A case's curves, thinned, its last row and its statistics.
pub struct Excerpt {
    pub traces: Traces,
    pub time: Option<f64>,
    pub numbers: Vec<f64>,
    pub texts: Vec<String>,
    /// For each of the numbers.
    accumulators: Vec<Accumulator>,
}

impl Excerpt {
    /// For one of so many cases.
    pub fn new(plan: &Plan, cases: usize) -> Excerpt {
        let numeric = plan.columns.iter().filter(|it| !it.base.is_text());
        Excerpt {
            traces: report::traces(plan).one_of(cases),
            time: None,
            numbers: Vec::new(),
            texts: Vec::new(),
            accumulators: Vec::from_iter(
                numeric.map(|it| Accumulator::new(report::is_held(plan, it))),
            ),
        }
    }

    /// Empty if there is no row.
    pub fn statistics(&self) -> Vec<Statistics> {
        Vec::from_iter(self.accumulators.iter().filter_map(Accumulator::finish))
    }

    pub fn is_finite(&self) -> bool {
        self.statistics()
            .iter()
            .all(|it| it.min.is_finite() && it.max.is_finite())
    }

    /// Takes the rows of the file that the plan gave earlier.
    pub fn read(mut self, plan: &Plan, path: &Path) -> Option<Excerpt> {
        let table = Table::read(path).ok()?;
        (table.header().len() == plan.columns.len() + 1).then_some(())?;
        for row in table.rows() {
            let (mut numbers, mut texts) = (Vec::new(), Vec::new());
            for (column, cell) in plan.columns.iter().zip(1..) {
                match column.base {
                    base if base.is_text() => texts.push(row.text(cell).into_owned()),
                    _ => numbers.push(row.text(cell).parse().ok()?),
                }
            }
            let wide = plan
                .columns
                .iter()
                .zip(1..)
                .filter(|(column, _)| column.base.is_wide());
            texts.extend(wide.map(|(_, cell)| row.text(cell).into_owned()));
            self.row(row.text(0).parse().ok()?, &numbers, &texts).ok()?;
        }
        Some(self)
    }
}

impl Sink for Excerpt {
    fn row(&mut self, time: f64, numbers: &[f64], texts: &[String]) -> io::Result<()> {
        let interval = time - self.time.replace(time).unwrap_or(time);
        for (accumulator, &number) in self.accumulators.iter_mut().zip(numbers) {
            accumulator.push(interval, number);
        }
        numbers.clone_into(&mut self.numbers);
        texts.clone_into(&mut self.texts);
        self.traces.row(time, numbers, texts)
    }
}
