//! Typed access to the attributes of one XML element.

use crate::{BaseType, Value};
use itertools::Itertools;
use quick_xml::events::attributes::AttrError;
use quick_xml::{XmlVersion, events::BytesStart};
use std::{borrow::Cow, str::FromStr};
use strum::VariantArray;

pub(super) type Parsed<T = ()> = Result<T, String>;

pub(super) struct Attributes<'a> {
    pub element: &'a str,
    pairs: Vec<(&'a str, Cow<'a, str>)>,
}

impl<'a> Attributes<'a> {
    pub fn of(element: &'a str, tag: &'a BytesStart) -> Result<Self, AttrError> {
        let mut pairs = Vec::new();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute?;
            // Exporters leave a bare `&` in descriptions; such text is kept as it is.
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            pairs.push((attribute.key.0, value.unwrap_or(attribute.value)));
        }
        Ok(Attributes { element, pairs })
    }

    pub fn raw(&self, key: &str) -> Option<&str> {
        let pair = self.pairs.iter().find(|(name, _)| *name == key);
        pair.map(|(_, value)| value.as_ref())
    }

    pub fn word(&self, key: &str) -> Option<&str> {
        self.raw(key).map(str::trim).filter(|word| !word.is_empty())
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.word(key).map(String::from)
    }

    pub fn required(&self, key: &str) -> Parsed<&str> {
        let missing = || format!("<{}> has no {key}", self.element);
        self.raw(key).ok_or_else(missing)
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.word(key).map(is_true)
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Parsed<Option<T>> {
        let invalid = |word| format!("{key}=\"{word}\" is not a valid number here");
        let parse = |word| str::parse(word).map_err(|_| invalid(word));
        self.word(key).map(parse).transpose()
    }

    pub fn keyword<T: Copy + VariantArray + Into<&'static str>>(
        &self,
        key: &str,
    ) -> Parsed<Option<T>> {
        let Some(word) = self.word(key) else {
            return Ok(None);
        };
        let mut names = T::VARIANTS.iter().map(|&known| known.into());
        match names.clone().position(|it| it.eq_ignore_ascii_case(word)) {
            Some(position) => Ok(Some(T::VARIANTS[position])),
            None => Err(format!(
                "{key}=\"{word}\" is not one of {}",
                names.join(", ")
            )),
        }
    }

    /// A number that is only advice, so that one which cannot be read is merely unknown.
    pub fn hint(&self, key: &str) -> Option<f64> {
        self.word(key)?.parse().ok()
    }
}

fn is_true(word: &str) -> bool {
    word == "1" || word.eq_ignore_ascii_case("true")
}

/// The FMU holds its own start values, so one that cannot be read is merely unknown.
pub(super) fn parse_value(base: BaseType, text: &str) -> Option<Value> {
    let word = text.trim();
    match base {
        BaseType::String => Some(Value::String(text.into())),
        BaseType::Binary => Value::from_hex(word),
        BaseType::Real => word.parse().ok().map(Value::Real),
        BaseType::Float32 => word.parse().ok().map(Value::Float32),
        BaseType::Boolean => (!word.is_empty()).then(|| Value::Boolean(is_true(word))),
        _ => {
            let truncated = || Some(word.parse::<f64>().ok()? as i128);
            base.whole(word.parse().ok().or_else(truncated)?)
        }
    }
}
