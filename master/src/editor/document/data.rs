//! TOML values as the page sees them, and the paths that name them.

use std::fmt;

use indexmap::IndexMap;
use serde::de::{self, MapAccess, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml_edit::{Item, Key, TableLike, Value};

/// The one key of an object that stands for a value which JSON would change, such as `2.0`.
const RAW: &str = "$toml";
/// JavaScript holds whole numbers exactly up to this.
const SAFE_INTEGER: u64 = 1 << 53;

/// A key of a table, or an index of an array.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Step {
    Index(usize),
    Key(String),
}

pub type KeyPath = Vec<Step>;

impl From<&str> for Step {
    fn from(key: &str) -> Step {
        Step::Key(key.into())
    }
}

/// In comparisons, the order of a table's keys does not count.
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Text(String),
    Whole(i64),
    Flag(bool),
    /// Any value, as TOML.
    Raw(String),
    List(Vec<Data>),
    Table(IndexMap<String, Data>),
}

impl Data {
    pub fn of(item: &Item) -> Data {
        match item {
            Item::Value(value) => Data::of_value(value),
            Item::Table(table) => Data::of_table(table),
            Item::ArrayOfTables(all) => {
                Data::List(all.iter().map(|it| Data::of_table(it)).collect())
            }
            Item::None => Data::Table(IndexMap::new()),
        }
    }

    fn of_table(table: &dyn TableLike) -> Data {
        let entries = table.iter().map(|(key, it)| (key.into(), Data::of(it)));
        Data::Table(entries.collect())
    }

    fn of_value(value: &Value) -> Data {
        match value {
            Value::String(text) => Data::Text(text.value().clone()),
            Value::Integer(whole) => Data::Whole(*whole.value()),
            Value::Boolean(flag) => Data::Flag(*flag.value()),
            Value::Float(number) => Data::Raw(number.display_repr().into()),
            Value::Datetime(date) => Data::Raw(date.display_repr().into()),
            Value::Array(items) => Data::List(items.iter().map(Data::of_value).collect()),
            Value::InlineTable(table) => Data::of_table(table),
        }
    }

    pub fn number(number: f64) -> Data {
        Data::Raw(format!("{number:?}").to_lowercase())
    }

    pub fn get(&self, key: &str) -> Option<&Data> {
        match self {
            Data::Table(entries) => entries.get(key),
            _ => None,
        }
    }

    /// This value on one line.
    pub fn to_value(&self) -> Result<Value, String> {
        Ok(match self {
            // A key is quoted with escapes, so the file's line ends cannot become part of the text.
            Data::Text(text) if text.contains('\n') => {
                Data::Raw(Key::new(text).display_repr().into()).to_value()?
            }
            Data::Text(text) => text.into(),
            Data::Whole(whole) => (*whole).into(),
            Data::Flag(flag) => (*flag).into(),
            Data::Raw(text) => {
                let value = text.trim().parse::<Value>();
                value.map_err(|error| format!("`{text}` is no TOML value: {}", error.message()))?
            }
            Data::List(items) => {
                Value::Array(items.iter().map(Data::to_value).collect::<Result<_, _>>()?)
            }
            Data::Table(entries) => {
                let entries = entries.iter().map(|(key, it)| Ok((key, it.to_value()?)));
                Value::InlineTable(entries.collect::<Result<_, String>>()?)
            }
        })
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Data::Text(text) => text.serialize(to),
            Data::Whole(whole) if whole.unsigned_abs() < SAFE_INTEGER => whole.serialize(to),
            Data::Whole(whole) => to.collect_map([(RAW, whole.to_string())]),
            Data::Flag(flag) => flag.serialize(to),
            Data::Raw(text) => to.collect_map([(RAW, text)]),
            Data::List(items) => items.serialize(to),
            Data::Table(entries) => to.collect_map(entries),
        }
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Data, D::Error> {
        from.deserialize_any(InOrder)
    }
}

/// Keeps an object's keys in their order, which `serde_json::Value` does not.
struct InOrder;

impl<'de> de::Visitor<'de> for InOrder {
    type Value = Data;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value that TOML can hold")
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Data, E> {
        Ok(Data::Flag(flag))
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Data, E> {
        Ok(Data::Whole(whole))
    }

    fn visit_u64<E>(self, whole: u64) -> Result<Data, E> {
        Ok(i64::try_from(whole).map_or(Data::number(whole as f64), Data::Whole))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Data, E> {
        Ok(Data::number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Data, E> {
        Ok(Data::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Data, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Data::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Data, A::Error> {
        let entries = std::iter::from_fn(|| entries.next_entry().transpose());
        let entries: IndexMap<String, Data> = entries.collect::<Result<_, _>>()?;
        match entries.get(RAW) {
            // Taking it apart lets a list or a table be merged with the one that it replaces.
            Some(Data::Text(text)) if entries.len() == 1 => {
                let value = Data::Raw(text.clone()).to_value();
                Ok(Data::of_value(&value.map_err(de::Error::custom)?))
            }
            _ => Ok(Data::Table(entries)),
        }
    }
}

/// The path of the innermost item whose key, value or header holds this offset of the text.
pub fn path_at(item: &Item, offset: usize) -> Option<KeyPath> {
    let holds = |span: Option<std::ops::Range<usize>>| span.is_some_and(|it| it.contains(&offset));
    let below = |step: Step, child: &Item, is_named: bool| {
        let rest = path_at(child, offset).or((is_named || holds(child.span())).then(Vec::new))?;
        Some([vec![step], rest].concat())
    };
    match item.as_table_like() {
        Some(table) => table.iter().find_map(|(key, child)| {
            // The first keys of `a.b.c` stand for all that is below them, so they name nothing here.
            let is_shared = child.as_table().is_some_and(|it| it.is_implicit());
            let is_named = holds(table.key(key).and_then(|key| key.span()));
            below(key.into(), child, is_named && !is_shared)
        }),
        None => (0..)
            .map_while(|index| Some((index, item.get(index)?)))
            .find_map(|(index, child)| below(Step::Index(index), child, false)),
    }
}
