//! SSP 1.0 and 2.0. Nested systems are flattened: a model is named by its path, such as
//! `motor.electrics`, and the connectors of systems become junctions.

mod bindings;
mod connections;
mod dictionaries;
mod documents;
mod parameters;
mod reader;
mod table;
mod transformation;
pub(super) mod write;

use std::collections::HashMap;
use std::path::Path;

use super::uri;
use super::xml::Element;
use crate::diagnostic::{Diagnostic, Diagnostics, Location, Suggester, Text};
use crate::draft::{Draft, DraftModel, Junction};
use crate::experiment::{Experiment, InterfaceType};
use crate::limits;
use crate::opener::{FmuSource, Opener};
use bindings::Scope;
use connections::Interface;
use documents::{Document, Documents};
pub(super) use parameters::read_despite_mistakes;
pub use parameters::read_parameter_set;
use reader::{Fatal, Reader, check_limit};

pub(super) const DEFAULT_FILE: &str = "SystemStructure.ssd";
const ROOT: &str = "SystemStructureDescription";
const FMU: &str = "application/x-fmu-sharedlibrary";
const DEFINITION: &str = "application/x-ssp-definition";
const PACKAGE: &str = "application/x-ssp-package";
/// The children that any element of a system may have.
const COMMON_CHILDREN: [&str; 6] = [
    "Connectors",
    "ElementGeometry",
    "ParameterBindings",
    "Annotations",
    "MetaData",
    "Signature",
];
const SYSTEM_CHILDREN: [&str; 5] = [
    "Elements",
    "Connections",
    "SignalDictionaries",
    "SystemGeometry",
    "GraphicalElements",
];

pub(super) fn read_package(path: &Path, opener: &mut Opener) -> Result<Draft, Diagnostics> {
    let folder = opener.unpack(path, &Location::default())?;
    let file = folder.join(DEFAULT_FILE);
    if !file.is_file() {
        let message = format!("{} has no {DEFAULT_FILE} at its root", path.display());
        return Err(Diagnostic::new(message)
            .help("zip the system's files themselves, not their folder")
            .into());
    }
    read(&file, opener)
}

pub(super) fn read(path: &Path, opener: &mut Opener) -> Result<Draft, Diagnostics> {
    let mut documents = Documents::new(opener);
    let document = documents.read(path, ROOT, &Location::default())?;
    let system = document.root.required_child("System")?;
    let mut reader = Reader {
        documents,
        draft: Draft {
            unit_help: "to pass the number on as it is, add suppressUnitConversion=\"true\"",
            is_for_libcosim: document
                .root
                .find(&|element| element.attribute_or("type", "") == "com.opensimulationplatform")
                .is_some(),
            ..Draft::default()
        },
        suggester: Suggester::default(),
        enclosing: Vec::new(),
        dictionaries: Vec::new(),
        elements: 0,
        items: 0,
    };
    let experiment = experiment(&document.root, system);
    reader.draft.experiment = reader.keep(experiment).unwrap_or_default();
    reader.system(system, &document, "")?;
    Ok(reader.draft)
}

/// SSP has no step size, so those of libcosim's and OMSimulator's annotations are taken.
fn experiment(root: &Element, system: &Element) -> Result<Experiment, Diagnostic> {
    let defaults = root.child("DefaultExperiment");
    let time = |name| defaults.map_or(Ok(None), |defaults| defaults.number(name));
    let owners = || defaults.into_iter().chain([system]);
    let step = |element, name| owners().find_map(|owner| annotation(owner, element, name));
    let step_size =
        step("FixedStepAlgorithm", "baseStepSize").or_else(|| step("FixedStepMaster", "stepSize"));
    let experiment = Experiment {
        start_time: time("startTime")?,
        stop_time: time("stopTime")?,
        step_size: step_size.map(Text::positive).transpose()?,
        ..Experiment::default()
    };
    experiment.check_times(&defaults.unwrap_or(root).at)?;
    Ok(experiment)
}

fn annotation<'e>(owner: &'e Element, element: &str, attribute: &str) -> Option<&'e Text> {
    owner
        .child("Annotations")?
        .find(&|e| e.name == element)?
        .attribute(attribute)
}

impl Reader<'_, '_> {
    /// `prefix` is the system's path with a final dot, or empty for the root.
    fn system(
        &mut self,
        system: &Element,
        document: &Document,
        prefix: &str,
    ) -> Result<Interface, Fatal> {
        if self.enclosing.contains(&std::ptr::from_ref(system)) {
            return Err(Fatal(system.at.error("this system contains itself")));
        }
        self.enclosing.push(system);
        check_limit(
            self.enclosing.len(),
            limits::SYSTEM_DEPTH,
            "levels of nesting",
            &system.at,
        )?;
        let known = [COMMON_CHILDREN.as_slice(), &SYSTEM_CHILDREN].concat();
        system.expect_children(&known, &mut self.draft.problems);
        let scope = Scope::starting_at(&self.draft, prefix);
        let mut junctions = HashMap::new();
        for (connector, role) in self.connectors(system, document)? {
            let (name, junction) = self.add_junction(prefix, connector);
            junctions.insert(name, (junction, role));
        }
        let own = Interface::System(junctions);
        let outer_dictionaries = self.dictionaries.len();
        self.define_dictionaries(system, document, prefix)?;
        let mut elements = HashMap::new();
        for element in system.list("Elements") {
            self.elements += 1;
            check_limit(
                self.elements,
                limits::ELEMENTS,
                "components and subsystems",
                &element.at,
            )?;
            let Some(name) = self.keep(element.required("name")) else {
                continue;
            };
            let path = Text::new(format!("{prefix}{name}"), name.at.clone());
            let interface = match element.name.as_str() {
                "System" => self.system(element, document, &format!("{path}."))?,
                "Component" => self.component(element, document, path)?,
                "SignalDictionaryReference" => self.dictionary_reference(element, document)?,
                other => self.refuse(element.at.unsupported(format!("<{other}>"))),
            };
            if elements.insert(name.text.as_str(), interface).is_some() {
                let problem = name
                    .at
                    .error(format!("two elements of this system are named `{name}`"));
                self.draft.problems.push(problem.help("rename one of them"));
            }
        }
        self.connections(system, &own, &elements)?;
        // Coming after those of its elements, a system's bindings take precedence over them.
        self.bindings(system, document, &scope, None)?;
        self.enclosing.pop();
        self.dictionaries.truncate(outer_dictionaries);
        Ok(own)
    }

    fn component(
        &mut self,
        component: &Element,
        document: &Document,
        name: Text,
    ) -> Result<Interface, Fatal> {
        component.expect_children(&COMMON_CHILDREN, &mut self.draft.problems);
        let scope = Scope::starting_at(&self.draft, &format!("{name}."));
        let media_type = component.attribute_or("type", FMU);
        let source = match (component.attribute("source"), media_type) {
            (Some(source), _) if table::is_table(component) => {
                return self.table(component, document, source, &scope.prefix);
            }
            (Some(source), FMU | DEFINITION | PACKAGE) => source,
            (None, FMU | DEFINITION | PACKAGE) => {
                return Ok(self.refuse(component.at.unsupported("a component without a source")));
            }
            _ => {
                let at = component
                    .attribute("type")
                    .map_or(&component.at, |text| &text.at);
                let problem = at.unsupported(format!("a component of type `{media_type}`"));
                return Ok(self.refuse(problem.help("replace it with an FMU")));
            }
        };
        let file;
        let interface = if let Some(id) = source.text.strip_prefix('#') {
            let Some(system) = document.system_with_id(id) else {
                let message = format!("no system has the id of `{source}`");
                return Ok(self.refuse(source.at.error(message)));
            };
            file = document.path.clone();
            self.system(system, document, &scope.prefix)?
        } else {
            file = match self.documents.beside(source, document) {
                Ok(file) => file,
                Err(problem) => return Ok(self.refuse(problem)),
            };
            let fmu = (FmuSource::Path(file.clone()), source.at.clone());
            match media_type {
                FMU => self.model(component, document, name, fmu)?,
                _ => self.referenced_system(source, &file, media_type == PACKAGE, &scope.prefix)?,
            }
        };
        let interface = match interface {
            Interface::System(inner) => self.enclose(inner, component, document)?,
            other => other,
        };
        self.bindings(component, document, &scope, Some(&file))?;
        Ok(interface)
    }

    fn referenced_system(
        &mut self,
        source: &Text,
        file: &Path,
        is_package: bool,
        prefix: &str,
    ) -> Result<Interface, Fatal> {
        let variant = uri::fragment(source).unwrap_or_else(|| DEFAULT_FILE.to_owned());
        let variant = Text::new(variant, source.at.clone());
        let path = match is_package {
            true => self.documents.within(&variant, file).map_err(Into::into),
            false => Ok(file.to_owned()),
        };
        let document = path.and_then(|path| self.documents.read(&path, ROOT, &source.at));
        let Some(document) = self.keep(document) else {
            return Ok(Interface::Refused);
        };
        match document.root.required_child("System") {
            Ok(system) => self.system(system, &document, prefix),
            Err(problem) => Ok(self.refuse(problem)),
        }
    }

    fn model(
        &mut self,
        component: &Element,
        document: &Document,
        name: Text,
        fmu: (FmuSource, Location),
    ) -> Result<Interface, Fatal> {
        let mut model = DraftModel::named(name);
        model.interface_type =
            component
                .attribute("implementation")
                .and_then(|kind| match kind.text.as_str() {
                    "any" => None,
                    "CoSimulation" => Some(InterfaceType::CoSimulation),
                    "ModelExchange" => Some(InterfaceType::ModelExchange),
                    _ => {
                        let problem = kind.at.unsupported(format!("the implementation `{kind}`"));
                        self.keep(Err(problem.help("use CoSimulation or ModelExchange")))
                    }
                });
        model.fmu = Some(fmu);
        model.step_size = annotation(component, "StepSizeHint", "value").and_then(|hint| {
            let step = self.keep(hint.positive())?;
            Some(super::osp::effective_step(step, &hint.at, &mut self.draft))
        });
        let mut roles = HashMap::new();
        for (Junction { name, unit, .. }, role) in self.connectors(component, document)? {
            if let Some(unit) = unit {
                model.units.insert(name.text.clone(), (unit, name.at));
            }
            roles.insert(name.text, role);
        }
        self.draft.models.push(model);
        Ok(Interface::Model(self.draft.models.len() - 1, roles))
    }
}
