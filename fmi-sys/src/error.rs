//! Why an FMU cannot be read or loaded.

use crate::archive::ArchiveError;
use std::path::PathBuf;

/// Why `modelDescription.xml`, or another XML file of an FMU, was refused.
#[derive(Debug, thiserror::Error)]
#[error("{file}, line {line}: {problem}\n  export the FMU again, or correct that line")]
pub struct DescriptionError {
    pub file: &'static str,
    pub line: usize,
    pub problem: String,
}

/// Why an FMU cannot be used. The text names the file, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error("{}: {problem}", path.display())]
    Description {
        path: PathBuf,
        problem: DescriptionError,
    },
    #[error("{}: {cause}\n  {remedy}", path.display())]
    Unusable {
        path: PathBuf,
        cause: String,
        remedy: String,
    },
}

impl Error {
    pub(crate) fn no_room(archive: impl Into<PathBuf>, error: &std::io::Error) -> Error {
        let cause = format!("cannot write its temporary files: {error}");
        Error::unusable(
            archive,
            cause,
            "free some space, or set TMPDIR to another folder",
        )
    }

    pub(crate) fn unusable(
        path: impl Into<PathBuf>,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Error {
        Error::Unusable {
            path: path.into(),
            cause: cause.into(),
            remedy: remedy.into(),
        }
    }
}
