//! Plans a run, and takes what that finds to the wires and blocks that it is about.

use std::collections::{BTreeSet, HashMap};

use fmi_sim::plan::Plan;
use fmi_sim::plan::dependencies::describe;
use fmi_sim::settings::Settings;
use fmi_system::{EventPort, Port, System};
use serde::Serialize;

use crate::check::{self, Remark};
use crate::editor::document::{Data, KeyPath, Step};
use crate::editor::finding::Finding;

#[derive(Default, Serialize)]
pub struct View {
    /// For each model, the id of its entry in the library.
    pub types: HashMap<String, usize>,
    /// By their indices in the file.
    wires: HashMap<usize, Wire>,
    /// The start, the stop and the step that a run would have.
    times: Option<[f64; 3]>,
}

#[derive(Default, Serialize)]
struct Wire {
    delay: Option<String>,
    conversion: Option<String>,
}

/// The file's connections, by the names of their ends.
struct Written<'a>(HashMap<(&'a str, &'a str), usize>);

impl<'a> Written<'a> {
    fn of(data: Option<&'a Data>) -> Self {
        let all = match data.and_then(|it| it.get("connections")) {
            Some(Data::List(all)) => &all[..],
            _ => &[],
        };
        let ends = |(index, it): (usize, &'a Data)| match (it.get("from")?, it.get("to")?) {
            (Data::Text(from), Data::Text(to)) => Some(((from.as_str(), to.as_str()), index)),
            _ => None,
        };
        Written(all.iter().enumerate().rev().filter_map(ends).collect())
    }

    fn find(&self, system: &System, ends: &[(Port, Port)]) -> BTreeSet<usize> {
        let index = |&(from, to): &(Port, Port)| {
            let [from, to] = [from, to].map(|port| names(system, port));
            let mut pairs = from
                .iter()
                .flat_map(|a| to.iter().map(move |b| (&**a, &**b)));
            pairs.find_map(|(a, b)| self.0.get(&(a, b)).or(self.0.get(&(b, a))).copied())
        };
        ends.iter().filter_map(index).collect()
    }
}

/// A variable's name, and those of the array, the event port and the terminals that it is part of.
fn names(system: &System, port: Port) -> Vec<String> {
    let model = &system.models[port.model];
    let (description, own) = (&model.fmu.description, system.variable(port).name.as_str());
    let array = own.rsplit_once('[').map(|(array, _)| array);
    let event_port = EventPort::of(description, port.variable).map(|it| it.name);
    let is_own = |member: &(String, String)| member.1 == own || Some(&*member.1) == array;
    let terminals = description.terminals.iter();
    let terminals = terminals.filter(|it| it.members.iter().any(is_own));
    let all = [own].into_iter().chain(array).chain(event_port);
    let all = all.chain(terminals.map(|it| it.name.as_str()));
    all.map(|name| format!("{}.{name}", model.name)).collect()
}

fn wire_path(index: usize) -> KeyPath {
    vec!["connections".into(), Step::Index(index)]
}

/// The model that a message names first, or else the experiment.
fn subject(message: &str, models: &[String]) -> KeyPath {
    let words = message.split(|it: char| it.is_whitespace() || "`,:;()".contains(it));
    let mut words = words.map(|word| word.split('.').next().unwrap_or(word));
    let quoted = models
        .iter()
        .find(|it| message.contains(&format!("`{it}`")));
    match quoted.or_else(|| words.find_map(|word| models.iter().find(|it| *it == word))) {
        Some(model) => vec!["models".into(), model.as_str().into()],
        None => vec!["experiment".into()],
    }
}

impl View {
    pub fn plan(&mut self, system: System, data: Option<&Data>) -> Vec<Finding> {
        let models = Vec::from_iter(system.models.iter().map(|model| model.name.clone()));
        let about = |severity, text: &str| Finding::new(severity, text, subject(text, &models));
        let plan = match Plan::new(system, &Settings::default()) {
            Ok(plan) => plan,
            Err(failure) => {
                let mistakes = failure.message.split("\n\nerror: ");
                return mistakes.map(|text| about("error", text)).collect();
            }
        };
        let (system, grid, written) = (&plan.system, &plan.timing.grid, Written::of(data));
        self.times = Some([grid.start, grid.stop, grid.step]);
        let mut note = |remarks: Vec<Remark>, field: fn(&mut Wire) -> &mut Option<String>| {
            for remark in remarks {
                for index in written.find(system, &remark.ends) {
                    *field(self.wires.entry(index).or_default()) = Some(remark.text.clone());
                }
            }
        };
        note(check::signals(&plan), |wire| &mut wire.delay);
        note(check::events(&plan), |wire| &mut wire.delay);
        note(check::conversions(&plan), |wire| &mut wire.conversion);

        let mut findings = Vec::new();
        for text in &plan.warnings {
            let mut connections = system.connections.iter();
            let named = connections.find(|it| text.starts_with(&(describe(system, it) + " ")));
            let wire = named.and_then(|it| written.find(system, &check::ends(it)).pop_first());
            findings.push(match wire {
                Some(index) => Finding::new("warning", text, wire_path(index)),
                None => about("warning", text),
            });
        }
        let mut loops = check::algebraic_loops(&plan);
        // A loop that lasts is one in initialization as well, which needs no finding of its own.
        let mut told = BTreeSet::new();
        loops.reverse();
        for remark in loops {
            let wires = written.find(system, &remark.ends);
            let text = format!("algebraic loop {remark}");
            let is_open = remark.text.starts_with("not solved");
            if told.insert(wires.clone()) {
                let mut paths = wires.into_iter().map(wire_path);
                let severity = if is_open { "warning" } else { "note" };
                let finding = Finding::new(severity, &text, paths.next().unwrap_or_default());
                findings.push(Finding {
                    related: paths.collect(),
                    ..finding
                });
            }
        }
        findings
    }
}
