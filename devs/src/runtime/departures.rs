//! The events that leave the FMU, and the text in which they travel.
//!
//! An event is `TIME NUMBER VALUE...;`, as in `0.35 7.0 41;`. `TIME~LOST` adds what rounding took
//! from the time. The number counts the FMU's transitions and, after the dot, the events of one
//! transition, so it orders the events of all ports.

use core::fmt::Write;

use super::model::Value;
use crate::kit::prelude::*;
use crate::kit::{Saved, Snapshot};

/// Bounds the memory of a long step, whose events may have no reader.
pub const MAX_EVENTS: usize = 1_000_000;
/// Stands in the text for a step's events if there were more than that.
pub const OVERFLOW: &str = "overflow";

#[derive(Clone, Copy, Default)]
pub struct Stamp {
    pub time: f64,
    pub lost: f64,
    pub transition: u64,
    pub part: u64,
}

/// What the top model has sent on one port.
#[derive(Default)]
pub struct Departures {
    pub count: i64,
    /// The time and message of the latest.
    pub time: f64,
    pub message: Vec<Value>,
    /// Those of this step, with their messages end to end.
    stamps: Vec<Stamp>,
    messages: Vec<Value>,
}

impl Departures {
    pub fn begin_step(&mut self) {
        self.stamps.clear();
        self.messages.clear();
    }

    pub fn add(&mut self, stamp: Stamp, message: &[Value]) {
        (self.count, self.time) = (self.count + 1, stamp.time);
        message.clone_into(&mut self.message);
        if self.stamps.len() <= MAX_EVENTS {
            self.stamps.push(stamp);
            self.messages.extend_from_slice(message);
        }
    }

    /// Writes the events of this step.
    pub fn write(&self, text: &mut String) -> core::fmt::Result {
        if self.stamps.len() > MAX_EVENTS {
            return write!(text, "{OVERFLOW};");
        }
        let width = self.message.len();
        for (at, stamp) in self.stamps.iter().enumerate() {
            write!(text, "{:?}", stamp.time)?;
            if stamp.lost != 0.0 {
                write!(text, "~{:?}", stamp.lost)?;
            }
            write!(text, " {}.{}", stamp.transition, stamp.part)?;
            for value in &self.messages[at * width..][..width] {
                match value {
                    Value::Bool(flag) => write!(text, " {}", u8::from(*flag))?,
                    Value::Int(number) => write!(text, " {number}")?,
                    Value::Real(number) => write!(text, " {number:?}")?,
                }
            }
            text.push(';');
        }
        Ok(())
    }
}

impl Saved for Stamp {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        snapshot.visit(&mut self.time);
        snapshot.visit(&mut self.lost);
        snapshot.visit(&mut self.transition);
        snapshot.visit(&mut self.part);
    }
}

impl Saved for Departures {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        snapshot.visit(&mut self.count);
        snapshot.visit(&mut self.time);
        snapshot.visit(&mut self.message);
        snapshot.visit(&mut self.stamps);
        snapshot.visit(&mut self.messages);
    }
}
