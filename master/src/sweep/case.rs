//! Runs one case: in the sweep's own program, or in one that an executor has given it to.

use std::fs;
use std::path::{Path, PathBuf};

use fmi_report::Outcome;
use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
use fmi_system::System;
use serde::{Deserialize, Serialize};

use super::design::{paths_in_tables, plan};
use crate::checkpoint::Checkpoint;
use crate::inputs::named_paths;
use crate::record::{Csv, Sink};
use crate::report;
use crate::run::Run;
use crate::supervise::Hosting;
use crate::workspace::{self, Reads, Workspace, files_in};

/// How a case ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseEnd {
    pub outcome: Outcome,
    /// Says which variables became NaN or infinite.
    pub warning: Option<String>,
    pub(super) reads: Reads,
}

impl From<Outcome> for CaseEnd {
    fn from(outcome: Outcome) -> CaseEnd {
        CaseEnd {
            outcome,
            warning: None,
            reads: Reads::new(),
        }
    }
}

/// All that a case gives, for [`Sweep::accept`](super::Sweep::accept).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseResult {
    pub end: CaseEnd,
    /// The result file. It is empty if the case has no row.
    pub csv: Vec<u8>,
    /// What its FMUs wrote to their working directory, by relative paths.
    pub files: Vec<(PathBuf, Vec<u8>)>,
}

/// Runs one case apart from its sweep, with what [`Sweep::settings`](super::Sweep::settings) gave.
/// A case that fails is a result, and no error. Keep the `hosting` for further cases, since it
/// holds the unpacked FMUs.
pub fn run_case(
    system: &System,
    settings: &Settings,
    hosting: &Hosting,
) -> Result<CaseResult, Failure> {
    let plan = plan(system.clone(), settings)?;
    let named = &named_paths(&plan.system) | &paths_in_tables(system, settings);
    let layout = workspace::survey(system, &named, hosting, &|_| false)?;
    let folder = tempfile::tempdir_in(hosting.scratch.path())?;
    let [result, kept] = ["result.csv", "files"].map(|name| folder.path().join(name));
    fs::create_dir(&kept)?;
    let mut workspace = Workspace::new(hosting, layout)?;
    let end = execute(
        &plan,
        None,
        &mut workspace,
        [&result, &kept],
        &mut |_, _: &[f64]| {},
    )?;
    let read = |name: PathBuf| fs::read(kept.join(&name)).map(|bytes| (name, bytes));
    let files = files_in(&kept)?.into_iter().map(read);
    let csv = result.exists().then(|| fs::read(&result)).transpose()?;
    Ok(CaseResult {
        end,
        csv: csv.unwrap_or_default(),
        files: files.collect::<Result<_, _>>()?,
    })
}

/// The rows go to the file `result` and to `also`, and the FMUs' files to the folder `kept`.
pub fn execute(
    plan: &Plan,
    checkpoint: Option<&Checkpoint>,
    workspace: &mut Workspace,
    [result, kept]: [&Path; 2],
    also: &mut dyn Sink,
) -> Result<CaseEnd, Failure> {
    let mut csv = Csv::create(plan, Some(result))?;
    let (mut end, reads) = workspace.host(Some(kept), |hosting| {
        let run = Run::new(plan, hosting)
            .resuming(checkpoint)?
            .execute(&mut [&mut csv, also])?;
        let outcome = report::outcome(plan, &run.ending);
        // Ctrl-C also kills a node that has only just been launched, which is no fault of the case.
        if hosting.is_interrupted() && outcome != Outcome::Done {
            return Ok(Outcome::Interrupted.into());
        }
        Ok(CaseEnd {
            warning: run.warning(plan),
            ..outcome.into()
        })
    })?;
    end.reads = reads;
    Ok(end)
}
