//! The model's scalars as FMI variables.

use super::builtins::Result;
use super::model::{Port, Scalar, Value};
use crate::kit::prelude::*;
use crate::kit::{Context, Trend};

/// Where a scalar is among the FMI variables of its type.
#[derive(Clone, Copy)]
pub struct Slot(Scalar, usize);

impl Slot {
    pub fn read(self, host: &Context) -> Result<Value> {
        Ok(match self {
            Self(Scalar::Bool, at) => Value::Bool(host.booleans[at]),
            Self(Scalar::Real, at) => Value::Real(host.reals[at]),
            Self(Scalar::Enum(variants), at)
                if !(1..=variants.len() as i32).contains(&host.integers[at]) =>
            {
                let (last, value) = (variants.len(), host.integers[at]);
                return Err(
                    format!("an enumeration with items 1 to {last} was set to {value}").into(),
                );
            }
            Self(_, at) => Value::Int(host.integers[at].into()),
        })
    }

    /// `None` unless it is a real that changes during the step.
    pub fn trend(self, host: &Context) -> Option<Trend> {
        let trend = matches!(self.0, Scalar::Real).then(|| host.input(self.1));
        trend.filter(|trend| !trend.is_constant())
    }

    /// `None` if it is an integer beyond 32 bits.
    pub fn write(self, host: &mut Context, value: Value) -> Option<()> {
        match self {
            Self(Scalar::Bool, at) => host.booleans[at] = value.bool(),
            Self(Scalar::Real, at) => host.reals[at] = value.real(),
            Self(_, at) => host.integers[at] = value.int().try_into().ok()?,
        }
        Some(())
    }
}

/// How many references have been handed out, of reals, integers and booleans.
#[derive(Default)]
pub struct Slots([usize; 3]);

impl Slots {
    pub fn next(&mut self, scalar: Scalar) -> Slot {
        let count = match scalar {
            Scalar::Real => &mut self.0[0],
            Scalar::Int | Scalar::Enum(_) => &mut self.0[1],
            Scalar::Bool => &mut self.0[2],
        };
        *count += 1;
        Slot(scalar, *count - 1)
    }

    pub fn integers_left(&self, host: &Context) -> usize {
        host.integers.len() - self.0[1]
    }

    pub fn message(&mut self, port: &Port) -> Vec<Slot> {
        port.scalars
            .iter()
            .map(|field| self.next(field.1))
            .collect()
    }
}
