//! The events from other FMUs that wait for their time.
//!
//! They come as the text that `departures` writes. A master puts `from RANK DELAY FIELD...;` before
//! each sender's events. Of simultaneous events, those of the lower rank go first. Each field of the
//! message is the sender's value at a position, where 0 is the event's time; or that as
//! `POSITION,FACTOR,OFFSET`; or `-` for the value of the field's own FMI input.

use alloc::collections::VecDeque;
use core::cmp::Ordering;

use super::builtins::Result;
use super::context::{instant_of, later};
use super::departures::{MAX_EVENTS, OVERFLOW, Stamp};
use super::model::{Port, Scalar, Value};
use crate::kit::prelude::*;
use crate::kit::{Saved, Snapshot};

#[derive(Default)]
pub struct Arrival {
    /// With the sender's delay added to the time.
    pub stamp: Stamp,
    pub rank: u64,
    pub port: usize,
    pub message: Vec<Value>,
}

impl Arrival {
    /// Orders the events of one instant.
    fn priority(&self) -> (u64, u64, u64, usize) {
        (self.rank, self.stamp.transition, self.stamp.part, self.port)
    }

    /// Events that one transition sent arrive together, as they do within one FMU.
    pub fn is_sent_with(&self, other: &Self) -> bool {
        let origin = |event: &Self| (event.rank, event.stamp.transition, event.stamp.time);
        origin(self) == origin(other)
    }
}

#[derive(Clone, Copy)]
enum Field {
    Sent(usize),
    Scaled(usize, f64, f64),
    Input,
}

struct Sender {
    rank: u64,
    delay: f64,
    fields: Vec<Field>,
}

impl Sender {
    fn parse(header: &str, port: &Port) -> Option<Self> {
        let field = |word: &str| match *Vec::from_iter(word.split(',')) {
            ["-"] => Some(Field::Input),
            [at] => Some(Field::Sent(at.parse().ok()?)),
            [at, factor, offset] => Some(Field::Scaled(
                at.parse().ok()?,
                factor.parse().ok()?,
                offset.parse().ok()?,
            )),
            _ => None,
        };
        let mut words = header.split_ascii_whitespace();
        let sender = Self {
            rank: words.next()?.parse().ok()?,
            delay: finite(words.next()?)?,
            fields: words.map(field).collect::<Option<_>>()?,
        };
        (sender.fields.len() == port.scalars.len()).then_some(sender)
    }

    fn event(&self, text: &str, port: &Port, inputs: &[Value]) -> Option<(Stamp, Vec<Value>)> {
        let mut words = text.split_ascii_whitespace();
        let (time, number) = (words.next()?, words.next()?);
        let (time, lost) = time.split_once('~').unwrap_or((time, "0"));
        let (transition, part) = number.split_once('.').unwrap_or((number, "0"));
        let mut stamp = Stamp {
            time: finite(time)?,
            lost: finite(lost)?,
            transition: transition.parse().ok()?,
            part: part.parse().ok()?,
        };
        if self.delay != 0.0 {
            (stamp.time, stamp.lost) = later(stamp.time, self.delay + stamp.lost);
        }
        let sent = |at: usize| match at {
            0 => Some(time),
            _ => words.clone().nth(at - 1),
        };
        let value = |((field, &(_, scalar)), input): ((&Field, _), &Value)| match *field {
            Field::Input => Some(*input),
            Field::Sent(at) => parse_scalar(sent(at)?, scalar),
            Field::Scaled(at, factor, offset) => {
                let scaled = sent(at)?.parse::<f64>().ok()? * factor + offset;
                matches!(scalar, Scalar::Real).then_some(Value::Real(scaled))
            }
        };
        let message = self.fields.iter().zip(port.scalars).zip(inputs).map(value);
        Some((stamp, message.collect::<Option<_>>()?))
    }
}

fn finite(word: &str) -> Option<f64> {
    word.parse().ok().filter(|number: &f64| number.is_finite())
}

fn parse_scalar(word: &str, scalar: Scalar) -> Option<Value> {
    match scalar {
        Scalar::Real => word.parse().ok().map(Value::Real),
        Scalar::Int => word.parse().ok().map(Value::Int),
        Scalar::Bool => matches!(word, "0" | "1").then_some(Value::Bool(word == "1")),
        Scalar::Enum(variants) => {
            let is_variant = |number: &i64| (1..=variants.len() as i64).contains(number);
            word.parse().ok().filter(is_variant).map(Value::Int)
        }
    }
}

/// In the order in which they are to be delivered.
#[derive(Default)]
pub struct Arrivals(pub VecDeque<Arrival>);

impl Arrivals {
    pub fn next_time(&self) -> f64 {
        self.0.front().map_or(f64::INFINITY, |next| next.stamp.time)
    }

    /// Adds the events in `text`, for the port at `index`, whose FMI inputs hold `inputs`.
    pub fn read(&mut self, text: &str, index: usize, port: &Port, inputs: &[Value]) -> Result<()> {
        let name = port.name;
        let mut sender = Sender {
            rank: 0,
            delay: 0.0,
            fields: (1..=inputs.len()).map(Field::Sent).collect(),
        };
        for item in text.split(';').map(str::trim).filter(|it| !it.is_empty()) {
            let unreadable = || {
                format!(
                    "events({name}) holds `{item}`, which is not `TIME NUMBER` and the {} value(s) \
                     of this port",
                    inputs.len()
                )
            };
            if item == OVERFLOW {
                return Err(format!(
                    "`{name}` was sent over {MAX_EVENTS} events in one step; use a shorter step"
                )
                .into());
            } else if let Some(header) = item.strip_prefix("from ") {
                sender = Sender::parse(header, port).ok_or_else(unreadable)?;
            } else {
                let (stamp, message) = sender.event(item, port, inputs).ok_or_else(unreadable)?;
                self.0.push_back(Arrival {
                    stamp,
                    rank: sender.rank,
                    port: index,
                    message,
                });
            }
        }
        Ok(())
    }

    /// Orders them by time, and those of one instant by sender and then as they were sent.
    pub fn sort(&mut self) {
        // One instance of the sort serves both orders, since each adds to every model's build time.
        type Order = fn(&Arrival, &Arrival) -> Ordering;
        let sort = |events: &mut [Arrival], order: Order| events.sort_by(order);
        let all = self.0.make_contiguous();
        sort(all, |a, b| a.stamp.time.total_cmp(&b.stamp.time));
        for instant in all.chunk_by_mut(|a, b| b.stamp.time <= instant_of(a.stamp.time)) {
            sort(instant, |a, b| a.priority().cmp(&b.priority()));
        }
    }
}

impl Saved for Arrival {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        snapshot.visit(&mut self.stamp);
        snapshot.visit(&mut self.rank);
        snapshot.visit(&mut self.port);
        snapshot.visit(&mut self.message);
    }
}
