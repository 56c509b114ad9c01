//! Decides a conjunction of linear constraints: Fourier-Motzkin elimination for the reals,
//! then Pugh's Omega test for the integers. Both are exact, and yield a solution.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use super::linear::{Assignment, Constraint, Linear, Number, Sign, Unknown};

/// The problem is too large to decide.
#[derive(Debug)]
pub struct Exhausted;

/// A solution, or the certainty that there is none.
pub type Search = Result<Option<Assignment>, Exhausted>;

/// Bounds a search by counting its work, so that every machine gives the same verdict.
pub struct Budget {
    pub work: usize,
    pub depth: usize,
}

impl Budget {
    pub fn spend(&mut self, work: usize) -> Result<(), Exhausted> {
        self.work = self.work.checked_sub(work).ok_or(Exhausted)?;
        Ok(())
    }

    pub fn deeper(&mut self, search: impl FnOnce(&mut Self) -> Search) -> Search {
        self.depth = self.depth.checked_sub(1).ok_or(Exhausted)?;
        let found = search(self);
        self.depth += 1;
        found
    }
}

pub fn solve(constraints: Vec<Constraint>, budget: &mut Budget) -> Search {
    budget.spend(constraints.iter().map(|c| 1 + c.term.terms.len()).sum())?;
    let Some(constraints) = simplify(constraints) else {
        return Ok(None);
    };
    if let Some(equation) = constraints.iter().find(|c| c.sign == Sign::Zero) {
        let (x, replacement) = substitution(&equation.term);
        return substitute(constraints, x, &replacement, budget);
    }
    let Some((x, is_exact)) = easiest_unknown(&constraints) else {
        return Ok(Some(Assignment::new()));
    };
    if !is_exact && let Some((term, width)) = narrowest_strip(&constraints) {
        return solve_on_planes(&constraints, term, &width, budget);
    }
    eliminate(constraints, x, budget)
}

/// A whole term that is held between zero and a small number. Trying each of its values is far
/// cheaper than an inexact elimination, whose coefficients multiply.
fn narrowest_strip(constraints: &[Constraint]) -> Option<(&Linear, Number)> {
    const WIDEST: i32 = 32;
    let terms = constraints.iter().map(|constraint| &constraint.term);
    let constants = BTreeMap::from_iter(terms.clone().map(|it| (&it.terms, &it.constant)));
    let strips = terms.filter_map(|term| {
        let opposite = constants.get(&(-term.clone()).terms)?;
        Some((term, &term.constant + *opposite))
    });
    strips
        .min_by(|a, b| a.1.cmp(&b.1))
        .filter(|(_, width)| *width <= Number::from_integer(WIDEST.into()))
}

/// Tries `term = 0`, `term = 1` and so on, up to `last`.
fn solve_on_planes(
    constraints: &[Constraint],
    term: &Linear,
    last: &Number,
    budget: &mut Budget,
) -> Search {
    let mut offset = Number::zero();
    while offset <= *last {
        let mut plane = constraints.to_vec();
        plane.push(Constraint {
            term: term.clone() - offset.clone().into(),
            sign: Sign::Zero,
        });
        if let Some(values) = budget.deeper(|budget| solve(plane, budget))? {
            return Ok(Some(values));
        }
        offset += Number::one();
    }
    Ok(None)
}

/// Normalizes, and keeps only the tightest of parallel bounds. `None` is a contradiction.
fn simplify(constraints: Vec<Constraint>) -> Option<Vec<Constraint>> {
    let mut kept = Vec::new();
    let mut bounds = BTreeMap::new();
    for constraint in constraints {
        if constraint.term.terms.is_empty() {
            constraint.holds(&Assignment::new()).then_some(())?;
            continue;
        }
        let Constraint { term, sign } = normalize(constraint)?;
        if sign == Sign::Zero {
            kept.push(Constraint { term, sign });
        } else {
            let bound = (-term.constant, sign);
            let tightest = bounds.entry(term.terms).or_insert_with(|| bound.clone());
            *tightest = bound.max(tightest.clone());
        }
    }
    kept.extend(bounds.into_iter().map(|(terms, (bound, sign))| Constraint {
        term: Linear {
            terms,
            constant: -bound,
        },
        sign,
    }));
    Some(kept)
}

/// Scales to coprime whole coefficients, and rounds the constant if all unknowns are integers.
fn normalize(Constraint { term, mut sign }: Constraint) -> Option<Constraint> {
    let factors = || term.terms.values();
    let scale = Number::new(
        factors().fold(BigInt::one(), |all, factor| all.lcm(factor.denom())),
        factors().fold(BigInt::zero(), |all, factor| all.gcd(factor.numer())),
    );
    let mut term = term * &scale;
    if term.terms.keys().all(|x| x.is_integer) {
        match sign {
            Sign::Zero => term.constant.is_integer().then_some(())?,
            Sign::NotNegative => term.constant = term.constant.floor(),
            Sign::Positive => {
                term.constant = term.constant.ceil() - Number::one();
                sign = Sign::NotNegative;
            }
        }
    }
    Some(Constraint { term, sign })
}

/// Solves `equation = 0` for one unknown. Where that would take an integer to a fraction, it
/// is one step of Euclid's algorithm instead: a change of variable that shrinks the coefficients.
fn substitution(equation: &Linear) -> (Unknown, Linear) {
    let smallest = (equation.terms.iter()).min_by_key(|(x, factor)| (x.is_integer, factor.abs()));
    let x = *smallest.expect("constant constraints were removed").0;
    let mut rest = equation.clone();
    let factor = rest.take(x);
    let mut solved = rest * &-factor.recip();
    if x.is_integer && !factor.abs().is_one() {
        for number in solved.terms.values_mut().chain([&mut solved.constant]) {
            *number = number.round();
        }
        solved = Linear::from(x) + solved;
    }
    (x, solved)
}

fn substitute(
    mut constraints: Vec<Constraint>,
    x: Unknown,
    by: &Linear,
    budget: &mut Budget,
) -> Search {
    for Constraint { term, .. } in &mut constraints {
        let factor = term.take(x);
        *term = std::mem::take(term) + by.clone() * &factor;
    }
    let Some(mut values) = budget.deeper(|budget| solve(constraints, budget))? else {
        return Ok(None);
    };
    values.insert(x, by.value(&values));
    Ok(Some(values))
}

/// Reals first, then whatever is eliminated exactly, then whatever makes the fewest pairs.
/// Also says whether it is exact.
fn easiest_unknown(constraints: &[Constraint]) -> Option<(Unknown, bool)> {
    let mut sides: BTreeMap<Unknown, [(usize, bool); 2]> = BTreeMap::new();
    for (x, factor) in constraints.iter().flat_map(|c| &c.term.terms) {
        let (count, scaled) = &mut sides.entry(*x).or_default()[usize::from(factor.is_negative())];
        *count += 1;
        *scaled |= !factor.abs().is_one();
    }
    (sides.into_iter())
        .min_by_key(|(x, [low, high])| (x.is_integer, low.1 && high.1, low.0 * high.0))
        .map(|(x, [low, high])| (x, !(x.is_integer && low.1 && high.1)))
}

/// `factor * x + rest` has `sign` for a lower bound, and `-factor * x + rest` for an upper one.
struct Bound {
    factor: Number,
    rest: Linear,
    sign: Sign,
}

fn eliminate(constraints: Vec<Constraint>, x: Unknown, budget: &mut Budget) -> Search {
    let (mut lower, mut upper, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for Constraint { mut term, sign } in constraints.iter().cloned() {
        let factor = term.take(x);
        let side = match factor.cmp(&Number::zero()) {
            Ordering::Greater => &mut lower,
            Ordering::Less => &mut upper,
            Ordering::Equal => {
                others.push(Constraint { term, sign });
                continue;
            }
        };
        let (factor, rest) = (factor.abs(), term);
        side.push(Bound { factor, rest, sign });
    }
    // In the dark shadow, every pair of bounds is far enough apart to have an integer between.
    let shadow = |dark: bool, budget: &mut Budget| {
        budget.spend(lower.len() * upper.len())?;
        let mut shadow = others.clone();
        for (low, high) in lower.iter().cartesian_product(&upper) {
            let mut term = low.rest.clone() * &high.factor + high.rest.clone() * &low.factor;
            if dark {
                term.constant -= (&low.factor - Number::one()) * (&high.factor - Number::one());
            }
            shadow.push(Constraint {
                term,
                sign: low.sign.max(high.sign),
            });
        }
        budget.deeper(|budget| solve(shadow, budget))
    };
    if let Some(mut values) = shadow(x.is_integer, budget)? {
        values.insert(x, plainest_value(&lower, &upper, &values));
        return Ok(Some(values));
    }
    let unscaled = |side: &[Bound]| side.iter().all(|bound| bound.factor.is_one());
    if !x.is_integer || unscaled(&lower) || unscaled(&upper) || shadow(false, budget)?.is_none() {
        return Ok(None);
    }
    // A solution outside the dark shadow lies on one of a few planes close to a lower bound.
    let factors = upper.iter().map(|bound| &bound.factor);
    let widest = factors.max().expect("it has a scaled bound");
    for low in &lower {
        let last = ((widest * &low.factor - widest - &low.factor) / widest).floor();
        let term = Linear::from(x) * &low.factor + low.rest.clone();
        if let Some(values) = solve_on_planes(&constraints, &term, &last, budget)? {
            return Ok(Some(values));
        }
    }
    Ok(None)
}

/// The integer nearest zero that is within the bounds, or else their midpoint.
fn plainest_value(lower: &[Bound], upper: &[Bound], values: &Assignment) -> Number {
    // The tightest bound on x for the lower side, and on -x for the upper.
    let limit = |bound: &Bound| (-bound.rest.value(values) / &bound.factor, bound.sign);
    let [low, high] = [lower, upper].map(|side| side.iter().map(limit).max());
    let first_integer = |(bound, sign): &(Number, Sign)| match sign {
        Sign::Positive => bound.floor() + Number::one(),
        _ => bound.ceil(),
    };
    match (&low, &high) {
        (Some(low), Some(high)) if first_integer(low) > -first_integer(high) => {
            (&low.0 - &high.0) / BigInt::from(2)
        }
        _ => {
            let least = low.iter().map(first_integer);
            let greatest = high.iter().map(|high| -first_integer(high));
            greatest.fold(least.fold(Number::zero(), Number::max), Number::min)
        }
    }
}
