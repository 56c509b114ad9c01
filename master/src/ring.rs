//! The ring as a system: one model for each rank, each in its own node and feeding the next.

use std::sync::Arc;

use fmi_sim::plan::rank_name;
use fmi_sys::{Causality, Fmu, Initial};
use fmi_system::{
    Algorithm, Context, Draft, DraftConnection, DraftModel, Endpoint, FmuSource, Port, System,
    Transport,
};

use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
use fmi_sim::words::list;

/// What the paper's balls pass on.
const HEIGHT: &str = "h";

/// An FMU, and the variables that it sends and receives.
#[derive(Clone)]
pub struct Rank {
    pub fmu: Arc<Fmu>,
    pub send: usize,
    pub receive: usize,
}

impl Rank {
    pub fn new(fmu: Fmu, send: Option<&str>, receive: Option<&str>) -> Result<Rank, Failure> {
        fmu.check_runnable()?;
        let description = &fmu.description;
        let reals = |causality| {
            let all = description.variables.iter().filter(move |variable| {
                variable.causality == causality && variable.base_type().is_float()
            });
            all.map(|variable| variable.name.as_str())
                .collect::<Vec<_>>()
        };
        let (outputs, inputs) = (reals(Causality::Output), reals(Causality::Input));
        let only = |names: &[_]| names.first().copied().filter(|_| names.len() == 1);
        let names = match (send.or(only(&outputs)), receive.or(only(&inputs))) {
            (None, _) | (_, None) if description.find(HEIGHT).is_some() => [send, receive],
            // If an end is unclear, the error is to name that one.
            (send, receive) => [send, receive],
        };
        let [send_name, receive_name] = names.map(|name| name.unwrap_or(HEIGHT));
        let find = |flag: &str, name: &str, given: bool| {
            let names = |all: &[&str]| list(all.iter().map(|name| name.to_string()), 8);
            let cause = if given {
                format!("has no variable `{name}` for {flag}")
            } else {
                format!("has no obvious variable for {flag}")
            };
            description.find(name).ok_or_else(|| {
                Failure::input(format!(
                    "{} {cause}\n  choose with --send and --receive; its real outputs: {}; its real inputs: {}; `fmi-master info` lists all",
                    fmu.path.file_name().unwrap_or_default().display(),
                    names(&outputs),
                    names(&inputs)
                ))
            })
        };
        let send = find("--send", send_name, send.is_some())?;
        let receive = find("--receive", receive_name, receive.is_some())?;
        for (variable, name) in [(send, send_name), (receive, receive_name)] {
            let base = description.variables[variable].base_type();
            if base.is_text() || base.is_wide() {
                return Err(Failure::input(format!(
                    "a ring passes numbers as doubles, and `{name}` is a {base}\n  couple it in a system file"
                )));
            }
        }
        if description.variables[receive].initial == Some(Initial::Calculated)
            && !description.states().contains(&receive)
        {
            return Err(Failure::input(format!(
                "`{receive_name}` cannot receive a value: the model calculates it\n  give --receive an input or a state"
            )));
        }
        Ok(Rank {
            fmu: Arc::new(fmu),
            send,
            receive,
        })
    }

    fn name(&self, variable: usize) -> &str {
        &self.fmu.description.variables[variable].name
    }
}

pub fn system(ranks: &[Rank], is_open: bool, context: &Context) -> Result<System, Failure> {
    let mut draft = Draft::default();
    draft.experiment.algorithm = Some(Algorithm::GaussSeidel);
    draft.experiment.transport = Some(Transport::Dds);
    for (index, rank) in ranks.iter().enumerate() {
        let name = rank_name(index + 1);
        let mut model = DraftModel::new(name.as_str(), FmuSource::Open(rank.fmu.clone()));
        model.node = Some(name);
        model.position =
            (rank.name(rank.send) == HEIGHT).then(|| [None, None, Some(HEIGHT.into())]);
        draft.models.push(model);
        if index > 0 || !is_open {
            let previous = (index + ranks.len() - 1) % ranks.len();
            let from =
                Endpoint::Variable(previous, ranks[previous].name(ranks[previous].send).into());
            let to = Endpoint::Variable(index, rank.name(rank.receive).into());
            draft.connections.push(DraftConnection {
                overwrite: true,
                ..DraftConnection::new(from, to)
            });
        }
    }
    draft.resolve(context).map_err(|problems| {
        // Every rank would repeat it.
        let first = problems.iter().next().map_or("", |problem| &problem.message);
        Failure::input(format!("{first}\n  choose a pair that fits with --send and --receive, or couple the models in a system file"))
    })
}

/// Records what the settings select, or else what is sent, of the ranks that `is_recorded`.
pub fn plan(
    system: System,
    ranks: &[Rank],
    settings: &Settings,
    is_recorded: impl Fn(usize) -> bool,
) -> Result<Plan, Failure> {
    let sent = ranks.iter().map(|rank| rank.send).enumerate();
    let sent =
        Vec::from_iter(sent.map(|(model, variable)| system.selected(Port { model, variable })));
    let mut recorded = match settings.output_variables.as_slice() {
        [] => Ok(sent),
        patterns => system.select(patterns),
    };
    if let Ok(columns) = &mut recorded {
        columns.retain(|column| is_recorded(column.port.model));
    }
    let settings = Settings {
        is_ring: true,
        ..settings.clone()
    };
    Plan::recording(system, &settings, recorded)
}
