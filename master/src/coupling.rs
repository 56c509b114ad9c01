//! Puts a run's coupling method, and what it has found, into words.

use fmi_sim::coupling::extrapolation::Delivery;
use fmi_sim::coupling::{Abilities, Control, Findings};
use fmi_sim::plan::Plan;
use fmi_sim::plan::method::is_continuous;
use fmi_sim::words::{count, rounded};
use fmi_system::Algorithm;

/// `controlled to a coupling tolerance of 1e-4`, where the step varies.
pub fn control(plan: &Plan) -> Option<String> {
    Some(match plan.method.control? {
        Control::Error { tolerance, .. } => {
            format!("controlled to a coupling tolerance of {tolerance:e}")
        }
        Control::Energy(ecco) => format!(
            "chosen by ecco, from {} s to {} s",
            ecco.min_step, ecco.max_step
        ),
    })
}

pub fn inputs(plan: &Plan) -> &'static str {
    ["held", "linear", "quadratic"][usize::from(plan.method.extrapolation)]
}

/// The method, and then what each model's capabilities allow.
pub fn explain(plan: &Plan) -> Vec<String> {
    let order = inputs(plan);
    let mut lines = vec![format!("continuous inputs are {order} over a step")];
    let how = match plan.method.repeats_steps() {
        true => "one that was too long is repeated",
        false => "each is chosen from the error of the last",
    };
    lines.extend(control(plan).map(|control| format!("the step is {control}; {how}")));
    let is = match plan.method.extrapolation {
        0 => "can be",
        _ => "is",
    };
    let continuous = plan.continuous_inputs();
    for (index, (model, inputs)) in plan.system.models.iter().zip(&continuous).enumerate() {
        let abilities = Abilities::of(model);
        let prediction = match plan.delivery(index, inputs) {
            _ if inputs.is_empty() => "has no continuous input to extrapolate".into(),
            Delivery::Derivatives => format!("{is} extrapolated through input derivatives"),
            Delivery::Halves => format!("{is} extrapolated through two half steps"),
            Delivery::Mean => format!("{is} extrapolated by holding the middle of the step"),
            Delivery::End => format!("{is} extrapolated by holding the end of the step"),
        };
        let can = |is_able: bool| if is_able { "can" } else { "cannot" };
        lines.push(format!(
            "{}: {prediction}; {} vary its step (step control), {} roll back (implicit), {} serialize its state (checkpoints){}",
            model.name,
            can(abilities.varies_step),
            can(abilities.rolls_back),
            can(abilities.serializes),
            match abilities.output_derivatives {
                0 => "",
                _ => "; gives output derivatives",
            }
        ));
    }
    lines
}

/// `412 steps, 7 repeated, 2.1 iterations a step`, if the method has counted any.
pub fn effort(plan: &Plan, findings: &Findings) -> Option<String> {
    let mut parts = vec![count(Some(findings.steps).filter(|&it| it > 0)?, "step")];
    parts.extend(control(plan));
    parts.extend((findings.repeated > 0).then(|| format!("{} repeated", findings.repeated)));
    if plan.method.is_implicit() {
        let mean = findings.iterations as f64 / findings.steps as f64;
        parts.push(format!("{mean:.2} iterations a step"));
    }
    if plan.method.algorithm == Algorithm::Ecco {
        let energy = rounded(findings.residual_energy.abs(), 3);
        parts.push(format!("residual energy {energy}"));
    }
    Some(parts.join(", "))
}

/// Says that the step was too long, and what would help.
pub fn warnings(plan: &Plan, findings: &Findings) -> Vec<String> {
    let held = findings.held_from.map(|time| {
        format!(
            "inputs were held from t = {} s on, because predicting them was unstable\n  --algorithm implicit solves an algebraic loop in far fewer steps",
            rounded(time, 6)
        )
    });
    let excess = findings.excess.map(|excess| {
        let name = plan.describe_variable(excess.model, excess.key);
        let share = rounded(100.0 * excess.share.min(1.0), 2);
        match excess.time {
            Some(time) => format!(
                "the step to t = {} s was too long, and could not be repeated shorter: {name} was off by {share}% of its range\n  \
                 give a smaller --max-step or --min-step, and check with --estimate-error",
                rounded(time, 6)
            ),
            None => format!(
                "the step of {} s is too long: in a typical step, {name} is off by {share}% of its range\n  \
                 give {}, and check with --estimate-error",
                plan.timing.grid.step,
                remedies(plan)
            ),
        }
    });
    held.into_iter().chain(excess).collect()
}

/// Only those that the models allow.
fn remedies(plan: &Plan) -> String {
    let (method, models) = (&plan.method, &plan.system.models);
    let all = |able: fn(Abilities) -> bool| {
        (models.iter()).all(|model| model.step_size.is_none() && able(Abilities::of(model)))
    };
    let flows = (plan.system.connections.iter()).any(|it| is_continuous(&plan.system, it));
    let flags = [
        (all(|it| it.varies_step), "--coupling-tolerance 1e-4"),
        (flows && method.extrapolation == 0, "--extrapolation 1"),
        (
            flows && !method.is_implicit() && all(|it| it.rolls_back),
            "--algorithm implicit",
        ),
    ];
    let flags = flags.into_iter().filter(|it| it.0).map(|it| it.1);
    Vec::from_iter(["a smaller --step-size"].into_iter().chain(flags)).join(" or ")
}
