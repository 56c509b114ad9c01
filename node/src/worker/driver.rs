//! Carries a stepper's samples over the transports, and its rows to the recorder.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fmi_sim::samples::Samples;
use fmi_sim::stepper::{Event, Progress, Stepper, Timing};

use crate::now;
use crate::protocol::Starvation;
use crate::shm::{Lane, Party, PipeWriter, Segment};
use crate::transport::Transports;

/// Why [`Driver::advance`] returned.
pub enum Pause {
    /// The bell has rung, or a step has ended that the caller should look at.
    Interrupted,
    Event(Event),
    Save,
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

pub struct Driver {
    pub stepper: Stepper,
    pub transports: Transports,
    segment: Segment,
    node: usize,
    rows: PipeWriter,
    row: Samples,
    /// The next step waits for this much room, so that a finished row never has to.
    row_bytes: usize,
    outboxes: Vec<Outbox>,
    arrivals: u64,
    was_quick: bool,
}

impl Driver {
    pub fn new(
        stepper: Stepper,
        transports: Transports,
        segment: Segment,
        (node, recorder): (usize, usize),
    ) -> Driver {
        Driver {
            outboxes: vec![Outbox::default(); stepper.engine.schedule().outlets.len()],
            rows: PipeWriter::new(&segment, Lane::Rows(node), Party::Recorder(recorder)),
            stepper,
            transports,
            segment,
            node,
            row: Samples::default(),
            row_bytes: 0,
            arrivals: 0,
            was_quick: false,
        }
    }

    pub fn receive(&mut self) -> io::Result<()> {
        let mut deliver = |inlet, samples: &Samples| {
            self.arrivals += 1;
            self.stepper.engine.handle_samples(inlet, samples);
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
        if !self.rows.has_room(self.row_bytes) {
            return Ok(Pause::Wait(None));
        }
        loop {
            match self.stepper.poll(&now) {
                Progress::Event(event) => return Ok(Pause::Event(event)),
                Progress::Send { outlet } => self.send(outlet)?,
                Progress::Record => {
                    self.row.clear();
                    let engine = &self.stepper.engine;
                    self.row.push(&engine.schedule().row, &engine.values);
                    self.row_bytes = self.rows.post(|out| self.row.encode(out));
                    if !self.rows.has_room(self.row_bytes) {
                        return Ok(Pause::Wait(None));
                    }
                }
                Progress::Stepped => {
                    if self.end_step() || self.segment.bell(Party::Node(self.node)).count() != seen
                    {
                        return Ok(Pause::Interrupted);
                    }
                }
                Progress::Substep => {
                    self.segment.node(self.node).steps.fetch_add(1, Relaxed);
                    if self.segment.bell(Party::Node(self.node)).count() != seen {
                        return Ok(Pause::Interrupted);
                    }
                }
                Progress::Save => return Ok(Pause::Save),
                Progress::Await { inlet } => return Ok(Pause::Await { inlet }),
                Progress::Wait(until) => return Ok(Pause::Wait(until)),
                Progress::Finished => return Ok(Pause::Finished),
            }
        }
    }

    #[inline]
    fn send(&mut self, outlet: usize) -> io::Result<()> {
        let engine = &self.stepper.engine;
        let plan = &engine.schedule().outlets[outlet];
        // An adaptive node's reader wants every event but only the latest value.
        if engine.is_adaptive()
            && !plan.slots.has_events(&engine.values)
            && self.transports.is_congested(outlet)
        {
            return Ok(());
        }
        let outbox = &mut self.outboxes[outlet];
        outbox.held.push(&plan.slots, &self.stepper.engine.values);
        outbox.count += 1;
        if outbox.count >= plan.batch || !self.stepper.is_quick() {
            outbox.send(outlet, &mut self.transports)?;
        } else if self.transports.deposit(outlet, &outbox.held) {
            outbox.held.clear();
        }
        Ok(())
    }

    /// Returns whether the step calls for a look: it changed the verdict on speed, or was paced.
    #[inline]
    pub fn end_step(&mut self) -> bool {
        let (board, span) = (self.segment.node(self.node), self.stepper.engine.span());
        board.steps.store(self.stepper.engine.steps(), Relaxed);
        board.point.store(self.stepper.engine.point(), Relaxed);
        board.time.set(span.to);
        board.step_size.set(span.size);
        let is_paced = self.stepper.engine.schedule().pacing.is_some();
        if is_paced {
            let lag = self.stepper.lag();
            board.lag.set(lag);
            board.worst_lag.set(lag.max(board.worst_lag.get()));
            for (model, _, worst) in self.stepper.costs() {
                self.segment.model(model).worst_cost.set(worst);
            }
        }
        let is_quick = self.stepper.is_quick();
        std::mem::replace(&mut self.was_quick, is_quick) != is_quick || is_paced
    }

    pub fn starvation(&self, inlet: usize) -> Starvation {
        let schedule = self.stepper.engine.schedule();
        let outlets = schedule.outlets.iter().zip(&self.outboxes);
        let sent = outlets.map(|(outlet, outbox)| (outlet.channel, outbox.sent));
        let loaded = self.stepper.engine.loaded(inlet);
        Starvation {
            awaited: (schedule.inlets[inlet].channel, loaded),
            sent: sent.collect(),
            arrivals: self.arrivals,
        }
    }

    pub fn timing(&self) -> Timing {
        Timing {
            dropped_samples: self.transports.dropped(),
            ..self.stepper.timing(now())
        }
    }
}
