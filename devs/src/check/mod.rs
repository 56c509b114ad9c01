//! The rules about an atomic model's behaviour. Those about names and types are applied as the
//! file is read.

mod arithmetic;
mod guards;
mod invariants;
mod prover;
mod symbolic;

use std::collections::HashSet;

use crate::finding::{Finding, Rule, Severity};
use crate::model::{Atomic, Design, Library, ModelRef, Settings};
use prover::Verdict;
use symbolic::Machine;

/// Checks an atomic model once for each set of values that the file gives its instances.
pub fn atomic(design: &Design, index: usize) -> Vec<Finding> {
    let model = &design.atomics[index];
    let parts = design.coupleds.iter().flat_map(|coupled| &coupled.parts);
    let mut uses: Vec<&Settings> = (parts.filter(|part| part.model == ModelRef::Atomic(index)))
        .flat_map(|part| &part.settings)
        .collect();
    let defaults = Settings::new();
    if uses.is_empty() || design.top == ModelRef::Atomic(index) {
        uses.insert(0, &defaults);
    }
    let mut seen = HashSet::new();
    uses.retain(|settings| {
        seen.insert(format!(
            "{:?}",
            Vec::from_iter(settings.iter().map(|(i, v)| (i, &v.tree)))
        ))
    });

    let mut findings = unreachable_phases(model);
    for settings in uses {
        let mut inspection = Inspection {
            library: &design.library,
            model,
            settings,
            findings: &mut findings,
        };
        for phase in 0..model.phases.len() {
            inspection.guards(phase);
        }
        inspection.invariants();
    }
    let mut seen = HashSet::new();
    findings.retain(|f| seen.insert((f.severity, f.rule, f.id.clone())));
    findings
}

struct Inspection<'a> {
    library: &'a Library,
    model: &'a Atomic,
    settings: &'a Settings,
    findings: &'a mut Vec<Finding>,
}

impl<'a> Inspection<'a> {
    fn machine(&self) -> Machine<'a> {
        Machine::new(self.library, &self.model.interface, self.settings)
    }

    /// Reports `finding` unless its fault is impossible. Its message ends where a witness fits.
    fn report(&mut self, verdict: &Verdict, mut finding: Finding, advice: &str) {
        let fault = &finding.message;
        finding.message = match verdict {
            Verdict::Impossible => return,
            Verdict::Possible(witness) => format!("{fault}{witness}; {advice}"),
            Verdict::Undecided(why) => {
                finding.severity = Severity::Undecided;
                let then = match finding.rule {
                    Rule::IgnoredInput => advice,
                    _ => "it is checked when the model runs",
                };
                format!("cannot decide whether {fault}, because {why}; {then}")
            }
        };
        self.findings.push(finding);
    }
}

fn unreachable_phases(model: &Atomic) -> Vec<Finding> {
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
        Finding::warning(Rule::Unreachable, phase.span.clone(), message).of(&phase.id)
    })
    .collect()
}
