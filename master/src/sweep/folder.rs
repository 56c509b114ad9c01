//! A sweep's folder, and its journal of finished cases.
//!
//! A line of the journal has a case's file, a hash of all that decides its result, and a hash of
//! the result. A case counts as finished only while both still match, so a write that was cut
//! short, in either file, costs only a repeated case.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::hashes::sha256;
use crate::messages::Listener;
use fmi_sim::Failure;
use fmi_sim::words::count;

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
}

pub struct Folder {
    pub path: PathBuf,
    /// Locked, and open for appending.
    journal: File,
    finished: HashMap<String, Entry>,
}

/// `case-0001` for the first.
pub fn label(case: usize) -> String {
    format!("case-{:04}", case + 1)
}

fn file_name(case: usize) -> String {
    label(case) + ".csv"
}

fn is_result(name: &str) -> bool {
    let number = name
        .strip_prefix("case-")
        .and_then(|rest| rest.strip_suffix(".csv"));
    number.is_some_and(|number| number.len() >= 4 && number.parse::<usize>().is_ok())
}

fn remove(path: &Path) -> Result<(), Failure> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Failure::cannot_write(path, error))
        }
        _ => Ok(()),
    }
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
        let names: Vec<String> = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        let (is_ours, folder) = (path.join(JOURNAL).exists(), path.canonicalize()?);
        let inputs: Vec<PathBuf> = inputs
            .iter()
            .flat_map(|input| input.canonicalize())
            .collect();
        let mut outputs = names
            .iter()
            .filter(|name| is_result(name) || [SUMMARY, PAGE].contains(&name.as_str()));
        if let Some(name) = outputs.find(|name| !is_ours || inputs.contains(&folder.join(name))) {
            return Err(Failure::input(format!(
                "the sweep would overwrite {}\n  move it, or choose another --output-dir",
                path.join(name).display()
            )));
        }
        let mut options = File::options();
        let mut journal = options
            .read(true)
            .append(true)
            .create(true)
            .open(path.join(JOURNAL))
            .map_err(unwritable)?;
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
        let own: HashSet<String> = (0..cases).map(file_name).collect();
        let others = names
            .iter()
            .filter(|name| is_result(name) && !own.contains(*name))
            .count();
        if others > 0 {
            listener.note(format_args!(
                "warning: {} still holds {} of a larger sweep, after {}",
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

    /// `Some` if the case's file is what this recipe gave, with the reason if it ended early.
    pub fn finished(&self, case: usize, recipe: &str) -> Option<Option<String>> {
        let entry = self.finished.get(&file_name(case))?;
        (entry.recipe == recipe && entry.result == sha256(&self.result(case)).ok()?)
            .then(|| entry.early.clone())
    }

    pub fn clear(&self, case: usize) -> Result<(), Failure> {
        remove(&self.result(case)).and(remove(&self.partial(case)))
    }

    /// Gives the result its name, if there is one.
    pub fn keep(&self, case: usize) -> Result<(), Failure> {
        match fs::rename(self.partial(case), self.result(case)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Failure::cannot_write(&self.result(case), error))
            }
            _ => Ok(()),
        }
    }

    pub fn note_finished(
        &self,
        case: usize,
        recipe: String,
        early: Option<String>,
    ) -> Result<(), Failure> {
        let entry = Entry {
            file: file_name(case),
            recipe,
            result: sha256(&self.result(case))?,
            early,
        };
        // The newline comes first, to end a line that was cut short.
        (&self.journal)
            .write_all(format!("\n{}", serde_json::json!(entry)).as_bytes())
            .map_err(|error| Failure::cannot_write(&self.path.join(JOURNAL), error))
    }
}
