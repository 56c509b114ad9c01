//! Linear terms and constraints over exact rationals.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

use num_traits::{One, Signed, Zero};

pub type Number = num_rational::BigRational;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unknown {
    pub index: usize,
    pub is_integer: bool,
}

/// Values of unknowns; one that is missing is zero.
pub type Assignment = BTreeMap<Unknown, Number>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Linear {
    /// No coefficient is zero.
    pub terms: BTreeMap<Unknown, Number>,
    pub constant: Number,
}

impl Linear {
    pub fn integer(value: i64) -> Self {
        Number::from_integer(value.into()).into()
    }

    pub fn as_constant(&self) -> Option<&Number> {
        self.terms.is_empty().then_some(&self.constant)
    }

    pub fn value(&self, values: &Assignment) -> Number {
        let products = (self.terms.iter()).filter_map(|(x, factor)| Some(values.get(x)? * factor));
        products.sum::<Number>() + &self.constant
    }

    /// Takes out the term in `x`, and returns its coefficient.
    pub fn take(&mut self, x: Unknown) -> Number {
        self.terms.remove(&x).unwrap_or_default()
    }
}

impl From<Number> for Linear {
    fn from(constant: Number) -> Self {
        Self {
            terms: BTreeMap::new(),
            constant,
        }
    }
}

impl From<Unknown> for Linear {
    fn from(x: Unknown) -> Self {
        Self {
            terms: [(x, Number::one())].into(),
            constant: Number::zero(),
        }
    }
}

impl Add for Linear {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        for (x, factor) in other.terms {
            let sum = self.take(x) + factor;
            if !sum.is_zero() {
                self.terms.insert(x, sum);
            }
        }
        self.constant += other.constant;
        self
    }
}

impl Mul<&Number> for Linear {
    type Output = Self;

    fn mul(mut self, scale: &Number) -> Self {
        if scale.is_zero() {
            return Self::default();
        }
        for number in self.terms.values_mut().chain([&mut self.constant]) {
            *number *= scale;
        }
        self
    }
}

impl Neg for Linear {
    type Output = Self;

    fn neg(self) -> Self {
        self * &-Number::one()
    }
}

impl Sub for Linear {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

/// How a term compares with zero, from the weakest claim to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    NotNegative,
    Positive,
    Zero,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    pub term: Linear,
    pub sign: Sign,
}

impl Constraint {
    pub fn holds(&self, values: &Assignment) -> bool {
        let value = self.term.value(values);
        match self.sign {
            Sign::NotNegative => !value.is_negative(),
            Sign::Positive => value.is_positive(),
            Sign::Zero => value.is_zero(),
        }
    }
}
