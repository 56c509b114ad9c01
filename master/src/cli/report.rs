//! `--report` and `fmi-master report`: writes a run's page.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fmi_report::{self as page, Traces};
use fmi_sim::Failure;

use super::console::{self, say};
use super::outputs::check_outputs;
use crate::inputs::file_name;
use crate::record::OutputFile;
use crate::report::{bare, failed};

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

pub fn from_csv(arguments: Arguments) -> Result<(), Failure> {
    let (result, given) = (arguments.result, arguments.output_file);
    let path = given.unwrap_or_else(|| result.with_extension("html"));
    let traces = Traces::from_csv(&result)?;
    check_outputs([&*result], [&*path])?;
    let run = page::Run {
        title: file_name(&result),
        ..page::Run::default()
    };
    write(&mut OutputFile::claim(&path)?, &run, &traces)
}

/// Adds this program's command line to the page.
pub fn with_command(run: page::Run) -> page::Run {
    // Quoting `e=0.8` would be right too, but is not how anyone writes it.
    let quote = |word: OsString| {
        let word = word.to_string_lossy();
        let bare = word.replace('=', "");
        match shlex::try_quote(&bare).is_ok_and(|quoted| quoted == bare) {
            true => word.into_owned(),
            false => shlex::try_quote(&word).unwrap_or_default().into_owned(),
        }
    };
    let command = Some(Vec::from_iter(std::env::args_os().map(quote)).join(" "));
    page::Run { command, ..run }
}

pub fn write(file: &mut OutputFile, run: &page::Run, traces: &Traces) -> Result<(), Failure> {
    IS_REPORTED.store(true, Relaxed);
    file.fill(|out| page::write_report(out, run, traces))?;
    say!("the report is in {}", file.name());
    Ok(())
}

/// Gives a page to a run that failed before any node was launched. Refused input is no run, and
/// leaves an earlier page alone.
pub fn even_if_unlaunched(
    page: Option<&Path>,
    run: impl FnOnce() -> Result<(), Failure>,
) -> Result<(), Failure> {
    let result = run();
    if let (Some(path), Err(failure)) = (page, &result)
        && !failure.is_bad_input()
        && !IS_REPORTED.load(Relaxed)
        && let Err(unwritten) = OutputFile::claim(path).and_then(|mut file| {
            let run = with_command(bare(failed(failure)));
            write(&mut file, &run, &Traces::new(Vec::new()))
        })
    {
        console::fail(&unwritten);
    }
    result
}
