//! Typed access to TOML values. Unlike a derived deserializer, it goes on after a mistake.

use std::str::FromStr;
use std::sync::Arc;

use toml::Spanned;
use toml::de::DeValue;

use crate::source::Source;
use crate::suggest::Suggester;
use crate::{Location, Problem, Problems, Text};

#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub source: &'a Arc<Source>,
    pub value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Field<'a> {
    pub fn at(self) -> Location {
        self.source.at(self.value.span())
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn is_array(self) -> bool {
        self.value.get_ref().is_array()
    }

    pub fn entries(self) -> Result<Vec<(Text, Self)>, Problem> {
        let table = self
            .value
            .get_ref()
            .as_table()
            .ok_or_else(|| self.expected("a table"))?;
        let entries = table.iter().map(|(key, value)| {
            let key = Text::new(key.get_ref().as_ref(), self.source.at(key.span()));
            (key, Self { value, ..self })
        });
        Ok(entries.collect())
    }

    /// The values of a table's `keys`. Any other key is a mistake.
    pub fn fields<const N: usize>(
        self,
        keys: [&str; N],
        problems: &mut Problems,
    ) -> [Option<Self>; N] {
        let mut fields = [None; N];
        for (key, field) in problems.keep(self.entries()).into_iter().flatten() {
            let index = keys
                .iter()
                .position(|known| *known == key.text)
                .or_else(|| {
                    let meant = Suggester::default().closest(&key.text, keys);
                    let problem = key.at.problem(format!("unknown key `{key}`"));
                    let help = format!("the keys here are {}", keys.join(", "));
                    problems.push(problem.help(help).suggest(meant));
                    // Reading it as what was meant finds its other mistakes, and reports no missing key.
                    keys.iter()
                        .position(|known| Some(*known) == meant)
                        .filter(|&i| fields[i].is_none())
                });
            if let Some(index) = index {
                fields[index] = Some(field);
            }
        }
        fields
    }

    /// The items of an array; `shape` shows how to write one.
    pub fn items(self, shape: &str) -> Result<Vec<Self>, Problem> {
        let array = self
            .value
            .get_ref()
            .as_array()
            .ok_or_else(|| self.expected(shape))?;
        Ok(array.iter().map(|value| Self { value, ..self }).collect())
    }

    pub fn string(self) -> Result<Text, Problem> {
        let text = self.value.get_ref().as_str();
        Ok(Text::new(
            text.ok_or_else(|| self.expected("text in quotes"))?,
            self.at(),
        ))
    }

    pub fn choice<T: FromStr<Err = String>>(self) -> Result<T, Problem> {
        let text = self.string()?;
        text.text
            .parse()
            .map_err(|message: String| text.at.problem(message))
    }

    pub fn boolean(self) -> Result<bool, Problem> {
        self.value
            .get_ref()
            .as_bool()
            .ok_or_else(|| self.expected("true or false"))
    }

    pub fn number(self) -> Result<f64, Problem> {
        match self.value.get_ref() {
            DeValue::Integer(_) | DeValue::Float(_) => crate::value::finite(&self.scalar()?),
            _ => Err(self.expected("a number")),
        }
    }

    pub fn positive(self) -> Result<f64, Problem> {
        self.number()?;
        crate::value::positive(&self.scalar()?)
    }

    /// A number, boolean or string, as text.
    pub fn scalar(self) -> Result<Text, Problem> {
        let text = match self.value.get_ref() {
            DeValue::String(text) => text.to_string(),
            DeValue::Boolean(flag) => flag.to_string(),
            DeValue::Float(float) => float.as_str().to_owned(),
            DeValue::Integer(integer) => i128::from_str_radix(integer.as_str(), integer.radix())
                .map_err(|_| self.at().problem("this integer is too large"))?
                .to_string(),
            _ => return Err(self.expected("a number, true, false or text")),
        };
        Ok(Text::new(text, self.at()))
    }

    fn expected(self, what: &str) -> Problem {
        let found = self.value.get_ref().type_str();
        self.at()
            .problem(format!("expected {what}, but this is of type {found}"))
    }
}
