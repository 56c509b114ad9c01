//! Mistakes in the user's files, collected so that all are shown at once.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::Location;

/// Later mistakes take one line each, so that a long list stays readable.
const SHOWN_WITH_SOURCE: usize = 50;
/// How much of a line is quoted on each side of a mistake: generated XML can be one long line.
const QUOTED_BYTES: usize = 200;

/// One mistake: what is wrong, where, and what to do about it.
#[derive(Clone, Debug)]
pub struct Problem {
    pub message: String,
    pub at: Location,
    pub help: Option<String>,
}

impl Location {
    /// A mistake at this place.
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem {
            message: message.into(),
            at: self.clone(),
            help: None,
        }
    }

    /// A refusal of a feature that would change the result if it were skipped.
    pub(crate) fn unsupported(&self, feature: impl fmt::Display) -> Problem {
        self.problem(format!("not supported: {feature}"))
    }

    pub(crate) fn over_limit(&self, limit: usize, what: &str) -> Problem {
        self.problem(format!("this system has over {limit} {what}, the limit"))
    }
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Location::default().problem(message)
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Replaces the help with a suggestion, if there is one.
    #[must_use]
    pub(crate) fn suggest(self, name: Option<impl fmt::Display>) -> Self {
        match name {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    fn write_with_source(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((source, span)) = &self.at.0 else {
            write!(f, "error: {}", self.message)?;
            return self.help.iter().try_for_each(|h| write!(f, "\n  {h}"));
        };
        let (number, line) = source.line(span.start);
        let text = &source.text;
        let boundary = |at| (0..=at).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
        let start = boundary(span.start.min(line.end));
        let first = boundary(line.start.max(start.saturating_sub(QUOTED_BYTES)));
        let last = boundary(line.end.min(start + QUOTED_BYTES));
        let end = boundary(span.end.clamp(start, last));
        let snippet = Snippet::source(&text[first..last])
            .path(&source.name)
            .line_start(number)
            .annotation(AnnotationKind::Primary.span(start - first..end - first));
        let group = Group::with_title(Level::ERROR.primary_title(&self.message))
            .element(snippet)
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        f.write_str(&Renderer::plain().render(&[group]))
    }

    fn write_in_one_line(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}", self.at.prefix(&self.message))?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}

/// Any number of mistakes. Each is displayed with its own `error:` in front.
#[derive(Clone, Debug, Default)]
pub struct Problems(Vec<Problem>);

impl Problems {
    pub fn push(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    pub fn merge(&mut self, other: impl Into<Problems>) {
        self.0.extend(other.into().0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Problem> {
        self.0.iter()
    }

    /// The value of `result`; its mistakes are added to these, so that the caller can go on.
    pub fn keep<T>(&mut self, result: Result<T, impl Into<Problems>>) -> Option<T> {
        result.map_err(|problems| self.merge(problems)).ok()
    }

    /// `value` if there is no mistake; otherwise the mistakes, each once, in file order.
    pub fn or_value<T>(mut self, value: T) -> Result<T, Self> {
        fn place(problem: &Problem) -> Option<(&str, usize)> {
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

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl From<String> for Problems {
    fn from(message: String) -> Self {
        Problem::new(message).into()
    }
}

impl From<&str> for Problems {
    fn from(message: &str) -> Self {
        Problem::new(message).into()
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, problem) in self.0.iter().enumerate() {
            if index < SHOWN_WITH_SOURCE {
                f.write_str(if index == 0 { "" } else { "\n\n" })?;
                problem.write_with_source(f)?;
            } else {
                f.write_str("\n")?;
                problem.write_in_one_line(f)?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Problems {}
