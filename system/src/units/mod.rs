//! Conversion between units.

mod scale;
mod symbols;

use std::fmt;

use fmi_sys::{BaseUnit, ModelDescription, Variable};

use scale::Scale;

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

    pub fn inverse(self) -> Self {
        Self {
            factor: 1.0 / self.factor,
            offset: 0.0 - self.offset / self.factor,
        }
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
    /// Whether a file has said what the name means.
    is_defined: bool,
    /// Whether values are differences, to which offsets do not apply. Only an FMU can say.
    pub is_relative: Option<bool>,
    /// The warning for a definition that gave way to the name's one meaning.
    pub contradiction: Option<String>,
}

impl Unit {
    /// The unit of this name. An empty name is no unit.
    pub fn named(name: &str) -> Option<Self> {
        (!name.trim().is_empty()).then(|| Self {
            name: name.to_owned(),
            scale: symbols::parse(name),
            is_defined: false,
            is_relative: None,
            contradiction: None,
        })
    }

    /// The unit that `file` names, and may define. Exporters get definitions wrong, so one counts
    /// only for a name that is unknown or has several meanings.
    pub fn new(name: &str, definition: Option<BaseUnit>, file: impl fmt::Display) -> Option<Self> {
        let mut unit = Self::named(name)?;
        let Some(definition) = definition.map(|base| Scale::defined(name, base)) else {
            return Some(unit);
        };
        // Some exporters write an empty definition for each unit that they do not know.
        unit.is_defined = definition.exponents != [0; 8] || definition.factor != 1.0;
        match unit.scale {
            Some(known) if !unit.is_defined || known.agrees_with(definition) => {}
            Some(known) if !known.is_ambiguous => {
                unit.contradiction = Some(format!(
                    "`{name}` is taken to mean {known}, as it always does, \
                     although {file} defines it as {definition}"
                ));
            }
            _ => unit.scale = Some(definition),
        }
        Some(unit)
    }

    /// A variable's unit. One that the system file `declared` for it comes before the FMU's.
    pub fn of(
        model: &ModelDescription,
        variable: &Variable,
        declared: Option<&Self>,
    ) -> Option<Self> {
        let unit = declared.cloned().or_else(|| {
            let name = variable.unit.as_ref()?;
            let file = format_args!("the FMU `{}`", model.model_name);
            Self::new(name, model.units.get(name).copied().flatten(), file)
        })?;
        let is_said = variable.relative_quantity || variable.unit.is_some();
        Some(Self {
            is_relative: is_said.then_some(variable.relative_quantity),
            ..unit
        })
    }

    /// How many of this unit make a second, if it is a unit of time.
    pub fn per_second(&self) -> Result<f64, String> {
        let second = Self::named("s").expect("the name is not empty");
        Ok(second.conversion_to(self)?.factor)
    }

    /// What turns a value in this unit into one in `target`.
    pub fn conversion_to(&self, target: &Self) -> Result<Linear, String> {
        let is_one_unit = match (self.scale, target.scale) {
            (Some(from), Some(to)) if self.is_defined && target.is_defined => from.agrees_with(to),
            _ => true,
        };
        if self.name == target.name && is_one_unit {
            return Ok(Linear::IDENTITY);
        }
        let refusal = |reason: &str| format!("cannot convert {self} to {target}: {reason}");
        let (Some(from), Some(to)) = (self.scale, target.scale) else {
            let unknown = if self.scale.is_some() { target } else { self };
            return Err(refusal(&format!("{unknown} is not defined")));
        };
        let factor = from.factor_to(to).map_err(refusal)?;
        let offset = match [self.is_relative, target.is_relative].contains(&Some(true)) {
            true => 0.0,
            false => (from.offset - to.offset) / to.factor,
        };
        match offset.is_finite() {
            true => Ok(Linear { factor, offset }),
            false => Err(refusal("a definition has no usable offset")),
        }
    }
}

/// The name, and what it is taken to mean.
impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.name)?;
        self.scale.iter().try_for_each(|s| write!(f, " ({s})"))
    }
}
