//! A sweep's folder, and its journal of finished cases.
//!
//! A line of the journal has a case's file, a hash of all that decides its result, and a hash of
//! the result. A case counts as finished only while both still match, so a write that was cut
//! short, in either file, costs only a repeated case.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use fmi_report::Outcome;
use fmi_sim::Failure;
use fmi_sim::words::count;
use serde::{Deserialize, Serialize};

use super::case::CaseEnd;
use super::cases::label;
use crate::hashes::sha256;
use crate::inputs::FileSet;
use crate::messages::Listener;
use crate::workspace::{Reads, Stamp};

const JOURNAL: &str = ".journal";
pub const SUMMARY: &str = "summary.csv";
pub const PAGE: &str = "sweep.html";

#[derive(Serialize, Deserialize)]
struct Entry {
    file: String,
    recipe: String,
    result: String,
    /// Why the run ended before its stop time, if it did.
    early: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
    #[serde(default, skip_serializing_if = "Reads::is_empty")]
    reads: Reads,
}

pub struct Folder {
    pub path: PathBuf,
    /// Locked, and open for appending.
    journal: File,
    finished: HashMap<String, Entry>,
}

fn file_name(case: usize) -> String {
    label(case) + ".csv"
}

/// The number in the name of a case's result or files, counted from 1.
fn case_number(name: &str) -> Option<usize> {
    let (number, ending) = name.strip_prefix("case-")?.split_once('.')?;
    (number.len() >= 4 && ["csv", "csv.part", "files"].contains(&ending)).then_some(())?;
    number.parse().ok()
}

/// Whether a sweep writes a file or a folder of this name.
fn is_output(name: &str) -> bool {
    case_number(name).is_some() || [SUMMARY, PAGE, JOURNAL].contains(&name)
}

/// Whether an absolute path is that of an output of the sweep in `folder`.
pub fn is_output_in(folder: &Path, path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    // On Windows a canonical path has a form of its own.
    let is_inside = |parent: &Path| parent.canonicalize().is_ok_and(|it| it == folder);
    name.is_some_and(is_output) && path.parent().is_some_and(is_inside)
}

/// It is no failure that there is nothing at the path.
fn if_present(path: &Path, done: io::Result<()>) -> Result<(), Failure> {
    match done {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Failure::cannot_write(path, error))
        }
        _ => Ok(()),
    }
}

fn remove(path: &Path) -> Result<(), Failure> {
    if_present(path, fs::remove_file(path))
}

impl Folder {
    /// Takes the folder for this many cases, unless that would destroy one of the `inputs`, or a
    /// file that no sweep wrote.
    pub fn open(
        path: &Path,
        cases: usize,
        inputs: &[&Path],
        listener: &Listener,
    ) -> Result<Folder, Failure> {
        let unwritable = |error| Failure::cannot_write(path, error);
        fs::create_dir_all(path).map_err(unwritable)?;
        let entries = fs::read_dir(path).map_err(unwritable)?.flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let names = Vec::from_iter(names.filter(|name| is_output(name)));
        let (is_ours, folder) = (path.join(JOURNAL).exists(), path.canonicalize()?);
        let files = FileSet::existing(inputs.iter().copied());
        let inputs = Vec::from_iter(inputs.iter().flat_map(|input| input.canonicalize()));
        let is_input = |name: &str| {
            let output = folder.join(name);
            files.contains(&output) || inputs.iter().any(|input| input.starts_with(&output))
        };
        if let Some(name) = names.iter().find(|name| !is_ours || is_input(name)) {
            return Err(Failure::input(format!(
                "the sweep would overwrite {}\n  move it, or choose another --output-dir",
                path.join(name).display()
            )));
        }
        let mut options = File::options();
        let journal = options.read(true).append(true).create(true);
        let mut journal = journal.open(path.join(JOURNAL)).map_err(unwritable)?;
        if matches!(journal.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(Failure::input(format!(
                "another sweep is writing to {}\n  wait for it, or choose another --output-dir",
                path.display()
            )));
        }
        let mut lines = Vec::new();
        journal.read_to_end(&mut lines)?;
        let entries = lines
            .split(|&byte| byte == b'\n')
            .flat_map(serde_json::from_slice::<Entry>);
        let finished = entries.map(|entry| (entry.file.clone(), entry)).collect();

        // They would describe an earlier sweep if this one were killed.
        remove(&path.join(SUMMARY))?;
        remove(&path.join(PAGE))?;
        let is_beyond = |name: &&String| name.ends_with(".csv") && case_number(name) > Some(cases);
        if let others @ 1.. = names.iter().filter(is_beyond).count() {
            listener.warn(format_args!(
                "{} still holds {} of a larger sweep, after {}",
                path.display(),
                count(others, "case"),
                label(cases - 1)
            ));
        }
        Ok(Folder {
            path: path.into(),
            journal,
            finished,
        })
    }

    pub fn result(&self, case: usize) -> PathBuf {
        self.path.join(file_name(case))
    }

    /// Where the result grows.
    pub fn partial(&self, case: usize) -> PathBuf {
        self.result(case).with_extension("csv.part")
    }

    /// The folder for what the case's FMUs write.
    pub fn files(&self, case: usize) -> PathBuf {
        self.result(case).with_extension("files")
    }

    /// The recipe that the journal has for the case.
    pub fn recipe(&self, case: usize) -> Option<&str> {
        Some(&self.finished.get(&file_name(case))?.recipe)
    }

    /// How the case ended, if neither its result nor a file that it read has changed since.
    pub fn finished(&self, case: usize) -> Option<CaseEnd> {
        let entry = self.finished.get(&file_name(case))?;
        let is_as_read = |(path, then): (&String, &Stamp)| Stamp::of(path.as_ref()) == Some(*then);
        let is_unchanged = entry.reads.iter().all(is_as_read)
            && entry.result == sha256(&self.result(case)).ok()?;
        is_unchanged.then(|| CaseEnd {
            outcome: entry.early.clone().map_or(Outcome::Done, Outcome::Early),
            warning: entry.warning.clone(),
            reads: entry.reads.clone(),
        })
    }

    pub fn clear(&self, case: usize) -> Result<(), Failure> {
        remove(&self.result(case))?;
        remove(&self.partial(case))?;
        if_present(&self.files(case), fs::remove_dir_all(self.files(case)))
    }

    /// Gives the result its name, if there is one.
    pub fn keep(&self, case: usize) -> Result<(), Failure> {
        let result = self.result(case);
        if_present(&result, fs::rename(self.partial(case), &result))
    }

    /// Enters the case in the journal, unless it is to be run again.
    pub fn note(&self, case: usize, recipe: &str, end: &CaseEnd) -> Result<(), Failure> {
        let early = match &end.outcome {
            Outcome::Done => None,
            Outcome::Early(reason) => Some(reason.clone()),
            Outcome::Failed(_) | Outcome::Interrupted => return Ok(()),
        };
        let entry = Entry {
            file: file_name(case),
            recipe: recipe.into(),
            result: sha256(&self.result(case))?,
            early,
            warning: end.warning.clone(),
            reads: end.reads.clone(),
        };
        // The newline comes first, to end a line that was cut short.
        (&self.journal)
            .write_all(format!("\n{}", serde_json::json!(entry)).as_bytes())
            .map_err(|error| Failure::cannot_write(&self.path.join(JOURNAL), error))
    }
}
