//! Signal dictionaries (SSB). Each entry is a junction that all references to it share.

use std::collections::HashMap;

use super::connections::{Interface, Role};
use super::documents::{Definitions, Document, shape};
use super::reader::{Fatal, Reader};
use crate::diagnostic::Diagnostics;
use crate::draft::Junction;
use crate::formats::xml::Element;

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
            let prefix = format!("{prefix}{name}.");
            let junctions = entries.into_iter().map(|it| self.add_junction(&prefix, it));
            let junctions = junctions.collect();
            self.dictionaries.push((name.text.clone(), junctions));
        }
        Ok(())
    }

    fn entries(
        &mut self,
        element: &Element,
        document: &Document,
    ) -> Result<Vec<Junction>, Diagnostics> {
        let file = match element.filled("source") {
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
            let mut children = entry.children.iter();
            let unit = children.find_map(|typed| own.unit_within(outer, typed));
            let name = entry.required("name")?.clone();
            Ok(Junction::connector(name, unit, shape(entry)?))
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
