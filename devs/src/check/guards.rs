//! Whether the guards of a phase overlap (CIR1, CIR2) or leave gaps (CK1.2, CK1.3).

use fmi_system::Location;

use super::Inspection;
use super::prover::Verdict;
use super::symbolic::Machine;
use crate::language::{Expr, Written};
use crate::model::{Advance, Phase, Transition, Trigger};
use crate::rule::Rule;
use crate::solver::Formula;

/// One of a phase's alternatives: its trace ID, its guard, and where it is if it has no guard.
struct Guarded<'a>(&'a str, &'a Option<Written<Expr>>, &'a Location);

impl Inspection<'_> {
    pub(super) fn guards(&mut self, index: usize) {
        let phase = &self.model.phases[index];
        self.overlapping_transitions(phase, &Vec::from_iter(self.model.leaving(index)));
        self.overlapping_advances(phase);
        self.ignored_inputs(phase, index);
        self.missing_timeouts(phase, &self.model.taking(index, &Trigger::Timeout));
    }

    fn overlapping_transitions(&mut self, phase: &Phase, leaving: &[&Transition]) {
        for (at, &second) in leaving.iter().enumerate() {
            for &first in leaving[..at].iter().filter(|t| t.trigger == second.trigger) {
                let inputs = &self.model.interface.inputs;
                let event = match &first.trigger {
                    Trigger::Input(port) => format!("`{}`", inputs[*port].name),
                    Trigger::Timeout => "its timeout".to_owned(),
                    Trigger::When(when) => format!("`{}`", when.text),
                };
                let pair = [first, second].map(|t| Guarded(&t.id, &t.guard, &t.at));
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
                let pair = [first, second].map(|a| Guarded(&a.id, &a.guard, &a.time.at));
                let verdict = self.overlap(phase, &pair, None);
                let what = format!("two time advances of {}", phase.name);
                self.report_overlap(&verdict, Rule::UNIQUE, &pair, &what);
                if let Verdict::Possible(_) = verdict {
                    break;
                }
            }
        }
    }

    fn overlap(&self, phase: &Phase, pair: &[Guarded; 2], taken: Option<&Transition>) -> Verdict {
        let mut machine = self.machine.clone();
        let [Guarded(_, first, _), Guarded(_, second, _)] = pair;
        let both = machine.optional(first) & machine.optional(second);
        let known = machine.optional(&phase.invariant);
        let states = match taken {
            Some(transition) => self.triggered(&mut machine, known, transition),
            None => known,
        };
        machine.decide(both & states)
    }

    fn report_overlap(&mut self, verdict: &Verdict, rule: Rule, pair: &[Guarded; 2], what: &str) {
        let [(first, first_at), (second, second_at)] = pair
            .each_ref()
            .map(|&Guarded(id, guard, at)| (id, guard.as_ref().map_or(at, |guard| &guard.at)));
        let finding = rule
            .error(second_at, format!("the guards of {what} both hold"))
            .related(first_at.clone())
            .of(&format!("{first} and {second}"));
        self.report(verdict, finding, "make them exclude each other");
    }

    fn ignored_inputs(&mut self, phase: &Phase, position: usize) {
        for (index, port) in self.model.interface.inputs.iter().enumerate() {
            if phase.ignored.contains(&index) {
                continue;
            }
            let mut machine = self.machine.clone();
            let verdict = match &self.model.taking(position, &Trigger::Input(index))[..] {
                [] => Verdict::Possible(String::new()),
                taking => {
                    let gap = gap(&mut machine, phase, taking);
                    machine.decide(gap)
                }
            };
            let name = &port.name;
            let finding = Rule::IGNORED_INPUT
                .warning(&phase.at, format!("{} ignores input `{name}`", phase.name))
                .of(&format!("{} and {}", phase.id, port.id));
            let advice = format!("add a transition, or ignore = [\"{name}\"] to the phase");
            self.report(&verdict, finding, &advice);
        }
    }

    fn missing_timeouts(&mut self, phase: &Phase, timeouts: &[&Transition]) {
        let (name, rule) = (&phase.name, Rule::MISSING_TRANSITION);
        if let (Some(first), None) = (timeouts.first(), phase.finite_advances().next()) {
            let why =
                format!("this never fires, because {name} has no `advance`; add one, or a `when`");
            self.findings
                .push(rule.warning(&first.at, why).of(&first.id));
        }
        for Advance { id, guard, time } in phase.finite_advances() {
            if timeouts.is_empty() {
                let why = format!(
                    "{name} has a finite time advance, but no internal transition to take then"
                );
                self.findings.push(rule.error(&time.at, why).of(id));
                continue;
            }
            let mut machine = self.machine.clone();
            let gap = gap(&mut machine, phase, timeouts) & machine.optional(guard);
            let fault = format!("{name} times out with no internal transition enabled");
            let finding = rule.warning(&time.at, fault).of(id);
            let advice = "that stops the run, so cover the case or exclude it in `invariant`";
            self.report(&machine.decide(gap), finding, advice);
        }
    }
}

/// The states of a phase in which none of these transitions is enabled.
fn gap(machine: &mut Machine, phase: &Phase, transitions: &[&Transition]) -> Formula {
    let guards = transitions.iter().map(|t| machine.optional(&t.guard));
    !Formula::Any(guards.collect()) & machine.optional(&phase.invariant)
}
