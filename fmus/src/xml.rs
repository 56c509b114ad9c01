//! Writes a kit [`Description`] as `modelDescription.xml`.

use crate::kit::{Causality, Description, Start, Variable};
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap};

/// The text of a model's `modelDescription.xml`.
pub fn description_xml(model: &Description) -> String {
    let variables = model.variables();
    let tables = Tables::new(variables);
    let (name, guid) = (escaped(&model.name), escaped(&model.guid));
    let (about, version) = (
        optional("description", &model.about),
        env!("CARGO_PKG_VERSION"),
    );
    let (identifier, capabilities) = (identifier(model), capabilities(model));
    let units = section("  ", "UnitDefinitions", units(variables));
    let types = tables.enumerations.iter().map(simple_type);
    let types = section("  ", "TypeDefinitions", types);
    let experiment = experiment(model);
    let (variables, structure) = (tables.variables(), tables.structure());
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="{name}" guid="{guid}"{about} generationTool="fmi-master {version}">
  <CoSimulation modelIdentifier="{identifier}"{capabilities}/>
{units}{types}{experiment}  <ModelVariables>
{variables}  </ModelVariables>
  <ModelStructure>
{structure}  </ModelStructure>
</fmiModelDescription>
"#
    )
}

/// The model's name as a C identifier, which names its library.
pub(crate) fn identifier(model: &Description) -> String {
    let name = model
        .name
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    match name.starts_with(|c: char| !c.is_ascii_digit()) {
        true => name,
        false => format!("_{name}"),
    }
}

/// Text that stays text inside an XML attribute.
fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' | '<' | '>' | '"' | '\t' | '\n' | '\r' => escaped += &format!("&#{};", c as u32),
            // XML 1.0 has no way to write these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// An attribute, unless its text is empty.
fn optional(key: &str, text: &str) -> String {
    match text {
        "" => String::new(),
        _ => format!(r#" {key}="{}""#, escaped(text)),
    }
}

/// The schema forbids empty lists, so they are left out.
fn section(indent: &str, name: &str, mut lines: impl Iterator<Item = String>) -> String {
    match lines.join(&format!("\n{indent}  ")).as_str() {
        "" => String::new(),
        lines => format!("{indent}<{name}>\n{indent}  {lines}\n{indent}</{name}>\n"),
    }
}

fn capabilities(model: &Description) -> String {
    let mut attributes = String::from(r#" canHandleVariableCommunicationStepSize="true""#);
    if model.capabilities.interpolates_inputs {
        attributes += r#" canInterpolateInputs="true""#;
    }
    if let order @ 1.. = model.capabilities.output_derivatives {
        attributes += &format!(r#" maxOutputDerivativeOrder="{order}""#);
    }
    if model.capabilities.saves_state {
        attributes += r#" canGetAndSetFMUstate="true" canSerializeFMUstate="true""#;
    }
    attributes + r#" canNotUseMemoryManagementFunctions="true""#
}

fn experiment(Description { experiment, .. }: &Description) -> String {
    let time = |key, time: Option<f64>| time.map_or(String::new(), |t| format!(r#" {key}="{t}""#));
    let times = time("stopTime", experiment.stop_time) + &time("stepSize", experiment.step_size);
    match times.is_empty() {
        true => times,
        false => format!("  <DefaultExperiment startTime=\"0\"{times}/>\n"),
    }
}

fn units(variables: &[Variable]) -> impl Iterator<Item = String> {
    let units = variables.iter().filter_map(|variable| variable.unit);
    let units: BTreeMap<_, _> = units.map(|unit| (unit.name, unit.exponents)).collect();
    units.into_iter().map(|(name, [kg, m, s])| {
        let name = escaped(name);
        format!(r#"<Unit name="{name}"><BaseUnit kg="{kg}" m="{m}" s="{s}"/></Unit>"#)
    })
}

fn simple_type((items, name): (&&[String], &String)) -> String {
    let item = |(name, value): (&String, i32)| {
        format!(r#"<Item name="{}" value="{value}"/>"#, escaped(name))
    };
    let (name, items) = (escaped(name), items.iter().zip(1..).map(item).join(""));
    format!(r#"<SimpleType name="{name}"><Enumeration>{items}</Enumeration></SimpleType>"#)
}

struct Tables<'a> {
    variables: &'a [Variable],
    /// By name, counting from 1.
    indices: HashMap<&'a String, usize>,
    /// Each distinct list of items, with a type name that no variable has.
    enumerations: BTreeMap<&'a [String], String>,
}

impl<'a> Tables<'a> {
    fn new(variables: &'a [Variable]) -> Self {
        let mut enumerations = BTreeMap::new();
        for Variable { name, items, .. } in variables.iter().filter(|v| !v.items.is_empty()) {
            let first = enumerations.entry(&items[..]);
            first.or_insert_with(|| format!("type of {name}"));
        }
        Tables {
            variables,
            indices: variables.iter().map(|v| &v.name).zip(1..).collect(),
            enumerations,
        }
    }

    fn variables(&self) -> String {
        let (mut xml, mut references) = (String::new(), [0; 4]);
        for variable in self.variables {
            let (name, about) = (
                escaped(&variable.name),
                optional("description", &variable.about),
            );
            let reference = &mut references[variable.start.type_index()];
            let causality = format!("{:?}", variable.causality).to_lowercase();
            let variability = format!("{:?}", variable.variability).to_lowercase();
            let initial = match variable.calculated {
                _ if variable.causality == Causality::Input => "",
                true => r#" initial="calculated""#,
                false => r#" initial="exact""#,
            };
            let element = self.type_element(variable);
            xml += &format!(
                "    <ScalarVariable name=\"{name}\" valueReference=\"{reference}\" \
                 causality=\"{causality}\" variability=\"{variability}\"{initial}{about}>\
                 {element}</ScalarVariable>\n"
            );
            *reference += 1;
        }
        xml
    }

    fn type_element(&self, variable: &Variable) -> String {
        let declared = self.enumerations.get(&variable.items[..]);
        let (element, start) = match &variable.start {
            Start::Real(x) => ("Real", format!("{x:?}").replace("inf", "INF")),
            Start::Integer(n) if declared.is_some() => ("Enumeration", n.to_string()),
            Start::Integer(n) => ("Integer", n.to_string()),
            Start::Boolean(flag) => ("Boolean", flag.to_string()),
            Start::String(text) => ("String", escaped(text)),
        };
        let mut attributes = optional("declaredType", declared.map_or("", String::as_str));
        attributes += &optional("unit", variable.unit.map_or("", |unit| unit.name));
        if !variable.calculated {
            attributes += &format!(r#" start="{start}""#);
        }
        if let Some(state) = &variable.derivative_of {
            attributes += &format!(r#" derivative="{}""#, self.indices[state]);
        }
        format!("<{element}{attributes}/>")
    }

    fn structure(&self) -> String {
        let all = || self.variables.iter().zip(1..);
        let is_output = |v: &Variable| v.causality == Causality::Output;
        let has_start = |v: &&Variable| !v.calculated && v.causality != Causality::Input;
        let given = self.variables.iter().filter(has_start);
        let given = Vec::from_iter(given.map(|v| v.name.clone()));
        let on_all = |index: usize| format!(r#"<Unknown index="{index}"/>"#);
        let on_inputs_and = |others: &[String], variable: &Variable, index: usize| {
            let names = others.iter().chain(&variable.feedthrough);
            let indices = names.map(|name| self.indices[name]).sorted_unstable();
            let indices = indices.dedup().format(" ");
            format!(r#"<Unknown index="{index}" dependencies="{indices}"/>"#)
        };
        let outputs = all().filter(|(v, _)| is_output(v));
        let outputs = outputs.map(|(v, index)| on_inputs_and(&[], v, index));
        let derivatives = all().filter(|(v, _)| v.derivative_of.is_some());
        let derivatives = derivatives.map(|(_, index)| on_all(index));
        let initial = all().filter_map(|(v, index)| match v.derivative_of {
            Some(_) => Some(on_all(index)),
            None => (is_output(v) && v.calculated)
                .then(|| on_inputs_and(v.calculated_from.as_ref().unwrap_or(&given), v, index)),
        });
        section("    ", "Outputs", outputs)
            + &section("    ", "Derivatives", derivatives)
            + &section("    ", "InitialUnknowns", initial)
    }
}
