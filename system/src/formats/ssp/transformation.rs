//! What a connection or a parameter mapping does to a value.

use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::formats::xml::Element;
use crate::limits;
use crate::literal::Mapping;
use crate::units::Linear;

pub(super) const TRANSFORMATIONS: [&str; 4] = [
    "LinearTransformation",
    "BooleanMappingTransformation",
    "IntegerMappingTransformation",
    "EnumerationMappingTransformation",
];

/// The transformation among the children of `parent`.
pub(super) fn read(parent: &Element) -> Result<(Linear, Option<Arc<Mapping>>), Diagnostic> {
    let children = parent.children.iter();
    let mut found = children.filter(|child| TRANSFORMATIONS.contains(&child.name.as_str()));
    let Some(element) = found.next() else {
        return Ok((Linear::IDENTITY, None));
    };
    if let Some(second) = found.next() {
        return Err(second.at.error(format!(
            "<{}> can have only one transformation",
            parent.name
        )));
    }
    if element.name == TRANSFORMATIONS[0] {
        return Ok((element.linear()?, None));
    }
    if element.children.len() > limits::MAPPING_ENTRIES {
        return Err(element
            .at
            .over_limit(limits::MAPPING_ENTRIES, "entries in one mapping"));
    }
    let mut sources = std::collections::HashSet::new();
    let entries = element.children_named("MapEntry").map(|entry| {
        let (source, target) = (entry.required("source")?, entry.required("target")?);
        match sources.insert(&source.text) {
            true => Ok((source.clone(), target.clone())),
            false => Err(source.at.error(format!("`{source}` is mapped twice"))),
        }
    });
    let mapping = Mapping {
        by_name: element.name == TRANSFORMATIONS[3],
        entries: entries.collect::<Result<_, _>>()?,
    };
    Ok((Linear::IDENTITY, Some(Arc::new(mapping))))
}
