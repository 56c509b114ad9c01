//! An FMU's archive, which a test can edit before it is zipped.

use crate::kit::Description;
use crate::platform::Platform;
use crate::xml::{description_xml, identifier};
use std::io::{Cursor, Write};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

/// An FMU before it is zipped, open to changes.
#[derive(Clone, Debug)]
pub struct Parts {
    /// The text of `modelDescription.xml`.
    pub description: String,
    /// Every other entry, by name. The libraries come first.
    pub files: Vec<(String, Vec<u8>)>,
}

impl Parts {
    pub(crate) fn new(description: &Description, libraries: Vec<(Platform, Vec<u8>)>) -> Parts {
        let identifier = identifier(description);
        let entry = |(Platform { name, suffix, .. }, library)| {
            (format!("binaries/{name}/{identifier}{suffix}"), library)
        };
        Parts {
            description: description_xml(description),
            files: libraries.into_iter().map(entry).collect(),
        }
    }

    /// Replaces every `old` in the description.
    ///
    /// # Panics
    /// If there is none.
    pub fn replace(mut self, old: &str, new: &str) -> Parts {
        assert!(
            self.description.contains(old),
            "the description has no {old}"
        );
        self.description = self.description.replace(old, new);
        self
    }

    /// Declares that the model cannot vary its step.
    pub fn fixed_step(self) -> Parts {
        self.replace(r#"StepSize="true""#, r#"StepSize="false""#)
    }

    /// Declares that a process can hold only one instance.
    pub fn once_per_process(self) -> Parts {
        self.replace(
            "<CoSimulation ",
            r#"<CoSimulation canBeInstantiatedOnlyOncePerProcess="true" "#,
        )
    }

    /// Leaves only the description.
    pub fn without_binary(mut self) -> Parts {
        self.files.clear();
        self
    }

    /// The archive. Its entries are stored uncompressed, which makes unpacking quick.
    ///
    /// # Panics
    /// If two entries have one name.
    pub fn zip(&self) -> Vec<u8> {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let description = ("modelDescription.xml", self.description.as_bytes());
        let files = self.files.iter().map(|(name, it)| (&name[..], &it[..]));
        for (name, bytes) in [description].into_iter().chain(files) {
            zip.start_file(name, options)
                .expect("entry names are distinct");
            zip.write_all(bytes).expect("memory can be written");
        }
        zip.finish().expect("memory can be written").into_inner()
    }
}
