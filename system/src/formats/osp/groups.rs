//! Variable groups, which a model's `<name>_OspModelDescription.xml` defines.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::diagnostic::{Diagnostic, Diagnostics, Suggester, Text};
use crate::formats::uri::in_any_case;
use crate::formats::xml::{self, Element};

/// A file's groups by name, the nested ones too.
type Definitions = HashMap<String, Rc<Group>>;

pub(super) struct Group {
    variables: Vec<Text>,
    groups: Vec<Rc<Group>>,
}

#[derive(Default)]
pub(super) struct Groups {
    /// For each model whose FMU is open: its file, or where that should be.
    files: HashMap<usize, PathBuf>,
    /// `None` for a file that has been reported.
    definitions: HashMap<PathBuf, Option<Definitions>>,
}

impl Groups {
    /// Notes the first of `folders` that has the model's file. It is read only if it is needed.
    pub fn locate(&mut self, model: usize, model_name: &str, folders: [&Path; 2]) {
        let file = format!("{model_name}_OspModelDescription.xml");
        let [first, second] = folders.map(|folder| in_any_case(folder.join(&file)));
        let is_second = !first.exists() && second.exists();
        self.files
            .insert(model, if is_second { second } else { first });
    }

    pub fn files_read(&self) -> impl Iterator<Item = &PathBuf> {
        self.definitions.keys()
    }

    pub fn find(
        &mut self,
        (model, name): &(usize, Text),
        suggester: &Suggester,
    ) -> Result<Rc<Group>, Diagnostics> {
        let path = self.files.get(model).ok_or_else(Diagnostics::default)?;
        if !self.definitions.contains_key(path) {
            let slot = self.definitions.entry(path.clone()).or_default();
            *slot = Some(read(path, name)?);
        }
        let definitions = self.definitions[path]
            .as_ref()
            .ok_or_else(Diagnostics::default)?;
        let group = definitions.get(&name.text).ok_or_else(|| {
            let problem = name
                .at
                .error(format!("{} has no group `{name}`", path.display()));
            problem.suggest(suggester.closest(&name.text, definitions.keys()))
        })?;
        Ok(Rc::clone(group))
    }
}

fn read(path: &Path, wanted: &Text) -> Result<Definitions, Diagnostics> {
    if !path.exists() {
        let problem = wanted.at.error(format!(
            "the group `{wanted}` needs the file {}",
            path.display()
        ));
        return Err(problem
            .help("put it beside the FMU, or beside this file")
            .into());
    }
    let root = xml::read(path, path.display().to_string(), "OspModelDescription")?;
    let mut definitions = Definitions::new();
    for element in root.list("VariableGroups") {
        let group = Group::read(element, &mut definitions)?;
        // A group at the top hides a nested one of its name.
        definitions.insert(element.required("name")?.text.clone(), group);
    }
    Ok(definitions)
}

impl Group {
    fn read(element: &Element, definitions: &mut Definitions) -> Result<Rc<Self>, Diagnostic> {
        let (mut variables, mut groups) = (Vec::new(), Vec::new());
        for child in &element.children {
            match child.name.as_str() {
                "Variable" => variables.push(child.required("ref")?.clone()),
                _ => groups.push(Self::read(child, definitions)?),
            }
        }
        let group = Rc::new(Self { variables, groups });
        definitions
            .entry(element.required("name")?.text.clone())
            .or_insert_with(|| Rc::clone(&group));
        Ok(group)
    }

    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.variables.len() == other.variables.len()
            && self.groups.len() == other.groups.len()
            && self
                .groups
                .iter()
                .zip(&other.groups)
                .all(|(a, b)| a.has_shape_of(b))
    }

    pub fn all_variables(&self) -> Vec<Text> {
        let nested = self.groups.iter().flat_map(|group| group.all_variables());
        nested.chain(self.variables.iter().cloned()).collect()
    }
}
