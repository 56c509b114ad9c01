//! Whether every way into a phase lands within its invariant (CIR3).

use super::Inspection;
use super::prover::Verdict;
use super::symbolic::Machine;
use crate::language::Expr;
use crate::model::Transition;
use crate::rule::Rule;
use crate::solver::Formula;

/// What is known in each phase.
type Facts<'a> = Vec<Vec<&'a Expr>>;

impl<'a> Inspection<'a> {
    pub(super) fn invariants(&mut self) {
        let model = self.model;
        let facts = self.facts();
        let initial = &model.phases[model.initial];
        if let Some(invariant) = &initial.invariant {
            let fault = format!("the start values break the invariant of {}", initial.name);
            let finding = Rule::CONSISTENT.error(&invariant.at, fault).of(&initial.id);
            let verdict = self.can_break(None, &invariant.tree, &facts);
            self.report(&verdict, finding, "change them, or `initial`");
        }
        for transition in &model.transitions {
            let target = &model.phases[transition.target()];
            let Some(invariant) = &target.invariant else {
                continue;
            };
            let verdict = self.can_break(Some(transition), &invariant.tree, &facts);
            let comma = match &verdict {
                Verdict::Impossible => continue,
                _ if self.is_safe_after_every_entry(transition, &invariant.tree, &facts) => {
                    continue;
                }
                Verdict::Possible(witness) if !witness.is_empty() => ",",
                _ => "",
            };
            let (from, to) = (&model.phases[transition.from].name, &target.name);
            let claim = &invariant.text;
            let fault = format!("it lands outside `{claim}`, the invariant of {to}{comma}");
            let action = transition.action.as_ref();
            let finding = Rule::CONSISTENT
                .error(action.map_or(&transition.at, |action| &action.at), fault)
                .related(invariant.at.clone());
            let advice = format!("add a guard, or say more in the invariant of {from}");
            self.report(&verdict, finding.of(&transition.id), &advice);
        }
    }

    /// A phase has its own invariant. One without keeps those parts of the other phases'
    /// invariants that every way into it preserves, found by striking out until nothing changes.
    fn facts(&self) -> Facts<'a> {
        let model = self.model;
        let mut candidates: Vec<&Expr> = Vec::new();
        for invariant in model.phases.iter().flat_map(|phase| &phase.invariant) {
            let mut parts = invariant.tree.conjuncts();
            parts.retain(|part| !candidates.contains(part));
            candidates.extend(parts);
        }
        let mut facts: Facts = (model.phases.iter().enumerate())
            .map(|(index, phase)| match &phase.invariant {
                Some(invariant) => vec![&invariant.tree],
                None => {
                    let is_steady = |candidate: &&Expr| !self.drifts(candidate, index);
                    candidates.iter().copied().filter(is_steady).collect()
                }
            })
            .collect();
        let mut pending: Vec<Option<&Transition>> =
            model.transitions.iter().map(Some).chain([None]).collect();
        while let Some(way) = pending.pop() {
            let target = way.map_or(model.initial, Transition::target);
            if model.phases[target].invariant.is_some() {
                continue;
            }
            let preserved =
                |fact: &&Expr| matches!(self.can_break(way, fact, &facts), Verdict::Impossible);
            let kept: Vec<&Expr> = facts[target].iter().copied().filter(preserved).collect();
            if kept.len() < facts[target].len() {
                facts[target] = kept;
                pending.extend(model.leaving(target).map(Some));
            }
        }
        facts
    }

    /// Whether `claim` can be false after a transition, or at the start if there is none.
    fn can_break(&self, way: Option<&Transition>, claim: &Expr, facts: &Facts) -> Verdict {
        let mut machine = self.machine.clone();
        let taken = self.take(&mut machine, way, facts);
        let broken = !machine.condition(claim);
        machine.decide(taken & broken)
    }

    /// Whether a transition from a phase without an invariant keeps `claim` however that phase
    /// was entered, as `n -= 1` does after a guard `n > 0`.
    fn is_safe_after_every_entry(
        &self,
        transition: &Transition,
        claim: &Expr,
        facts: &Facts,
    ) -> bool {
        let (model, from) = (self.model, transition.from);
        let entries = model.transitions.iter().filter(|t| t.target() == from);
        let start = (from == model.initial).then_some(None);
        let is_safe = |entry| {
            let mut machine = self.machine.clone();
            let entered = self.take(&mut machine, entry, facts);
            machine.wait();
            let taken = self.take(&mut machine, Some(transition), facts);
            let broken = !machine.condition(claim);
            let verdict = machine.decide(entered & taken & broken);
            matches!(verdict, Verdict::Impossible)
        };
        model.phases[from].invariant.is_none()
            && model.phases[from].rates.is_empty()
            && entries.map(Some).chain(start).all(is_safe)
    }

    /// Runs a transition or the start, and returns what must have held for it to happen.
    fn take(&self, machine: &mut Machine, way: Option<&Transition>, facts: &Facts) -> Formula {
        let Some(transition) = way else {
            machine.start();
            return Formula::constant(true);
        };
        let known = facts[transition.from].iter();
        let known = Formula::All(known.map(|fact| machine.condition(fact)).collect());
        let enabled =
            self.triggered(machine, known, transition) & machine.optional(&transition.guard);
        if let Some(action) = &transition.action {
            machine.run(&action.tree);
        }
        enabled
    }
}
