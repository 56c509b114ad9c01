//! Numbers as users type them.

use super::report::Diagnostic;
use super::source::Text;

pub(crate) fn parse_number(text: &str) -> Result<f64, String> {
    let text = text.trim();
    // Word processors and some spreadsheets write a typographic minus.
    let parsed = text
        .parse()
        .or_else(|_| text.replace('\u{2212}', "-").parse());
    parsed.map_err(|_| match text {
        "" => "a number is missing".to_owned(),
        _ if text.contains(',') => {
            format!("`{text}` is not a number: use a decimal point, and no thousands separator")
        }
        _ => format!("`{text}` is not a number"),
    })
}

pub(crate) fn parse_finite(text: &str) -> Result<f64, String> {
    match parse_number(text)? {
        number if number.is_finite() => Ok(number),
        _ => Err(format!("`{text}` is not a finite number")),
    }
}

impl Text {
    pub(crate) fn finite(&self) -> Result<f64, Diagnostic> {
        parse_finite(&self.text).map_err(|message| self.at.error(message))
    }

    pub(crate) fn positive(&self) -> Result<f64, Diagnostic> {
        match self.finite()? {
            number if number > 0.0 => Ok(number),
            _ => Err(self.at.error(format!("`{self}` is not greater than 0"))),
        }
    }
}
