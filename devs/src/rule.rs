//! The rules that a model is checked against, numbered as in Song's clean room process.
//!
//! A diagnostic without a rule means that the file is not a model, so no rule could be applied.

use fmi_system::{Diagnostic, Location, Severity, Suggester, Text};

#[derive(Clone, Copy, PartialEq)]
pub struct Rule(pub &'static str);

impl Rule {
    pub const FUNCTIONAL: Self = Self("CIR1");
    pub const UNIQUE: Self = Self("CIR2");
    pub const CONSISTENT: Self = Self("CIR3");
    pub const DECLARED: Self = Self("CIR4");
    pub const COMPATIBLE: Self = Self("CIR5");
    pub const IGNORED_INPUT: Self = Self("CK1.2");
    pub const MISSING_TRANSITION: Self = Self("CK1.3");
    pub const TYPED: Self = Self("CK1.6");
    pub const SELECT: Self = Self("CK1.7");
    pub const UNREACHABLE: Self = Self("reach");
    pub const UNCONNECTED: Self = Self("unconnected");
    /// The generated code matches the table, and compiles.
    pub const BUILT: Self = Self("build");

    pub fn error(self, at: &Location, message: impl Into<String>) -> Diagnostic {
        at.error(message).code(self.0)
    }

    pub fn warning(self, at: &Location, message: impl Into<String>) -> Diagnostic {
        self.error(at, message).severity(Severity::Warning)
    }

    /// The position of `name` among the `known` names of a `what`. Any other breaks this rule.
    pub fn find<'a>(
        self,
        what: &str,
        name: &Text,
        known: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<usize, Diagnostic> {
        let position = known.clone().position(|known| known == name.text.trim());
        position.ok_or_else(|| self.error(&name.at, unknown(what, &name.text, known)))
    }
}

/// Says that `name` is no known `what`, and offers the nearest name or else the choice.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 40;
    let known: Vec<&str> = known.into_iter().collect();
    match Suggester::default().closest(name, &known) {
        Some(near) => format!("unknown {what} `{name}`; did you mean `{near}`?"),
        None if known.is_empty() => format!("unknown {what} `{name}`; none is declared"),
        None if known.len() > LISTED => format!("unknown {what} `{name}`"),
        None => format!("unknown {what} `{name}`; choose from {}", known.join(", ")),
    }
}
