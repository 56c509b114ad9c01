//! Why a command did not succeed.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use fmi_system::Diagnostics;

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub exit_status: u8,
    /// What failed, and on further lines what to do next.
    pub message: String,
}

impl Failure {
    /// Bad usage or input.
    pub fn input(message: impl Display) -> Failure {
        Failure {
            exit_status: 2,
            message: message.to_string(),
        }
    }

    /// The run, or a check, failed.
    pub fn run(message: impl Display) -> Failure {
        Failure {
            exit_status: 1,
            message: message.to_string(),
        }
    }

    pub fn interrupted() -> Failure {
        Failure {
            exit_status: 130,
            message: "interrupted".into(),
        }
    }

    pub fn is_interruption(&self) -> bool {
        self.exit_status == 130
    }

    pub fn is_bad_input(&self) -> bool {
        self.exit_status == 2
    }

    pub fn cannot_write(path: &Path, error: io::Error) -> Failure {
        Failure::input(format!("cannot write {}: {error}", path.display()))
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A broken rule of a DEVS model has its own label, as in `error[CIR1]: `.
        let label = if self.is_interruption() || self.message.starts_with("error[") {
            ""
        } else {
            "error: "
        };
        write!(f, "{label}{}", self.message)
    }
}

impl std::error::Error for Failure {}

impl From<Diagnostics> for Failure {
    fn from(problems: Diagnostics) -> Failure {
        let text = problems.to_string();
        Failure::input(text.strip_prefix("error: ").unwrap_or(&text))
    }
}

impl From<fmi_sys::Error> for Failure {
    fn from(error: fmi_sys::Error) -> Failure {
        Failure::input(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::run(error)
    }
}
