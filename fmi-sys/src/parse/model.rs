//! Reads `modelDescription.xml`, but for its variables and their structure.

use super::attributes::{Attributes, Parsed};
use super::structure::Structure;
use super::variables::Variables;
use super::xml::{Visitor, walk};
use crate::{
    BaseUnit, Capabilities, DefaultExperiment, DescriptionError, MAX_ELEMENTS, ModelDescription,
    Version,
};

pub(crate) const DESCRIPTION: &str = "modelDescription.xml";

impl ModelDescription {
    /// Reads the bytes of a `modelDescription.xml`.
    pub fn parse(xml: &[u8]) -> Result<ModelDescription, DescriptionError> {
        let mut reader = Reader::default();
        walk(xml, &mut reader).map(|()| reader.model)
    }
}

#[derive(Default)]
struct Reader {
    model: ModelDescription,
    variables: Variables,
    structure: Structure,
    /// The name of the `Unit` being read.
    unit: String,
}

impl Visitor for Reader {
    const FILE: &str = DESCRIPTION;
    const ROOT: &str = "fmiModelDescription";

    fn open(&mut self, path: &[String], tag: &Attributes) -> Parsed {
        let (model, version) = (&mut self.model, self.variables.version);
        let section = path.get(1).map_or("", String::as_str);
        match (path.len(), section, tag.element) {
            (0, _, _) => self.root(tag)?,
            (1, _, "ModelExchange") => model.model_exchange = Some(exchange(tag, version)?),
            (1, _, "CoSimulation") => {
                model.co_simulation = Some(capabilities(tag.required("modelIdentifier")?, tag))
            }
            (1, _, "ScheduledExecution") => model.has_scheduled_execution = true,
            (1, _, "DefaultExperiment") => model.default_experiment = experiment(tag)?,
            (_, "Implementation", _) if version == Version::One => self.implementation(path, tag),
            (3, "CoSimulation", "File") => add_source(&mut model.co_simulation, tag),
            (3, "ModelExchange", "File") => add_source(&mut model.model_exchange, tag),
            (2, "LogCategories", "Category") => model.log_categories.extend(tag.text("name")),
            (2, "UnitDefinitions", "Unit") => {
                self.unit = tag.text("name").unwrap_or_default();
                model.units.entry(self.unit.clone()).or_default();
            }
            (3, "UnitDefinitions", "BaseUnit") => {
                model.units.insert(self.unit.clone(), Some(base_unit(tag)?));
            }
            (2..=4, "TypeDefinitions", _) => self.variables.define_type(path.len(), tag)?,
            (2 | 3, "ModelVariables", _) => self.variables.open(path.len(), tag)?,
            (2 | 3, "ModelStructure", _) => self.structure.open(path, tag, &mut self.variables),
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, path: &[String], _element: &str) -> Parsed {
        match path.len() {
            0 => self.structure.finish(&mut self.variables, &mut self.model),
            2 => self.variables.close(),
            _ => Ok(()),
        }
    }

    fn text(&mut self, path: &[String], text: &str) {
        if path.len() == 5 && path[3] == "DirectDependency" {
            self.variables.depend_on(text.trim());
        }
    }
}

impl Reader {
    fn root(&mut self, tag: &Attributes) -> Parsed {
        let (model, written) = (&mut self.model, tag.required("fmiVersion")?.trim());
        model.version = match written.split('.').next() {
            Some("1") => Version::One,
            Some("2") => Version::Two,
            // The drafts of 3.0 differ from it in their functions' arguments.
            Some("3") if !written.contains("alpha") && !written.contains("beta") => Version::Three,
            _ => {
                return Err(format!(
                    "FMI {written} is none of the versions 1.0, 2.0 and 3.0"
                ));
            }
        };
        self.variables.version = model.version;
        model.fmi_version = written.into();
        model.model_name = tag.raw("modelName").unwrap_or_default().into();
        model.guid = match model.version {
            Version::Three => tag.required("instantiationToken")?.into(),
            _ => tag.required("guid")?.into(),
        };
        model.generation_tool = tag.text("generationTool");
        model.description = tag.text("description");
        model.state_count = count(tag, "numberOfContinuousStates")?;
        model.event_indicator_count = count(tag, "numberOfEventIndicators")?;
        if model.version == Version::One {
            model.model_exchange = Some(exchange(tag, Version::One)?);
        }
        Ok(())
    }

    /// An FMU of version 1.0 is for Model Exchange unless it has this element.
    fn implementation(&mut self, path: &[String], tag: &Attributes) {
        let model = &mut self.model;
        if let Some(assumed) = model.model_exchange.take() {
            model.co_simulation = Some(Capabilities {
                model_identifier: assumed.model_identifier,
                ..Capabilities::default()
            });
        }
        if let (Some(declared), "Capabilities") = (&mut model.co_simulation, tag.element) {
            *declared = Capabilities {
                needs_execution_tool: path.last().is_some_and(|it| it == "CoSimulation_Tool"),
                ..capabilities(&declared.model_identifier, tag)
            };
        }
    }
}

fn count(tag: &Attributes, key: &str) -> Parsed<usize> {
    match tag.number::<usize>(key)?.unwrap_or(0) {
        count if count > MAX_ELEMENTS => Err(format!("{key} is over the limit of {MAX_ELEMENTS}")),
        count => Ok(count),
    }
}

fn capabilities(identifier: &str, tag: &Attributes) -> Capabilities {
    let can = |spellings: &[&str]| spellings.iter().any(|key| tag.flag(key) == Some(true));
    Capabilities {
        model_identifier: identifier.trim().into(),
        once_per_process: can(&["canBeInstantiatedOnlyOncePerProcess"]),
        needs_execution_tool: can(&["needsExecutionTool"]),
        can_save_state: can(&["canGetAndSetFMUstate", "canGetAndSetFMUState"]),
        can_serialize_state: can(&["canSerializeFMUstate", "canSerializeFMUState"]),
        has_directional_derivatives: can(&[
            "providesDirectionalDerivative",
            "providesDirectionalDerivatives",
        ]),
        can_vary_step: can(&["canHandleVariableCommunicationStepSize"]),
        can_interpolate_inputs: can(&["canInterpolateInputs"]),
        max_output_derivative_order: tag.hint("maxOutputDerivativeOrder").unwrap_or(0.0) as u32,
        has_event_mode: can(&["hasEventMode"]),
        needs_completed_integrator_step: false,
        source_files: Vec::new(),
    }
}

fn exchange(tag: &Attributes, version: Version) -> Parsed<Capabilities> {
    Ok(Capabilities {
        needs_completed_integrator_step: match version {
            Version::Three => tag.flag("needsCompletedIntegratorStep") == Some(true),
            _ => tag.flag("completedIntegratorStepNotNeeded") != Some(true),
        },
        ..capabilities(tag.required("modelIdentifier")?, tag)
    })
}

fn add_source(interface: &mut Option<Capabilities>, tag: &Attributes) {
    if let Some(interface) = interface {
        interface.source_files.extend(tag.text("name"));
    }
}

fn experiment(tag: &Attributes) -> Parsed<DefaultExperiment> {
    // Some exporters write 0 or INF for "no suggestion".
    let finite = |key| Parsed::Ok(tag.number::<f64>(key)?.filter(|x| x.is_finite()));
    Ok(DefaultExperiment {
        start_time: finite("startTime")?,
        stop_time: finite("stopTime")?,
        step_size: finite("stepSize")?.filter(|&x| x > 0.0),
        tolerance: finite("tolerance")?.filter(|&x| x > 0.0),
    })
}

fn base_unit(tag: &Attributes) -> Parsed<BaseUnit> {
    let mut exponents = [0; 8];
    for (exponent, symbol) in exponents.iter_mut().zip(BaseUnit::SYMBOLS) {
        *exponent = tag.number(symbol)?.unwrap_or(0);
    }
    Ok(BaseUnit {
        exponents,
        factor: tag.number("factor")?.unwrap_or(1.0),
        offset: tag.number("offset")?.unwrap_or(0.0),
    })
}
