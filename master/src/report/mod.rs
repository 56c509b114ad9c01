//! `--report` and `fmi-master report`: writes a run's page.

mod describe;

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fmi_report::{self as page, Traces};

use crate::cli::flags::RunFlags;
use crate::cli::outputs::check_outputs;
use crate::record::Sink;
use crate::{Failure, say};
pub use describe::{bodies, describe, outcome, traces};
use describe::{failed, file_name, invocation};

/// Whether this process's run has had its page.
static IS_REPORTED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV with a column named `time`
    result: PathBuf,
    /// The page [default: beside the result, as NAME.html]
    #[arg(long, value_name = "FILE")]
    output_file: Option<PathBuf>,
}

pub fn from_csv(
    Arguments {
        result,
        output_file,
    }: Arguments,
) -> Result<(), Failure> {
    let path = output_file.unwrap_or_else(|| result.with_extension("html"));
    let traces = Traces::from_csv(&result)?;
    check_outputs([&*result], [&*path])?;
    let run = page::Run {
        title: file_name(&result),
        ..page::Run::default()
    };
    write(&path, &run, &traces)
}

impl Sink for Traces {
    fn row(&mut self, time: f64, numbers: &[f64], texts: &[String]) -> io::Result<()> {
        self.push(time, numbers, texts);
        Ok(())
    }
}

pub fn write(path: &Path, run: &page::Run, traces: &Traces) -> Result<(), Failure> {
    IS_REPORTED.store(true, Relaxed);
    File::create(path)
        .and_then(|file| page::write_report(BufWriter::new(file), run, traces))
        .map_err(|error| Failure::cannot_write(path, error))?;
    say!("the report is in {}", path.display());
    Ok(())
}

/// Gives a page to a run that failed before any node was launched. Refused input is no run, and
/// leaves an earlier page alone.
pub fn even_if_unlaunched(flags: &RunFlags, result: Result<(), Failure>) -> Result<(), Failure> {
    if let (Some(path), Err(failure)) = (&flags.output.report, &result)
        && !failure.is_bad_input()
        && !IS_REPORTED.load(Relaxed)
        && let Err(unwritten) = write(path, &invocation(failed(failure)), &Traces::new(Vec::new()))
    {
        say!("{unwritten}");
    }
    result
}
