//! The SHA-256 of files, in hexadecimal.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io;
use std::path::Path;

use sha2::{Digest, Sha256};

pub fn sha256(path: &Path) -> io::Result<String> {
    let mut hash = Sha256::new();
    io::copy(&mut File::open(path)?, &mut hash)?;
    Ok(format!("{:x}", hash.finalize()))
}

/// Reads each file once, since thousands of models may share an FMU.
#[derive(Default)]
pub struct Hashes<'a>(HashMap<&'a Path, String>);

impl<'a> Hashes<'a> {
    pub fn of(&mut self, path: &'a Path) -> io::Result<&str> {
        Ok(match self.0.entry(path) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(sha256(path)?),
        })
    }
}
