//! Walks an XML file in one pass, without building a tree.

use quick_xml::encoding::DecodingReader;
use quick_xml::{Reader, events::Event};
use std::{fmt::Display, io::Read};

use super::attributes::{Attributes, Parsed};
use crate::DescriptionError;

/// Elements nested deeper than this are refused. The standard's own go five deep.
const MAX_DEPTH: usize = 1000;

/// `path` holds the local names of the elements round the one in question, the root first.
pub(super) trait Visitor {
    const FILE: &str;
    const ROOT: &str;

    fn open(&mut self, path: &[String], tag: &Attributes) -> Parsed;

    fn close(&mut self, _path: &[String], _element: &str) -> Parsed {
        Ok(())
    }

    fn text(&mut self, _path: &[String], _text: &str) {}
}

pub(super) fn walk<V: Visitor>(xml: &[u8], visitor: &mut V) -> Result<(), DescriptionError> {
    let mut reader = Reader::from_reader(DecodingReader::new(xml));
    read(&mut reader, visitor).map_err(|problem| {
        let mut seen = Vec::new();
        let mut decoded = DecodingReader::new(xml).take(reader.buffer_position());
        // Text that cannot be decoded ends the count where the fault is.
        decoded.read_to_end(&mut seen).ok();
        let line = 1 + seen.iter().filter(|&&byte| byte == b'\n').count();
        DescriptionError {
            file: V::FILE,
            line,
            problem,
        }
    })
}

fn read<V: Visitor>(reader: &mut Reader<DecodingReader<&[u8]>>, visitor: &mut V) -> Parsed {
    reader.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    let mut path: Vec<String> = Vec::new();
    let mut first = true;
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(in_words)? {
            Event::Decl(declaration) if first => {
                if let Some(encoding) = declaration.encoder() {
                    reader.get_mut().set_encoding(encoding);
                }
            }
            Event::Start(_) if path.len() == MAX_DEPTH => {
                return Err(format!("elements are nested over {MAX_DEPTH} deep"));
            }
            Event::Start(tag) => {
                let name = tag.local_name().as_ref().to_owned();
                if path.is_empty() && name != V::ROOT {
                    return Err(format!("expected <{}>, found <{name}>", V::ROOT));
                }
                visitor.open(&path, &Attributes::of(&name, &tag).map_err(in_words)?)?;
                path.push(name);
            }
            Event::End(_) => {
                let element = path.pop().unwrap_or_default();
                visitor.close(&path, &element)?;
                if path.is_empty() {
                    return Ok(());
                }
            }
            Event::Text(text) => visitor.text(&path, &text),
            Event::Eof => return Err(format!("the file ends before </{}>", V::ROOT)),
            _ => {}
        }
        first = false;
    }
}

fn in_words(error: impl Display) -> String {
    error.to_string()
}
