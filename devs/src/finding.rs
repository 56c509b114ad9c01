//! What is wrong with a model file, and how that is shown.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// A range of bytes in the model file.
pub type Span = Range<usize>;

/// The rule that a finding belongs to, numbered as in Song's clean room process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// The file is not a model, so no rule could be applied.
    Format,
    Functional,
    Unique,
    Consistent,
    Declared,
    Compatible,
    IgnoredInput,
    MissingTransition,
    Typed,
    Select,
    Unreachable,
    Unconnected,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Format => "format",
            Self::Functional => "CIR1",
            Self::Unique => "CIR2",
            Self::Consistent => "CIR3",
            Self::Declared => "CIR4",
            Self::Compatible => "CIR5",
            Self::IgnoredInput => "CK1.2",
            Self::MissingTransition => "CK1.3",
            Self::Typed => "CK1.6",
            Self::Select => "CK1.7",
            Self::Unreachable => "reach",
            Self::Unconnected => "unconnected",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Error,
    /// Neither proved nor refuted, so left to the checks of the running model.
    Undecided,
    Warning,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub severity: Severity,
    pub rule: Rule,
    /// The trace IDs of the elements concerned; empty outside any model.
    pub id: String,
    pub message: String,
    pub span: Span,
    /// The other party to a conflict.
    pub other: Option<Span>,
}

impl Finding {
    pub(crate) fn error(rule: Rule, span: Span, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            rule,
            id: String::new(),
            message: message.into(),
            span,
            other: None,
        }
    }

    pub(crate) fn warning(rule: Rule, span: Span, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(rule, span, message)
        }
    }

    /// Names the element, unless a more specific one is named already.
    pub(crate) fn of(mut self, id: &str) -> Self {
        if self.id.is_empty() {
            id.clone_into(&mut self.id);
        }
        self
    }

    pub(crate) fn render(&self, path: &str, source: &str) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Undecided => Level::WARNING.with_name("undecided"),
            Severity::Warning => Level::WARNING,
        };
        let title = match self.id.as_str() {
            "" => self.message.clone(),
            id => format!("{id}: {}", self.message),
        };
        let snippet = Snippet::source(source)
            .path(path)
            .annotation(AnnotationKind::Primary.span(self.span.clone()))
            .annotations(self.other.clone().map(|s| AnnotationKind::Context.span(s)));
        let title = level.primary_title(title).id(self.rule.to_string());
        Renderer::plain().render(&[title.element(snippet)])
    }
}

/// Says that `name` is no known `what`, and offers the nearest name or else the choice.
pub(crate) fn unknown<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    const LISTED: usize = 40;
    let known: Vec<&str> = known.into_iter().collect();
    let lower: String = name.to_lowercase().chars().take(100).collect();
    let nearest = known
        .iter()
        .map(|k| (strsim::damerau_levenshtein(&lower, &k.to_lowercase()), k))
        .min_by_key(|(distance, _)| *distance)
        .filter(|(distance, _)| *distance <= (name.len() + 1) / 3);
    match nearest {
        Some((_, near)) => format!("unknown {what} `{name}`; did you mean `{near}`?"),
        None if known.is_empty() => format!("unknown {what} `{name}`; none is declared"),
        None if known.len() > LISTED => format!("unknown {what} `{name}`"),
        None => format!("unknown {what} `{name}`; choose from {}", known.join(", ")),
    }
}
