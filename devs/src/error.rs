//! Why a model file gave no result.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {source}", path.display())]
    File {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    /// The findings say why.
    #[error("{} is not a DEVS model\n\n{findings}", path.display())]
    Format { path: PathBuf, findings: String },
    #[error("{} fails its checks\n\n{findings}", path.display())]
    Rules { path: PathBuf, findings: String },
    #[error("cannot compile {}: {source}", path.display())]
    Compile { path: PathBuf, source: io::Error },
    #[error("the table and the generated code disagree about {0}; this is a fault in fmi-master")]
    Untraceable(String),
    #[error("{0}")]
    Usage(String),
}

impl Error {
    /// 1 if a check or the build failed, 2 for bad usage or input.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Rules { .. } | Self::Compile { .. } | Self::Untraceable(_) => 1,
            Self::File { .. } | Self::Format { .. } | Self::Usage(_) => 2,
        }
    }

    pub(crate) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File {
            action,
            path: path.into(),
            source,
        }
    }
}
