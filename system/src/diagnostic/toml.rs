//! Typed access to TOML values. Unlike a derived deserializer, it goes on after a mistake.

use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::report::{Diagnostic, Diagnostics};
use super::source::{Location, Source, Text};
use super::suggest::Suggester;

/// The document for [`Field::root`], or the first mistake of each line that is not TOML.
pub fn parse_toml(source: &Arc<Source>) -> Result<Spanned<DeValue<'_>>, Diagnostics> {
    let (document, errors) = DeTable::parse_recoverable(&source.text);
    let mut problems = Diagnostics::default();
    let mut last_line = 0;
    for error in errors {
        let span = error.span().unwrap_or_default();
        let (line, extent) = source.line(span.start);
        if std::mem::replace(&mut last_line, line) != line {
            let message = format!("this is not TOML: {}", error.message());
            let help = source.text[extent].chars().take(500).find_map(|c| match c {
                '\\' => Some("write paths with /".to_owned()),
                // Text that is copied from a page brings these along, and they cannot be seen.
                '\u{a0}' => Some("this line has a no-break space, so retype its spaces".to_owned()),
                _ => None,
            });
            problems.push(Diagnostic {
                help,
                ..source.at(span).error(message)
            });
        }
    }
    problems.or_value(Spanned::new(0..0, DeValue::Table(document.into_inner())))
}

/// A TOML value that knows its place in its file.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub source: &'a Arc<Source>,
    pub value: &'a Spanned<DeValue<'a>>,
    /// What it stands under, or its array does.
    key: Option<&'a Spanned<DeString<'a>>>,
}

impl<'a> Field<'a> {
    pub fn root(source: &'a Arc<Source>, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self {
            source,
            value,
            key: None,
        }
    }

    pub fn key(self) -> &'a str {
        self.key.map_or("", |key| key.get_ref())
    }

    pub fn key_at(self) -> Location {
        self.source.at(self.key.map_or(0..0, Spanned::span))
    }

    pub fn at(self) -> Location {
        self.source.at(self.value.span())
    }

    /// The value as it stands in the file.
    pub fn raw(self) -> &'a str {
        &self.source.text[self.value.span()]
    }

    /// Where a part of this string lies in the file. Escapes make that the whole string.
    pub fn at_part(self, part: Range<usize>) -> Location {
        let text = self
            .value
            .get_ref()
            .as_str()
            .filter(|text| !text.is_empty());
        let offset = text.and_then(|text| self.raw().find(text));
        let start = offset.map(|offset| self.value.span().start + offset);
        start.map_or(self.at(), |start| {
            self.source.at(start + part.start..start + part.end)
        })
    }

    /// `field`, which this table must have under `key`.
    pub fn require(self, field: Option<Self>, key: &str) -> Result<Self, Diagnostic> {
        field.ok_or_else(|| self.at().error(format!("the key `{key}` is missing")))
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn is_array(self) -> bool {
        self.value.get_ref().is_array()
    }

    pub fn entries(self) -> Result<Vec<(Text, Self)>, Diagnostic> {
        let DeValue::Table(table) = self.value.get_ref() else {
            return Err(self.expected("a table"));
        };
        let entries = table.iter().map(|(key, value)| {
            let field = Self {
                value,
                key: Some(key),
                ..self
            };
            (Text::new(field.key(), field.key_at()), field)
        });
        Ok(entries.collect())
    }

    /// The values of a table's `keys`. Any other key is a mistake.
    pub fn fields<const N: usize>(
        self,
        keys: [&str; N],
        problems: &mut Diagnostics,
    ) -> [Option<Self>; N] {
        let mut fields = [None; N];
        let position = |key: &str| keys.iter().position(|known| *known == key);
        for (key, field) in problems.keep(self.entries()).into_iter().flatten() {
            if let Some(index) = position(&key.text) {
                fields[index] = Some(field);
                continue;
            }
            let meant = Suggester::default().closest(&key.text, keys);
            let problem = key.at.error(format!("unknown key `{key}`"));
            let help = format!("the keys here are {}", keys.join(", "));
            problems.push(problem.help(help).suggest(meant));
            // Reading it as what was meant finds its other mistakes, and reports no missing key.
            if let Some(index) = meant.and_then(position) {
                fields[index].get_or_insert(field);
            }
        }
        fields
    }

    /// The items of an array; `shape` shows how to write one.
    pub fn items(self, shape: &str) -> Result<Vec<Self>, Diagnostic> {
        let DeValue::Array(array) = self.value.get_ref() else {
            return Err(self.expected(shape));
        };
        Ok(array.iter().map(|value| Self { value, ..self }).collect())
    }

    pub fn string(self) -> Result<Text, Diagnostic> {
        match self.value.get_ref() {
            DeValue::String(text) => Ok(Text::new(text.as_ref(), self.at())),
            _ => Err(self.expected("text in quotes")),
        }
    }

    pub fn choice<T: FromStr<Err = String>>(self) -> Result<T, Diagnostic> {
        let Text { text, at } = self.string()?;
        text.parse().map_err(|message: String| at.error(message))
    }

    pub fn boolean(self) -> Result<bool, Diagnostic> {
        self.value
            .get_ref()
            .as_bool()
            .ok_or_else(|| self.expected("true or false"))
    }

    pub fn integer(self) -> Result<i64, Diagnostic> {
        let integer = self.value.get_ref().as_integer();
        let integer = integer.ok_or_else(|| self.expected("a whole number"))?;
        i64::from_str_radix(integer.as_str(), integer.radix())
            .map_err(|_| self.at().error("this integer is too large"))
    }

    /// A finite number.
    pub fn number(self) -> Result<f64, Diagnostic> {
        match self.value.get_ref() {
            DeValue::Integer(_) | DeValue::Float(_) => self.scalar()?.finite(),
            _ => Err(self.expected("a number")),
        }
    }

    pub fn positive(self) -> Result<f64, Diagnostic> {
        self.number()?;
        self.scalar()?.positive()
    }

    /// A number, boolean or string, as text.
    pub fn scalar(self) -> Result<Text, Diagnostic> {
        let text = match self.value.get_ref() {
            DeValue::String(text) => text.to_string(),
            DeValue::Boolean(flag) => flag.to_string(),
            DeValue::Float(float) => float.as_str().to_owned(),
            DeValue::Integer(integer) => i128::from_str_radix(integer.as_str(), integer.radix())
                .map_err(|_| self.at().error("this integer is too large"))?
                .to_string(),
            _ => return Err(self.expected("a number, true, false or text")),
        };
        Ok(Text::new(text, self.at()))
    }

    pub fn expected(self, what: &str) -> Diagnostic {
        let found = self.value.get_ref().type_str();
        self.at()
            .error(format!("expected {what}, but this is of type {found}"))
    }
}
