//! A YAML or JSON file as a tree whose values know their place in it.

use std::sync::Arc;

use saphyr_parser::{Event, Parser, ScalarStyle};

use crate::diagnostic::{Diagnostic, Diagnostics, Location, Source, Suggester, Text};
use crate::limits;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Plain,
    Quoted,
    List,
    /// Its children are keys and values in turn.
    Map,
}

pub(super) struct Node {
    pub shape: Shape,
    pub text: Text,
    pub children: Vec<Node>,
}

/// Each character with its offset. JSON escapes some as two halves, which YAML does not know, so
/// those are joined.
fn characters(text: &str) -> impl Iterator<Item = (char, u32)> {
    let half = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut at = 0;
    std::iter::from_fn(move || {
        let pair = half(at).and_then(|high| char::decode_utf16([high, half(at + 6)?]).next()?.ok());
        let (character, length) = match pair.filter(|it| it.len_utf16() == 2) {
            Some(joined) => (joined, 12),
            None => text[at..].chars().next().map(|it| (it, it.len_utf8()))?,
        };
        at += length;
        Some((character, (at - length) as u32))
    })
}

pub(super) fn parse(source: &Arc<Source>) -> Result<Node, Diagnostic> {
    // The parser counts characters, and places count bytes.
    let (text, offsets): (String, Vec<u32>) = characters(&source.text).unzip();
    let offset = |index: usize| {
        offsets
            .get(index)
            .map_or(source.text.len(), |&at| at as usize)
    };
    let node = |shape, text: &str, at: Location| Node {
        shape,
        text: Text::new(text, at),
        children: Vec::new(),
    };
    let (mut ancestors, mut current) = (Vec::new(), node(Shape::List, "", source.at(0..0)));
    for event in Parser::new_from_str(&text) {
        let (event, span) = event.map_err(|error| {
            let start = offset(error.marker().index());
            source
                .at(start..start)
                .error(format!("this is neither JSON nor YAML: {}", error.info()))
        })?;
        let at = source.at(offset(span.start.index())..offset(span.end.index()));
        match event {
            Event::Scalar(text, ScalarStyle::Plain, ..) => {
                current.children.push(node(Shape::Plain, &text, at))
            }
            Event::Scalar(text, ..) => current.children.push(node(Shape::Quoted, &text, at)),
            Event::SequenceStart(..) | Event::MappingStart(..)
                if ancestors.len() == limits::XML_DEPTH =>
            {
                return Err(at.error(format!(
                    "values nest deeper than the limit of {}",
                    limits::XML_DEPTH
                )));
            }
            Event::SequenceStart(..) => {
                ancestors.push(std::mem::replace(&mut current, node(Shape::List, "", at)))
            }
            Event::MappingStart(..) => {
                ancestors.push(std::mem::replace(&mut current, node(Shape::Map, "", at)))
            }
            Event::SequenceEnd | Event::MappingEnd => {
                if let Some(parent) = ancestors.pop() {
                    let child = std::mem::replace(&mut current, parent);
                    current.children.push(child);
                }
            }
            Event::Alias(_) => {
                return Err(at.unsupported("a YAML alias").help("write the value out"));
            }
            _ => {}
        }
    }
    if let Some(second) = current.children.get(1) {
        return Err(second.text.at.error("this file has a second document"));
    }
    current
        .children
        .pop()
        .ok_or_else(|| Diagnostic::new(format!("{} is empty", source.name)))
}

impl Node {
    /// The values of a map's `keys`. Another key is a mistake if it looks like a misspelling of one.
    pub fn fields<const N: usize>(
        &self,
        keys: [&str; N],
        problems: &mut Diagnostics,
    ) -> [Option<&Self>; N] {
        let mut fields = [None; N];
        if self.shape != Shape::Map {
            problems.push(
                self.text
                    .at
                    .error(format!("expected keys such as `{}` here", keys[0])),
            );
            return fields;
        }
        for [Self { text: key, .. }, value] in self.children.as_chunks().0 {
            if let Some(index) = keys.iter().position(|known| *known == key.text) {
                if fields[index].replace(value).is_some() {
                    problems.push(key.at.error(format!("the key `{key}` is given twice")));
                }
            } else if let Some(meant) = Suggester::default().closest(&key.text, keys) {
                problems.push(
                    key.at
                        .error(format!("unknown key `{key}`"))
                        .suggest(Some(meant)),
                );
            }
        }
        fields
    }

    pub fn scalar(&self) -> Result<&Text, Diagnostic> {
        match self.shape {
            Shape::Plain | Shape::Quoted => Ok(&self.text),
            _ => Err(self.text.at.error("expected a single value here")),
        }
    }
}
