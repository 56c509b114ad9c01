//! Reads a text file of bounded size.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::report::Diagnostics;
use super::source::Source;

impl Source {
    /// Reads the file at `path`, which messages call `name`.
    pub fn read(path: &Path, name: String, max_bytes: u64) -> Result<Arc<Self>, Diagnostics> {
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
        let source = Self::new(name, text);
        if malformed {
            let start = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            return Err(source
                .at(start..start)
                .error("this file is not UTF-8 text")
                .help("save it with the encoding UTF-8")
                .into());
        }
        Ok(source)
    }
}
