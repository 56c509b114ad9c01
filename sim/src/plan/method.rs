//! Settles the coupling method from the flags, the system file and what the models can do.

use fmi_system::{Algorithm, Connection, System};

use super::dependencies::describe;
use super::groups::Groups;
use super::order::Components;
use super::timing::wished_step;
use crate::coupling::{Abilities, Control, Method, culprits};
use crate::settings::{Experiment, Settings, Sync};

/// Where nothing gives a step. The errors of many steps add up, so it is far below 1%.
const DEFAULT_TOLERANCE: f64 = 1e-5;
/// Models that cannot roll back then take at least so many steps a row, lest they are surprised.
const CAUTIOUS_STEPS: f64 = 100.0;
const DEFAULT_INTERVAL: f64 = 0.1;

/// Whether a connection brings a continuous signal to an input that can follow it.
pub fn is_continuous(system: &System, connection: &Connection) -> bool {
    let mut sources = connection.sources().map(|it| system.variable(it));
    Abilities::is_continuous_input(system.variable(connection.to))
        && sources.any(Abilities::is_continuous)
}

fn has_continuous_loop(system: &System, solved: &Groups) -> bool {
    let coupled = solved.coupled(system);
    let connections = coupled.iter().map(|(_, connection)| connection);
    let edges = Vec::from_iter(
        connections
            .filter(|connection| is_continuous(system, connection))
            .flat_map(Connection::model_edges)
            .map(|(from, to)| (solved.first(from), solved.first(to))),
    );
    let group_of = Components::new(system.models.len(), &edges).of;
    edges.iter().any(|&(a, b)| group_of[a] == group_of[b])
}

fn gives_step(system: &System, flags: &Experiment) -> bool {
    let suggests = |model| wished_step(model).is_some();
    flags.step_size.or(system.experiment.step_size).is_some() || system.models.iter().any(suggests)
}

/// Also returns the flags as the grid is to be made from them. Where the step varies, the grid is
/// that of the rows.
pub fn choose(
    system: &mut System,
    solved: &Groups,
    settings: &Settings,
    warnings: &mut Vec<String>,
) -> Result<(Method, Experiment), String> {
    let (file, mut flags) = (system.experiment.clone(), settings.experiment.clone());
    let algorithm = (settings.algorithm.or(file.algorithm)).unwrap_or(Algorithm::Jacobi);
    let is_adaptive = flags.sync == Some(Sync::Adaptive);
    let interval = flags.output_interval.or(file.output_interval);
    let tolerance = flags.coupling_tolerance.or(file.coupling_tolerance);
    let is_default = tolerance.is_none()
        && !(is_adaptive || settings.is_ring || gives_step(system, &flags))
        && has_continuous_loop(system, solved);
    let repeats = (system.models.iter()).all(|model| Abilities::of(model).rolls_back);
    let control = match (algorithm, tolerance) {
        (Algorithm::Ecco, Some(_)) => {
            return Err(
                "ecco and --coupling-tolerance would both choose the step\n  leave one out, or give --algorithm jacobi".into(),
            );
        }
        (Algorithm::Ecco, None) => Some(ecco(system, &mut flags, warnings)?),
        (_, None) if !is_default => None,
        _ => {
            let cautious = interval.unwrap_or(DEFAULT_INTERVAL) / CAUTIOUS_STEPS;
            let cautious = cautious.max(flags.min_step.unwrap_or(0.0));
            Some(Control::Error {
                tolerance: tolerance.unwrap_or(DEFAULT_TOLERANCE),
                min_step: flags.min_step,
                max_step: (flags.max_step).or((is_default && !repeats).then_some(cautious)),
                repeats,
            })
        }
    };
    let predicts =
        algorithm == Algorithm::Implicit || matches!(control, Some(Control::Error { .. }));
    let method = Method {
        algorithm,
        extrapolation: (flags.extrapolation.or(file.extrapolation)).unwrap_or(predicts.into()),
        control,
    };
    let is_default = is_default && algorithm != Algorithm::Ecco;
    check(system, &method, is_adaptive, is_default)?;
    if method.is_implicit() || flags.extrapolation.or(file.extrapolation) > Some(0) {
        warnings.extend(unpredictable(system));
    }
    if control.is_some() {
        flags.step_size = interval.or(flags.step_size);
        // In the wrong order, they are left for the grid to refuse.
        if (flags.min_step.zip(flags.max_step)).is_none_or(|(min, max)| min <= max) {
            (flags.min_step, flags.max_step) = (None, None);
        }
    }
    Ok((method, flags))
}

/// Says so if reals are connected, and none of them can be predicted or iterated.
fn unpredictable(system: &System) -> Option<String> {
    let mut connections = system.connections.iter();
    if connections.clone().any(|it| is_continuous(system, it)) {
        return None;
    }
    let first = connections.find(|it| system.key(it.to).is_real())?;
    Some(format!(
        "no connection is extrapolated or iterated, because none leads from a continuous variable to a continuous input\n  \
         see the variability of {} with `fmi-master info`",
        describe(system, first)
    ))
}

fn ecco(
    system: &mut System,
    flags: &mut Experiment,
    warnings: &mut Vec<String>,
) -> Result<Control, String> {
    let settings = system.experiment.ecco;
    let Some(mut ecco) = settings.filter(|_| !system.power_bonds.is_empty()) else {
        return Err(
            "ecco needs an OSP system file with an <EccoConfiguration> and at least one power bond\n  \
             mark both connections of a bond with powerBond=\"NAME\", or use --coupling-tolerance, which needs neither"
                .into(),
        );
    };
    if let Some(names) = culprits(&system.models, |model| model.step_size.is_some()) {
        warnings.push(format!(
            "under ecco all models take the same steps, so that of {names} is ignored"
        ));
        (system.models.iter_mut()).for_each(|model| model.step_size = None);
    }
    ecco.max_step = flags.max_step.unwrap_or(ecco.max_step);
    ecco.min_step = flags.min_step.unwrap_or(ecco.min_step.min(ecco.max_step));
    flags.step_size.get_or_insert(ecco.max_step);
    Ok(Control::Energy(ecco))
}

/// Refuses a method that the models or the other settings rule out.
fn check(
    system: &System,
    method: &Method,
    is_adaptive: bool,
    is_default: bool,
) -> Result<(), String> {
    let name = match (method.algorithm, method.control) {
        (Algorithm::Ecco, _) => "--algorithm ecco",
        (_, Some(_)) => "--coupling-tolerance",
        (Algorithm::Implicit, _) => "--algorithm implicit",
        _ if method.extrapolation > 0 => "--extrapolation",
        _ => return Ok(()),
    };
    if is_adaptive {
        return Err(format!(
            "{name} needs all models to keep one time, and under --sync adaptive each keeps its own\n  leave out --sync adaptive"
        ));
    }
    let fixed = culprits(&system.models, |model| !Abilities::of(model).varies_step);
    if let Some(names) = fixed.filter(|_| method.control.is_some()) {
        return Err(match is_default {
            true => format!(
                "nothing gives a step, and it cannot be found as the run goes, because {names} cannot vary it\n  \
                 give --step-size, and check it with --estimate-error"
            ),
            false => format!(
                "{name} varies the step, which {names} cannot\n  give a fixed --step-size with --extrapolation 1"
            ),
        });
    }
    let slow = culprits(&system.models, |model| model.step_size.is_some());
    match slow.filter(|_| method.needs_one_caller()) {
        Some(names) => Err(format!(
            "under {name} all models take the same steps, but the system file gives one to {names}\n  \
             remove the models' own step sizes, or use --extrapolation 1, which keeps them"
        )),
        None => Ok(()),
    }
}
