//! Conversion between units.

mod symbols;

use fmi_sys::{BaseUnit as Scale, ModelDescription, Variable};

/// The function `factor * x + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Linear {
    pub factor: f64,
    pub offset: f64,
}

impl Linear {
    pub const IDENTITY: Self = Self {
        factor: 1.0,
        offset: 0.0,
    };

    pub fn apply(self, x: f64) -> f64 {
        self.factor * x + self.offset
    }

    pub fn then(self, next: Self) -> Self {
        Self {
            factor: next.factor * self.factor,
            offset: next.apply(self.offset),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Unit {
    pub name: String,
    scale: Option<Scale>,
    /// A difference, to which offsets do not apply.
    relative: bool,
}

impl Unit {
    /// The unit that a file names, and may define. An empty name is no unit.
    pub fn new(name: &str, definition: Option<Scale>) -> Option<Self> {
        // Some exporters write an empty definition for each unit that they do not know.
        let meaningful = definition.filter(|scale| *scale != Scale::ONE);
        (!name.trim().is_empty()).then(|| Self {
            name: name.to_owned(),
            scale: meaningful.or_else(|| symbols::parse(name)).or(definition),
            relative: false,
        })
    }

    /// A variable's unit. One that the system file `declared` for it comes before the FMU's.
    pub fn of(
        model: &ModelDescription,
        variable: &Variable,
        declared: Option<&Self>,
    ) -> Option<Self> {
        let unit = declared.cloned().or_else(|| {
            let name = variable.unit.as_ref()?;
            Self::new(name, model.units.get(name).copied().flatten())
        })?;
        Some(Self {
            relative: variable.relative_quantity,
            ..unit
        })
    }

    /// A value passes as it is unless both ends have a unit.
    pub fn conversion(from: Option<&Self>, to: Option<&Self>) -> Result<Linear, String> {
        from.zip(to)
            .map_or(Ok(Linear::IDENTITY), |(from, to)| from.conversion_to(to))
    }

    /// What turns a value in this unit into one in `target`.
    pub fn conversion_to(&self, target: &Self) -> Result<Linear, String> {
        let (from_name, to_name) = (&self.name, &target.name);
        let (Some(from), Some(to)) = (self.scale, target.scale) else {
            if from_name == to_name {
                return Ok(Linear::IDENTITY);
            }
            let unknown = if self.scale.is_some() {
                to_name
            } else {
                from_name
            };
            return Err(format!(
                "cannot convert `{from_name}` to `{to_name}`: `{unknown}` is not defined"
            ));
        };
        if from.exponents != to.exponents && !self.differs_only_in_spelling_of_angle(target) {
            return Err(format!(
                "cannot convert `{from_name}` to `{to_name}`: their dimensions differ"
            ));
        }
        let offset = match self.relative || target.relative {
            true => 0.0,
            false => (from.offset - to.offset) / to.factor,
        };
        let factor = from.factor / to.factor;
        if !factor.is_normal() || !offset.is_finite() {
            return Err(format!(
                "cannot convert `{from_name}` to `{to_name}`: a definition has no usable factor"
            ));
        }
        // Two exporters may print one definition with different numbers of digits.
        let is_same = from_name == to_name && (factor - 1.0).abs() < 1e-6 && offset.abs() < 1e-3;
        Ok(if is_same {
            Linear::IDENTITY
        } else {
            Linear { factor, offset }
        })
    }

    /// Exporters disagree on whether `rad` is a dimension, so `rad/s` may meet `1/s`. It may not
    /// meet `Hz`, nor `rpm` meet `1/min`: a factor of 2 pi could be meant.
    fn differs_only_in_spelling_of_angle(&self, other: &Self) -> bool {
        let (Some(a), Some(b)) = (self.scale, other.scale) else {
            return false;
        };
        let by_name = |unit: &Self| symbols::parse(&unit.name).map(|scale| scale.exponents);
        let names_agree = by_name(self).is_some() && by_name(self) == by_name(other);
        let counts_cycles = self.name.contains("Hz") || other.name.contains("Hz");
        a.exponents[..7] == b.exponents[..7]
            && (names_agree || a.factor == b.factor && !counts_cycles)
    }
}

/// Products of units.
trait Algebra {
    const ONE: Self;
    fn base(dimension: usize) -> Self;
    fn scaled(self, factor: f64) -> Self;
    fn times(self, other: Self, exponent: i32) -> Self;
}

impl Algebra for Scale {
    const ONE: Self = Self {
        exponents: [0; 8],
        factor: 1.0,
        offset: 0.0,
    };

    fn base(dimension: usize) -> Self {
        let mut base = Self::ONE;
        base.exponents[dimension] = 1;
        base
    }

    fn scaled(mut self, factor: f64) -> Self {
        self.factor *= factor;
        self
    }

    fn times(self, other: Self, exponent: i32) -> Self {
        Self {
            exponents: std::array::from_fn(|i| {
                self.exponents[i].saturating_add(other.exponents[i].saturating_mul(exponent))
            }),
            factor: self.factor * other.factor.powi(exponent),
            offset: 0.0,
        }
    }
}
