//! One value on its way through junctions, with the units and transformations that it meets.
//!
//! A path must mean what one direct connection would. So a junction's unit is converted to only if
//! something depends on it, and a transformation waits for the next unit along the path.

use std::sync::Arc;

use crate::connector::Target;
use crate::limits;
use crate::literal::Mapping;
use crate::port::Port;
use crate::units::{Linear, Unit};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Port(Port),
    Binding(usize),
    /// A junction that nothing feeds, to which the user or a table may give a value.
    Junction(usize),
}

#[derive(Clone)]
pub(super) struct Flow {
    pub origin: Origin,
    /// What has been done to the value, without the offsets of units.
    pub done: Linear,
    /// What those offsets add, unless the value turns out to be a difference.
    pub unit_offset: f64,
    /// The unit after `done`.
    unit: Option<Unit>,
    pub is_relative: Option<bool>,
    /// The unit of the last junction passed, if the value has not been converted to it.
    deferred_unit: Option<Unit>,
    waiting: Linear,
    pub mappings: Vec<Arc<Mapping>>,
    /// The unit in which a value at the origin is taken; `Some(None)` if it is never converted.
    entry_unit: Option<Option<Unit>>,
    /// The unit before the first conversion, and after the last.
    pub conversion: Option<(String, String)>,
    pub warnings: Vec<String>,
    /// The first mistake on the way. It counts only if the value is of use to something.
    pub refusal: Option<String>,
}

impl Flow {
    pub fn new(origin: Origin, unit: Option<Unit>) -> Self {
        Self {
            origin,
            done: Linear::IDENTITY,
            unit_offset: 0.0,
            is_relative: unit.as_ref().and_then(|unit| unit.is_relative),
            entry_unit: unit.clone().map(Some),
            unit,
            deferred_unit: None,
            waiting: Linear::IDENTITY,
            mappings: Vec::new(),
            conversion: None,
            warnings: Vec::new(),
            refusal: None,
        }
    }

    pub fn transform(&mut self, transformation: Linear, mapping: Option<&Arc<Mapping>>) {
        self.waiting = self.waiting.then(transformation);
        if self.mappings.len() < limits::MAPPINGS {
            self.mappings.extend(mapping.cloned());
        } else if mapping.is_some() {
            let limit = limits::MAPPINGS;
            self.refuse(format!("it passes over {limit} mappings, the limit"));
        }
    }

    /// From here on the value is a bare number, which takes on the next unit that it meets.
    pub fn drop_unit(&mut self) {
        self.convert_to_deferred();
        self.entry_unit.get_or_insert(None);
        if self.is_relative.take() != Some(true) {
            self.done.offset += self.unit_offset;
        }
        (self.unit, self.unit_offset) = (None, 0.0);
    }

    /// Passes a junction.
    pub fn pass(&mut self, junction: Option<&Unit>) {
        let Some(junction) = junction else { return };
        match &self.unit {
            Some(unit) if self.waiting == Linear::IDENTITY => {
                if let Err(reason) = unit.conversion_to(junction) {
                    self.refuse(reason);
                }
                self.deferred_unit = Some(junction.clone());
            }
            _ => self.end(Some(junction)),
        }
    }

    /// Arrives where the value is used, and does all that has waited.
    pub fn end(&mut self, unit: Option<&Unit>) {
        match unit {
            Some(unit) => self.convert(unit),
            None => self.convert_to_deferred(),
        }
        let waiting = std::mem::replace(&mut self.waiting, Linear::IDENTITY);
        self.apply(waiting);
    }

    /// All that has been done to the value, which is a difference if either end says so.
    pub fn whole(&self, is_relative: Option<bool>) -> Linear {
        let mut whole = self.done;
        if self.is_relative.or(is_relative) != Some(true) {
            whole.offset += self.unit_offset;
        }
        whole
    }

    /// The way from the origin to `port`, whose unit is `unit`, once the flow has ended there.
    pub fn target(self, port: Port, unit: Option<&Unit>) -> Result<Target, String> {
        let is_relative = unit.and_then(|unit| unit.is_relative);
        let target = Target {
            port,
            transformation: self.whole(is_relative),
            unit: self.entry_unit.flatten().map(|mut unit| {
                unit.is_relative = is_relative;
                unit
            }),
            mappings: self.mappings,
        };
        self.refusal.map_or(Ok(target), Err)
    }

    fn convert_to_deferred(&mut self) {
        if let Some(unit) = self.deferred_unit.take() {
            self.convert(&unit);
        }
    }

    fn convert(&mut self, target: &Unit) {
        let mut target = target.clone();
        target.is_relative = None;
        self.deferred_unit = None;
        self.entry_unit.get_or_insert_with(|| Some(target.clone()));
        let Some(unit) = self.unit.replace(target.clone()) else {
            return;
        };
        for warning in [&unit, &target].iter().flat_map(|unit| &unit.contradiction) {
            self.warn(warning.clone());
        }
        match unit.conversion_to(&target) {
            Err(reason) => self.refuse(reason),
            Ok(Linear::IDENTITY) => {}
            Ok(Linear { factor, offset }) => {
                if unit.name == target.name {
                    self.warn(format!(
                        "{unit} is converted to {target}, as its two definitions say"
                    ));
                }
                self.apply(Linear {
                    factor,
                    offset: 0.0,
                });
                self.unit_offset += offset;
                let first = self.conversion.take().map_or(unit.name, |(first, _)| first);
                self.conversion = Some((first, target.name));
            }
        }
    }

    fn apply(&mut self, next: Linear) {
        self.done = self.done.then(next);
        self.unit_offset *= next.factor;
    }

    /// A flow is copied at each junction, so it keeps only its first few warnings.
    fn warn(&mut self, warning: String) {
        if self.warnings.len() < 8 && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    fn refuse(&mut self, reason: String) {
        self.refusal.get_or_insert(reason);
    }
}
