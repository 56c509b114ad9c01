//! Carries out what the engine asks for, on real models and transports.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::bank::{Bank, Event, Turn};
use super::meter::Meter;
use crate::now;
use crate::protocol::{Starvation, Timing};
use crate::shm::{Lane, Party, PipeWriter, Segment};
use crate::transport::Transports;
use fmi_sim::engine::{Action, Engine};
use fmi_sim::samples::Samples;
use fmi_sim::schedule::Table;

/// Why [`Stepper::advance`] returned.
pub enum Pause {
    /// The bell has rung, or a step has ended that the caller should look at.
    Interrupted,
    Event(Event),
    Await {
        inlet: usize,
    },
    /// Until the bell rings, or this time, which is to be met closely.
    Wait(Option<Duration>),
    Finished,
}

#[derive(Clone, Default)]
struct Outbox {
    /// The samples that wait to travel together, and their number.
    held: Samples,
    count: usize,
    sent: u64,
}

impl Outbox {
    #[inline]
    fn send(&mut self, outlet: usize, transports: &mut Transports) -> io::Result<()> {
        transports.send(outlet, &self.held)?;
        self.held.clear();
        self.sent += std::mem::take(&mut self.count) as u64;
        Ok(())
    }
}

pub struct Stepper {
    pub engine: Engine,
    pub bank: Bank,
    pub meter: Meter,
    pub transports: Transports,
    segment: Segment,
    node: usize,
    table: Table,
    table_row: usize,
    rows: PipeWriter,
    row: Samples,
    /// The next step waits for this much room, so that a finished row never has to.
    row_bytes: usize,
    outboxes: Vec<Outbox>,
    arrivals: u64,
    weight: Option<f64>,
    pace: f64,
    events: Vec<Event>,
}

impl Stepper {
    pub fn new(
        engine: Engine,
        bank: Bank,
        meter: Meter,
        transports: Transports,
        table: Table,
        segment: Segment,
        (node, recorder): (usize, usize),
    ) -> Stepper {
        Stepper {
            pace: engine
                .schedule()
                .pacing
                .map_or(0.0, |pacing| 1.0 / pacing.factor),
            outboxes: vec![Outbox::default(); engine.schedule().outlets.len()],
            arrivals: 0,
            rows: PipeWriter::new(&segment, Lane::Rows(node), Party::Recorder(recorder)),
            engine,
            bank,
            meter,
            transports,
            segment,
            node,
            table,
            table_row: 0,
            row: Samples::default(),
            row_bytes: 0,
            weight: None,
            events: Vec::new(),
        }
    }

    pub fn receive(&mut self) -> io::Result<()> {
        let mut deliver = |inlet, samples: &Samples| {
            self.arrivals += 1;
            self.engine.handle_samples(inlet, samples);
        };
        self.transports.poll(&mut deliver)
    }

    /// Sends what was held back, and tells whether every row has been handed over.
    pub fn flush(&mut self) -> io::Result<bool> {
        for (outlet, outbox) in self.outboxes.iter_mut().enumerate() {
            if outbox.count > 0 {
                outbox.send(outlet, &mut self.transports)?;
            }
        }
        Ok(self.rows.flush())
    }

    /// Steps until there is a reason not to. `seen` is the count of the node's bell.
    pub fn advance(&mut self, seen: u32) -> io::Result<Pause> {
        if !self.events.is_empty() {
            return Ok(Pause::Event(self.events.remove(0)));
        }
        if !self.rows.has_room(self.row_bytes) {
            return Ok(Pause::Wait(None));
        }
        loop {
            match self.engine.poll(now) {
                Action::Begin => {
                    self.weight = self.meter.begin();
                    self.table.sample(
                        self.engine.time(),
                        &mut self.table_row,
                        &mut self.engine.values,
                    );
                }
                Action::Step(stage) => {
                    let (span, point) = (self.engine.span(), self.engine.point());
                    let (grid, slots) = self.engine.grid_and_values();
                    self.bank.step(
                        stage,
                        &Turn {
                            grid,
                            span,
                            point,
                            weight: self.weight,
                            pace: self.pace,
                        },
                        slots,
                        &mut self.events,
                    );
                    if !self.events.is_empty() {
                        return Ok(Pause::Interrupted);
                    }
                }
                Action::Send { outlet } => self.send(outlet)?,
                Action::Record => {
                    self.row.clear();
                    self.row
                        .push(&self.engine.schedule().row, &self.engine.values);
                    self.row_bytes = self.rows.post(|out| self.row.encode(out));
                    if !self.rows.has_room(self.row_bytes) {
                        return Ok(Pause::Wait(None));
                    }
                }
                Action::End => {
                    if self.end_step() || self.segment.bell(Party::Node(self.node)).count() != seen
                    {
                        return Ok(Pause::Interrupted);
                    }
                }
                Action::Await { inlet } => return Ok(Pause::Await { inlet }),
                Action::Wait(until) => return Ok(Pause::Wait(until)),
                Action::Finished => return Ok(Pause::Finished),
            }
        }
    }

    #[inline]
    fn send(&mut self, outlet: usize) -> io::Result<()> {
        // An adaptive node's reader wants only the latest value, so none need pile up.
        if self.engine.is_adaptive() && self.transports.is_congested(outlet) {
            return Ok(());
        }
        let outbox = &mut self.outboxes[outlet];
        let plan = &self.engine.schedule().outlets[outlet];
        outbox.held.push(&plan.slots, &self.engine.values);
        outbox.count += 1;
        if outbox.count >= plan.batch || !self.meter.is_quick() {
            outbox.send(outlet, &mut self.transports)?;
        } else if self.transports.deposit(outlet, &outbox.held) {
            outbox.held.clear();
        }
        Ok(())
    }

    /// Returns whether the step calls for a look: it changed the verdict on speed, or was paced.
    #[inline]
    fn end_step(&mut self) -> bool {
        let (board, span) = (self.segment.node(self.node), self.engine.span());
        board.steps.store(self.engine.steps(), Relaxed);
        board.point.store(self.engine.point(), Relaxed);
        board.time.set(span.to);
        board.step_size.set(span.size);
        let was_quick = self.meter.is_quick();
        if let Some(weight) = self.weight {
            let cost = self.bank.take_step_cost();
            self.meter.end(cost, weight);
            self.engine.handle_step_cost(cost);
        }
        let deadline = self.engine.deadline();
        if let Some(deadline) = deadline {
            self.meter.end_paced(span.lateness, deadline);
            let lag = self.lag();
            board.lag.set(lag);
            board.worst_lag.set(lag.max(board.worst_lag.get()));
        }
        deadline.is_some() || was_quick != self.meter.is_quick()
    }

    fn lag(&self) -> f64 {
        self.engine.span().lateness.as_secs_f64()
            * self
                .engine
                .schedule()
                .pacing
                .map_or(0.0, |pacing| pacing.factor)
    }

    pub fn starvation(&self, inlet: usize) -> Starvation {
        let schedule = self.engine.schedule();
        let outlets = schedule.outlets.iter().zip(&self.outboxes);
        Starvation {
            awaited: (schedule.inlets[inlet].channel, self.engine.loaded(inlet)),
            sent: outlets
                .map(|(outlet, outbox)| (outlet.channel, outbox.sent))
                .collect(),
            arrivals: self.arrivals,
        }
    }

    pub fn timing(&self) -> Timing {
        Timing {
            time: self.engine.time(),
            steps: self.engine.steps(),
            step_size: self.engine.span().size,
            lag: self.lag(),
            dropped_samples: self.transports.dropped(),
            ..self.meter.timing()
        }
    }
}
