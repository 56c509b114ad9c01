//! The connectors of SSP systems, which users set, drive and record as they do variables.

use std::sync::Arc;

use fmi_sys::{Value, Variable};

use crate::literal::{Literal, Mapping};
use crate::port::Port;
use crate::units::{Linear, Unit};
use crate::value::{check_settable, check_start_value};

/// A connector stands for the variables that it is connected to.
#[derive(Clone, Debug)]
pub(crate) struct Connector {
    pub name: String,
    /// What a value given to it sets, or why it cannot be given one.
    pub targets: Result<Vec<Target>, String>,
    /// The variable that shows its value and the way from that to the value, or why there is none.
    pub shown_by: Result<(Port, Linear), String>,
}

impl Connector {
    pub fn describe(&self) -> String {
        let targets = self.targets.iter().flatten().map(|target| {
            let entries = target.mappings.iter().flat_map(|mapping| &mapping.entries);
            let entries = Vec::from_iter(entries.map(|(from, to)| (&from.text, &to.text)));
            (target.port, target.transformation, entries)
        });
        let shown_by = self.shown_by.as_ref().ok();
        format!("{:?}", (&self.name, Vec::from_iter(targets), shown_by))
    }
}

/// A variable that a user's value is for, and what happens to the value on its way there.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub port: Port,
    /// The unit that the value is taken in.
    pub unit: Option<Unit>,
    pub transformation: Linear,
    pub mappings: Vec<Arc<Mapping>>,
}

impl Target {
    pub fn direct(port: Port, unit: Option<Unit>) -> Self {
        Self {
            port,
            unit,
            transformation: Linear::IDENTITY,
            mappings: Vec::new(),
        }
    }

    /// This target for values that come in `unit`.
    pub fn taking(
        mut self,
        unit: Option<&Unit>,
        warnings: &mut Vec<String>,
    ) -> Result<Self, String> {
        if let Some((from, to)) = unit.zip(self.unit.as_ref()) {
            warnings.extend([from, to].iter().flat_map(|u| u.contradiction.clone()));
            self.transformation = from.conversion_to(to)?.then(self.transformation);
        }
        Ok(self)
    }

    /// The identity leaves a number's bits alone, where adding 0 would turn -0 into 0.
    pub fn scale(&self, number: f64) -> f64 {
        match self.transformation {
            Linear::IDENTITY => number,
            linear => linear.apply(number),
        }
    }

    /// What `value` is when it arrives at `variable`, the port's.
    pub fn value(&self, variable: &Variable, value: &Literal) -> Result<Value, String> {
        let mappings = self.mappings.iter();
        let mapped = mappings.fold(value.clone(), |value, map| map.apply(value, variable));
        match mapped.value(variable)? {
            Value::Real(x) => Ok(Value::Real(self.scale(x))),
            Value::Float32(x) => crate::value::float(variable.base_type(), self.scale(x.into())),
            value if self.transformation == Linear::IDENTITY => Ok(value),
            _ => Err("only a Real can be scaled or offset".to_owned()),
        }
    }

    pub fn start_value(&self, variable: &Variable, value: &Literal) -> Result<Value, String> {
        check_settable(variable)?;
        let value = self.value(variable, value)?;
        check_start_value(variable, &value).map(|()| value)
    }
}
