//! The text of a file, and places in it.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::Problems;

/// A file's text, under the name that messages give it.
pub(crate) struct Source {
    pub name: String,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn read(path: &Path, name: String, max_bytes: u64) -> Result<Arc<Self>, Problems> {
        let failed = |reason: &dyn fmt::Display| format!("cannot read {name}: {reason}");
        let too_large = || {
            let limit = max_bytes >> 20;
            failed(&format_args!("it is larger than the limit of {limit} MiB"))
        };
        let file = File::open(path).map_err(|error| failed(&error))?;
        let size = file.metadata().map_err(|error| failed(&error))?.len();
        if size > max_bytes {
            return Err(too_large().into());
        }
        // A pipe has no size to go by.
        let mut bytes = Vec::with_capacity(size as usize);
        let read = file.take(max_bytes + 1).read_to_end(&mut bytes);
        if read.map_err(|error| failed(&error))? as u64 > max_bytes {
            return Err(too_large().into());
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = match text {
            // Decoding changed nothing, so a large file need not be held twice.
            Cow::Borrowed(text) if text.len() == bytes.len() => {
                String::from_utf8(bytes).map_err(|error| failed(&error))?
            }
            text => text.into_owned(),
        };
        let source = Arc::new(Self {
            name,
            text,
            line_starts: OnceLock::new(),
        });
        if malformed {
            let start = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            return Err(source
                .at(start..start)
                .problem("this file is not UTF-8 text")
                .help("save it with the encoding UTF-8")
                .into());
        }
        Ok(source)
    }

    pub fn at(self: &Arc<Self>, span: Range<usize>) -> Location {
        Location(Some((Arc::clone(self), span)))
    }

    /// The number, counted from 1, and the extent of the line that holds `offset`.
    pub fn line(&self, offset: usize) -> (usize, Range<usize>) {
        let starts = self.line_starts.get_or_init(|| {
            let ends = self
                .text
                .match_indices(['\n', '\r'])
                .map(|(at, _)| at)
                .filter(|&at| !self.text[at..].starts_with("\r\n"));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        });
        let number = starts.partition_point(|&start| start <= offset);
        let start = starts[number - 1];
        let end = starts.get(number).copied().unwrap_or(self.text.len());
        let length = self.text[start..end].trim_end_matches(['\n', '\r']).len();
        (number, start..start + length)
    }
}

/// A place in a file. The default is nowhere, for things that were built in code.
#[derive(Clone, Default)]
pub struct Location(pub(crate) Option<(Arc<Source>, Range<usize>)>);

impl Location {
    /// `file:line`, if this is a place in a file.
    pub fn file_and_line(&self) -> Option<String> {
        let (source, span) = self.0.as_ref()?;
        Some(format!("{}:{}", source.name, source.line(span.start).0))
    }

    /// `message`, after the file and line if there are any.
    pub fn prefix(&self, message: impl fmt::Display) -> String {
        match self.file_and_line() {
            Some(place) => format!("{place}: {message}"),
            None => message.to_string(),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file_and_line().fmt(f)
    }
}

/// A name or a value as the user wrote it, and where.
#[derive(Clone, Debug, Default)]
pub struct Text {
    pub text: String,
    pub at: Location,
}

impl Text {
    pub fn new(text: impl Into<String>, at: Location) -> Self {
        Self {
            text: text.into(),
            at,
        }
    }
}

impl<T: Into<String>> From<T> for Text {
    fn from(text: T) -> Self {
        Self::new(text, Location::default())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
