//! Reads `modelDescription.xml` in one pass, without building a tree.

mod attributes;

use crate::{
    BaseUnit, Causality, CoSimulation, DefaultExperiment, DescriptionError, Enumeration, Initial,
    Item, Kind, ModelDescription, Variability, Variable,
};
use attributes::Attributes;
use quick_xml::encoding::DecodingReader;
use quick_xml::{Reader, events::Event};
use std::{collections::HashMap, fmt::Display, io::Read, sync::Arc};

/// Elements nested deeper than this are refused. The standard's own go five deep.
const MAX_DEPTH: usize = 1000;

enum Problem {
    Version(String),
    Invalid(String),
}

impl<T: Display> From<T> for Problem {
    fn from(text: T) -> Problem {
        Problem::Invalid(text.to_string())
    }
}

type Parsed<T = ()> = Result<T, Problem>;

pub(crate) fn description(xml: &[u8]) -> Result<ModelDescription, DescriptionError> {
    let mut reader = Reader::from_reader(DecodingReader::new(xml));
    let mut builder = Builder::default();
    match builder.read(&mut reader) {
        Ok(()) => Ok(builder.model),
        Err(Problem::Version(version)) => Err(DescriptionError::Version(version)),
        Err(Problem::Invalid(problem)) => {
            let mut seen = Vec::new();
            let mut decoded = DecodingReader::new(xml).take(reader.buffer_position());
            // Text that cannot be decoded ends the count where the fault is.
            decoded.read_to_end(&mut seen).ok();
            let line = 1 + seen.iter().filter(|&&byte| byte == b'\n').count();
            Err(DescriptionError::Invalid { line, problem })
        }
    }
}

/// What a `SimpleType` passes on to the variables that declare it.
#[derive(Default)]
struct DeclaredType {
    unit: Option<String>,
    relative_quantity: bool,
    min: Option<f64>,
    max: Option<f64>,
    enumeration: Arc<Enumeration>,
}

#[derive(Default)]
struct Builder {
    model: ModelDescription,
    types: HashMap<String, DeclaredType>,
    /// The name of the `Unit` or `SimpleType` being read.
    definition: String,
    /// A `ScalarVariable` that still waits for its type element.
    untyped: Option<Variable>,
}

impl Builder {
    fn read(&mut self, reader: &mut Reader<DecodingReader<&[u8]>>) -> Parsed {
        reader.config_mut().expand_empty_elements = true;
        let mut buffer = Vec::new();
        let mut path: Vec<String> = Vec::new();
        let mut first = true;
        loop {
            buffer.clear();
            match reader.read_event_into(&mut buffer)? {
                Event::Decl(declaration) if first => {
                    if let Some(encoding) = declaration.encoder() {
                        reader.get_mut().set_encoding(encoding);
                    }
                }
                Event::Start(_) if path.len() == MAX_DEPTH => {
                    return Err(format!("elements are nested over {MAX_DEPTH} deep").into());
                }
                Event::Start(tag) => {
                    let name = tag.local_name().as_ref().to_owned();
                    self.open(&path, &Attributes::of(&name, &tag)?)?;
                    path.push(name);
                }
                Event::End(_) => {
                    path.pop();
                    match (path.len(), &self.untyped) {
                        (0, _) => return self.finish(),
                        (2, Some(variable)) => {
                            return Err(format!("variable {} has no type", variable.name).into());
                        }
                        _ => {}
                    }
                }
                Event::Eof => return Err("the file ends before </fmiModelDescription>".into()),
                _ => {}
            }
            first = false;
        }
    }

    fn open(&mut self, path: &[String], tag: &Attributes) -> Parsed {
        let section = path.get(1).map_or("", String::as_str);
        match (path.len(), section, tag.element) {
            (0, _, _) => self.root(tag)?,
            (1, _, "ModelExchange") => self.model.model_exchange = true,
            (1, _, "CoSimulation") => self.model.co_simulation = Some(co_simulation(tag)?),
            (1, _, "DefaultExperiment") => self.model.default_experiment = experiment(tag)?,
            (2, "LogCategories", "Category") => self.model.log_categories.extend(tag.text("name")),
            (2, "UnitDefinitions", "Unit") => {
                self.definition = tag.text("name").unwrap_or_default();
                self.model.units.entry(self.definition.clone()).or_default();
            }
            (3, "UnitDefinitions", "BaseUnit") => {
                let unit = Some(base_unit(tag)?);
                self.model.units.insert(self.definition.clone(), unit);
            }
            (2, "TypeDefinitions", _) => self.definition = tag.text("name").unwrap_or_default(),
            (3 | 4, "TypeDefinitions", _) => self.declared_type(tag)?,
            (2, "ModelVariables", "ScalarVariable") => self.untyped = Some(variable(tag)?),
            (3, "ModelVariables", _) => self.variable_type(tag),
            (3, "ModelStructure", "Unknown") => self.unknown(&path[2], tag),
            _ => {}
        }
        Ok(())
    }

    fn root(&mut self, tag: &Attributes) -> Parsed {
        if tag.element != "fmiModelDescription" {
            return Err(format!("expected <fmiModelDescription>, found <{}>", tag.element).into());
        }
        let version = tag.required("fmiVersion")?.trim();
        if version.split('.').next() != Some("2") {
            return Err(Problem::Version(version.into()));
        }
        self.model.fmi_version = version.into();
        self.model.model_name = tag.raw("modelName").unwrap_or_default().into();
        self.model.guid = tag.required("guid")?.into();
        self.model.generation_tool = tag.text("generationTool");
        self.model.description = tag.text("description");
        Ok(())
    }

    fn declared_type(&mut self, tag: &Attributes) -> Parsed {
        let declared = self.types.entry(self.definition.clone()).or_default();
        let enumeration = Arc::make_mut(&mut declared.enumeration);
        match tag.element {
            "Real" | "Integer" => {
                (declared.min, declared.max) = (tag.hint("min"), tag.hint("max"));
                declared.unit = tag.text("unit");
                declared.relative_quantity = tag.flag("relativeQuantity").unwrap_or(false);
            }
            "Enumeration" => enumeration.name = self.definition.clone(),
            "Item" => {
                let position = enumeration.items.len() as i32 + 1;
                enumeration.items.push(Item {
                    name: tag.required("name")?.into(),
                    value: tag.number("value")?.unwrap_or(position),
                });
            }
            _ => {}
        }
        Ok(())
    }

    fn variable_type(&mut self, tag: &Attributes) {
        let declared = tag
            .word("declaredType")
            .and_then(|name| self.types.get(name));
        let kind = match tag.element {
            "Real" => Kind::Real,
            "Integer" => Kind::Integer,
            "Boolean" => Kind::Boolean,
            "String" => Kind::String,
            "Enumeration" => {
                Kind::Enumeration(declared.map(|d| d.enumeration.clone()).unwrap_or_default())
            }
            _ => return,
        };
        let Some(mut variable) = self.untyped.take() else {
            return;
        };
        if kind != Kind::Real && variable.variability == Variability::Continuous {
            variable.variability = Variability::Discrete;
        }
        variable.start = tag.start(kind.base_type());
        variable.kind = kind;
        variable.unit = tag.text("unit").or_else(|| declared?.unit.clone());
        let inherited = declared.is_some_and(|d| d.relative_quantity);
        variable.relative_quantity = tag.flag("relativeQuantity").unwrap_or(inherited);
        variable.min = tag.hint("min").or_else(|| declared?.min);
        variable.max = tag.hint("max").or_else(|| declared?.max);
        variable.derivative_of = tag.word("derivative").and_then(index_from_one);
        self.model.variables.push(variable);
    }

    /// An entry that points outside the variables tells nothing, which leaves "depends on all".
    fn unknown(&mut self, list: &str, tag: &Attributes) {
        let count = self.model.variables.len();
        let index = |word| index_from_one(word).filter(|&i| i < count);
        let Some(unknown) = tag.word("index").and_then(index) else {
            return;
        };
        let words = tag.raw("dependencies").map(str::split_whitespace);
        let dependencies = words.and_then(|words| words.map(index).collect());
        let variable = &mut self.model.variables[unknown];
        match list {
            "Outputs" | "Derivatives" => variable.dependencies = dependencies,
            "InitialUnknowns" => variable.initial_dependencies = dependencies,
            _ => {}
        }
    }

    fn finish(&mut self) -> Parsed {
        let count = self.model.variables.len();
        for variable in &mut self.model.variables {
            variable.derivative_of.take_if(|state| *state >= count);
        }
        Ok(())
    }
}

fn index_from_one(word: &str) -> Option<usize> {
    word.parse::<usize>().ok()?.checked_sub(1)
}

fn co_simulation(tag: &Attributes) -> Parsed<CoSimulation> {
    let can = |capability| tag.flag(capability).unwrap_or(false);
    Ok(CoSimulation {
        model_identifier: tag.required("modelIdentifier")?.trim().into(),
        can_vary_step: can("canHandleVariableCommunicationStepSize"),
        once_per_process: can("canBeInstantiatedOnlyOncePerProcess"),
        needs_execution_tool: can("needsExecutionTool"),
    })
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

fn variable(tag: &Attributes) -> Parsed<Variable> {
    let name = tag.required("name")?;
    let Some(reference) = tag.number("valueReference")? else {
        return Err(format!("variable {name} has no valueReference").into());
    };
    let causality = tag.keyword("causality", Causality::ALL, Causality::name)?;
    let variability = tag.keyword("variability", Variability::ALL, Variability::name)?;
    let (causality, variability) = (
        causality.unwrap_or_default(),
        variability.unwrap_or_default(),
    );
    let stated = tag.keyword("initial", Initial::ALL, Initial::name)?;
    let initial = Initial::default_for(causality, variability).map(|usual| stated.unwrap_or(usual));
    let is_unknown = matches!(initial, Some(Initial::Approx | Initial::Calculated));
    Ok(Variable {
        name: name.into(),
        reference,
        causality,
        variability,
        initial,
        description: tag.text("description"),
        initial_dependencies: (!is_unknown).then(Vec::new),
        ..Variable::default()
    })
}
