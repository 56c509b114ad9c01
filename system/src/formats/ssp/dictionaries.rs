//! Signal dictionaries (SSB). Each entry is a junction that all references to it share.

use std::collections::HashMap;

use super::connections::{Interface, Role};
use super::documents::{Definitions, Document, shape};
use super::reader::{Fatal, Reader};
use crate::diagnostic::{Diagnostics, Text};
use crate::draft::{Junction, JunctionKind};
use crate::formats::xml::Element;
use crate::units::Unit;

/// A name, a unit, and the sizes of an array.
type Entry = (Text, Option<Unit>, Option<Vec<usize>>);

const ROOT: &str = "SignalDictionary";

impl Reader<'_, '_> {
    pub(super) fn define_dictionaries(
        &mut self,
        system: &Element,
        document: &Document,
        prefix: &str,
    ) -> Result<(), Fatal> {
        for element in system.list("SignalDictionaries") {
            let Some(name) = self.keep(element.required("name")) else {
                continue;
            };
            let entries = self.entries(element, document);
            let entries = self.keep(entries).unwrap_or_default();
            self.count_items(entries.len() + 1, &element.at)?;
            let junctions = entries.into_iter().map(|(entry, unit, shape)| {
                let junction = self.draft.add_junction(Junction::new(
                    Text::new(format!("{prefix}{name}.{entry}"), entry.at),
                    unit,
                    JunctionKind::Connector,
                ));
                self.draft.junctions[junction].shape = shape;
                (entry.text, junction)
            });
            let junctions = junctions.collect();
            self.dictionaries.push((name.text.clone(), junctions));
        }
        Ok(())
    }

    fn entries(
        &mut self,
        element: &Element,
        document: &Document,
    ) -> Result<Vec<Entry>, Diagnostics> {
        let file = match element
            .attribute("source")
            .filter(|source| !source.text.is_empty())
        {
            Some(source) => {
                let path = self.documents.beside(source, document)?;
                Some(self.documents.read(&path, ROOT, &source.at)?)
            }
            None => None,
        };
        let (root, outer) = match &file {
            Some(file) => (&file.root, &file.definitions),
            None => (element.required_child(ROOT)?, &document.definitions),
        };
        let own = Definitions::read(root, &outer.file)?;
        let entries = root.children_named("DictionaryEntry").map(|entry| {
            let unit = entry
                .children
                .iter()
                .find_map(|typed| own.unit_within(outer, typed));
            Ok((entry.required("name")?.clone(), unit, shape(entry)?))
        });
        entries.collect()
    }

    /// The innermost dictionary of the name counts.
    pub(super) fn dictionary_reference(
        &mut self,
        reference: &Element,
        document: &Document,
    ) -> Result<Interface, Fatal> {
        let Some(name) = self.keep(reference.required("dictionary")) else {
            return Ok(Interface::Refused);
        };
        let Some((_, entries)) = self.dictionaries.iter().rfind(|(own, _)| *own == name.text)
        else {
            let known = self.dictionaries.iter().map(|(name, _)| name);
            let problem = name.at.error(format!(
                "no enclosing system has a signal dictionary `{name}`"
            ));
            return Ok(self.refuse(problem.suggest(self.suggester.closest(&name.text, known))));
        };
        let entries = entries.iter();
        let junctions: HashMap<_, _> = entries
            .map(|(name, &junction)| (name.clone(), (junction, Role::Either)))
            .collect();
        self.count_items(junctions.len(), &reference.at)?;
        self.enclose(junctions, reference, document)
    }
}
