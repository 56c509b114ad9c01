//! A component that is a CSV file. Its columns are its outputs.

use std::collections::HashMap;

use super::connections::{Interface, Role};
use super::documents::Document;
use super::reader::{Fatal, Reader};
use crate::csv::split_unit;
use crate::diagnostic::Text;
use crate::draft::{DraftTable, Junction, JunctionKind};
use crate::formats::xml::Element;

pub(super) fn is_table(component: &Element) -> bool {
    let is_csv = component
        .attribute_or("source", "")
        .to_ascii_lowercase()
        .ends_with(".csv");
    match component.attribute_or("type", "") {
        "text/csv" => true,
        // The latter is OMSimulator's type, which it also gives to MATLAB files.
        "" | "application/table" => is_csv,
        _ => false,
    }
}

impl Reader<'_, '_> {
    pub(super) fn table(
        &mut self,
        component: &Element,
        document: &Document,
        source: &Text,
        prefix: &str,
    ) -> Result<Interface, Fatal> {
        let table = self.documents.table(source, document);
        let Some(table) = self.keep(table) else {
            return Ok(Interface::Refused);
        };
        self.count_items(table.header().len(), &source.at)?;
        let declared = self.connectors(component, document)?.into_iter();
        let mut units: HashMap<_, _> = declared.map(|(it, _)| (it.name.text, it.unit)).collect();
        let time_column = table.time_columns().next().unwrap_or(0);
        let (mut junctions, mut columns) = (HashMap::new(), Vec::new());
        for (column, title) in table.header().iter().enumerate() {
            if column == time_column || title.is_empty() {
                continue;
            }
            let bare = split_unit(title).filter(|_| !units.contains_key(title));
            let name = bare.map_or(title.as_str(), |(name, _)| name);
            let at = table.header_location(column);
            let unit = units.remove(name).flatten();
            let junction = Junction::new(Text::new(name, at.clone()), unit, JunctionKind::Column);
            let (key, junction) = self.add_junction(prefix, junction);
            if junctions.insert(key, (junction, Role::Sends)).is_some() {
                self.draft
                    .problems
                    .push(at.error(format!("two columns are named `{name}`")));
            }
            columns.push((column, junction));
        }
        self.draft.tables.push(DraftTable {
            table,
            time_column,
            columns,
        });
        Ok(Interface::System(junctions))
    }
}
