//! Lets the report and the live view have columns that the result does not.

use std::collections::{HashMap, HashSet};
use std::io;

use fmi_sys::BaseType;
use fmi_system::Port;

use crate::Failure;
use crate::record::Sink;
use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;

/// The variables that the plan records.
pub fn recorded(plan: &Plan) -> impl Iterator<Item = Port> {
    plan.columns.iter().filter_map(|column| column.port)
}

/// The plan with these variables recorded too, unless it has them all.
pub fn widened(
    plan: &Plan,
    settings: &Settings,
    wanted: Vec<Port>,
) -> Result<Option<Plan>, Failure> {
    let mut known: HashSet<Port> = recorded(plan).collect();
    let missing: Vec<Port> = wanted
        .into_iter()
        .filter(|&port| known.insert(port))
        .collect();
    let wider = || {
        Plan::recording(
            plan.system.clone(),
            settings,
            Ok(recorded(plan).chain(missing.clone()).collect()),
        )
    };
    (!missing.is_empty()).then(wider).transpose()
}

/// Gives a sink the columns of its own plan, out of the rows of a wider one.
pub struct Narrowed<'a> {
    sink: &'a mut dyn Sink,
    /// For each of the sink's numbers, and texts, its place in the wider row.
    places: [Vec<usize>; 2],
    numbers: Vec<f64>,
    texts: Vec<String>,
}

impl<'a> Narrowed<'a> {
    pub fn new(sink: &'a mut dyn Sink, own: &Plan, wider: &Plan) -> Narrowed<'a> {
        let places = [false, true].map(|is_text| {
            let names = |plan: &Plan| -> Vec<String> {
                let alike = plan
                    .columns
                    .iter()
                    .filter(|column| (column.base == BaseType::String) == is_text);
                alike.map(|column| column.name.clone()).collect()
            };
            let place: HashMap<String, usize> = names(wider).into_iter().zip(0..).collect();
            names(own).iter().map(|name| place[name]).collect()
        });
        Narrowed {
            sink,
            places,
            numbers: Vec::new(),
            texts: Vec::new(),
        }
    }
}

impl Sink for Narrowed<'_> {
    fn row(&mut self, time: f64, numbers: &[f64], texts: &[String]) -> io::Result<()> {
        self.numbers.clear();
        self.numbers
            .extend(self.places[0].iter().map(|&place| numbers[place]));
        self.texts.clear();
        self.texts
            .extend(self.places[1].iter().map(|&place| texts[place].clone()));
        self.sink.row(time, &self.numbers, &self.texts)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}
