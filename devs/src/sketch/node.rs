//! A place in the file, which may hold anything or nothing.

use fmi_system::Field;

use super::elements::{Element, Step};
use crate::read::{MAX_ELEMENTS, one_line};

#[derive(Clone)]
pub struct Node<'a> {
    pub field: Option<Field<'a>>,
    path: Vec<Step>,
}

impl<'a> Node<'a> {
    pub fn root(field: Field<'a>) -> Self {
        Self {
            field: Some(field),
            path: Vec::new(),
        }
    }

    fn child(&self, step: Step, field: Option<Field<'a>>) -> Self {
        Self {
            field,
            path: [&self.path[..], &[step]].concat(),
        }
    }

    fn fields(&self) -> impl Iterator<Item = Field<'a>> {
        let entries = self.field.filter(|field| field.is_table());
        let entries = entries.and_then(|table| table.entries().ok());
        entries.into_iter().flatten().map(|(_, field)| field)
    }

    pub fn get(&self, key: &str) -> Self {
        let field = self.fields().find(|field| field.key() == key);
        self.child(Step::Key(key.into()), field)
    }

    /// The value under `key`, for which a plain value is short.
    pub fn main(&self, key: &str) -> Self {
        match self.field.is_some_and(Field::is_table) {
            true => self.get(key),
            false => self.clone(),
        }
    }

    pub fn entries(&self) -> Vec<Self> {
        let entry = |field: Field<'a>| self.child(Step::Key(field.key().into()), Some(field));
        self.fields().take(MAX_ELEMENTS).map(entry).collect()
    }

    /// The items of a list. Any other value is its own only item.
    pub fn items(&self) -> Vec<Self> {
        match self.field.map(|list| list.items("a list")) {
            None => Vec::new(),
            Some(Err(_)) => vec![self.clone()],
            Some(Ok(items)) => (items.into_iter().take(MAX_ELEMENTS).enumerate())
                .map(|(index, item)| self.child(Step::Index(index), Some(item)))
                .collect(),
        }
    }

    pub fn name(&self) -> String {
        self.field.map_or("", Field::key).to_owned()
    }

    pub fn text(&self) -> String {
        let Some(field) = self.field else {
            return String::new();
        };
        if field.is_table() {
            return format!("{{ {} }}", self.pairs(": ").join(", "));
        }
        match field.value.get_ref().as_array() {
            Some(items) => format!("[{} items]", items.len()),
            None => one_line(field.value.get_ref().as_str().unwrap_or(field.raw())),
        }
    }

    pub fn texts(&self) -> Vec<String> {
        self.items().iter().map(Self::text).collect()
    }

    /// Each key of a table and its value, with `sign` between them.
    pub fn pairs(&self, sign: &str) -> Vec<String> {
        let pair = |entry: &Self| format!("{}{sign}{}", entry.name(), entry.text());
        self.entries().iter().map(pair).collect()
    }

    pub fn element(&self, id: String, notation: String) -> Element {
        Element {
            id,
            path: self.path.clone(),
            name: self.name(),
            notation,
            description: self.get("description").text(),
        }
    }
}
