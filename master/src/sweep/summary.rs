//! What a sweep has found: for a program, as a table, and as a page.

use std::path::{Path, PathBuf};

use fmi_report::{Outcome, Traces};
use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::words::count;
use fmi_sys::BaseType;
use serde::Serialize;

use super::case::CaseEnd;
use super::cases::{Cases, label};
use super::excerpt::Excerpt;
use super::folder::{PAGE, SUMMARY};
use super::statistics::Statistics;
use crate::record::{Cell, OutputFile, write_line};

#[derive(Debug, Serialize)]
pub struct Summary {
    /// The paths of `summary.csv` and `sweep.html`.
    pub table: PathBuf,
    pub page: PathBuf,
    /// The names that are varied.
    pub parameters: Vec<String>,
    /// The recorded variables, and their types.
    pub variables: Vec<(String, BaseType)>,
    pub cases: Vec<CaseSummary>,
    /// How many of them an earlier sweep had finished.
    pub resumed: usize,
}

#[derive(Debug, Serialize)]
pub struct CaseSummary {
    /// `case-0001`, which is also the name of its files.
    pub label: String,
    /// One for each parameter. An empty one leaves the default.
    pub values: Vec<String>,
    pub outcome: Outcome,
    pub warning: Option<String>,
    /// The last row, if there is one: its time, its numbers and its texts.
    pub final_time: Option<f64>,
    pub final_numbers: Vec<f64>,
    pub final_texts: Vec<String>,
    /// For each of the numbers, over all rows.
    pub statistics: Vec<Statistics>,
}

impl Summary {
    pub(super) fn new(
        folder: &Path,
        cases: &Cases,
        plan: &Plan,
        results: impl Iterator<Item = (CaseEnd, Excerpt)>,
    ) -> (Summary, Vec<Traces>) {
        let summarize = |(case, (end, excerpt)): (usize, (CaseEnd, Excerpt))| {
            let summary = CaseSummary {
                label: label(case),
                values: cases.values[case].clone(),
                outcome: end.outcome,
                warning: end.warning,
                statistics: excerpt.statistics(),
                final_time: excerpt.time,
                final_numbers: excerpt.numbers,
                final_texts: excerpt.texts,
            };
            (summary, excerpt.traces)
        };
        let (summaries, traces) = results.enumerate().map(summarize).unzip();
        let columns = plan.columns.iter();
        let summary = Summary {
            table: folder.join(SUMMARY),
            page: folder.join(PAGE),
            parameters: cases.names.clone(),
            variables: Vec::from_iter(columns.map(|it| (it.name.clone(), it.base))),
            cases: summaries,
            resumed: 0,
        };
        (summary, traces)
    }

    /// Fails if a case has failed, or has not been run.
    pub fn check(&self) -> Result<(), Failure> {
        let number =
            |is: fn(&Outcome) -> bool| self.cases.iter().filter(|it| is(&it.outcome)).count();
        let all = count(self.cases.len(), "case");
        if let left @ 1.. = number(|outcome| *outcome == Outcome::Interrupted) {
            let message = format!(
                "interrupted with {left} of {all} to go\n  the same command goes on from here"
            );
            return Err(Failure {
                message,
                ..Failure::interrupted()
            });
        }
        match number(|outcome| matches!(outcome, Outcome::Failed(_))) {
            0 => Ok(()),
            failed => Err(Failure::run(format!(
                "{failed} of {all} failed\n  {}",
                self.see()
            ))),
        }
    }

    /// `see out/summary.csv and out/sweep.html`.
    pub fn see(&self) -> String {
        format!("see {} and {}", self.table.display(), self.page.display())
    }

    pub(super) fn write(&self, title: &str, traces: Vec<Traces>) -> Result<(), Failure> {
        OutputFile::claim(&self.table)?.fill(|out| out.write_all(&self.csv()))?;
        let draw = |(case, traces): (&CaseSummary, Traces)| {
            let figures = case.statistics.iter().zip(&case.final_numbers);
            let figures = figures.map(|(it, &last)| [last, it.min, it.max, it.mean, it.rms]);
            let parameters = self.parameters.iter().cloned().zip(case.values.clone());
            fmi_report::Case {
                label: case.label.clone(),
                parameters: parameters.collect(),
                status: case.outcome.clone(),
                warning: case.warning.clone(),
                traces,
                figures: figures.collect(),
            }
        };
        let drawn = Vec::from_iter(self.cases.iter().zip(traces).map(draw));
        OutputFile::claim(&self.page)?.fill(|out| fmi_report::write_sweep(out, title, &drawn))
    }

    fn csv(&self) -> Vec<u8> {
        let mut titles = vec!["case".to_owned()];
        titles.extend(self.parameters.iter().cloned());
        titles.extend(["status", "final(time)"].map(String::from));
        let names = self.variables.iter().map(|(name, _)| name);
        titles.extend(names.map(|name| format!("final({name})")));
        let numeric = self.variables.iter().filter(|(_, base)| !base.is_text());
        let figures = |(name, _): &(String, _)| {
            ["min", "max", "mean", "rms"].map(|it| format!("{it}({name})"))
        };
        titles.extend(numeric.flat_map(figures));
        titles.push("message".into());
        let mut out = Vec::new();
        write_line(&mut out, titles.iter().map(|title| Cell::Text(title)));
        for case in &self.cases {
            let (status, reason) = match &case.outcome {
                Outcome::Done => ("done", ""),
                Outcome::Early(reason) => ("ended early", reason.as_str()),
                Outcome::Interrupted => ("interrupted", ""),
                Outcome::Failed(message) => ("failed", message.as_str()),
            };
            let warning = case.warning.as_ref().map(|it| format!("warning: {it}"));
            let lines = reason
                .lines()
                .chain(warning.iter().flat_map(|it| it.lines()));
            let message = Vec::from_iter(lines.map(str::trim)).join("; ");
            let (mut numbers, mut texts) = (case.final_numbers.iter(), case.final_texts.iter());
            let mut cells = vec![Cell::Text(&case.label)];
            cells.extend(case.values.iter().map(|value| Cell::Typed(value)));
            cells.extend([
                Cell::Text(status),
                case.final_time.map_or(Cell::Empty, Cell::Number),
            ]);
            let strings = self.variables.iter().filter(|(_, base)| base.is_text());
            let mut digits = case.final_texts.iter().skip(strings.count());
            cells.extend(self.variables.iter().map(|(_, base)| {
                let cell = match base {
                    _ if base.is_text() => texts.next().map(|text| Cell::Text(text)),
                    _ if base.is_wide() => {
                        numbers.next().and(digits.next()).map(|it| Cell::Typed(it))
                    }
                    _ => numbers.next().copied().map(Cell::Number),
                };
                cell.unwrap_or(Cell::Empty)
            }));
            let figures = case
                .statistics
                .iter()
                .flat_map(|it| [it.min, it.max, it.mean, it.rms]);
            cells.extend(figures.map(Cell::Number));
            cells.resize(titles.len() - 1, Cell::Empty);
            cells.push(Cell::Typed(&message));
            write_line(&mut out, cells);
        }
        out
    }
}
