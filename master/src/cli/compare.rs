//! `fmi-master compare`, and `--reference` on a run.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::Args;
use fmi_report::{self as page, Traces};
use fmi_sim::Failure;

use super::console::answer;
use super::outputs::check_outputs;
use super::report::{with_command, write};
use crate::compare::{self, Comparison, Recording, Tolerances};
use crate::inputs::file_name;
use crate::record::OutputFile;

#[derive(Args)]
#[command(mut_arg("reference_tolerance", |flag| flag.long("tolerance").alias("reference-tolerance")))]
pub struct Arguments {
    /// A CSV with a column named `time`
    result: PathBuf,
    /// Another; the result must have each of its columns
    reference: PathBuf,
    /// Draw both, with the tolerance band, as one HTML page
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print what was found as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tolerances: ToleranceFlags,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Comparison")]
pub struct ReferenceFlags {
    /// Compare the result with this CSV, and fail if they differ
    #[arg(long, value_name = "FILE")]
    pub reference: Option<PathBuf>,
    #[command(flatten)]
    pub tolerances: ToleranceFlags,
    #[arg(skip)]
    read: OnceLock<Result<Recording, Failure>>,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Comparison")]
#[group(requires = "reference")]
pub struct ToleranceFlags {
    /// How far a value may be off, as a share of its variable's range [default: 0.001]
    #[arg(long, value_name = "REL", value_parser = tolerance)]
    reference_tolerance: Option<f64>,
    /// A difference that is always allowed, in each variable's own unit
    #[arg(long, value_name = "ABS", value_parser = tolerance)]
    absolute_tolerance: Option<f64>,
    /// How early or late a value may come [default: that share of the duration, and at most one row]
    #[arg(long, value_name = "S", value_parser = tolerance)]
    time_tolerance: Option<f64>,
    /// Compare only this column; repeatable, and `*` stands for any text
    #[arg(long, value_name = "NAME")]
    compare_variable: Vec<String>,
}

fn tolerance(text: &str) -> Result<f64, String> {
    let number = fmi_sim::settings::finite(text).ok().filter(|it| *it >= 0.0);
    number.ok_or_else(|| "give a number that is not negative, such as 0.001".into())
}

impl ReferenceFlags {
    pub fn read(&self) -> Result<Option<&Recording>, Failure> {
        let Some(path) = &self.reference else {
            return Ok(None);
        };
        let read = self.read.get_or_init(|| self.tolerances.reference(path));
        read.as_ref().map(Some).map_err(Failure::clone)
    }
}

impl ToleranceFlags {
    /// The columns of this file that are to be compared.
    fn reference(&self, path: &Path) -> Result<Recording, Failure> {
        Recording::read_reference(path)?.select(&self.compare_variable)
    }

    /// Also puts the comparison on the page, if there is one.
    pub fn compare(
        &self,
        result: &Recording,
        reference: &Recording,
        page: Option<&mut page::Run>,
    ) -> Comparison {
        let default = Tolerances::default();
        let tolerances = Tolerances {
            relative: self.reference_tolerance.unwrap_or(default.relative),
            absolute: self.absolute_tolerance.unwrap_or(default.absolute),
            time: self.time_tolerance,
        };
        let comparison = compare::compare(result, reference, &tolerances);
        if let Some(page) = page {
            page.comparison = Some(compare::draw(&comparison, result, reference));
        }
        comparison
    }
}

/// `write` takes the page, if there is to be one.
pub fn judge(
    arguments: &Arguments,
    write: impl FnOnce(&mut OutputFile, page::Run, &Traces) -> Result<(), Failure>,
) -> Result<Comparison, Failure> {
    let (result, reference) = (&*arguments.result, &*arguments.reference);
    let (report, tolerances) = (arguments.report.as_deref(), &arguments.tolerances);
    check_outputs([result, reference], report)?;
    let names = [result, reference].map(|path| file_name(path).unwrap_or_default());
    let report = report.map(OutputFile::claim).transpose()?;
    let mut page = report.as_ref().map(|_| page::Run {
        title: Some(names.join(" against ")),
        ..page::Run::default()
    });
    let comparison = tolerances.compare(
        &Recording::read_result(result)?,
        &tolerances.reference(reference)?,
        page.as_mut(),
    );
    if let Some((mut file, page)) = report.zip(page) {
        write(&mut file, page, &Traces::from_csv(result)?)?;
    }
    Ok(comparison)
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let comparison = judge(arguments, |file, page, traces| {
        write(file, &with_command(page), traces)
    })?;
    if arguments.json {
        let mut json = serde_json::json!(comparison);
        json["agrees"] = comparison.agrees().into();
        answer(&format!("{json:#}\n"))?;
    } else if comparison.agrees() {
        answer(&format!("{}\n", comparison.gist()))?;
    }
    comparison.check()
}
