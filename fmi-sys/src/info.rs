//! An FMU's description, for people and as JSON.

use crate::{Capabilities, Fmu, Value, Variable};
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
        let filled = model
            .arrays
            .iter()
            .filter(|array| !array.variables.is_empty());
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
        let facts = self
            .facts()
            .into_iter()
            .filter(|(_, fact)| !fact.is_empty());
        let facts: Vec<_> = facts.map(|(label, fact)| [label.into(), fact]).collect();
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
        let co_simulation = model.co_simulation.as_ref();
        let interfaces = [
            co_simulation.map(|_| "Co-Simulation"),
            model.model_exchange.as_ref().map(|_| "Model Exchange"),
            model
                .has_scheduled_execution
                .then_some("Scheduled Execution"),
        ];
        let declared = self.capabilities().ok();
        let (states, indicators) = (model.state_count, model.event_indicator_count);
        let equations = model
            .model_exchange
            .as_ref()
            .map(|_| format!("{states} continuous, with {indicators} event indicator(s)"));
        let terminals = Vec::from_iter(model.terminals.iter().map(|it| it.name.as_str()));
        let limits = declared.map_or([None; 3], |c| {
            [
                (co_simulation.is_some() && !c.can_vary_step).then_some("fixed step size"),
                c.once_per_process.then_some("one instance per process"),
                c.needs_execution_tool.then_some("needs its tool installed"),
            ]
        });
        let list = |words: &[Option<&str>]| {
            words
                .iter()
                .flatten()
                .copied()
                .collect::<Vec<_>>()
                .join(", ")
        };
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
            ("Interfaces", list(&interfaces)),
            ("Limits", list(&limits)),
            ("Can", declared.map_or(Vec::new(), abilities).join(", ")),
            ("Platforms", self.platform_list()),
            (
                "Sources",
                if self.has_sources { "included" } else { "" }.into(),
            ),
            (
                "Exported by",
                model.generation_tool.clone().unwrap_or_default(),
            ),
            ("GUID", model.guid.clone()),
            (
                "Experiment",
                list(&settings.each_ref().map(Option::as_deref)),
            ),
            ("States", equations.unwrap_or_default()),
            ("Terminals", terminals.join(", ")),
            ("Variables", self.entries().count().to_string()),
        ]
    }
}

fn abilities(declared: &Capabilities) -> Vec<&'static str> {
    let all = [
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
    ];
    all.into_iter()
        .filter_map(|(can, words)| can.then_some(words))
        .collect()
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
    fn from(
        Entry {
            name,
            shape,
            elements,
        }: Entry<'a>,
    ) -> Self {
        let variable = &elements[0];
        let mut starts = elements
            .iter()
            .map(|element| element.start.as_ref().map(to_json));
        let items = variable.kind.items().iter();
        JsonVariable {
            name,
            shape,
            r#type: variable.type_name(),
            causality: variable.causality.name(),
            variability: variable.variability.name(),
            initial: variable.initial.map(|initial| initial.name()),
            value_reference: variable.reference,
            start: match shape {
                [] => starts.next().flatten(),
                _ => starts.collect(),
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

fn row(
    Entry {
        name,
        shape,
        elements,
    }: Entry,
) -> [String; 7] {
    let variable = &elements[0];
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
    let shape = if shape.is_empty() {
        String::new()
    } else {
        format!("{shape:?}").replace(' ', "")
    };
    [
        name.into(),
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
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}"));
        let line = cells.collect::<Vec<_>>().join("  ");
        // An FMU's text must not break the table or command the terminal.
        line.trim_end().replace(char::is_control, " ") + "\n"
    };
    rows.iter().map(line).collect()
}
