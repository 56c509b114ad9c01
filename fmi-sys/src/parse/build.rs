//! Reads how an FMU's sources are to be compiled.

use super::attributes::{Attributes, Parsed};
use super::xml::{Visitor, walk};
use crate::DescriptionError;

pub(crate) const BUILD_DESCRIPTION: &str = "sources/buildDescription.xml";

/// Files that are compiled alike. Paths are relative to `sources`.
#[derive(Default)]
pub(crate) struct FileSet {
    pub files: Vec<String>,
    /// `NAME` or `NAME=VALUE`.
    pub definitions: Vec<String>,
    pub include_folders: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Build {
    pub sets: Vec<FileSet>,
    pub libraries: Vec<String>,
}

/// The first configuration for this model and platform. It has no sets if there is none.
pub(crate) fn build(
    xml: &[u8],
    identifier: &str,
    platform: &str,
) -> Result<Build, DescriptionError> {
    let mut reader = Reader {
        identifier,
        platform,
        is_chosen: false,
        build: Build::default(),
    };
    walk(xml, &mut reader).map(|()| reader.build)
}

struct Reader<'a> {
    identifier: &'a str,
    platform: &'a str,
    is_chosen: bool,
    build: Build,
}

impl Visitor for Reader<'_> {
    const FILE: &'static str = BUILD_DESCRIPTION;
    const ROOT: &'static str = "fmiBuildDescription";

    fn open(&mut self, _path: &[String], tag: &Attributes) -> Parsed {
        let Build { sets, libraries } = &mut self.build;
        let name = || tag.required("name").map(|name| name.replace('\\', "/"));
        match (tag.element, sets.last_mut()) {
            ("BuildConfiguration", earlier) => {
                let fits = |key, ours| tag.word(key).is_none_or(|theirs| theirs == ours);
                self.is_chosen = earlier.is_none()
                    && fits("modelIdentifier", self.identifier)
                    && fits("platform", self.platform);
            }
            _ if !self.is_chosen => {}
            ("SourceFileSet", _) => sets.push(FileSet::default()),
            ("Library", _) => libraries.push(name()?),
            ("SourceFile", Some(set)) => set.files.push(name()?),
            ("IncludeDirectory", Some(set)) => set.include_folders.push(name()?),
            ("PreprocessorDefinition", Some(set)) if tag.flag("optional") != Some(true) => {
                let value = tag.raw("value").map(|value| format!("={value}"));
                set.definitions.push(name()? + &value.unwrap_or_default());
            }
            _ => {}
        }
        Ok(())
    }
}
