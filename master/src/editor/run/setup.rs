//! What the page's choices make of a system, and what the page is told of it before the first row.

use fmi_report::{Body, Column};
use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
use fmi_sys::{BaseType, Causality, Value};
use fmi_system::{HeightMap, Port, System};
use serde::{Deserialize, Serialize};

use crate::control::settable;
use crate::report;

const TRACE: &str = "devs.trace";
/// So many of the free inputs are plotted too.
const RECORDED_INPUTS: usize = 100;

#[derive(Deserialize)]
pub struct Options {
    pace: Pace,
    /// As `--output-variable`.
    recorded: Vec<String>,
    /// Whether DEVS models log their transitions.
    traces: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Pace {
    File,
    Full,
    /// As `--real-time`.
    Factor(f64),
}

#[derive(Serialize)]
pub struct Setup {
    models: Vec<String>,
    columns: Vec<Column>,
    bodies: Vec<Body>,
    height_map: Option<HeightMap>,
    pub inputs: Vec<Input>,
    span: (f64, f64),
    step: f64,
    pace: Option<f64>,
    can_trace: bool,
}

/// A variable that can be set while the run goes.
#[derive(Serialize)]
pub struct Input {
    pub name: String,
    /// As it is typed.
    pub value: String,
    unit: Option<String>,
    description: Option<String>,
    min: Option<f64>,
    max: Option<f64>,
    base: BaseType,
    /// An enumeration's names and numbers.
    items: Vec<(String, i32)>,
}

fn can_trace(system: &System) -> bool {
    let mut models = system.models.iter();
    models.any(|model| model.fmu.description.find(TRACE).is_some())
}

impl Options {
    /// The result has the columns that `run` would give it.
    pub fn plan(&self, mut system: System, cores: usize) -> Result<Plan, Failure> {
        let traces = self.traces && can_trace(&system);
        let mut settings = Settings {
            cores,
            output_variables: self.recorded.clone(),
            start_values: Vec::from_iter(traces.then(|| format!("{TRACE}=true"))),
            ..Settings::default()
        };
        match self.pace {
            Pace::File => {}
            Pace::Full => system.experiment.real_time = None,
            Pace::Factor(factor) if factor > 0.0 => settings.experiment.real_time = Some(factor),
            Pace::Factor(_) => return Err(Failure::input("the pace must be a positive number")),
        }
        let plan = Plan::new(system, &settings)?;
        let is_input = |port: &Port| plan.system.variable(*port).causality == Causality::Input;
        let inputs = settable(&plan).into_iter().filter(is_input);
        let positions = report::position_variables(&plan.system);
        let shown = Vec::from_iter(positions.chain(inputs.take(RECORDED_INPUTS)));
        plan.also_recording(&settings, shown)
    }
}

impl Setup {
    pub fn of(plan: &Plan) -> Setup {
        let (system, grid) = (&plan.system, plan.timing.grid);
        let input = |port: Port| {
            let variable = system.variable(port);
            let items = variable.kind.items().iter();
            Input {
                name: system.name(port),
                value: (system.start_value(port)).map_or(String::new(), Value::to_string),
                unit: variable.unit.clone(),
                description: variable.description.clone(),
                min: variable.min,
                max: variable.max,
                base: variable.base_type(),
                items: items.map(|it| (it.name.clone(), it.value)).collect(),
            }
        };
        Setup {
            models: system.models.iter().map(|it| it.name.clone()).collect(),
            columns: report::traces(plan).columns().cloned().collect(),
            bodies: report::describe_bodies(system),
            height_map: system.height_map.as_ref().and_then(fmi_report::coarsen),
            inputs: settable(plan).into_iter().map(input).collect(),
            span: (grid.start, grid.stop),
            step: grid.step,
            pace: plan.timing.pacing.map(|pacing| pacing.factor),
            can_trace: can_trace(system),
        }
    }
}
