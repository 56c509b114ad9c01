//! An exact decision procedure for linear integer and real arithmetic with booleans.

mod elimination;
mod linear;

use std::ops::{BitAnd, BitOr, Not};

use elimination::Budget;
pub use elimination::Search;
pub use linear::{Assignment, Linear, Number, Unknown};
use linear::{Constraint, Sign};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Atom(Constraint),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    pub fn constant(value: bool) -> Self {
        match value {
            true => Self::All(Vec::new()),
            false => Self::Any(Vec::new()),
        }
    }

    pub fn at_most(a: &Linear, b: &Linear) -> Self {
        Self::atom(b.clone() - a.clone(), Sign::NotNegative)
    }

    pub fn below(a: &Linear, b: &Linear) -> Self {
        Self::atom(b.clone() - a.clone(), Sign::Positive)
    }

    pub fn equal(a: &Linear, b: &Linear) -> Self {
        Self::atom(b.clone() - a.clone(), Sign::Zero)
    }

    fn atom(term: Linear, sign: Sign) -> Self {
        let constraint = Constraint { term, sign };
        match constraint.term.as_constant() {
            Some(_) => Self::constant(constraint.holds(&Assignment::new())),
            None => Self::Atom(constraint),
        }
    }

    pub fn unknowns(&self, found: &mut Vec<Unknown>) {
        match self {
            Self::Atom(constraint) => found.extend(constraint.term.terms.keys()),
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|p| p.unknowns(found)),
        }
    }

    /// Admits the boundary of every strict inequality between reals.
    pub fn closure(self) -> Self {
        match self {
            Self::All(parts) => Self::All(parts.into_iter().map(Self::closure).collect()),
            Self::Any(parts) => Self::Any(parts.into_iter().map(Self::closure).collect()),
            Self::Atom(Constraint {
                term,
                sign: Sign::Positive,
            }) if term.terms.keys().any(|x| !x.is_integer) => Self::atom(term, Sign::NotNegative),
            atom => atom,
        }
    }

    fn holds(&self, values: &Assignment) -> bool {
        match self {
            Self::Atom(constraint) => constraint.holds(values),
            Self::All(parts) => parts.iter().all(|part| part.holds(values)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(values)),
        }
    }

    pub fn solve(&self) -> Search {
        let mut budget = Budget {
            work: 3_000_000,
            depth: 300,
        };
        search(self, Vec::new(), Vec::new(), &mut budget)
    }
}

/// Adds `formula` to what must hold, and splits only on a choice that the solution so far fails.
fn search<'a>(
    formula: &'a Formula,
    mut constraints: Vec<Constraint>,
    mut choices: Vec<&'a [Formula]>,
    budget: &mut Budget,
) -> Search {
    let mut pending = vec![formula];
    while let Some(next) = pending.pop() {
        match next {
            Formula::Atom(constraint) => constraints.push(constraint.clone()),
            Formula::All(parts) => pending.extend(parts),
            Formula::Any(options) => choices.push(options),
        }
    }
    budget.spend(1 + choices.len())?;
    let Some(values) = elimination::solve(constraints.clone(), budget)? else {
        return Ok(None);
    };
    let failed = (0..choices.len())
        .filter(|at| !choices[*at].iter().any(|option| option.holds(&values)))
        .min_by_key(|at| choices[*at].len());
    let Some(failed) = failed else {
        return Ok(Some(values));
    };
    for option in choices.remove(failed) {
        let (constraints, choices) = (constraints.clone(), choices.clone());
        if let Some(values) =
            budget.deeper(|budget| search(option, constraints, choices, budget))?
        {
            return Ok(Some(values));
        }
    }
    Ok(None)
}

impl Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::All(parts) => Self::Any(parts.into_iter().map(Self::not).collect()),
            Self::Any(parts) => Self::All(parts.into_iter().map(Self::not).collect()),
            Self::Atom(Constraint { term, sign }) => match sign {
                Sign::NotNegative => Self::atom(-term, Sign::Positive),
                Sign::Positive => Self::atom(-term, Sign::NotNegative),
                Sign::Zero => {
                    Self::atom(term.clone(), Sign::Positive) | Self::atom(-term, Sign::Positive)
                }
            },
        }
    }
}

impl BitAnd for Formula {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self::All(vec![self, other])
    }
}

impl BitOr for Formula {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::Any(vec![self, other])
    }
}
