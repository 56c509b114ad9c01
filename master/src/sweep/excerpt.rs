//! What is kept in memory of each case's rows.

use std::io;
use std::path::Path;

use fmi_report::Traces;
use fmi_sim::plan::Plan;
use fmi_system::Table;

use crate::record::Sink;
use crate::report;

/// A case's curves, thinned, and its last row.
pub struct Excerpt {
    pub traces: Traces,
    pub time: Option<f64>,
    pub numbers: Vec<f64>,
    pub texts: Vec<String>,
    pub is_finite: bool,
}

impl Excerpt {
    /// For one of so many cases.
    pub fn new(plan: &Plan, cases: usize) -> Excerpt {
        Excerpt {
            traces: report::traces(plan).one_of(cases),
            time: None,
            numbers: Vec::new(),
            texts: Vec::new(),
            is_finite: true,
        }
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
        self.time = Some(time);
        self.is_finite &= numbers.iter().all(|number| number.is_finite());
        numbers.clone_into(&mut self.numbers);
        texts.clone_into(&mut self.texts);
        self.traces.row(time, numbers, texts)
    }
}
