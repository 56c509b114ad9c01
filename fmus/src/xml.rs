//! Writes a kit [`Description`] as `modelDescription.xml`.

use crate::kit::{Causality, Description, Experiment, Start, Variable};
use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display, Formatter};

/// Text that stays text inside an XML attribute.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' | '<' | '>' | '"' | '\t' | '\n' | '\r' => write!(f, "&#{};", u32::from(c)),
            // XML 1.0 has no way to write these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => f.write_str("\u{fffd}"),
            _ => write!(f, "{c}"),
        })
    }
}

/// Displays as the whole document.
pub(crate) struct Xml<'a>(pub &'a Description);

/// The model's name as a C identifier, which names its library.
pub(crate) fn identifier(description: &Description) -> String {
    let name = description
        .name
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    match name.starts_with(|c: char| !c.is_ascii_digit()) {
        true => name,
        false => format!("_{name}"),
    }
}

impl Display for Xml<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let model = self.0;
        let variables = model.variables();
        writeln!(f, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        write!(
            f,
            r#"<fmiModelDescription fmiVersion="2.0" modelName="{}" guid="{}""#,
            Escaped(&model.name),
            Escaped(&model.guid)
        )?;
        optional(f, "description", &model.about)?;
        writeln!(
            f,
            r#" generationTool="fmi-master {}">"#,
            env!("CARGO_PKG_VERSION")
        )?;
        write!(
            f,
            r#"  <CoSimulation modelIdentifier="{}""#,
            identifier(model)
        )?;
        write!(f, r#" canHandleVariableCommunicationStepSize="true""#)?;
        let can = model.capabilities;
        if can.interpolates_inputs {
            write!(f, r#" canInterpolateInputs="true""#)?;
        }
        if can.output_derivatives > 0 {
            write!(
                f,
                r#" maxOutputDerivativeOrder="{}""#,
                can.output_derivatives
            )?;
        }
        if can.saves_state {
            write!(
                f,
                r#" canGetAndSetFMUstate="true" canSerializeFMUstate="true""#
            )?;
        }
        writeln!(f, r#" canNotUseMemoryManagementFunctions="true"/>"#)?;
        section(f, "  ", "UnitDefinitions", units(variables))?;
        let enumerations = enumerations(variables);
        section(
            f,
            "  ",
            "TypeDefinitions",
            enumerations.iter().map(simple_type),
        )?;
        let Experiment {
            stop_time,
            step_size,
        } = model.experiment;
        if stop_time.or(step_size).is_some() {
            f.write_str(r#"  <DefaultExperiment startTime="0""#)?;
            for (key, time) in [("stopTime", stop_time), ("stepSize", step_size)] {
                optional(
                    f,
                    key,
                    &time.map(|time| time.to_string()).unwrap_or_default(),
                )?;
            }
            writeln!(f, "/>")?;
        }
        let numbered = variables.iter().zip(1..);
        let indices = numbered
            .map(|(v, index)| (v.name.as_str(), index))
            .collect();
        let tables = Tables {
            variables,
            indices,
            enumerations,
        };
        tables.variables(f)?;
        tables.structure(f)?;
        writeln!(f, "</fmiModelDescription>")
    }
}

fn optional(f: &mut Formatter, key: &str, text: &str) -> fmt::Result {
    if text.is_empty() {
        Ok(())
    } else {
        write!(f, r#" {key}="{}""#, Escaped(text))
    }
}

/// The schema forbids empty lists, so they are left out.
fn section(
    f: &mut Formatter,
    indent: &str,
    name: &str,
    lines: impl IntoIterator<Item = String>,
) -> fmt::Result {
    let mut lines = lines.into_iter().peekable();
    if lines.peek().is_none() {
        return Ok(());
    }
    writeln!(f, "{indent}<{name}>")?;
    lines.try_for_each(|line| writeln!(f, "{indent}  {line}"))?;
    writeln!(f, "{indent}</{name}>")
}

fn units(variables: &[Variable]) -> impl Iterator<Item = String> {
    let units = variables.iter().filter_map(|variable| variable.unit);
    let units: BTreeMap<_, _> = units.map(|unit| (unit.name, unit.exponents)).collect();
    units.into_iter().map(|(name, [kg, m, s])| {
        format!(
            r#"<Unit name="{}"><BaseUnit kg="{kg}" m="{m}" s="{s}"/></Unit>"#,
            Escaped(name)
        )
    })
}

/// Each distinct list of items, with a type name that no variable has.
fn enumerations(variables: &[Variable]) -> BTreeMap<&[String], String> {
    let mut types = BTreeMap::new();
    for variable in variables
        .iter()
        .filter(|variable| !variable.items.is_empty())
    {
        types
            .entry(&variable.items[..])
            .or_insert_with(|| format!("type of {}", variable.name));
    }
    types
}

fn simple_type((items, name): (&&[String], &String)) -> String {
    let item = |(name, value): (&String, i32)| {
        format!(r#"<Item name="{}" value="{value}"/>"#, Escaped(name))
    };
    let items: String = items.iter().zip(1..).map(item).collect();
    format!(
        r#"<SimpleType name="{}"><Enumeration>{items}</Enumeration></SimpleType>"#,
        Escaped(name)
    )
}

struct Tables<'a> {
    variables: &'a [Variable],
    /// By name, counting from 1.
    indices: HashMap<&'a str, usize>,
    enumerations: BTreeMap<&'a [String], String>,
}

impl Tables<'_> {
    fn variables(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "  <ModelVariables>")?;
        let mut references = [0; 4];
        for variable in self.variables {
            let reference = &mut references[variable.start.type_index()];
            write!(
                f,
                r#"    <ScalarVariable name="{}" valueReference="{reference}""#,
                Escaped(&variable.name)
            )?;
            *reference += 1;
            optional(
                f,
                "causality",
                &format!("{:?}", variable.causality).to_lowercase(),
            )?;
            optional(
                f,
                "variability",
                &format!("{:?}", variable.variability).to_lowercase(),
            )?;
            if variable.causality != Causality::Input {
                optional(
                    f,
                    "initial",
                    if variable.calculated {
                        "calculated"
                    } else {
                        "exact"
                    },
                )?;
            }
            optional(f, "description", &variable.about)?;
            f.write_str(">")?;
            self.type_element(f, variable)?;
            writeln!(f, "</ScalarVariable>")?;
        }
        writeln!(f, "  </ModelVariables>")
    }

    fn type_element(&self, f: &mut Formatter, variable: &Variable) -> fmt::Result {
        let declared = self.enumerations.get(&variable.items[..]);
        let (element, start) = match &variable.start {
            Start::Real(x) => ("Real", format!("{x:?}").replace("inf", "INF")),
            Start::Integer(n) if declared.is_some() => ("Enumeration", n.to_string()),
            Start::Integer(n) => ("Integer", n.to_string()),
            Start::Boolean(flag) => ("Boolean", flag.to_string()),
            Start::String(text) => ("String", text.clone()),
        };
        write!(f, "<{element}")?;
        optional(f, "declaredType", declared.map_or("", String::as_str))?;
        optional(f, "unit", variable.unit.map_or("", |unit| unit.name))?;
        if !variable.calculated {
            write!(f, r#" start="{}""#, Escaped(&start))?;
        }
        if let Some(state) = &variable.derivative_of {
            write!(f, r#" derivative="{}""#, self.indices[state.as_str()])?;
        }
        f.write_str("/>")
    }

    fn indices_of(&self, names: &[String]) -> Vec<usize> {
        Vec::from_iter(names.iter().map(|name| self.indices[name.as_str()]))
    }

    fn structure(&self, f: &mut Formatter) -> fmt::Result {
        let all = || self.variables.iter().zip(1..);
        let is_output = |variable: &Variable| variable.causality == Causality::Output;
        let on_inputs = |(variable, index): (&Variable, usize)| {
            unknown(index, Some(self.indices_of(&variable.feedthrough)))
        };
        writeln!(f, "  <ModelStructure>")?;
        section(
            f,
            "    ",
            "Outputs",
            all().filter(|(v, _)| is_output(v)).map(on_inputs),
        )?;
        let derivatives = all().filter(|(v, _)| v.derivative_of.is_some());
        section(
            f,
            "    ",
            "Derivatives",
            derivatives.map(|(_, index)| unknown(index, None)),
        )?;
        let has_start = |v: &Variable| !v.calculated && v.causality != Causality::Input;
        let given = Vec::from_iter(all().filter(|(v, _)| has_start(v)).map(|(_, index)| index));
        let on_start_values = |variable: &Variable| {
            let mut known = match &variable.calculated_from {
                Some(names) => self.indices_of(names),
                None => given.clone(),
            };
            known.extend(self.indices_of(&variable.feedthrough));
            known
        };
        let initial = all().filter_map(|(variable, index)| match variable.derivative_of {
            Some(_) => Some(unknown(index, None)),
            None => (is_output(variable) && variable.calculated)
                .then(|| unknown(index, Some(on_start_values(variable)))),
        });
        section(f, "    ", "InitialUnknowns", initial)?;
        writeln!(f, "  </ModelStructure>")
    }
}

fn unknown(index: usize, dependencies: Option<Vec<usize>>) -> String {
    let Some(mut dependencies) = dependencies else {
        return format!(r#"<Unknown index="{index}"/>"#);
    };
    dependencies.sort_unstable();
    dependencies.dedup();
    let words: Vec<_> = dependencies.iter().map(usize::to_string).collect();
    format!(
        r#"<Unknown index="{index}" dependencies="{}"/>"#,
        words.join(" ")
    )
}
