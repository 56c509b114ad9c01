//! Classic DEVS over a flat network: one imminent instance fires at a time, by priority.

use super::agenda::Agenda;
use super::builtins::Result;
use super::context::Context;
use super::departures::{Departures, Stamp};
use super::model::{Atomic, Outbox, Pin, Value, Variable};
use super::network::{Network, Target};
use super::trace::{self, Trace};
use crate::kit::prelude::*;
use crate::kit::{Saved, Snapshot, Trend};

pub struct Instance {
    model: Box<dyn Atomic>,
    cx: Context,
    /// When its time advance runs out.
    due: f64,
    first_output: usize,
    /// It has state events or feeds a signal, so a transition has more to update.
    is_hybrid: bool,
    /// It was still firing after time had stood still for too long.
    is_looping: bool,
    /// Its variables that feed signals, each with its pin.
    wires: Box<[(usize, usize)]>,
}

pub struct Engine {
    pub network: Network,
    pub now: f64,
    /// The length of the communication step, which gives "no time at all" a scale.
    pub span: f64,
    pub agenda: Agenda,
    pub sent: Vec<Departures>,
    /// How many internal transitions have fired, and the latest event that left the FMU.
    transitions: u64,
    latest: Stamp,
    /// The pins of the signals that change during this step, with their trends at its start.
    pub trends: Vec<(usize, Trend)>,
    pub step_start: f64,
    instances: Vec<Instance>,
    /// The last time that counts as now.
    instant: f64,
    /// When time last moved noticeably, and how many transitions have fired since.
    standstill: (f64, usize),
}

impl Engine {
    pub fn new(network: Network, now: f64, seed: i32) -> Self {
        let instances = network.members.iter().map(|member| {
            let component = member.component;
            let wire = |(index, variable): (usize, &Variable)| {
                let pin = component.pin(Pin::Variable(index));
                let is_input = matches!(variable, Variable::Signal(_));
                (!is_input && !network.routes(pin).is_empty()).then_some((index, pin))
            };
            let variables = component.model.variables.iter().enumerate();
            let wires: Box<[_]> = variables.filter_map(wire).collect();
            Instance {
                model: (member.create)(member.index),
                cx: Context::new(now, member.index, seed, &member.name),
                due: f64::INFINITY,
                first_output: component.pin(Pin::Output(0)),
                is_hybrid: component.model.flow.is_some() || !wires.is_empty(),
                is_looping: false,
                wires,
            }
        });
        Self {
            now,
            span: 0.0,
            agenda: Agenda::new(network.members.len()),
            sent: Vec::from_iter(network.outputs.iter().map(|_| Departures::default())),
            transitions: 0,
            latest: Stamp::default(),
            trends: Vec::new(),
            step_start: now,
            instances: instances.collect(),
            instant: now,
            standstill: (now, 0),
            network,
        }
    }

    /// Enters the initial phases, once the parameters and inputs are set.
    pub fn start(&mut self) -> Result<()> {
        let all = 0..self.instances.len();
        for id in all.clone() {
            self.with(id, |model, cx| model.start(cx))?;
            self.feed_signals(id)?;
        }
        for id in all {
            self.instances[id].due = self.with(id, |model, cx| model.enter(cx, 0.0))?;
            self.reconsider(id)?;
        }
        Ok(())
    }

    /// Runs some of an instance's code at the present time, and says where a fault arose.
    #[inline(always)]
    pub fn with<T>(
        &mut self,
        id: usize,
        call: impl FnOnce(&mut dyn Atomic, &mut Context) -> Result<T>,
    ) -> Result<T> {
        let Instance { model, cx, .. } = &mut self.instances[id];
        cx.now = self.now;
        call(&mut **model, cx).map_err(|why| blame(&self.network.members[id].name, cx, &why))
    }

    pub fn get(&mut self, at: Target) -> Result<Value> {
        self.with(at.instance as usize, |model, cx| {
            model.get(cx, at.index as usize)
        })
    }

    pub fn set(&mut self, at: Target, value: Value) {
        let model = &mut self.instances[at.instance as usize].model;
        model.set(at.index as usize, value);
    }

    /// Sets the clock, and the signals that follow it.
    #[inline]
    pub fn move_to(&mut self, time: f64) {
        self.now = time;
        for at in 0..self.trends.len() {
            let (pin, trend) = self.trends[at];
            let value = trend.value_after(time - self.step_start);
            self.feed(pin, Value::Real(value));
        }
    }

    pub fn feed(&mut self, pin: usize, value: Value) {
        for route in self.network.routes(pin) {
            self.set(self.network.targets[route], value);
        }
    }

    pub fn feed_signals(&mut self, id: usize) -> Result<()> {
        for wire in 0..self.instances[id].wires.len() {
            let (variable, pin) = self.instances[id].wires[wire];
            let value = self.with(id, |model, cx| model.get(cx, variable))?;
            self.feed(pin, value);
        }
        Ok(())
    }

    /// Schedules an instance now if a state event holds, and otherwise for its timeout.
    pub fn reconsider(&mut self, id: usize) -> Result<()> {
        let holds = self.with(id, |model, cx| model.has_state_event(cx))?;
        let due = self.instances[id].due;
        let time = if holds { self.now } else { due };
        self.agenda.schedule(id, time, self.instant);
        Ok(())
    }

    /// Reconsiders each instance that the signal at `pin` feeds.
    pub fn reconsider_readers(&mut self, pin: usize) -> Result<()> {
        let mut routes = self.network.routes(pin);
        routes.try_for_each(|route| self.reconsider(self.network.targets[route].instance as usize))
    }

    /// Makes the state events due that `instances` have at a time just located. Locating one is
    /// as much work as many transitions, so an endless run of them is given up sooner.
    pub fn located(&mut self, mut instances: impl Iterator<Item = usize>) -> Result<()> {
        self.standstill.1 += 100;
        instances.try_for_each(|id| self.reconsider(id))
    }

    /// Forgets the transitions so far, which were no loop.
    pub fn excuse_standstill(&mut self) {
        self.standstill = (self.now, 0);
    }

    /// Fires, at the present time, everything that is due up to `instant`.
    pub fn settle(&mut self, instant: f64, outbox: &mut Outbox, trace: Trace) -> Result<()> {
        // Events that crowd ever closer together never get past a point either.
        if self.now - self.standstill.0 > (1e-9 * self.span).max(1e-12 * self.now.abs()) {
            self.excuse_standstill();
        }
        let limit = 1_000_000 + 1000 * self.instances.len();
        let watched = 1000 + 10 * self.instances.len();
        self.instant = instant;
        self.agenda.release(self.instant);
        while let Some(id) = self.agenda.first_due() {
            self.standstill.1 += 1;
            if self.standstill.1 > limit {
                self.instances[id].is_looping = true;
            }
            self.fire(id, outbox, trace)?;
            if self.standstill.1 > limit + watched {
                return Err(self.zero_time_loop());
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn fire(&mut self, id: usize, outbox: &mut Outbox, trace: Trace) -> Result<()> {
        outbox.sent.clear();
        outbox.values.clear();
        let (due, first_output) = (self.instances[id].due, self.instances[id].first_output);
        let timed_out = due <= self.instant;
        let lost = match timed_out {
            true => due - self.now + self.instances[id].cx.lost,
            false => 0.0,
        };
        let due = self.with(id, |model, cx| model.fire(cx, lost, timed_out, outbox))?;
        self.transitions += 1;
        if let Some(log) = trace {
            let (member, cx) = (&self.network.members[id], &self.instances[id].cx);
            trace::internal(log, member, cx, outbox);
        }
        self.conclude(id, due)?;
        for (port, values) in &outbox.sent {
            let message = &outbox.values[values.clone()];
            self.deliver(first_output + port, message, lost, trace)?;
        }
        Ok(())
    }

    /// `lost` is what rounding took from the time of the event.
    #[inline(always)]
    pub fn deliver(
        &mut self,
        pin: usize,
        message: &[Value],
        lost: f64,
        trace: Trace,
    ) -> Result<()> {
        for route in self.network.routes(pin) {
            let target = self.network.targets[route];
            let (id, port) = (target.instance as usize, target.index as usize);
            if target.instance == Target::OUTSIDE {
                self.depart(port, message, lost);
                continue;
            }
            let due = self.instances[id].due;
            let due = self.with(id, |model, cx| model.receive(cx, lost, due, port, message))?;
            if let Some(log) = trace {
                let (member, cx) = (&self.network.members[id], &self.instances[id].cx);
                trace::external(log, member, cx, (port, message), due.is_none());
            }
            if let Some(due) = due {
                self.conclude(id, due)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn depart(&mut self, port: usize, message: &[Value], lost: f64) {
        let is_further = self.latest.transition == self.transitions;
        self.latest = Stamp {
            time: self.now,
            lost,
            transition: self.transitions,
            part: if is_further { self.latest.part + 1 } else { 0 },
        };
        let width = self.network.outputs[port].scalars.len();
        self.sent[port].add(self.latest, &message[..width]);
    }

    #[inline(always)]
    fn conclude(&mut self, id: usize, due: f64) -> Result<()> {
        let instance = &mut self.instances[id];
        instance.due = due;
        if instance.is_hybrid {
            return self.conclude_hybrid(id);
        }
        self.agenda.schedule(id, due, self.instant);
        Ok(())
    }

    #[inline(never)]
    fn conclude_hybrid(&mut self, id: usize) -> Result<()> {
        self.feed_signals(id)?;
        for wire in 0..self.instances[id].wires.len() {
            self.reconsider_readers(self.instances[id].wires[wire].1)?;
        }
        self.reconsider(id)
    }

    #[cold]
    fn zero_time_loop(&self) -> Box<str> {
        const NAMED: usize = 10;
        let looping = (0..self.instances.len()).filter(|id| self.instances[*id].is_looping);
        let mut names = String::new();
        for id in looping.clone().take(NAMED) {
            let (name, cx) = (&self.network.members[id].name, &self.instances[id].cx);
            names += &format!("{name} ({}), ", cx.fired.get());
        }
        let has_more = looping.count() > NAMED;
        let more = if has_more { " and others" } else { "" };
        format!(
            "zero-time loop at t = {}: {}{more} fired over and over while time stood still; give \
             one phase a positive advance, or make the action end the `when` condition",
            self.now,
            names.trim_end_matches(", "),
        )
        .into()
    }
}

#[cold]
fn blame(name: &str, cx: &Context, why: &str) -> Box<str> {
    format!("{name} at t = {}, in {}: {why}", cx.now, cx.element.get()).into()
}

impl Saved for Engine {
    fn visit(&mut self, snapshot: &mut Snapshot) {
        snapshot.visit(&mut self.now);
        snapshot.visit(&mut self.span);
        snapshot.visit(&mut self.agenda);
        snapshot.visit(&mut self.sent[..]);
        snapshot.visit(&mut self.transitions);
        snapshot.visit(&mut self.latest);
        snapshot.visit(&mut self.instant);
        snapshot.visit(&mut self.standstill);
        for instance in &mut self.instances {
            instance.model.visit_state(snapshot);
            snapshot.visit(&mut instance.cx);
            snapshot.visit(&mut instance.due);
            snapshot.visit(&mut instance.is_looping);
        }
    }
}
