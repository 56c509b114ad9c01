//! Crossing functions. An expression can stay level and then change at once, so the integrator
//! follows these instead: each moves steadily towards the point where the expression changes.

use std::collections::BTreeSet;

use super::expression::Translator;
use crate::language::{Expr, Function, Kind, Type};
use crate::model::{Design, ModelRef, Pin};

/// Those of one atomic model.
pub struct Crossings {
    /// Each function's position, and its Rust.
    pub of_phase: Vec<Vec<(usize, String)>>,
    /// How many positions there are.
    pub room: usize,
    /// How many of the first positions serve rates and signals. The rest serve state events.
    pub switches: usize,
}

impl Crossings {
    pub fn new(design: &Design, index: usize, rust: Translator) -> Self {
        let model = &design.atomics[index];
        let read = |at: usize| Expr::new(Kind::Variable(at), rust.variables[at].ty().clone());
        let signals = Vec::from_iter(feeding_signals(design, index).into_iter().map(read));
        let of_rates = Vec::from_iter(model.phases.iter().map(|phase| {
            let rates = phase.rates.iter().map(|(_, rate)| &rate.tree);
            functions(rates.chain(&signals), false, rust)
        }));
        let switches = of_rates.iter().map(BTreeSet::len).max().unwrap_or(0);
        let of_phase = Vec::from_iter(of_rates.into_iter().enumerate().map(|(phase, first)| {
            let conditions = model.state_events(phase).flat_map(|(transition, when)| {
                (transition.guard.iter().map(|guard| &guard.tree)).chain([when])
            });
            let rest = (switches..).zip(functions(conditions, true, rust));
            Vec::from_iter(first.into_iter().enumerate().chain(rest))
        }));
        let ends = of_phase.iter().flatten().map(|(at, _)| at + 1);
        Self {
            room: ends.max().unwrap_or(0),
            of_phase,
            switches,
        }
    }
}

/// The variables of an atomic model that a coupling takes to another model's signal.
fn feeding_signals(design: &Design, index: usize) -> BTreeSet<usize> {
    let mut variables = BTreeSet::new();
    for coupled in &design.coupleds {
        for from in coupled.couplings.iter().map(|coupling| &coupling.from) {
            if let (Some(part), Pin::Variable(variable)) = (from.part, from.pin)
                && coupled.parts[part].model == ModelRef::Atomic(index)
            {
                variables.insert(variable);
            }
        }
    }
    variables
}

/// Comparisons are `exact` where they time an event.
fn functions<'a>(
    exprs: impl Iterator<Item = &'a Expr>,
    exact: bool,
    rust: Translator<'a>,
) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for expr in exprs {
        expr.walk(rust.variables, &mut |node| {
            found.extend(of_node(node, exact, rust))
        });
    }
    found
}

fn of_node(node: &Expr, exact: bool, rust: Translator) -> Vec<String> {
    let operands = node.operands();
    if operands.first().is_none_or(|first| first.ty != Type::Real) {
        return Vec::new();
    }
    let operand = |at: usize| rust.operand(&operands[at]);
    let gap = || vec![format!("rt::gap({}, {})", operand(0), operand(1))];
    match node.kind {
        Kind::Binary(operator, _) if operator.is_comparison() => match exact {
            true => vec![format!("{} - {}", operand(0), operand(1))],
            false => gap(),
        },
        Kind::Call(Function::Min | Function::Max, _) => gap(),
        Kind::Call(Function::Floor | Function::Ceil, _) => {
            vec![format!("rt::ripple({})", operand(0))]
        }
        Kind::Call(Function::Round, _) => vec![format!("rt::ripple({} + 0.5)", operand(0))],
        Kind::Lookup(table, _) => {
            let table = &rust.library.tables[table].id;
            let axes = (0..operands.len()).zip(["x", "y"]);
            axes.map(|(at, axis)| format!("rt::progress({table}.{axis}, {})", operand(at)))
                .collect()
        }
        _ => Vec::new(),
    }
}
