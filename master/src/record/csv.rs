//! The result as CSV. A file only ever holds whole rows, and is left alone until the first.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fmi_sys::BaseType;
use fmi_system::write_text_cell;

use super::sink::{Recorded, Sink};
use fmi_sim::Failure;
use fmi_sim::plan::Plan;

const CHUNK_BYTES: usize = 128 << 10;

/// The shortest text that reads back as the same double.
#[inline]
pub fn write_number(out: &mut Vec<u8>, number: f64) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(number);
    out.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
}

/// A column's latest number as text, with its comma. Many signals stay the same from row to row.
#[derive(Clone, Copy)]
struct Cell {
    bits: u64,
    length: u8,
    text: [u8; 31],
}

pub struct Csv {
    file: File,
    /// `None` for standard output.
    path: Option<PathBuf>,
    /// We made the file, and have written nothing to it.
    is_unused: bool,
    /// For each column: its cell, or `None` for text.
    cells: Vec<Option<Cell>>,
    pending: Vec<u8>,
    /// The end of each pending row, and its time.
    pending_rows: Vec<(usize, f64)>,
    written_bytes: u64,
    /// What is in the file.
    pub written: Recorded,
}

impl Csv {
    /// Fails now if the file cannot be written.
    pub fn create(plan: &Plan, path: Option<&Path>) -> Result<Csv, Failure> {
        let is_unused = path.is_some_and(|path| path.symlink_metadata().is_err());
        let file = match path {
            Some(path) => File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .open(path)
                .map_err(|error| Failure::cannot_write(path, error))?,
            None => fmi_os::file::standard_output()?,
        };
        let mut pending = b"time".to_vec();
        for column in plan.result_columns() {
            pending.push(b',');
            pending.extend_from_slice(write_text_cell(&column.name).as_bytes());
        }
        pending.push(b'\n');
        let mut zero = Cell {
            bits: 0,
            length: 2,
            text: [b'0'; 31],
        };
        zero.text[0] = b',';
        Ok(Csv {
            file,
            path: path.map(Path::to_path_buf),
            is_unused,
            cells: plan
                .result_columns()
                .iter()
                .map(|column| (column.base != BaseType::String).then_some(zero))
                .collect(),
            pending,
            pending_rows: Vec::new(),
            written_bytes: 0,
            written: Recorded::default(),
        })
    }

    /// `result.csv`, or `standard output`.
    pub fn name(&self) -> String {
        self.path
            .as_ref()
            .map_or("standard output".into(), |path| path.display().to_string())
    }

    fn truncate(&self, length: u64) -> io::Result<()> {
        let is_file = self.path.is_some() && self.file.metadata()?.is_file();
        if is_file {
            self.file.set_len(length)
        } else {
            Ok(())
        }
    }

    fn write_pending(&mut self) -> io::Result<()> {
        // Emptying even a new file would make ext4 write it out as it is closed.
        if self.written.rows == 0 && !std::mem::take(&mut self.is_unused) {
            self.truncate(0)?;
        }
        let (mut done, mut result) = (0, Ok(()));
        while done < self.pending.len() && result.is_ok() {
            match self.file.write(&self.pending[done..]) {
                Ok(0) => result = Err(io::ErrorKind::WriteZero.into()),
                Ok(count) => done += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => result = Err(error),
            }
        }
        let whole =
            &self.pending_rows[..self.pending_rows.partition_point(|&(end, _)| end <= done)];
        if let Some(&(end, time)) = whole.last() {
            self.written = Recorded {
                rows: self.written.rows + whole.len() as u64,
                last_time: Some(time),
            };
            self.written_bytes += end as u64;
        }
        self.pending.clear();
        self.pending_rows.clear();
        // A full disk takes part of a row.
        result.inspect_err(|_| drop(self.truncate(self.written_bytes)))
    }
}

impl Sink for Csv {
    fn row(&mut self, time: f64, numbers: &[f64], texts: &[String]) -> io::Result<()> {
        let out = &mut self.pending;
        write_number(out, time);
        let (mut numbers, mut texts) = (numbers.iter(), texts.iter());
        for cell in &mut self.cells {
            let start = out.len();
            let Some(cell) = cell else {
                out.push(b',');
                out.extend_from_slice(
                    write_text_cell(texts.next().map_or("", String::as_str)).as_bytes(),
                );
                continue;
            };
            let number = numbers.next().copied().unwrap_or(f64::NAN);
            if number.to_bits() == cell.bits {
                // Copying a fixed length is quicker than copying less.
                out.extend_from_slice(&cell.text);
            } else {
                out.push(b',');
                write_number(out, number);
                (cell.bits, cell.length) = (number.to_bits(), (out.len() - start) as u8);
                out.extend_from_slice(&[0; 31]);
                cell.text.copy_from_slice(&out[start..start + 31]);
            }
            out.truncate(start + usize::from(cell.length));
        }
        out.push(b'\n');
        self.pending_rows.push((out.len(), time));
        if self.pending.len() >= CHUNK_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.pending_rows.is_empty() {
            return Ok(());
        }
        self.write_pending().map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("cannot write to {}: {error}", self.name()),
            )
        })
    }
}

impl Drop for Csv {
    fn drop(&mut self) {
        if let Some(path) = self.path.as_ref().filter(|_| self.is_unused) {
            let _ = std::fs::remove_file(path);
        }
    }
}
