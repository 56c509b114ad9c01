//! An XML file as a tree whose elements and attributes know their place in it.
//!
//! Only local names are kept, because published files use prefixes that they never declare.

use std::path::Path;
use std::sync::Arc;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::diagnostic::{Diagnostic, Diagnostics, Location, Source, Suggester, Text};
use crate::limits;
use crate::units::Linear;
use crate::value::parse_boolean;

#[derive(Default)]
pub(super) struct Element {
    pub name: String,
    pub at: Location,
    pub children: Vec<Element>,
    attributes: Vec<(String, Text)>,
    content: String,
}

/// Reads the file at `path`, which messages call `name`, and whose root must be `root`.
pub(super) fn read(path: &Path, name: String, root: &str) -> Result<Element, Diagnostics> {
    let element = parse(&Source::read(path, name, limits::SYSTEM_FILE_BYTES)?)?;
    if element.name != root {
        let message = format!("expected <{root}>, but found <{}>", element.name);
        return Err(element.at.error(message).into());
    }
    Ok(element)
}

fn parse(source: &Arc<Source>) -> Result<Element, Diagnostic> {
    let malformed = |at: &Location, reason: &dyn std::fmt::Display| {
        at.error(format!("this is not well-formed XML: {reason}"))
    };
    let mut reader = Reader::from_str(&source.text);
    let mut ancestors = Vec::new();
    let mut current = Element::default();
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event();
        let at = source.at(start..reader.buffer_position() as usize);
        let open = |tag| Element::open(tag, source, &at).map_err(|error| malformed(&at, &error));
        match event.map_err(|error| malformed(&at, &error))? {
            Event::Start(_) if ancestors.len() == limits::XML_DEPTH => {
                let limit = limits::XML_DEPTH;
                return Err(at.error(format!("elements nest deeper than the limit of {limit}")));
            }
            Event::Start(tag) => ancestors.push(std::mem::replace(&mut current, open(tag)?)),
            Event::Empty(tag) => current.children.push(open(tag)?),
            Event::End(_) => {
                let parent = ancestors.pop().unwrap_or_default();
                let child = std::mem::replace(&mut current, parent);
                current.children.push(child);
            }
            Event::Text(text) => current.content.push_str(text.xml10_content().trim()),
            Event::CData(text) => current.content.push_str(text.xml10_content().trim()),
            Event::GeneralRef(reference) => match reference.resolve_char_ref() {
                Ok(Some(character)) => current.content.push(character),
                _ => current
                    .content
                    .push_str(&source.text[start..reader.buffer_position() as usize]),
            },
            Event::Eof if !ancestors.is_empty() => {
                return Err(malformed(&current.at, &"this element is never closed"));
            }
            Event::Eof => {
                if let Some(second) = current.children.get(1) {
                    return Err(malformed(&second.at, &"it has a second root element"));
                }
                let root = current.children.pop();
                return root.ok_or_else(|| malformed(&source.at(0..0), &"it has no element"));
            }
            _ => {}
        }
    }
}

impl Element {
    fn open(tag: BytesStart, source: &Arc<Source>, at: &Location) -> quick_xml::Result<Self> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute?;
            // Prefixed attributes belong to other standards.
            if attribute.key.prefix().is_some() || attribute.key.0 == "xmlns" {
                continue;
            }
            // The reader lends out slices of the text, so an address gives a position.
            let start = attribute.value.as_ptr().addr() - source.text.as_ptr().addr();
            let at = source.at(start..start + attribute.value.len());
            let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
            attributes.push((attribute.key.0.to_owned(), Text::new(value, at)));
        }
        Ok(Self {
            name: tag.local_name().into_inner().to_owned(),
            at: at.clone(),
            attributes,
            ..Self::default()
        })
    }

    pub fn child(&self, name: &str) -> Option<&Element> {
        self.children.iter().find(|child| child.name == name)
    }

    pub fn children_named(&self, name: &'static str) -> impl Iterator<Item = &Element> + Clone {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The elements within a list such as `<Connections>`, which may be absent.
    pub fn list(&self, name: &'static str) -> impl Iterator<Item = &Element> + Clone {
        self.children_named(name).flat_map(|list| &list.children)
    }

    /// The first element at any depth, this one included, that is `wanted`.
    pub fn find(&self, wanted: &dyn Fn(&Element) -> bool) -> Option<&Element> {
        if wanted(self) {
            return Some(self);
        }
        self.children.iter().find_map(|child| child.find(wanted))
    }

    pub fn content(&self) -> Text {
        Text::new(&self.content, self.at.clone())
    }

    pub fn attribute(&self, name: &str) -> Option<&Text> {
        let (_, value) = self.attributes.iter().find(|(key, _)| key == name)?;
        Some(value)
    }

    /// An attribute, unless it is empty.
    pub fn filled(&self, name: &str) -> Option<&Text> {
        self.attribute(name).filter(|value| !value.text.is_empty())
    }

    /// An attribute's text, or `default` if it is absent.
    pub fn attribute_or<'a>(&'a self, name: &str, default: &'a str) -> &'a str {
        self.attribute(name).map_or(default, |value| &value.text)
    }

    pub fn required(&self, name: &str) -> Result<&Text, Diagnostic> {
        let missing = || format!("<{}> needs the attribute `{name}`", self.name);
        self.attribute(name).ok_or_else(|| self.at.error(missing()))
    }

    pub fn required_child(&self, name: &str) -> Result<&Element, Diagnostic> {
        let missing = || format!("<{}> needs a <{name}>", self.name);
        self.child(name).ok_or_else(|| self.at.error(missing()))
    }

    pub fn number(&self, name: &str) -> Result<Option<f64>, Diagnostic> {
        self.attribute(name).map(Text::finite).transpose()
    }

    /// The attributes `factor` and `offset`, which default to 1 and 0.
    pub fn linear(&self) -> Result<Linear, Diagnostic> {
        Ok(Linear {
            factor: self.number("factor")?.unwrap_or(1.0),
            offset: self.number("offset")?.unwrap_or(0.0),
        })
    }

    /// A boolean attribute that defaults to false.
    pub fn flag(&self, name: &str) -> Result<bool, Diagnostic> {
        self.attribute(name).map_or(Ok(false), |value| {
            parse_boolean(&value.text).map_err(|message| value.at.error(message))
        })
    }

    /// Reports each child that is not `known`: skipping one could change the result.
    pub fn expect_children(&self, known: &[&str], problems: &mut Diagnostics) {
        for child in &self.children {
            if !known.contains(&child.name.as_str()) {
                let message = format!("unknown element <{}> in <{}>", child.name, self.name);
                let suggestion = Suggester::default().closest(&child.name, known);
                problems.push(child.at.error(message).suggest(suggestion));
            }
        }
    }

    /// Reports each attribute that looks like a misspelling of a `known` one. Tools add attributes
    /// of their own, so the others are let be.
    pub fn expect_attributes(&self, known: &[&str], problems: &mut Diagnostics) {
        for (name, value) in &self.attributes {
            if !known.contains(&name.as_str())
                && let Some(meant) = Suggester::default().closest(name, known)
            {
                let message = format!("unknown attribute `{name}` of <{}>", self.name);
                problems.push(value.at.error(message).suggest(Some(meant)));
            }
        }
    }
}
