//! A checkpoint as a file: a line with the format's version, the SHA-256 of the rest, and the rest
//! in postcard's encoding. Any change to a type that it holds needs a new version.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use fmi_node::protocol::{decode, encode};
use fmi_sim::plan::Plan;
use fmi_sim::stepper::state::Saved;
use fmi_sim::{Failure, Key};
use fmi_sys::Value;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::origin::Origin;
use super::result::{Prefix, Written};
use crate::inputs::{file_name, given_start_values};

const HEADING: &str = "fmi-master checkpoint ";
const VERSION: &str = "1";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The simulation time that the run had reached.
    pub time: f64,
    pub(super) origin: Origin,
    pub(crate) saved: Saved,
    /// The names of the result's columns.
    pub(super) columns: Vec<String>,
    pub(super) steps_per_row: u64,
    pub(super) result: Option<Written>,
    #[serde(skip)]
    pub(super) path: PathBuf,
}

pub(super) fn columns(plan: &Plan) -> Vec<String> {
    let columns = plan.result_columns().iter();
    columns.map(|column| column.name.clone()).collect()
}

impl Checkpoint {
    pub fn read(path: &Path) -> Result<Checkpoint, Failure> {
        let refuse =
            |why: &str| Failure::input(format!("cannot resume from {}: {why}", path.display()));
        let unreadable = |error: io::Error| refuse(&error.to_string());
        let (mut line, mut bytes) = (Vec::new(), Vec::new());
        let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
        let mut start = (&mut file).take(HEADING.len() as u64 + 8);
        start.read_until(b'\n', &mut line).map_err(unreadable)?;
        let line = String::from_utf8_lossy(&line);
        let version = line
            .strip_prefix(HEADING)
            .and_then(|it| it.strip_suffix('\n'));
        match version.filter(|it| it.parse::<u32>().is_ok()) {
            Some(VERSION) => {}
            Some(other) => {
                return Err(refuse(&format!(
                    "its format has version {other}, and this release reads version {VERSION}\n  resume it with the release that wrote it"
                )));
            }
            None => {
                return Err(refuse(
                    "it is no checkpoint, or its start is damaged\n  give a file that --checkpoint wrote",
                ));
            }
        }
        file.read_to_end(&mut bytes).map_err(unreadable)?;
        let whole = (bytes.split_first_chunk::<32>())
            .filter(|(hash, rest)| **hash == <[u8; 32]>::from(Sha256::digest(rest)));
        let checkpoint = whole.and_then(|(_, rest)| decode(rest));
        let checkpoint = checkpoint
            .ok_or_else(|| refuse("it is damaged\n  use another copy, or run from the start"))?;
        Ok(Checkpoint {
            path: path.into(),
            ..checkpoint
        })
    }

    /// The file holds either its earlier checkpoint or this one, whenever the program is killed.
    pub(super) fn write(&self) -> io::Result<()> {
        let mut bytes = Vec::new();
        encode(self, &mut bytes);
        // One name, so that killed runs leave no more than one such file behind.
        let mut partial = self.path.clone().into_os_string();
        partial.push(".partial");
        let write = || {
            let mut file = File::create(&partial)?;
            writeln!(file, "{HEADING}{VERSION}")?;
            file.write_all(&Sha256::digest(&bytes))?;
            file.write_all(&bytes)?;
            file.sync_all()?;
            std::fs::rename(&partial, &self.path)
        };
        write().inspect_err(|_| drop(std::fs::remove_file(&partial)))
    }

    fn refusal(&self, why: String) -> Failure {
        Failure::input(format!("cannot resume from {}: {why}", self.path.display()))
    }

    /// Checks that the plan can go on from here. Returns the start values that differ from the
    /// saved run's, which are set as it does: model, variable and value.
    pub fn changes_for(&self, plan: &Plan) -> Result<Vec<(usize, Key, Value)>, Failure> {
        if let Some(differences) = self.origin.differences(&Origin::of(plan)) {
            return Err(self.refusal(format!(
                "it is of another run: {differences}\n  give the same system, FMUs and flags as then"
            )));
        }
        let (grid, point) = (&plan.timing.grid, self.saved.point);
        if point > grid.steps || grid.time(point) != self.time {
            return Err(self.refusal(format!(
                "it is of t = {} s, and this run ends at {} s\n  give a later --stop-time",
                self.time, grid.stop
            )));
        }
        let mut changes = Vec::new();
        for (port, value) in given_start_values(&plan.system) {
            let (name, text) = (plan.system.name(port), value.to_string());
            if self.origin.start_values.get(&name) == Some(&text) {
                continue;
            }
            if let Some(reason) = plan.why_not_settable(port) {
                return Err(self.refusal(format!(
                    "{name} cannot become {text} there, because {reason}\n  run from the start"
                )));
            }
            let key = Key::of(plan.system.variable(port));
            changes.push((port.model, key, value.clone()));
        }
        Ok(changes)
    }

    /// If the file is the result that the saved run wrote: how many of its bytes and rows are kept.
    pub fn kept_of(&self, plan: &Plan, result: &Path) -> Result<Option<(u64, u64)>, Failure> {
        let prefix = self.prefix_of(plan, result)?;
        Ok(prefix.map(|prefix| (prefix.bytes, prefix.rows())))
    }

    pub(super) fn prefix_of(&self, plan: &Plan, result: &Path) -> Result<Option<Prefix>, Failure> {
        let has_content = result
            .metadata()
            .is_ok_and(|it| it.is_file() && it.len() > 0);
        let Some(written) = self.result.as_ref().filter(|_| has_content) else {
            return Ok(None);
        };
        let is_alike =
            self.columns == columns(plan) && self.steps_per_row == plan.timing.steps_per_row;
        let why = match written.find_in(result) {
            Some(prefix) if is_alike => return Ok(Some(prefix)),
            Some(_) => "has other columns or another output interval than this run",
            None if Some(&written.name) == file_name(result).as_ref() => {
                "no longer has the rows that the saved run wrote"
            }
            None => return Ok(None),
        };
        Err(self.refusal(format!(
            "{} {why}, so it cannot be continued\n  give another --output-file, which gets the rows from t = {} s on",
            result.display(),
            self.time
        )))
    }
}
