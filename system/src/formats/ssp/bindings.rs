//! Parameter bindings: values (SSV), and the mappings that rename and transform them (SSM).

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use super::documents::Document;
use super::parameters::read_parameters;
use super::reader::{Fatal, Reader};
use super::transformation::{self, TRANSFORMATIONS};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::draft::{Binding, Draft};
use crate::formats::xml::Element;

/// Where an element's models and junctions begin in the draft. Its bindings reach only those.
pub(super) struct Scope {
    pub prefix: String,
    first_model: usize,
    first_junction: usize,
}

impl Scope {
    pub fn starting_at(draft: &Draft, prefix: &str) -> Self {
        Self {
            prefix: prefix.to_owned(),
            first_model: draft.models.len(),
            first_junction: draft.junctions.len(),
        }
    }
}

/// A parameter set or a mapping, which stands in its own file or within the SSD.
enum Content<'e> {
    File(Rc<Document>),
    Inline(&'e Element),
}

impl Content<'_> {
    fn root(&self) -> &Element {
        match self {
            Self::File(document) => &document.root,
            Self::Inline(element) => element,
        }
    }
}

/// The SSD that holds a binding, and the file of the component that it is for.
#[derive(Clone, Copy)]
struct Bases<'a> {
    document: &'a Document,
    component: Option<&'a Path>,
}

impl Reader<'_, '_> {
    pub(super) fn bindings(
        &mut self,
        owner: &Element,
        document: &Document,
        scope: &Scope,
        component: Option<&Path>,
    ) -> Result<(), Fatal> {
        let bases = Bases {
            document,
            component,
        };
        for binding in owner.list("ParameterBindings") {
            self.count_items(1, &binding.at)?;
            let known = [
                "ParameterValues",
                "ParameterMapping",
                "Annotations",
                "MetaData",
                "Signature",
            ];
            binding.expect_children(&known, &mut self.draft.problems);
            binding.expect_attributes(
                &["source", "sourceBase", "prefix", "type"],
                &mut self.draft.problems,
            );
            let parameters = self.parameters(binding, bases);
            let Some(mut parameters) = self.keep(parameters) else {
                continue;
            };
            self.count_items(parameters.len(), &binding.at)?;
            if let Some(mapping) = binding.child("ParameterMapping") {
                let content =
                    self.content(mapping, Some(mapping), "ParameterMapping", "mapping", bases);
                let Some(content) = self.keep(content) else {
                    continue;
                };
                self.count_items(content.root().children.len(), &mapping.at)?;
                parameters = map(&parameters, content.root(), &mut self.draft.problems);
            }
            for mut parameter in parameters {
                parameter.name.text.insert_str(0, &scope.prefix);
                parameter.models = scope.first_model..self.draft.models.len();
                parameter.junctions = scope.first_junction..self.draft.junctions.len();
                self.draft.bindings.push(parameter);
            }
        }
        Ok(())
    }

    fn parameters(&mut self, binding: &Element, bases: Bases) -> Result<Vec<Binding>, Diagnostics> {
        let inline = binding.child("ParameterValues");
        let content = self.content(binding, inline, "ParameterSet", "set", bases)?;
        let file = match &content {
            Content::File(document) => document.as_ref(),
            Content::Inline(_) => bases.document,
        };
        let problems = &mut self.draft.problems;
        let mut parameters = read_parameters(content.root(), &file.definitions, problems)?;
        let prefix = binding.attribute_or("prefix", "");
        for parameter in &mut parameters {
            parameter.name.text.insert_str(0, prefix);
        }
        Ok(parameters)
    }

    /// The `<root>` that `reference` names as its source, or else the one within `inline`.
    fn content<'e>(
        &mut self,
        reference: &Element,
        inline: Option<&'e Element>,
        root: &'static str,
        kind: &str,
        bases: Bases,
    ) -> Result<Content<'e>, Diagnostics> {
        if let Some(media_type) = reference.attribute("type")
            && media_type.text != format!("application/x-ssp-parameter-{kind}")
        {
            return Err(media_type
                .at
                .unsupported(format!("a parameter {kind} of type `{media_type}`"))
                .into());
        }
        let source = reference.filled("source");
        let source = match (source, inline.and_then(|inline| inline.child(root))) {
            (Some(source), None) => source,
            (None, Some(inline)) => return Ok(Content::Inline(inline)),
            _ => {
                let message = format!(
                    "<{}> needs either a source or an inline <{root}>",
                    reference.name
                );
                return Err(reference.at.error(message).into());
            }
        };
        let path = match (reference.attribute_or("sourceBase", "SSD"), bases.component) {
            ("SSD", _) | ("component", None) => self.documents.beside(source, bases.document)?,
            ("component", Some(file)) => self.documents.within(source, file)?,
            (other, _) => {
                return Err(reference
                    .at
                    .unsupported(format!("the sourceBase `{other}`"))
                    .into());
            }
        };
        Ok(Content::File(self.documents.read(&path, root, &source.at)?))
    }
}

/// Only the parameters that the mapping names are applied, under their new names.
fn map(parameters: &[Binding], mapping: &Element, problems: &mut Diagnostics) -> Vec<Binding> {
    mapping.expect_children(
        &["MappingEntry", "Annotations", "MetaData", "Signature"],
        problems,
    );
    let by_name: HashMap<&str, &Binding> = parameters
        .iter()
        .map(|p| (p.name.text.as_str(), p))
        .collect();
    let mut targets = HashSet::new();
    let mut mapped = Vec::new();
    for entry in mapping.children_named("MappingEntry") {
        entry.expect_children(
            &[TRANSFORMATIONS.as_slice(), &["Annotations"]].concat(),
            problems,
        );
        entry.expect_attributes(&["source", "target", "suppressUnitConversion"], problems);
        let source = problems.keep(entry.required("source"));
        let Some(parameter) = source.and_then(|source| by_name.get(source.text.as_str())) else {
            continue;
        };
        let Some(parameter) = problems.keep(apply_entry(parameter, entry)) else {
            continue;
        };
        if !targets.insert(parameter.name.text.clone()) {
            let message = format!("two parameters are mapped to `{}`", parameter.name);
            problems.push(
                parameter
                    .name
                    .at
                    .error(message)
                    .help("remove one of the entries"),
            );
        }
        mapped.push(parameter);
    }
    mapped
}

fn apply_entry(parameter: &Binding, entry: &Element) -> Result<Binding, Diagnostic> {
    let mut mapped = parameter.clone();
    mapped.name = entry.required("target")?.clone();
    if entry.flag("suppressUnitConversion")? {
        mapped.unit = None;
    }
    (mapped.transformation, mapped.mapping) = transformation::read(entry)?;
    Ok(mapped)
}
