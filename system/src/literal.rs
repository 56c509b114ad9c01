//! Values as a system file states them, and the mappings that replace one by another.

use std::sync::Arc;

use fmi_sys::{Kind, Value, Variable};

use crate::arrays::{self, Array};
use crate::diagnostic::{Location, Text, parse_number};
use crate::value::{parse_boolean, parse_value};

/// A value whose type is still to come from its variable.
#[derive(Clone, Debug)]
pub struct Literal {
    pub text: Text,
    /// The file says that this is text, so `"2"` is the enumeration item of that name.
    pub(crate) is_name: bool,
    /// The item's number, where the file defines its enumeration.
    pub(crate) number: Option<i64>,
    /// The shape and the values of a list, where the file gives them one by one.
    pub(crate) list: Option<Arc<(Vec<usize>, Vec<Literal>)>>,
}

impl<T: Into<Text>> From<T> for Literal {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            is_name: false,
            number: None,
            list: None,
        }
    }
}

impl Literal {
    pub(crate) fn name(text: Text, number: Option<i64>) -> Self {
        Self {
            text,
            is_name: true,
            number,
            list: None,
        }
    }

    pub(crate) fn list(at: Location, shape: Vec<usize>, values: Vec<Self>) -> Self {
        Self {
            list: Some(Arc::new((shape, values))),
            ..Text::new("", at).into()
        }
    }

    /// A value for each element of an array: those of a list, those that blanks separate, or one
    /// for all.
    pub(crate) fn elements(&self, shape: &[usize]) -> Result<Vec<Self>, String> {
        let (length, wanted) = (arrays::length(shape), arrays::describe(shape));
        let word = |word| Self {
            text: Text::new(word, self.text.at.clone()),
            ..self.clone()
        };
        let (given, values) = match self.list.as_deref() {
            Some(list) => list.clone(),
            None if length == 1 => return Ok(vec![self.clone()]),
            None => match Vec::from_iter(self.text.text.split_whitespace().map(word)) {
                words if words.len() <= 1 => return Ok(vec![self.clone(); length]),
                words => (vec![words.len()], words),
            },
        };
        match given == shape || given == [length] {
            true => Ok(values),
            false => Err(format!(
                "it has {wanted} elements, but {} are given",
                arrays::describe(&given)
            )),
        }
    }

    /// Each scalar that `name` stands for, with its part of this value. `array` is that of the name.
    pub(crate) fn spread(
        &self,
        name: &Text,
        array: Option<Array>,
    ) -> Result<Vec<(Text, Self)>, String> {
        let Some(Array { shape, elements }) = array else {
            return Ok(vec![(name.clone(), self.clone())]);
        };
        let names = elements
            .into_iter()
            .map(|it| Text::new(it, name.at.clone()));
        Ok(names.zip(self.elements(&shape)?).collect())
    }

    pub(crate) fn value(&self, variable: &Variable) -> Result<Value, String> {
        match self.list.as_deref().map(|(_, values)| &values[..]) {
            Some([only]) => return only.value(variable),
            Some(_) => return Err("it holds one value, and this is a list".to_owned()),
            None => {}
        }
        let text = &self.text.text;
        let mut items = variable.kind.items().iter();
        let named = items.find(|item| self.is_name && item.name == *text);
        match (named, self.number) {
            (Some(item), _) => parse_value(variable, &item.value.to_string()),
            (None, Some(number)) if variable.kind != Kind::String => {
                parse_value(variable, &number.to_string())
            }
            _ => parse_value(variable, text),
        }
    }

    /// The name and the number that this has, where `variable` supplies what the file left out.
    fn name_and_number<'a>(&'a self, variable: &'a Variable) -> (Option<&'a str>, Option<f64>) {
        let mut items = variable.kind.items().iter();
        let text = self.text.text.as_str();
        if self.is_name {
            let own = || Some(items.find(|item| item.name == text)?.value.into());
            return (Some(text), self.number.or_else(own).map(|n| n as f64));
        }
        let number = number(text);
        let item = items.find(|item| Some(item.value as f64) == number);
        (item.map(|item| item.name.as_str()), number)
    }
}

fn number(text: &str) -> Option<f64> {
    let flag = || parse_boolean(text).ok().map(f64::from);
    parse_number(text).ok().or_else(flag)
}

/// SSP's table of replacements for Booleans, integers or enumeration items.
#[derive(Debug)]
pub struct Mapping {
    /// The entries are names of items, and otherwise numbers or Booleans.
    pub by_name: bool,
    pub entries: Vec<(Text, Text)>,
}

impl Mapping {
    /// What `value` becomes on its way to `target`. One without an entry stays as it is.
    pub(crate) fn apply(&self, value: Literal, target: &Variable) -> Literal {
        let (name, own) = value.name_and_number(target);
        let entry = self.entries.iter().find(|(source, _)| match self.by_name {
            true => Some(source.text.as_str()) == name,
            false => own.is_some() && number(&source.text) == own,
        });
        match entry {
            Some((_, new)) if self.by_name => Literal::name(new.clone(), None),
            Some((_, new)) => match parse_boolean(&new.text) {
                Ok(flag) => Text::new(u8::from(flag).to_string(), new.at.clone()).into(),
                Err(_) => new.clone().into(),
            },
            None => value,
        }
    }
}
