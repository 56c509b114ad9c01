//! Joins the nodes' rows and hands them to the sinks, on a thread that may wait for a slow disk.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use fmi_node::now;
use fmi_node::shm::{Lane, Party, PipeReader, Segment};
use fmi_sim::samples::Samples;

use super::forms::Forms;
use super::sink::{Recorded, Sink};
use fmi_sim::plan::Plan;

/// How long a finished row may lie in its pipe: briefly while rows are coming, longer when not.
const BUSY_NAP: Duration = Duration::from_millis(2);
const IDLE_NAP: Duration = Duration::from_millis(20);

/// What the supervisor and the recorder tell each other.
pub struct Signals {
    /// For each node: every row that it will ever give is in its pipe.
    closed: Vec<AtomicBool>,
    has_failed: AtomicBool,
    segment: Segment,
    first_node: usize,
}

impl Signals {
    pub fn new(plan: &Plan, segment: &Segment, first_node: usize) -> Signals {
        let closed = plan.all_nodes().map(|_| AtomicBool::new(false)).collect();
        Signals {
            closed,
            has_failed: AtomicBool::new(false),
            segment: segment.clone(),
            first_node,
        }
    }

    pub fn close(&self, node: usize) {
        if !self.closed[node].swap(true, SeqCst) {
            self.segment.bell(Party::Recorder(self.first_node)).ring();
        }
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.load(SeqCst)
    }
}

struct Source {
    node: usize,
    pipe: PipeReader,
    /// Where its numbers and texts go in the joined row.
    numbers: Vec<usize>,
    texts: Vec<usize>,
}

pub struct Recorder<'a> {
    plan: &'a Plan,
    signals: &'a Signals,
    sources: Vec<Source>,
    forms: Forms,
    part: Samples,
    numbers: Vec<f64>,
    texts: Vec<String>,
    next_point: Option<u64>,
    recorded: Recorded,
}

impl<'a> Recorder<'a> {
    /// Records the rows that all these nodes finish. Those whose rows arrive joined, in the pipe of
    /// the first, are given together, with the party that writes to that pipe.
    pub fn new(
        plan: &'a Plan,
        signals: &'a Signals,
        nodes: &[(Vec<usize>, Party)],
    ) -> Recorder<'a> {
        let mut positions = vec![(Vec::new(), Vec::new()); plan.nodes.len()];
        let (mut numbers, mut texts) = (Vec::new(), Vec::new());
        for column in &plan.columns {
            if column.base.is_text() {
                positions[column.node].1.push(texts.len());
                texts.push(String::new());
            } else {
                positions[column.node].0.push(numbers.len());
                numbers.push(0.0);
            }
        }
        let source = |&(ref nodes, writer): &(Vec<usize>, Party)| {
            let node = nodes[0];
            let numbers = nodes
                .iter()
                .flat_map(|&it| positions[it].0.clone())
                .collect();
            let texts = nodes
                .iter()
                .flat_map(|&it| positions[it].1.clone())
                .collect();
            Source {
                node,
                pipe: PipeReader::new(&signals.segment, Lane::Rows(node), writer),
                numbers,
                texts,
            }
        };
        let sources = nodes.iter().map(source).collect();
        Recorder {
            plan,
            signals,
            sources,
            forms: Forms::new(&plan.columns),
            part: Samples::default(),
            numbers,
            texts,
            next_point: Some(0),
            recorded: Recorded::default(),
        }
    }

    /// For a run that is resumed at this point of the grid.
    pub fn starting_at(mut self, point: u64) -> Recorder<'a> {
        let timing = &self.plan.timing;
        self.next_point = Some(timing.grid.row_from(point, timing.steps_per_row));
        self
    }

    /// Runs until every node is closed.
    pub fn run(mut self, sinks: &mut [&mut dyn Sink]) -> (Recorded, io::Result<()>) {
        let result = self.record(sinks);
        if result.is_err() {
            self.signals.has_failed.store(true, SeqCst);
            self.signals
                .segment
                .bell(Party::Supervisor(self.signals.first_node))
                .ring();
        }
        // A node that has run past the last row must not be left waiting for room.
        let bell = self
            .signals
            .segment
            .bell(Party::Recorder(self.signals.first_node));
        while let (seen, false) = (
            bell.count(),
            self.sources
                .iter()
                .all(|source| self.signals.closed[source.node].load(SeqCst)),
        ) {
            self.sources
                .iter_mut()
                .for_each(|source| drop(source.pipe.take_bytes()));
            bell.sleep(seen, Some(now() + IDLE_NAP));
        }
        (self.recorded, result)
    }

    fn record(&mut self, sinks: &mut [&mut dyn Sink]) -> io::Result<()> {
        let signals = self.signals;
        let (bell, grid) = (
            signals.segment.bell(Party::Recorder(signals.first_node)),
            self.plan.timing.grid,
        );
        loop {
            let (seen, before) = (bell.count(), self.recorded.rows);
            let is_over = self.sources.iter_mut().any(|source| {
                signals.closed[source.node].load(SeqCst) && !source.pipe.has_message()
            });
            while let Some(point) = self.next_point.filter(|_| {
                self.sources
                    .iter_mut()
                    .all(|source| source.pipe.has_message())
            }) {
                self.join_row()
                    .ok_or_else(|| io::Error::other("a node gave a malformed row"))?;
                let time = grid.time(point);
                sinks
                    .iter_mut()
                    .try_for_each(|sink| sink.row(time, &self.numbers, &self.texts))?;
                self.recorded = Recorded {
                    rows: self.recorded.rows + 1,
                    last_time: Some(time),
                };
                self.next_point = grid.row_after(point, self.plan.timing.steps_per_row);
            }
            sinks.iter_mut().try_for_each(|sink| sink.flush())?;
            if is_over || self.next_point.is_none() {
                return Ok(());
            }
            bell.sleep(
                seen,
                Some(
                    now()
                        + if self.recorded.rows > before {
                            BUSY_NAP
                        } else {
                            IDLE_NAP
                        },
                ),
            );
        }
    }

    fn join_row(&mut self) -> Option<()> {
        for source in &mut self.sources {
            self.part
                .decode(source.pipe.receive()?)
                .filter(|()| self.part.numbers.len() == source.numbers.len())?;
            for (&position, &number) in source.numbers.iter().zip(&self.part.numbers) {
                self.numbers[position] = number;
            }
            for (&position, text) in source
                .texts
                .iter()
                .zip(self.part.text.split(|&byte| byte == 0))
            {
                self.forms.put_text(text, position, &mut self.texts);
            }
        }
        self.forms.finish(&mut self.numbers, &mut self.texts);
        Some(())
    }
}
