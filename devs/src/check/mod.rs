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

use crate::language::{Expr, Kind, Library, Role};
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
        uses.extend(
            part.settings
                .iter()
                .zip(0..)
                .map(|(settings, at)| (settings, at..at + each)),
        );
    }
    let defaults = Settings::new();
    if uses.is_empty() || design.top == ModelRef::Atomic(index) {
        uses.insert(0, (&defaults, 0..1));
    }
    let mut seen = HashSet::new();
    uses.retain(|(settings, indices)| {
        let values = Vec::from_iter(
            settings
                .iter()
                .map(|(variable, value)| (*variable, &value.text)),
        );
        seen.insert((values, indices.clone()))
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
            library: &design.library,
            model,
            settings,
            indices,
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
    let invariants = model
        .phases
        .iter()
        .filter_map(|phase| phase.invariant.as_ref());
    let claims =
        HashSet::<&str>::from_iter(invariants.map(|invariant| invariant.text.as_str())).len();
    let of_phase = |(index, phase): (usize, &Phase)| {
        pairs(model.leaving(index).count())
            + pairs(phase.advances.len())
            + model.interface.inputs.len()
    };
    model.phases.iter().enumerate().map(of_phase).sum::<usize>() + claims * model.transitions.len()
}

struct Inspection<'a> {
    library: &'a Library,
    model: &'a Atomic,
    settings: &'a Settings,
    /// Where the instances with these settings are in their array.
    indices: Range<usize>,
    findings: &'a mut Vec<Diagnostic>,
}

impl<'a> Inspection<'a> {
    fn machine(&self) -> Machine<'a> {
        Machine::new(
            self.library,
            &self.model.interface,
            self.settings,
            self.indices.clone(),
        )
    }

    /// The states in which a transition's event finds its phase, of which `known` holds.
    fn triggered(&self, machine: &mut Machine, known: Formula, transition: &Transition) -> Formula {
        match &transition.trigger {
            Trigger::Input(_) => known,
            Trigger::Timeout => {
                let advances = self.model.phases[transition.from].advances.iter();
                let finite = advances.filter(|advance| !advance.time.tree.is_infinite());
                let guards = Vec::from_iter(finite.map(|advance| match &advance.guard {
                    Some(guard) if self.lasts(&guard.tree, transition.from) => {
                        machine.condition(&guard.tree)
                    }
                    _ => Formula::constant(true),
                }));
                if guards.is_empty() {
                    known
                } else {
                    known & Formula::Any(guards)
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
        let has_rate = |index| {
            self.model.phases[phase]
                .rates
                .iter()
                .any(|rate| rate.0 == index)
        };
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
    (model
        .phases
        .iter()
        .zip(reached)
        .filter(|(_, reached)| !reached))
    .map(|(phase, _)| {
        let message = format!(
            "phase {} is unreachable: no transitions lead to it from {initial}",
            phase.name
        );
        Rule::UNREACHABLE.warning(&phase.at, message).of(&phase.id)
    })
    .collect()
}
