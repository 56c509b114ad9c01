//! Operators and functions on linear terms: exact where linear arithmetic can say it.

use num_traits::Zero;

use super::prover::{Prover, anything, not_negative};
use crate::language::{Function, Operator, Type};
use crate::solver::{Formula, Linear, Number};

impl Prover<'_> {
    pub fn arithmetic(&mut self, operator: Operator, a: Linear, b: Linear, ty: &Type) -> Linear {
        let [left, right] = [&a, &b].map(|term| term.as_constant().cloned());
        let divisor = right.clone().filter(|divisor| !divisor.is_zero());
        match (operator, left, right, divisor) {
            (Operator::Add, ..) => a + b,
            (Operator::Subtract, ..) => a - b,
            (Operator::Multiply, Some(factor), ..) => b * &factor,
            (Operator::Multiply, _, Some(factor), _) => a * &factor,
            (Operator::Multiply, ..) => {
                let fact = if a == b { not_negative } else { anything };
                let mut operands = [a, b];
                operands.sort();
                self.opaque("a product of variables", &operands, ty, fact)
            }
            (Operator::Divide, .., Some(divisor)) if *ty == Type::Real => a * &divisor.recip(),
            (Operator::Divide, .., Some(divisor)) => self.truncate(a * &divisor.recip()),
            (Operator::Remainder, .., Some(divisor)) => {
                a.clone() - self.truncate(a * &divisor.recip()) * &divisor
            }
            _ => {
                let kind = if *ty == Type::Real { "real" } else { "integer" };
                let operation = format!("{kind} `{}` by a variable", operator.symbol());
                self.opaque(&operation, &[a, b], ty, anything)
            }
        }
    }

    pub fn call(&mut self, function: Function, operands: &[Linear], ty: &Type) -> Linear {
        let a = operands[0].clone();
        let b = operands[operands.len() - 1].clone();
        match function {
            Function::ToReal => a,
            Function::Abs => self.choose(&not_negative(&a), a.clone(), -a, ty),
            Function::Min => self.choose(&Formula::at_most(&a, &b), a, b, ty),
            Function::Max => self.choose(&Formula::at_most(&a, &b), b, a, ty),
            Function::Floor => self.floor(a),
            Function::Ceil => -self.floor(-a),
            Function::Round => {
                let half = Linear::from(Number::new(1.into(), 2.into()));
                let up = self.floor(a.clone() + half.clone());
                let down = -self.floor(half - a.clone());
                self.choose(&not_negative(&a), up, down, ty)
            }
            Function::Math(name) => self.opaque(name, operands, ty, |x| match name {
                "sqrt" | "exp" | "hypot" => not_negative(x),
                "sin" | "cos" => within(x, &Linear::integer(-1), &Linear::integer(1)),
                _ => anything(x),
            }),
            Function::Draw(name) => self.define(ty, |x| match name {
                "exponential" => not_negative(x),
                "normal" => anything(x),
                // A fact must be satisfiable even in a branch that is not taken.
                _ => within(x, &a, &b) | Formula::below(&b, &a),
            }),
        }
    }

    fn floor(&mut self, a: Linear) -> Linear {
        if let Some(constant) = a.as_constant() {
            return constant.floor().into();
        }
        self.define(&Type::Int, |x| {
            Formula::at_most(x, &a) & is_below_next(&a, x)
        })
    }

    fn truncate(&mut self, a: Linear) -> Linear {
        if let Some(constant) = a.as_constant() {
            return constant.trunc().into();
        }
        self.define(&Type::Int, |x| {
            // What holds for either sign settles most questions without a case split.
            let is_near = is_below_next(&a, x) & is_below_next(x, &a);
            is_near
                & ((not_negative(&a) & Formula::at_most(x, &a))
                    | (!not_negative(&a) & Formula::at_most(&a, x)))
        })
    }
}

/// `a < b + 1`
fn is_below_next(a: &Linear, b: &Linear) -> Formula {
    Formula::below(a, &(b.clone() + Linear::integer(1)))
}

fn within(x: &Linear, low: &Linear, high: &Linear) -> Formula {
    Formula::at_most(low, x) & Formula::at_most(x, high)
}
