//! The text of a file, and places in it.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Serialize, Serializer};

/// A file's text, under the name that messages give it.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            text: text.into(),
            line_starts: OnceLock::new(),
        })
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
    /// The range of bytes in the file's text, if this is a place in a file.
    pub fn span(&self) -> Option<Range<usize>> {
        Some(self.0.as_ref()?.1.clone())
    }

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

/// Nowhere is `null`. Lines and columns count from 1, columns in characters; the span is in bytes.
impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Place<'a> {
            file: &'a str,
            line: usize,
            column: usize,
            span: &'a Range<usize>,
        }
        let place = self.0.as_ref().map(|(source, span)| {
            let (line, extent) = source.line(span.start);
            let before = source.text.get(extent.start..span.start);
            Place {
                file: &source.name,
                line,
                column: before.map_or(0, |text| text.chars().count()) + 1,
                span,
            }
        });
        place.serialize(serializer)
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
