//! The result as CSV. A file only ever holds whole rows, and is left alone until the first.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use fmi_sim::Failure;
use fmi_sim::plan::{Column, Plan};
use fmi_system::write_text_cell;

use super::line::{Cell, write_line, write_number};
use super::output_file::OutputFile;
use super::sink::{Recorded, Sink};

const CHUNK_BYTES: usize = 128 << 10;

/// A column's latest number as text, with its comma. Many signals stay the same from row to row.
#[derive(Clone, Copy)]
struct Latest {
    bits: u64,
    length: u8,
    text: [u8; 31],
}

enum Form {
    Number(Latest),
    Text,
    /// A 64-bit integer, whose digits are this one of a row's texts.
    Digits(usize),
}

pub struct Csv {
    file: OutputFile,
    cells: Vec<Form>,
    pending: Vec<u8>,
    /// The end of each pending row, and its time.
    pending_ends: Vec<usize>,
    pending_times: Vec<f64>,
    /// What is in the file.
    pub written: Recorded,
}

impl Csv {
    /// Fails now if the file cannot be written. Without a path, the rows go to standard output.
    pub fn create(plan: &Plan, path: Option<&Path>) -> Result<Csv, Failure> {
        let file = match path {
            Some(path) => OutputFile::claim(path)?,
            None => OutputFile::standard_output()?,
        };
        let columns = plan.result_columns();
        let mut pending = Vec::new();
        let names = columns.iter().map(|column| column.name.as_str());
        let titles = ["time"].into_iter().chain(names);
        write_line(&mut pending, titles.map(Cell::Text));
        let mut zero = Latest {
            bits: 0,
            length: 2,
            text: [b'0'; 31],
        };
        zero.text[0] = b',';
        let mut digits = plan.columns.iter().filter(|it| it.base.is_text()).count()..;
        let form = |column: &Column| match column.base {
            base if base.is_text() => Form::Text,
            base if base.is_wide() => Form::Digits(digits.next().unwrap_or_default()),
            _ => Form::Number(zero),
        };
        Ok(Csv {
            file,
            cells: columns.iter().map(form).collect(),
            pending,
            pending_ends: Vec::new(),
            pending_times: Vec::new(),
            written: Recorded::default(),
        })
    }

    /// Keeps the start of the file, with its header and so many rows, and writes on from there.
    pub fn continue_after(&mut self, bytes: u64, rows: u64) {
        self.file.keep(bytes);
        self.pending.clear();
        self.written.rows = rows;
    }

    /// `result.csv`, or `standard output`.
    pub fn name(&self) -> String {
        self.file.name()
    }
}

impl Sink for Csv {
    fn row(&mut self, time: f64, numbers: &[f64], texts: &[String]) -> io::Result<()> {
        let out = &mut self.pending;
        write_number(out, time);
        let (mut numbers, mut strings) = (numbers.iter(), texts.iter());
        for cell in &mut self.cells {
            let start = out.len();
            let Form::Number(cell) = cell else {
                let text = match *cell {
                    Form::Digits(position) => {
                        numbers.next().and(texts.get(position)).map(Cow::from)
                    }
                    _ => strings.next().map(|text| write_text_cell(text)),
                };
                out.push(b',');
                out.extend_from_slice(text.unwrap_or_default().as_bytes());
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
        self.pending_ends.push(out.len());
        self.pending_times.push(time);
        if self.pending.len() >= CHUNK_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.pending_ends.is_empty() {
            return Ok(());
        }
        let (rows, result) = self.file.append(&self.pending, &self.pending_ends);
        if let Some(&time) = self.pending_times[..rows].last() {
            self.written.rows += rows as u64;
            self.written.last_time = Some(time);
        }
        self.pending.clear();
        self.pending_ends.clear();
        self.pending_times.clear();
        result.map_err(|error| {
            let message = format!("cannot write to {}: {error}", self.name());
            io::Error::new(error.kind(), message)
        })
    }
}
