//! Joins the nodes' rows and hands them to the sinks, on a thread that may wait for a slow disk.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use fmi_node::now;
use fmi_node::shm::{Bell, Lane, Party, PipeReader, Segment};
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
            self.bell().ring();
        }
    }

    fn is_closed(&self, source: &Source) -> bool {
        self.closed[source.node].load(SeqCst)
    }

    fn bell(&self) -> &Bell {
        self.segment.bell(Party::Recorder(self.first_node))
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
            let positions = nodes.iter().map(|&node| &positions[node]);
            Source {
                node: nodes[0],
                pipe: PipeReader::new(&signals.segment, Lane::Rows(nodes[0]), writer),
                numbers: positions.clone().flat_map(|it| it.0.clone()).collect(),
                texts: positions.flat_map(|it| it.1.clone()).collect(),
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
        let (signals, result) = (self.signals, self.record(sinks));
        if result.is_err() {
            signals.has_failed.store(true, SeqCst);
            let supervisor = Party::Supervisor(signals.first_node);
            signals.segment.bell(supervisor).ring();
        }
        // A node that has run past the last row must not be left waiting for room.
        loop {
            let seen = signals.bell().count();
            if self.sources.iter().all(|source| signals.is_closed(source)) {
                return (self.recorded, result);
            }
            for source in &mut self.sources {
                source.pipe.take_bytes();
            }
            signals.bell().sleep(seen, Some(now() + IDLE_NAP));
        }
    }

    fn record(&mut self, sinks: &mut [&mut dyn Sink]) -> io::Result<()> {
        let (signals, timing) = (self.signals, &self.plan.timing);
        let has_ended = |it: &mut Source| signals.is_closed(it) && !it.pipe.has_message();
        let malformed = || io::Error::other("a node gave a malformed row");
        loop {
            let (seen, mut nap) = (signals.bell().count(), IDLE_NAP);
            let is_over = self.sources.iter_mut().any(has_ended);
            while let Some(point) = self.next_point
                && self.sources.iter_mut().all(|it| it.pipe.has_message())
            {
                self.join_row().ok_or_else(malformed)?;
                let time = timing.grid.time(point);
                for sink in sinks.iter_mut() {
                    sink.row(time, &self.numbers, &self.texts)?;
                }
                self.recorded.rows += 1;
                self.recorded.last_time = Some(time);
                self.next_point = timing.grid.row_after(point, timing.steps_per_row);
                nap = BUSY_NAP;
            }
            sinks.iter_mut().try_for_each(|sink| sink.flush())?;
            if is_over || self.next_point.is_none() {
                return Ok(());
            }
            signals.bell().sleep(seen, Some(now() + nap));
        }
    }

    fn join_row(&mut self) -> Option<()> {
        for source in &mut self.sources {
            self.part.decode(source.pipe.receive()?)?;
            (self.part.numbers.len() == source.numbers.len()).then_some(())?;
            for (&position, &number) in source.numbers.iter().zip(&self.part.numbers) {
                self.numbers[position] = number;
            }
            let texts = self.part.text.split(|&byte| byte == 0);
            for (&position, text) in source.texts.iter().zip(texts) {
                self.forms.put_text(text, position, &mut self.texts);
            }
        }
        self.forms.finish(&mut self.numbers, &mut self.texts);
        Some(())
    }
}
