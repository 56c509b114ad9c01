//! A mistake or a remark, with the item of the file that it is about.

use fmi_system::{Diagnostic, Severity, Source};
use serde::Serialize;
use toml_edit::Item;

use super::document::{KeyPath, path_at};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Finding {
    /// `error`, `undecided`, `warning` or `note`.
    pub severity: &'static str,
    pub code: Option<&'static str>,
    pub subject: Option<Box<str>>,
    pub message: String,
    pub help: Option<String>,
    pub line: Option<usize>,
    pub path: KeyPath,
    /// The other parties to a conflict or a loop.
    pub related: Vec<KeyPath>,
}

impl Finding {
    /// `text` has what to do about it on its further lines.
    pub fn new(severity: &'static str, text: &str, path: KeyPath) -> Finding {
        let (message, help) = text.split_once('\n').unzip();
        Finding {
            severity,
            message: message.unwrap_or(text).into(),
            help: help.map(|help| help.trim().into()),
            path,
            ..Finding::default()
        }
    }

    /// `root` is what `source` holds, if that is TOML.
    pub fn of(problem: &Diagnostic, source: &Source, root: Option<&Item>) -> Finding {
        let path = |at: &fmi_system::Location| {
            let span = at.span().filter(|span| !span.is_empty())?;
            path_at(root?, span.start)
        };
        Finding {
            severity: match problem.severity {
                Severity::Error => "error",
                Severity::Undecided => "undecided",
                Severity::Warning => "warning",
            },
            code: problem.code,
            subject: problem.subject.clone(),
            message: problem.message.clone(),
            help: problem.help.clone(),
            line: problem.at.span().map(|span| source.line(span.start).0),
            path: path(&problem.at).unwrap_or_default(),
            related: Vec::from_iter(problem.related.as_deref().and_then(path)),
        }
    }
}
