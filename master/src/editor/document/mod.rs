//! A TOML file that is being edited: its text, its history, and what is on disk.

mod data;
pub mod disk;
mod edits;
mod history;
mod rewrite;
mod rows;
mod tables;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use data::{Data, KeyPath, Step, path_at};
pub use edits::{Edit, Form};
use history::History;
pub use rewrite::rewrite;

pub struct Document {
    path: PathBuf,
    pub history: History,
    /// What was last read or written. It is `None` if there was no file.
    stored: Option<Vec<u8>>,
    /// The file has changed on disk, and so has the text here.
    pub has_conflict: bool,
    /// The file is not text in any encoding that we read, so saving would damage it.
    pub is_garbled: bool,
}

impl Document {
    /// A file that does not exist is empty until it is saved.
    pub fn open(path: &Path) -> Result<Document, String> {
        let stored = disk::read(path)?;
        let (text, is_whole) = disk::decode(stored.as_deref().unwrap_or_default());
        Ok(Document {
            path: path.into(),
            history: History::new(text),
            stored,
            has_conflict: false,
            is_garbled: !is_whole,
        })
    }

    fn bytes(&self) -> Vec<u8> {
        let like = self.stored.as_deref().unwrap_or_default();
        disk::encode(self.history.text(), like)
    }

    pub fn is_saved(&self) -> bool {
        self.is_garbled || self.bytes() == self.stored.as_deref().unwrap_or_default()
    }

    /// Makes all the edits as one step, or none of them.
    pub fn edit(&mut self, edits: &[Edit]) -> Result<(), String> {
        if self.is_garbled {
            return Err("this file is not UTF-8 text, so save it with that encoding first".into());
        }
        let new = rewrite(self.history.text(), edits)?;
        self.history.change(&new);
        Ok(())
    }

    /// Follows the file on disk, unless that would drop an edit. Says whether anything changed.
    pub fn look_at_disk(&mut self) -> Result<bool, String> {
        let found = disk::read(&self.path)?;
        if found == self.stored {
            return Ok(std::mem::take(&mut self.has_conflict));
        }
        match found {
            None => (self.stored, self.has_conflict) = (None, false),
            Some(bytes) if self.is_saved() || bytes == self.bytes() => self.take(bytes),
            Some(_) => return Ok(!std::mem::replace(&mut self.has_conflict, true)),
        }
        Ok(true)
    }

    /// Takes the text on disk, as a step that can be undone.
    pub fn reload(&mut self) -> Result<(), String> {
        let bytes = disk::read(&self.path)?;
        self.take(bytes.ok_or("the file is no longer there")?);
        Ok(())
    }

    fn take(&mut self, bytes: Vec<u8>) {
        let (text, is_whole) = disk::decode(&bytes);
        self.history.change(&text);
        (self.stored, self.has_conflict, self.is_garbled) = (Some(bytes), false, !is_whole);
    }

    pub fn save(&mut self) -> Result<(), String> {
        self.look_at_disk()?;
        let name = self.path.display();
        if self.has_conflict {
            return Err(format!(
                "{name} has changed on disk, and is not overwritten"
            ));
        }
        if self.stored.is_none() || !self.is_saved() {
            let bytes = self.bytes();
            let written = disk::replace(&self.path, self.stored.as_deref(), &bytes);
            written.map_err(|error| format!("cannot save {name}: {error}"))?;
            self.stored = Some(bytes);
        }
        Ok(())
    }

    /// Writes the text to a new file beside its own, with `label` in its name.
    pub fn save_copy(&self, label: &str) -> Result<PathBuf, String> {
        let folder = disk::folder_of(&self.path);
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let (stem, suffix) = disk::split_name(&name);
        disk::draft(folder, &self.bytes()[..])
            .and_then(|file| disk::keep_as_new(file, folder, &format!("{stem}-{label}{suffix}")))
            .map_err(|error| format!("cannot save a copy of {name}: {error}"))
    }
}
