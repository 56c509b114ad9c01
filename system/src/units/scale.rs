//! The meaning of a unit, in terms of the SI base units.

use std::f64::consts::TAU;
use std::fmt;

use fmi_sys::{BaseUnit, Value};

/// The position of `rad` among the exponents.
const ANGLE: usize = 7;

/// `value in SI = factor * value + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Scale {
    pub exponents: [i32; 8],
    pub factor: f64,
    pub offset: f64,
    /// The exponent of `Hz` within the unit: it counts whole turns, where `1/s` may count anything.
    pub cycles: i32,
    /// The name that this was read from has other meanings too.
    pub is_ambiguous: bool,
}

impl Scale {
    pub const ONE: Self = Self {
        exponents: [0; 8],
        factor: 1.0,
        offset: 0.0,
        cycles: 0,
        is_ambiguous: false,
    };

    pub fn defined(name: &str, base: BaseUnit) -> Self {
        Self {
            exponents: base.exponents,
            factor: base.factor,
            offset: base.offset,
            cycles: (name.contains("Hz") && base.exponents[ANGLE] == 0).into(),
            is_ambiguous: false,
        }
    }

    pub fn base(dimension: usize) -> Self {
        let mut base = Self::ONE;
        base.exponents[dimension] = 1;
        base
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.factor *= factor;
        self
    }

    pub fn times(self, other: Self, exponent: i32) -> Self {
        let sum = |own: i32, other: i32| own.saturating_add(other.saturating_mul(exponent));
        Self {
            exponents: std::array::from_fn(|i| sum(self.exponents[i], other.exponents[i])),
            factor: self.factor * other.factor.powi(exponent),
            offset: 0.0,
            cycles: sum(self.cycles, other.cycles),
            is_ambiguous: self.is_ambiguous || other.is_ambiguous,
        }
    }

    /// The factor from this scale to `target`, or why there is none.
    pub fn factor_to(self, target: Self) -> Result<f64, &'static str> {
        let factor = self.factor / target.factor;
        let angles = target.exponents[ANGLE].saturating_sub(self.exponents[ANGLE]);
        if self.exponents[..ANGLE] != target.exponents[..ANGLE] {
            Err("their dimensions differ")
        } else if !factor.is_normal() {
            Err("a definition has no usable factor")
        } else if angles == 0 {
            Ok(factor)
        } else if angles == self.cycles - target.cycles {
            Ok(factor * TAU.powi(angles))
        } else if factor == 1.0 && self.cycles == target.cycles {
            // Exporters disagree on whether `rad` is a dimension, so `rad/s` may meet `1/s`.
            Ok(1.0)
        } else {
            Err("only one of them has an angle, so a factor of 2 pi may or may not be meant")
        }
    }

    /// Whether two files mean one unit, though they round differently or leave out `rad`.
    pub fn agrees_with(self, other: Self) -> bool {
        let is_one = |factor: f64| (factor - 1.0).abs() < 1e-5;
        self.exponents[..ANGLE] == other.exponents[..ANGLE]
            && (is_one(self.factor / other.factor) || self.factor_to(other).is_ok_and(is_one))
            && (self.offset - other.offset).abs() < 1e-2
    }
}

/// Such as `0.001 m` or `1 K + 273.15`.
impl fmt::Display for Scale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded = |x: f64| Value::Real(format!("{x:.6e}").parse().unwrap_or(x));
        write!(f, "{}", rounded(self.factor))?;
        let mut separator = ' ';
        for (symbol, exponent) in BaseUnit::SYMBOLS.iter().zip(self.exponents) {
            match exponent {
                0 => continue,
                1 => write!(f, "{separator}{symbol}")?,
                _ => write!(f, "{separator}{symbol}{exponent}")?,
            }
            separator = '.';
        }
        if self.offset != 0.0 {
            write!(f, " + {}", rounded(self.offset))?;
        }
        Ok(())
    }
}
