//! Recognizes the result file that a saved run wrote, by the rows that came before the checkpoint.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::inputs::file_name;

/// The start of a result, as a checkpoint remembers it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Written {
    /// Without its folder.
    pub name: String,
    pub rows: u64,
    pub bytes: u64,
    sha256: [u8; 32],
}

/// The start of a result, as far as it has been read.
#[derive(Clone, Default)]
pub struct Prefix {
    /// With the header.
    lines: u64,
    pub bytes: u64,
    hash: Sha256,
}

impl Prefix {
    pub fn rows(&self) -> u64 {
        self.lines.saturating_sub(1)
    }

    /// Reads on to the end of so many rows. Returns `None` if the file has fewer.
    pub fn extend(&mut self, path: &Path, rows: u64) -> io::Result<Option<Written>> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        file.seek(SeekFrom::Start(self.bytes))?;
        let (mut line, mut is_quoted) = (Vec::new(), false);
        while self.lines <= rows {
            line.clear();
            file.read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                return Ok(None);
            }
            self.hash.update(&line);
            self.bytes += line.len() as u64;
            // A line break within quotes is part of a text.
            is_quoted ^= line.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
            self.lines += u64::from(!is_quoted);
        }
        // The rows must outlast a power cut if the checkpoint does. Not every file can be synced.
        let _ = file.get_ref().sync_data();
        Ok(Some(Written {
            name: file_name(path).unwrap_or_default(),
            rows,
            bytes: self.bytes,
            sha256: self.hash.clone().finalize().into(),
        }))
    }
}

impl Written {
    /// The start of the file, if it is this result's.
    pub fn find_in(&self, path: &Path) -> Option<Prefix> {
        let mut prefix = Prefix::default();
        let found = prefix.extend(path, self.rows).ok()??;
        (found.sha256 == self.sha256).then_some(prefix)
    }
}
