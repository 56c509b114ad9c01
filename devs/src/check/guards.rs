//! Whether the guards of a phase overlap (CIR1, CIR2) or leave gaps (CK1.2, CK1.3).

use fmi_system::Location;

use super::Inspection;
use super::prover::Verdict;
use super::symbolic::Machine;
use crate::language::{Expr, Written};
use crate::model::{Phase, Transition, Trigger};
use crate::rule::Rule;
use crate::solver::Formula;

/// One of a phase's alternatives.
struct Guarded<'a> {
    id: &'a str,
    guard: &'a Option<Written<Expr>>,
    at: &'a Location,
}

impl<'a> From<&'a Transition> for Guarded<'a> {
    fn from(transition: &'a Transition) -> Self {
        Self {
            id: &transition.id,
            guard: &transition.guard,
            at: &transition.at,
        }
    }
}

impl Guarded<'_> {
    fn at(&self) -> Location {
        self.guard
            .as_ref()
            .map_or(self.at, |guard| &guard.at)
            .clone()
    }
}

impl Inspection<'_> {
    pub(super) fn guards(&mut self, index: usize) {
        let phase = &self.model.phases[index];
        let leaving: Vec<&Transition> = self.model.leaving(index).collect();
        self.overlapping_transitions(phase, &leaving);
        self.overlapping_advances(phase);
        self.ignored_inputs(phase, &leaving);
        self.missing_timeouts(phase, &leaving);
    }

    fn overlapping_transitions(&mut self, phase: &Phase, leaving: &[&Transition]) {
        for (at, &second) in leaving.iter().enumerate() {
            let earlier = leaving[..at]
                .iter()
                .filter(|t| t.trigger.is_same_event(&second.trigger));
            for &first in earlier {
                let event = match &first.trigger {
                    Trigger::Input(port) => {
                        format!("`{}`", self.model.interface.inputs[*port].name)
                    }
                    Trigger::Timeout => "its timeout".to_owned(),
                    Trigger::When(when) => format!("`{}`", when.text),
                };
                let pair = [first.into(), second.into()];
                let verdict = self.overlap(phase, &pair, Some(first));
                let what = format!("two transitions from {} on {event}", phase.name);
                self.report_overlap(&verdict, Rule::FUNCTIONAL, &pair, &what);
                if !first.sends.is_empty() || !second.sends.is_empty() {
                    let what = format!("two outputs of {}", phase.name);
                    self.report_overlap(&verdict, Rule::UNIQUE, &pair, &what);
                }
                // One conflict is enough to send the author to this guard.
                if let Verdict::Possible(_) = verdict {
                    break;
                }
            }
        }
    }

    fn overlapping_advances(&mut self, phase: &Phase) {
        for (at, second) in phase.advances.iter().enumerate() {
            for first in &phase.advances[..at] {
                let pair = [first, second].map(|a| Guarded {
                    id: &a.id,
                    guard: &a.guard,
                    at: &a.time.at,
                });
                let verdict = self.overlap(phase, &pair, None);
                let what = format!("two time advances of {}", phase.name);
                self.report_overlap(&verdict, Rule::UNIQUE, &pair, &what);
                if let Verdict::Possible(_) = verdict {
                    break;
                }
            }
        }
    }

    fn overlap(
        &self,
        phase: &Phase,
        [a, b]: &[Guarded; 2],
        transition: Option<&Transition>,
    ) -> Verdict {
        let mut machine = self.machine();
        let both = machine.optional(a.guard) & machine.optional(b.guard);
        let known = machine.optional(&phase.invariant);
        let states = match transition {
            Some(transition) => self.triggered(&mut machine, known, transition),
            None => known,
        };
        machine.decide(both & states)
    }

    fn report_overlap(&mut self, verdict: &Verdict, rule: Rule, [a, b]: &[Guarded; 2], what: &str) {
        let finding = rule.error(&b.at(), format!("the guards of {what} both hold"));
        let finding = finding
            .related(a.at())
            .of(&format!("{} and {}", a.id, b.id));
        self.report(verdict, finding, "make them exclude each other");
    }

    /// The states of a phase in which no transition takes `event`.
    fn gap(
        machine: &mut Machine,
        phase: &Phase,
        leaving: &[&Transition],
        event: &Trigger,
    ) -> Formula {
        let taking = leaving.iter().filter(|t| t.trigger.is_same_event(event));
        let guards = taking
            .map(|transition| machine.optional(&transition.guard))
            .collect();
        !Formula::Any(guards) & machine.optional(&phase.invariant)
    }

    fn ignored_inputs(&mut self, phase: &Phase, leaving: &[&Transition]) {
        for (index, port) in self.model.interface.inputs.iter().enumerate() {
            if phase.ignored.contains(&index) {
                continue;
            }
            let (mut machine, event) = (self.machine(), Trigger::Input(index));
            let verdict = match leaving.iter().any(|t| t.trigger.is_same_event(&event)) {
                true => {
                    let gap = Self::gap(&mut machine, phase, leaving, &event);
                    machine.decide(gap)
                }
                false => Verdict::Possible(String::new()),
            };
            let fault = format!("{} ignores input `{}`", phase.name, port.name);
            let finding = Rule::IGNORED_INPUT.warning(&phase.at, fault);
            let advice = format!(
                "add a transition, or ignore = [\"{}\"] to the phase",
                port.name
            );
            self.report(
                &verdict,
                finding.of(&format!("{} and {}", phase.id, port.id)),
                &advice,
            );
        }
    }

    fn missing_timeouts(&mut self, phase: &Phase, leaving: &[&Transition]) {
        let timeouts: Vec<_> = leaving
            .iter()
            .filter(|t| matches!(t.trigger, Trigger::Timeout))
            .collect();
        let finite: Vec<_> = phase
            .advances
            .iter()
            .filter(|a| !a.time.tree.is_infinite())
            .collect();
        let name = &phase.name;
        if let (Some(transition), None) = (timeouts.first(), finite.first()) {
            let message =
                format!("this never fires, because {name} has no `advance`; add one, or a `when`");
            let finding = Rule::MISSING_TRANSITION.warning(&transition.at, message);
            self.findings.push(finding.of(&transition.id));
        }
        for advance in finite {
            let at = advance.time.at.clone();
            if timeouts.is_empty() {
                let message = format!(
                    "{name} has a finite time advance, but no internal transition to take then"
                );
                self.findings
                    .push(Rule::MISSING_TRANSITION.error(&at, message).of(&advance.id));
                continue;
            }
            let mut machine = self.machine();
            let gap = Self::gap(&mut machine, phase, leaving, &Trigger::Timeout);
            let gap = gap & machine.optional(&advance.guard);
            let fault = format!("{name} times out with no internal transition enabled");
            let finding = Rule::MISSING_TRANSITION.warning(&at, fault).of(&advance.id);
            let advice = "that stops the run, so cover the case or exclude it in `invariant`";
            self.report(&machine.decide(gap), finding, advice);
        }
    }
}
