//! The rules about an atomic model's behaviour. Those about names and types are applied as the
//! file is read.

mod arithmetic;
mod guards;
mod invariants;
mod prover;
mod symbolic;

use std::collections::HashSet;
use std::ops::Range;

use fmi_system::{Diagnostic, Severity};
use itertools::Itertools;

use crate::language::{Expr, Kind, Role};
use crate::model::{Atomic, Design, ModelRef, Phase, Settings, Transition, Trigger};
use crate::rule::Rule;
use crate::solver::Formula;
use prover::Verdict;
use symbolic::Machine;

const MAX_QUESTIONS: usize = 500_000;

/// Checks an atomic model once for each set of values that the file gives its instances.
pub fn atomic(design: &Design, index: usize) -> Vec<Diagnostic> {
    let model = &design.atomics[index];
    let parts = design.coupleds.iter().flat_map(|coupled| &coupled.parts);
    let mut uses: Vec<(&Settings, Range<usize>)> = Vec::new();
    for part in parts.filter(|part| part.model == ModelRef::Atomic(index)) {
        let each = part.instances() / part.settings.len();
        for (at, settings) in part.settings.iter().enumerate() {
            uses.push((settings, at..at + each));
        }
    }
    let defaults = Settings::new();
    if uses.is_empty() || design.top == ModelRef::Atomic(index) {
        uses.insert(0, (&defaults, 0..1));
    }
    let mut seen = HashSet::new();
    uses.retain(|(settings, indices)| {
        let values = settings.iter().map(|(at, value)| (*at, &value.text));
        seen.insert((values.collect_vec(), indices.clone()))
            || settings.iter().any(|(_, value)| !value.tree.ty.is_scalar())
    });

    if uses.len().saturating_mul(questions(model)) > MAX_QUESTIONS {
        let why = format!(
            "this model is too large to check: its guards and invariants raise more than {MAX_QUESTIONS} questions; split it up, or use a table"
        );
        return vec![model.interface.at.error(why).of(&model.interface.id)];
    }
    let mut findings = unreachable_phases(model);
    for (settings, indices) in uses {
        let mut inspection = Inspection {
            model,
            machine: Machine::new(&design.library, &model.interface, settings, indices),
            findings: &mut findings,
        };
        for phase in 0..model.phases.len() {
            inspection.guards(phase);
        }
        inspection.invariants();
    }
    let mut seen = HashSet::new();
    findings.retain(|f| seen.insert((f.severity, f.code, f.subject.clone())));
    findings
}

/// Roughly how often the solver is asked about one instance.
fn questions(model: &Atomic) -> usize {
    let pairs = |count: usize| count * (count + 1) / 2;
    let invariants = model.phases.iter().flat_map(|phase| &phase.invariant);
    let claims = invariants.unique_by(|invariant| &invariant.text).count();
    let of_phase = |(index, phase): (usize, &Phase)| {
        pairs(model.leaving(index).count())
            + pairs(phase.advances.len())
            + model.interface.inputs.len()
    };
    model.phases.iter().enumerate().map(of_phase).sum::<usize>() + claims * model.transitions.len()
}

struct Inspection<'a> {
    model: &'a Atomic,
    /// An instance with the settings under inspection. Each question starts from a copy.
    machine: Machine<'a>,
    findings: &'a mut Vec<Diagnostic>,
}

impl Inspection<'_> {
    /// The states in which a transition's event finds its phase, of which `known` holds.
    fn triggered(&self, machine: &mut Machine, known: Formula, transition: &Transition) -> Formula {
        match &transition.trigger {
            Trigger::Input(_) => known,
            Trigger::Timeout => {
                let finite = self.model.phases[transition.from].finite_advances();
                let guards = Vec::from_iter(finite.map(|advance| match &advance.guard {
                    Some(guard) if self.lasts(&guard.tree, transition.from) => {
                        machine.condition(&guard.tree)
                    }
                    _ => Formula::constant(true),
                }));
                match guards.is_empty() {
                    true => known,
                    false => known & Formula::Any(guards),
                }
            }
            Trigger::When(when) => {
                let both = known & machine.condition(&when.tree);
                // `x > 10` never holds within `x <= 10`, yet the event fires, on their boundary.
                match machine.decide(both.clone()) {
                    Verdict::Impossible => both.closure(),
                    _ => both,
                }
            }
        }
    }

    /// Whether a condition that holds on entering a phase is sure to hold until its timeout.
    fn lasts(&self, condition: &Expr, phase: usize) -> bool {
        let acts_in_place = |t: &Transition| t.to.is_none() && t.action.is_some();
        !self.drifts(condition, phase) && !self.model.leaving(phase).any(acts_in_place)
    }

    /// Whether a value can change in a phase with no transition at all.
    fn drifts(&self, expr: &Expr, phase: usize) -> bool {
        let variables = &self.model.interface.variables;
        let rates = &self.model.phases[phase].rates;
        let has_rate = |index| rates.iter().any(|rate| rate.0 == index);
        expr.any(variables, |node| match node.kind {
            Kind::Variable(index) => variables[index].role == Role::Signal || has_rate(index),
            Kind::Now | Kind::Elapsed => true,
            _ => false,
        })
    }

    /// Reports `finding` unless its fault is impossible. Its message ends where a witness fits.
    fn report(&mut self, verdict: &Verdict, mut finding: Diagnostic, advice: &str) {
        let fault = &finding.message;
        finding.message = match verdict {
            Verdict::Impossible => return,
            Verdict::Possible(witness) => format!("{fault}{witness}; {advice}"),
            Verdict::Undecided(why) => {
                finding.severity = Severity::Undecided;
                let then = match finding.code.map(Rule) {
                    Some(Rule::IGNORED_INPUT) => advice,
                    _ => "it is checked when the model runs",
                };
                format!("cannot decide whether {fault}, because {why}; {then}")
            }
        };
        self.findings.push(finding);
    }
}

fn unreachable_phases(model: &Atomic) -> Vec<Diagnostic> {
    let mut reached = vec![false; model.phases.len()];
    let mut pending = vec![model.initial];
    while let Some(phase) = pending.pop() {
        if !std::mem::replace(&mut reached[phase], true) {
            pending.extend(model.leaving(phase).map(|transition| transition.target()));
        }
    }
    let initial = &model.phases[model.initial].name;
    let warning = |(Phase { id, name, at, .. }, _): (&Phase, bool)| {
        let why = format!("phase {name} is unreachable: no transitions lead to it from {initial}");
        Rule::UNREACHABLE.warning(at, why).of(id)
    };
    let phases = model.phases.iter().zip(reached);
    phases
        .filter(|(_, reached)| !reached)
        .map(warning)
        .collect()
}
