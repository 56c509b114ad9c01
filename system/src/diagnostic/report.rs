//! Mistakes in the user's files, collected so that all are shown at once.

use std::fmt;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Serialize;

use super::source::Location;

/// Later mistakes take one line each, so that a long list stays readable.
const SHOWN_WITH_SOURCE: usize = 50;
/// How much of a line is quoted on each side of a mistake: generated XML can be one long line.
const QUOTED_BYTES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    /// Neither proved nor refuted, so left to the checks of the running model.
    Undecided,
    Warning,
}

/// One mistake or doubt: what is wrong, where, and what to do about it.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    /// The rule that is broken, where rules have names.
    pub code: Option<&'static str>,
    /// The element concerned, which is shown in front of the message.
    pub subject: Option<Box<str>>,
    pub message: String,
    pub at: Location,
    /// The other party to a conflict, in the same file.
    pub related: Option<Box<Location>>,
    pub help: Option<String>,
}

impl Location {
    /// A mistake at this place.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Error,
            code: None,
            subject: None,
            message: message.into(),
            at: self.clone(),
            related: None,
            help: None,
        }
    }

    pub fn problem(&self, message: impl Into<String>) -> Diagnostic {
        self.error(message)
    }

    /// A refusal of a feature that would change the result if it were skipped.
    pub(crate) fn unsupported(&self, feature: impl fmt::Display) -> Diagnostic {
        self.error(format!("not supported: {feature}"))
    }

    pub(crate) fn cannot_set(&self, name: impl fmt::Display, reason: &str) -> Diagnostic {
        self.error(format!("cannot set `{name}`: {reason}"))
    }

    pub(crate) fn over_limit(&self, limit: usize, what: &str) -> Diagnostic {
        self.error(format!("this system has over {limit} {what}, the limit"))
    }
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Location::default().error(message)
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    #[must_use]
    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    #[must_use]
    pub fn code(mut self, code: &'static str) -> Self {
        self.code = Some(code);
        self
    }

    /// Names the element concerned, unless a more specific one is named already.
    #[must_use]
    pub fn of(mut self, subject: &str) -> Self {
        self.subject.get_or_insert_with(|| subject.into());
        self
    }

    #[must_use]
    pub fn related(mut self, other: Location) -> Self {
        self.related = Some(Box::new(other));
        self
    }

    /// Replaces the help with a suggestion, if there is one.
    #[must_use]
    pub fn suggest(self, name: Option<impl fmt::Display>) -> Self {
        match name {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    fn title(&self) -> String {
        let subject = self.subject.as_ref().map(|subject| format!("{subject}: "));
        subject.unwrap_or_default() + &self.message
    }

    fn write_in_one_line(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.severity, self.at.prefix(self.title()))?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}

/// Shows the source line, and that of the related place.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.at.0.is_none() {
            write!(f, "{}: {}", self.severity, self.title())?;
            return self.help.iter().try_for_each(|h| write!(f, "\n  {h}"));
        }
        let mut title = Level::ERROR
            .with_name(self.severity.to_string())
            .primary_title(self.title());
        if let Some(code) = self.code {
            title = title.id(code);
        }
        let related = self.related.as_ref();
        let group = Group::with_title(title)
            .elements(snippet(&self.at, AnnotationKind::Primary))
            .elements(related.and_then(|at| snippet(at, AnnotationKind::Context)))
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

fn snippet(at: &Location, kind: AnnotationKind) -> Option<Snippet<'_, Annotation<'_>>> {
    let (source, span) = at.0.as_ref()?;
    let (number, line) = source.line(span.start);
    let text = &source.text;
    let boundary = |at| (0..=at).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let start = boundary(span.start.min(line.end));
    let first = boundary(line.start.max(start.saturating_sub(QUOTED_BYTES)));
    let last = boundary(line.end.min(start + QUOTED_BYTES));
    let end = boundary(span.end.clamp(start, last));
    let snippet = Snippet::source(&text[first..last]).path(&source.name);
    Some(
        snippet
            .line_start(number)
            .annotation(kind.span(start - first..end - first)),
    )
}

/// Any number of mistakes. Each is displayed with its own `error:` in front.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub fn push(&mut self, problem: Diagnostic) {
        self.0.push(problem);
    }

    pub fn merge(&mut self, other: impl Into<Diagnostics>) {
        self.0.extend(other.into().0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }

    /// The value of `result`; its mistakes are added to these, so that the caller can go on.
    pub fn keep<T>(&mut self, result: Result<T, impl Into<Diagnostics>>) -> Option<T> {
        result.map_err(|problems| self.merge(problems)).ok()
    }

    /// `value` if there is no mistake; otherwise the mistakes, each once, in file order.
    pub fn or_value<T>(mut self, value: T) -> Result<T, Self> {
        fn place(problem: &Diagnostic) -> Option<(&str, usize)> {
            let (source, span) = problem.at.0.as_ref()?;
            Some((&source.name, span.start))
        }
        self.0.sort_by(|a, b| place(a).cmp(&place(b)));
        self.0
            .dedup_by(|a, b| place(a) == place(b) && a.message == b.message);
        if self.is_empty() {
            Ok(value)
        } else {
            Err(self)
        }
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(problem: Diagnostic) -> Self {
        Self(vec![problem])
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        Self(Vec::from_iter(diagnostics))
    }
}

impl From<String> for Diagnostics {
    fn from(message: String) -> Self {
        Diagnostic::new(message).into()
    }
}

impl From<&str> for Diagnostics {
    fn from(message: &str) -> Self {
        Diagnostic::new(message).into()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, problem) in self.0.iter().enumerate() {
            if index < SHOWN_WITH_SOURCE {
                f.write_str(if index == 0 { "" } else { "\n\n" })?;
                problem.fmt(f)?;
            } else {
                f.write_str("\n")?;
                problem.write_in_one_line(f)?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostics {}
