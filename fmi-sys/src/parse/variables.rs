//! Reads the types and the variables of a model description.

use super::attributes::{Attributes, Parsed, parse_value};
use crate::arrays::{Declaration, Dimension};
use crate::{
    BaseType, Causality, Clock, Enumeration, Initial, Item, Kind, Ticks, Variability, Variable,
    Version,
};
use std::{collections::HashMap, str::FromStr, sync::Arc};

/// The attributes that a variable takes from its declared type, unless it has its own.
#[derive(Clone, Default)]
struct Inherited {
    unit: Option<String>,
    relative_quantity: Option<bool>,
    min: Option<f64>,
    max: Option<f64>,
    nominal: Option<f64>,
    interval_variability: Option<String>,
    interval: Option<f64>,
    shift: Option<f64>,
    enumeration: Arc<Enumeration>,
}

impl Inherited {
    fn overridden_by(self, tag: &Attributes) -> Inherited {
        let time = |decimal, counter| {
            let fraction = || Some(tag.hint(counter)? / tag.hint("resolution")?);
            tag.hint(decimal).or_else(fraction)
        };
        Inherited {
            unit: tag.text("unit").or(self.unit),
            relative_quantity: tag.flag("relativeQuantity").or(self.relative_quantity),
            min: tag.hint("min").or(self.min),
            max: tag.hint("max").or(self.max),
            nominal: tag.hint("nominal").or(self.nominal),
            interval_variability: tag
                .text("intervalVariability")
                .or(self.interval_variability),
            interval: time("intervalDecimal", "intervalCounter").or(self.interval),
            shift: time("shiftDecimal", "shiftCounter").or(self.shift),
            enumeration: self.enumeration,
        }
    }
}

#[derive(Default)]
pub(super) struct Variables {
    pub version: Version,
    pub declared: Vec<Declaration>,
    pub clocks: Vec<Clock>,
    /// The references of a clock, and of a variable that belongs to it.
    pub clocked: Vec<(u32, u32)>,
    /// In FMI 1.0, a variable's position and the name of an input that it depends on.
    pub direct_dependencies: Vec<(usize, String)>,
    types: HashMap<String, Inherited>,
    /// The name of the type being read.
    definition: String,
    /// A `ScalarVariable` that still waits for its type element.
    untyped: Option<Variable>,
}

impl Variables {
    pub fn define_type(&mut self, depth: usize, tag: &Attributes) -> Parsed {
        if depth == 2 {
            self.definition = tag.text("name").unwrap_or_default();
        }
        let defined = self.types.entry(self.definition.clone()).or_default();
        let enumeration = Arc::make_mut(&mut defined.enumeration);
        enumeration.name.clone_from(&self.definition);
        if tag.element == "Item" {
            let position = enumeration.items.len() as i32 + 1;
            enumeration.items.push(Item {
                name: tag.required("name")?.into(),
                value: tag.number("value")?.unwrap_or(position),
            });
        } else if BaseType::from_str(tag.element.trim_end_matches("Type")).is_ok() {
            *defined = std::mem::take(defined).overridden_by(tag);
        }
        Ok(())
    }

    /// Before FMI 3.0 a variable's type is an element within it. Since then it is the element.
    pub fn open(&mut self, depth: usize, tag: &Attributes) -> Parsed {
        let base = BaseType::from_str(tag.element).ok();
        match (self.version, depth, tag.element, base) {
            (Version::Three, 2, _, Some(base)) => {
                self.declare(variable(tag, self.version)?, base, tag)
            }
            (Version::Three, 3, ..) => self.detail(tag)?,
            (_, 2, "ScalarVariable", _) => self.untyped = Some(variable(tag, self.version)?),
            (_, 3, "DirectDependency", _) => {
                if let Some(last) = self.declared.last_mut() {
                    last.variable.dependencies = Some(Vec::new());
                }
            }
            (_, 3, _, Some(base)) => {
                if let Some(variable) = self.untyped.take() {
                    self.declare(variable, base, tag);
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn close(&mut self) -> Parsed {
        match &self.untyped {
            Some(variable) => Err(format!("variable {} has no type", variable.name)),
            None => Ok(()),
        }
    }

    pub fn depend_on(&mut self, input: &str) {
        let last = self.declared.len().checked_sub(1);
        self.direct_dependencies
            .extend(last.map(|last| (last, input.into())));
    }

    fn declare(&mut self, mut variable: Variable, base: BaseType, tag: &Attributes) {
        let declared = tag
            .word("declaredType")
            .and_then(|name| self.types.get(name));
        let attributes = declared.cloned().unwrap_or_default().overridden_by(tag);
        if base == BaseType::Clock {
            self.clocks.push(clock(&variable, &attributes));
        } else {
            for word in tag.raw("clocks").unwrap_or_default().split_whitespace() {
                self.clocked
                    .extend(word.parse().map(|clock| (clock, variable.reference)));
            }
        }
        variable.kind = match base {
            BaseType::Enumeration => Kind::Enumeration(attributes.enumeration),
            BaseType::Boolean => Kind::Boolean,
            _ if base.is_float() => Kind::Real,
            _ if base.is_text() => Kind::String,
            _ => Kind::Integer,
        };
        variable.exact_type = (self.version == Version::Three).then_some(base);
        if !base.is_float() && variable.variability == Variability::Continuous {
            variable.variability = Variability::Discrete;
        }
        variable.unit = attributes.unit;
        variable.relative_quantity = attributes.relative_quantity.unwrap_or(false);
        (variable.min, variable.max) = (attributes.min, attributes.max);
        variable.nominal = attributes.nominal;
        // The reference or the position that is written, until all variables are known.
        variable.derivative_of = tag.word("derivative").and_then(|word| word.parse().ok());
        let parse = |text| parse_value(variable.base_type(), text);
        let starts = match (tag.raw("start"), self.version) {
            (Some(list), Version::Three) if !base.is_text() => {
                list.split_whitespace().map_while(parse).collect()
            }
            (one, _) => Vec::from_iter(one.and_then(parse)),
        };
        if self.version == Version::One {
            settle_version_one(&mut variable, tag);
        }
        let is_unknown = matches!(
            variable.initial,
            Some(Initial::Approx | Initial::Calculated)
        );
        variable.initial_dependencies = (!is_unknown).then(Vec::new);
        self.declared.push(Declaration {
            variable,
            starts,
            ..Declaration::default()
        });
    }

    fn detail(&mut self, tag: &Attributes) -> Parsed {
        let Some(last) = self.declared.last_mut() else {
            return Ok(());
        };
        match tag.element {
            "Dimension" => {
                let fixed = tag.number("start")?.map(Dimension::Fixed);
                let named = tag.number("valueReference")?.map(Dimension::Of);
                let why = "<Dimension> has no start and no valueReference";
                last.dimensions.push(fixed.or(named).ok_or(why)?);
            }
            "Start" => {
                let parse = |text| parse_value(last.variable.base_type(), text);
                last.starts.extend(tag.raw("value").and_then(parse));
            }
            "Alias" => last
                .aliases
                .push((tag.required("name")?.into(), tag.text("description"))),
            _ => {}
        }
        Ok(())
    }
}

fn variable(tag: &Attributes, version: Version) -> Parsed<Variable> {
    let name = tag.required("name")?;
    let Some(reference) = tag.number("valueReference")? else {
        return Err(format!("variable {name} has no valueReference"));
    };
    let is_one = |key, words: &[&str]| {
        version == Version::One && tag.word(key).is_some_and(|w| words.contains(&w))
    };
    let causality = match is_one("causality", &["internal", "none"]) {
        true => Causality::Local,
        false => tag.keyword("causality")?.unwrap_or_default(),
    };
    let stated = match is_one("variability", &["parameter"]) {
        true => Some(Variability::Fixed),
        false => tag.keyword("variability")?,
    };
    let is_parameter = matches!(
        causality,
        Causality::Parameter | Causality::CalculatedParameter | Causality::StructuralParameter
    );
    let usual = (version == Version::Three && is_parameter).then_some(Variability::Fixed);
    let variability = stated.or(usual).unwrap_or_default();
    let stated = tag.keyword("initial")?;
    Ok(Variable {
        name: name.into(),
        reference,
        causality,
        variability,
        initial: Initial::default_for(causality, variability).map(|usual| stated.unwrap_or(usual)),
        description: tag.text("description"),
        is_negated: is_one("alias", &["negatedAlias"]),
        ..Variable::default()
    })
}

/// FMI 1.0 says by a start value what later versions say by `causality` and `initial`.
fn settle_version_one(variable: &mut Variable, tag: &Attributes) {
    let initial = match (tag.raw("start"), tag.flag("fixed")) {
        (None, _) => Initial::Calculated,
        (Some(_), Some(false)) => Initial::Approx,
        (Some(_), _) => Initial::Exact,
    };
    let is_fixed = variable.variability == Variability::Fixed;
    (variable.causality, variable.initial) = match variable.causality {
        Causality::Input if is_fixed => (Causality::Parameter, Some(Initial::Exact)),
        Causality::Local if is_fixed => (Causality::Parameter, Some(initial)),
        Causality::Input => (Causality::Input, None),
        causality => (causality, Some(initial)),
    };
}

fn clock(variable: &Variable, attributes: &Inherited) -> Clock {
    let ticks = match attributes.interval_variability.as_deref() {
        _ if variable.causality != Causality::Input => Ticks::ByModel,
        Some("constant") => Ticks::Constantly,
        Some("fixed" | "tunable") => Ticks::Periodically,
        Some("changing") => Ticks::Aperiodically,
        Some("countdown") => Ticks::OnCountdown,
        _ => Ticks::ByConnection,
    };
    Clock {
        reference: variable.reference,
        ticks,
        interval: attributes.interval,
        shift: attributes.shift.unwrap_or(0.0),
        variables: Vec::new(),
    }
}
