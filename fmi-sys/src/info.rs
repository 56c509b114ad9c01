//! An FMU's description, for people and as JSON.

use crate::{Capabilities, Fmu, Value, Variable};
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;
use std::{collections::HashMap, iter};

/// A column is padded to its widest cell, but one long cell does not widen every row.
const MAX_PADDING: usize = 40;

/// The table shows so many of an array's start values.
const MOST_STARTS: usize = 9;

/// A scalar, or a whole array.
#[derive(Clone, Copy)]
struct Entry<'a> {
    name: &'a str,
    shape: &'a [usize],
    elements: &'a [Variable],
}

impl Fmu {
    fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let model = &self.description;
        let filled = model.arrays.iter().filter(|it| !it.variables.is_empty());
        let arrays = HashMap::<_, _>::from_iter(filled.map(|array| (array.variables.start, array)));
        let mut next = 0;
        iter::from_fn(move || {
            let (name, shape, range) = match arrays.get(&next) {
                Some(array) => (&array.name, &array.shape[..], array.variables.clone()),
                None => (&model.variables.get(next)?.name, &[][..], next..next + 1),
            };
            next = range.end;
            Some(Entry {
                name,
                shape,
                elements: &model.variables[range],
            })
        })
    }

    /// A summary and a table of the variables.
    pub fn info_text(&self) -> String {
        let facts = self.facts().map(|(label, fact)| [label.into(), fact]);
        let facts = Vec::from_iter(facts.into_iter().filter(|[_, fact]| !fact.is_empty()));
        let header = [
            "Name",
            "Type",
            "Causality",
            "Variability",
            "Start",
            "Unit",
            "Description",
        ];
        let mut rows = vec![header.map(String::from)];
        rows.extend(self.entries().map(row));
        format!("{}\n{}", table(&facts), table(&rows))
    }

    /// The same facts as one JSON object, ending in a newline.
    pub fn info_json(&self) -> String {
        let model = &self.description;
        let (co_simulation, declared) = (model.co_simulation.as_ref(), self.capabilities().ok());
        let experiment = model.default_experiment;
        let summary = json!({
            "fmiVersion": model.fmi_version,
            "modelName": model.model_name,
            "guid": model.guid,
            "description": model.description,
            "generationTool": model.generation_tool,
            "coSimulation": co_simulation.is_some(),
            "modelExchange": model.model_exchange.is_some(),
            "scheduledExecution": model.has_scheduled_execution,
            "hasSources": self.has_sources,
            "numberOfContinuousStates": model.state_count,
            "numberOfEventIndicators": model.event_indicator_count,
            "capabilities": declared.map_or(Vec::new(), abilities),
            "terminals": Vec::from_iter(model.terminals.iter().map(|it| json!({ "name": it.name, "members": it.members }))),
            "modelIdentifier": declared.map(|c| &c.model_identifier),
            "canHandleVariableCommunicationStepSize": co_simulation.map(|c| c.can_vary_step),
            "canBeInstantiatedOnlyOncePerProcess": declared.map(|c| c.once_per_process),
            "platforms": self.platforms(),
            "defaultExperiment": {
                "startTime": experiment.start_time,
                "stopTime": experiment.stop_time,
                "stepSize": experiment.step_size,
                "tolerance": experiment.tolerance,
            },
        });
        let variables = self.entries().map(JsonVariable::from).collect();
        let json = serde_json::to_string_pretty(&JsonFmu { summary, variables });
        json.expect("every key is a string") + "\n"
    }

    fn facts(&self) -> [(&'static str, String); 14] {
        let model = &self.description;
        let declared = self.capabilities().ok();
        let (has_solver, has_equations) = (
            model.co_simulation.is_some(),
            model.model_exchange.is_some(),
        );
        let interfaces = those_that_hold([
            (has_solver, "Co-Simulation"),
            (has_equations, "Model Exchange"),
            (model.has_scheduled_execution, "Scheduled Execution"),
        ]);
        let limits = declared.map_or(Vec::new(), |c| {
            those_that_hold([
                (has_solver && !c.can_vary_step, "fixed step size"),
                (c.once_per_process, "one instance per process"),
                (c.needs_execution_tool, "needs its tool installed"),
            ])
        });
        let (states, indicators) = (model.state_count, model.event_indicator_count);
        let equations = has_equations
            .then(|| format!("{states} continuous, with {indicators} event indicator(s)"));
        let mut terminals = model.terminals.iter().map(|terminal| &terminal.name);
        let sources = if self.has_sources { "included" } else { "" };
        let tool = model.generation_tool.clone();
        let experiment = model.default_experiment;
        let settings = [
            ("start", experiment.start_time),
            ("stop", experiment.stop_time),
            ("step", experiment.step_size),
            ("tolerance", experiment.tolerance),
        ];
        let settings = settings.map(|(label, x)| Some(format!("{label} {}", Value::Real(x?))));
        [
            ("Model", model.model_name.clone()),
            ("Description", model.description.clone().unwrap_or_default()),
            ("FMI version", model.fmi_version.clone()),
            ("Interfaces", interfaces.join(", ")),
            ("Limits", limits.join(", ")),
            ("Can", declared.map_or(Vec::new(), abilities).join(", ")),
            ("Platforms", self.platform_list()),
            ("Sources", sources.into()),
            ("Exported by", tool.unwrap_or_default()),
            ("GUID", model.guid.clone()),
            ("Experiment", settings.iter().flatten().join(", ")),
            ("States", equations.unwrap_or_default()),
            ("Terminals", terminals.join(", ")),
            ("Variables", self.entries().count().to_string()),
        ]
    }
}

fn those_that_hold<const N: usize>(claims: [(bool, &str); N]) -> Vec<&str> {
    let holding = claims.into_iter().filter(|(holds, _)| *holds);
    holding.map(|(_, words)| words).collect()
}

fn abilities(declared: &Capabilities) -> Vec<&'static str> {
    those_that_hold([
        (declared.can_save_state, "save its state"),
        (declared.can_serialize_state, "serialize its state"),
        (declared.can_interpolate_inputs, "interpolate inputs"),
        (
            declared.max_output_derivative_order > 0,
            "give output derivatives",
        ),
        (
            declared.has_directional_derivatives,
            "give directional derivatives",
        ),
        (declared.has_event_mode, "use event mode"),
    ])
}

#[derive(Serialize)]
struct JsonFmu<'a> {
    #[serde(flatten)]
    summary: serde_json::Value,
    variables: Vec<JsonVariable<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsonVariable<'a> {
    name: &'a str,
    r#type: String,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    shape: &'a [usize],
    causality: &'static str,
    variability: &'static str,
    initial: Option<&'static str>,
    value_reference: u32,
    start: Option<serde_json::Value>,
    unit: Option<&'a str>,
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<serde_json::Value>,
}

impl<'a> From<Entry<'a>> for JsonVariable<'a> {
    fn from(entry: Entry<'a>) -> Self {
        let variable = &entry.elements[0];
        let to_start = |element: &Variable| element.start.as_ref().map(to_json);
        let items = variable.kind.items().iter();
        JsonVariable {
            name: entry.name,
            shape: entry.shape,
            r#type: variable.type_name(),
            causality: variable.causality.into(),
            variability: variable.variability.into(),
            initial: variable.initial.map(Into::into),
            value_reference: variable.reference,
            start: match entry.shape {
                [] => to_start(variable),
                _ => entry.elements.iter().map(to_start).collect(),
            },
            unit: variable.unit.as_deref(),
            description: variable.description.as_deref(),
            items: items
                .map(|item| json!({ "name": item.name, "value": item.value }))
                .collect(),
        }
    }
}

fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Real(x) => json!(x),
        Value::String(_) | Value::Binary(_) => json!(value.to_string()),
        _ => value.to_string().parse().unwrap_or_default(),
    }
}

fn row(entry: Entry) -> [String; 7] {
    let (variable, elements) = (&entry.elements[0], entry.elements);
    let start = |element: &Variable| {
        let mut items = element.kind.items().iter();
        let item = items.find(|item| element.start == Some(Value::Integer(item.value)));
        item.map(|item| item.name.clone())
            .or_else(|| element.start.as_ref().map(Value::to_string))
    };
    let mut starts = Vec::from_iter(elements.iter().take(MOST_STARTS).filter_map(start));
    if starts.len() == MOST_STARTS && elements.len() > MOST_STARTS {
        starts.push("...".into());
    }
    let shape = match entry.shape {
        [] => String::new(),
        sizes => format!("[{}]", sizes.iter().format(",")),
    };
    [
        entry.name.into(),
        variable.type_name() + &shape,
        variable.causality.to_string(),
        variable.variability.to_string(),
        starts.join(" "),
        variable.unit.clone().unwrap_or_default(),
        variable.description.clone().unwrap_or_default(),
    ]
}

fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] = std::array::from_fn(|column| {
        let widest = rows.iter().map(|row| row[column].chars().count()).max();
        widest.unwrap_or(0).min(MAX_PADDING)
    });
    let line = |row: &[String; N]| {
        let padded = |(cell, width)| format!("{cell:width$}");
        let line = row.iter().zip(widths).map(padded).join("  ");
        // An FMU's text must not break the table or command the terminal.
        line.trim_end().replace(char::is_control, " ") + "\n"
    };
    rows.iter().map(line).collect()
}
