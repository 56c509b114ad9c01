//! An FMU's description, for people and as JSON.

use crate::{Fmu, Value, Variable};
use serde::Serialize;
use serde_json::json;

/// A column is padded to its widest cell, but one long cell does not widen every row.
const MAX_PADDING: usize = 40;

impl Fmu {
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
        rows.extend(self.description.variables.iter().map(row));
        format!("{}\n{}", table(&facts), table(&rows))
    }

    /// The same facts as one JSON object, ending in a newline.
    pub fn info_json(&self) -> String {
        let model = &self.description;
        let co_simulation = model.co_simulation.as_ref();
        let experiment = model.default_experiment;
        let summary = json!({
            "fmiVersion": model.fmi_version,
            "modelName": model.model_name,
            "guid": model.guid,
            "description": model.description,
            "generationTool": model.generation_tool,
            "coSimulation": co_simulation.is_some(),
            "modelExchange": model.model_exchange,
            "modelIdentifier": co_simulation.map(|c| &c.model_identifier),
            "canHandleVariableCommunicationStepSize": co_simulation.map(|c| c.can_vary_step),
            "canBeInstantiatedOnlyOncePerProcess": co_simulation.map(|c| c.once_per_process),
            "platforms": self.platforms(),
            "defaultExperiment": {
                "startTime": experiment.start_time,
                "stopTime": experiment.stop_time,
                "stepSize": experiment.step_size,
                "tolerance": experiment.tolerance,
            },
        });
        let variables = model.variables.iter().map(JsonVariable::from).collect();
        let json = serde_json::to_string_pretty(&JsonFmu { summary, variables });
        json.expect("every key is a string") + "\n"
    }

    fn facts(&self) -> [(&'static str, String); 10] {
        let model = &self.description;
        let co_simulation = model.co_simulation.as_ref();
        let interfaces = [
            co_simulation.map(|_| "Co-Simulation"),
            model.model_exchange.then_some("Model Exchange"),
        ];
        let limits = co_simulation.map_or([None; 3], |c| {
            [
                (!c.can_vary_step).then_some("fixed step size"),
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
            ("Platforms", self.platform_list()),
            (
                "Exported by",
                model.generation_tool.clone().unwrap_or_default(),
            ),
            ("GUID", model.guid.clone()),
            (
                "Experiment",
                list(&settings.each_ref().map(Option::as_deref)),
            ),
            ("Variables", model.variables.len().to_string()),
        ]
    }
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
    r#type: &'static str,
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

impl<'a> From<&'a Variable> for JsonVariable<'a> {
    fn from(variable: &'a Variable) -> Self {
        let items = variable.kind.items().iter();
        JsonVariable {
            name: &variable.name,
            r#type: variable.kind.name(),
            causality: variable.causality.name(),
            variability: variable.variability.name(),
            initial: variable.initial.map(|initial| initial.name()),
            value_reference: variable.reference,
            start: variable.start.as_ref().map(|start| match start {
                Value::Real(x) => json!(x),
                Value::Integer(n) => json!(n),
                Value::Boolean(flag) => json!(flag),
                Value::String(text) => json!(text),
            }),
            unit: variable.unit.as_deref(),
            description: variable.description.as_deref(),
            items: items
                .map(|item| json!({ "name": item.name, "value": item.value }))
                .collect(),
        }
    }
}

fn row(variable: &Variable) -> [String; 7] {
    let mut items = variable.kind.items().iter();
    let item = items.find(|item| variable.start == Some(Value::Integer(item.value)));
    let start = item.map(|item| item.name.clone());
    let start = start.or_else(|| variable.start.as_ref().map(Value::to_string));
    [
        variable.name.clone(),
        variable.kind.name().into(),
        variable.causality.to_string(),
        variable.variability.to_string(),
        start.unwrap_or_default(),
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
