//! What is kept of each case, and the summary table and the page that are made of it.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use fmi_report::{Outcome, Traces};
use fmi_sys::BaseType;
use fmi_system::{Table, write_text_cell};

use super::cases::Cases;
use super::folder::{PAGE, SUMMARY, label};
use crate::record::{Sink, write_number};
use crate::report;
use fmi_sim::Failure;
use fmi_sim::plan::{Column, Plan};

/// A case's curves, thinned, and its last row.
pub struct Excerpt {
    traces: Traces,
    time: Option<f64>,
    numbers: Vec<f64>,
    texts: Vec<String>,
}

impl Excerpt {
    /// For one of so many cases.
    pub fn new(plan: &Plan, cases: usize) -> Excerpt {
        Excerpt {
            traces: report::traces(plan).one_of(cases),
            time: None,
            numbers: Vec::new(),
            texts: Vec::new(),
        }
    }

    /// From the file that the plan gave earlier.
    pub fn read(plan: &Plan, cases: usize, path: &Path) -> Option<Excerpt> {
        let (table, mut excerpt) = (Table::read(path).ok()?, Excerpt::new(plan, cases));
        (table.header().len() == plan.columns.len() + 1).then_some(())?;
        for row in table.rows() {
            let (mut numbers, mut texts) = (Vec::new(), Vec::new());
            for (column, cell) in plan.columns.iter().zip(1..) {
                match column.base {
                    BaseType::String => texts.push(row.text(cell).into_owned()),
                    _ => numbers.push(row.text(cell).parse().ok()?),
                }
            }
            excerpt
                .row(row.text(0).parse().ok()?, &numbers, &texts)
                .ok()?;
        }
        Some(excerpt)
    }

    fn write_last_row(&self, out: &mut Vec<u8>, columns: &[Column]) {
        out.push(b',');
        self.time.inspect(|&time| write_number(out, time));
        let (mut numbers, mut texts) = (self.numbers.iter(), self.texts.iter());
        for column in columns {
            out.push(b',');
            if column.base != BaseType::String {
                numbers.next().inspect(|&&number| write_number(out, number));
            } else if let Some(text) = texts.next() {
                out.extend_from_slice(write_text_cell(text).as_bytes());
            }
        }
    }
}

impl Sink for Excerpt {
    fn row(&mut self, time: f64, numbers: &[f64], texts: &[String]) -> io::Result<()> {
        self.time = Some(time);
        numbers.clone_into(&mut self.numbers);
        texts.clone_into(&mut self.texts);
        self.traces.row(time, numbers, texts)
    }
}

/// Writes the summary and the page.
pub fn write(
    folder: &Path,
    title: &str,
    cases: &Cases,
    columns: &[Column],
    results: Vec<(Outcome, Excerpt)>,
) -> Result<(), Failure> {
    let path = folder.join(SUMMARY);
    std::fs::write(&path, summary(cases, columns, &results))
        .map_err(|error| Failure::cannot_write(&path, error))?;
    let overlay = results
        .into_iter()
        .enumerate()
        .map(|(case, (status, excerpt))| fmi_report::Case {
            label: label(case),
            parameters: cases
                .names
                .iter()
                .cloned()
                .zip(cases.values[case].iter().cloned())
                .collect(),
            status,
            traces: excerpt.traces,
        });
    let path = folder.join(PAGE);
    File::create(&path)
        .and_then(|file| {
            fmi_report::write_sweep(BufWriter::new(file), title, &Vec::from_iter(overlay))
        })
        .map_err(|error| Failure::cannot_write(&path, error))
}

fn summary(cases: &Cases, columns: &[Column], results: &[(Outcome, Excerpt)]) -> Vec<u8> {
    let write_cell = |out: &mut Vec<u8>, text: &str| {
        // A negative number is no formula.
        let is_plain = text.is_empty() || text.parse().is_ok_and(f64::is_finite);
        out.push(b',');
        out.extend_from_slice(
            if is_plain {
                text.into()
            } else {
                write_text_cell(text)
            }
            .as_bytes(),
        );
    };
    let names = ["time"]
        .into_iter()
        .chain(columns.iter().map(|column| column.name.as_str()));
    let finals = names.map(|name| format!("final({name})"));
    let mut out = b"case".to_vec();
    for title in cases
        .names
        .iter()
        .cloned()
        .chain(["status".into()])
        .chain(finals)
        .chain(["message".into()])
    {
        write_cell(&mut out, &title);
    }
    out.push(b'\n');
    for (case, (outcome, excerpt)) in results.iter().enumerate() {
        let (status, message) = match outcome {
            Outcome::Done => ("done", ""),
            Outcome::Early(reason) => ("ended early", reason.as_str()),
            Outcome::Interrupted => ("interrupted", ""),
            Outcome::Failed(message) => ("failed", message.as_str()),
        };
        out.extend_from_slice(label(case).as_bytes());
        cases.values[case]
            .iter()
            .for_each(|value| write_cell(&mut out, value));
        write_cell(&mut out, status);
        excerpt.write_last_row(&mut out, columns);
        write_cell(
            &mut out,
            &Vec::from_iter(message.lines().map(str::trim)).join("; "),
        );
        out.push(b'\n');
    }
    out
}
