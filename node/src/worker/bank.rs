//! A node's models: stepped one after another while they are light, on every core once heavy.

use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use fmi_sys::{CallError, Stepped};

use super::model::{Model, leave};
use super::process::STEPPING;
use crate::now;
use crate::shm::Segment;
use fmi_sim::engine::Span;
use fmi_sim::grid::Grid;
use fmi_sim::samples::Values;

/// Threads pay when they save more than this a step, on models that each take at least `HEAVY`.
const WORTH_THREADS: f64 = 40e-6;
pub const HEAVY: f64 = 2e-6;
const STACK_BYTES: usize = 8 << 20;

/// What came of a step, other than that it was taken. Models are positions in the system.
pub enum Event {
    Terminated { model: usize, time: f64 },
    Failed { model: usize, error: CallError },
}

#[derive(Clone, Default)]
struct Cost {
    latest: f64,
    /// The lesser of the latest two, which a preempted step does not raise.
    typical: f64,
    total: f64,
    /// Seconds by which its steps have overrun their time, and not made up since.
    backlog: f64,
    /// Whether the stage that starts with this model is stepped on several threads.
    in_parallel: bool,
}

/// One step of the node, as its models take it.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub grid: &'a Grid,
    pub span: Span,
    pub point: u64,
    /// Wall-clock seconds for each simulated one; 0 in an unpaced run.
    pub pace: f64,
    /// If it is to be timed, for how many steps it stands.
    pub weight: Option<f64>,
}

impl Turn<'_> {
    #[inline(always)]
    fn includes(&self, model: &Model) -> bool {
        model.multiple == 1 || self.span.index.is_multiple_of(model.multiple)
    }

    #[inline(always)]
    fn take(&self, model: &mut Model, cost: &mut Cost, segment: &Segment) -> Option<Event> {
        let Span {
            index,
            from,
            mut to,
            mut size,
            ..
        } = self.span;
        if model.multiple > 1 {
            (to, size) = (
                self.grid.time(index + model.multiple),
                self.grid.size(index, model.multiple),
            );
        }
        let board = segment.model(model.index);
        let began = self.weight.map(|weight| (now(), weight));
        let stepped = model.step(self.point, from, size, board);
        leave(board);
        model.reached = to;
        if let Some((began, weight)) = began {
            let took = (now() - began).as_secs_f64();
            (cost.typical, cost.latest) = (took.min(cost.latest), took);
            cost.total += took * weight;
            cost.backlog += took;
            board
                .worst_cost
                .set(cost.backlog.max(board.worst_cost.get()));
            cost.backlog = (cost.backlog - size * self.pace).max(0.0);
        }
        match stepped {
            Ok(Stepped::Done) => None,
            Ok(Stepped::Terminated { time }) => Some(Event::Terminated {
                model: model.index,
                time: time.max(from).min(to),
            }),
            Err(error) => Some(Event::Failed {
                model: model.index,
                error,
            }),
        }
    }
}

pub struct Bank {
    pub models: Vec<Model>,
    costs: Vec<Cost>,
    segment: Segment,
    threads: usize,
    helpers: Option<rayon_core::ThreadPool>,
    /// What the models have taken in the timed step that is under way.
    step_cost: f64,
}

impl Bank {
    pub fn new(models: Vec<Model>, segment: Segment, threads: usize) -> Bank {
        Bank {
            costs: vec![Cost::default(); models.len()],
            models,
            segment,
            threads,
            helpers: None,
            step_cost: 0.0,
        }
    }

    /// Steps models that do not need each other's new outputs.
    #[inline]
    pub fn step(
        &mut self,
        stage: Range<usize>,
        turn: &Turn,
        slots: &mut Values,
        events: &mut Vec<Event>,
    ) {
        let (models, costs) = (
            &mut self.models[stage.clone()],
            &mut self.costs[stage.clone()],
        );
        for model in models.iter_mut().filter(|model| turn.includes(model)) {
            model.gather(slots);
        }
        let in_parallel = costs[0].in_parallel;
        if let (true, Some(helpers)) = (in_parallel, &self.helpers) {
            step_in_parallel(helpers, models, costs, turn, &self.segment, events);
        }
        for (model, cost) in models.iter_mut().zip(costs) {
            if turn.includes(model) {
                if !in_parallel && let Some(event) = turn.take(model, cost, &self.segment) {
                    let has_failed = matches!(event, Event::Failed { .. });
                    events.push(event);
                    if has_failed {
                        return;
                    }
                }
                model.scatter(slots);
            }
            if model.multiple > 1 && model.reached == turn.span.to {
                model.release_outputs(slots);
            }
        }
        if turn.weight.is_some() {
            self.review(stage, turn);
        }
    }

    fn review(&mut self, stage: Range<usize>, turn: &Turn) {
        let (models, costs) = (&self.models[stage.clone()], &mut self.costs[stage]);
        let stepped = models
            .iter()
            .zip(costs.iter())
            .filter(|(model, _)| turn.includes(model));
        let latest: f64 = stepped.map(|(_, cost)| cost.latest).sum();
        let shared_by = if costs[0].in_parallel {
            self.threads.min(costs.len())
        } else {
            1
        };
        self.step_cost += latest / shared_by as f64;
        let heavy = || {
            costs
                .iter()
                .map(|cost| cost.typical)
                .filter(|&cost| cost > HEAVY)
        };
        let pays =
            self.threads > 1 && heavy().sum::<f64>() - heavy().fold(0.0, f64::max) > WORTH_THREADS;
        if pays && self.helpers.is_none() {
            let helpers = rayon_core::ThreadPoolBuilder::new().num_threads(self.threads - 1);
            self.helpers = helpers.stack_size(STACK_BYTES).build().ok();
        }
        costs[0].in_parallel = pays && self.helpers.is_some();
    }

    /// What the models took over the timed step that has just ended.
    pub fn take_step_cost(&mut self) -> Duration {
        Duration::from_secs_f64(std::mem::take(&mut self.step_cost))
    }

    /// Each model's position in the system, and its seconds of computing.
    pub fn totals(&self) -> Vec<(usize, f64)> {
        self.models
            .iter()
            .zip(&self.costs)
            .map(|(model, cost)| (model.index, cost.total))
            .collect()
    }

    pub fn free(&mut self) {
        // Fatal condemns every instance of that FMU, and they may share its library.
        let lost: Vec<usize> = self
            .models
            .iter()
            .filter(|model| model.is_lost())
            .map(|model| model.plan.archive)
            .collect();
        for model in self.models.drain(..) {
            let board = self.segment.model(model.index);
            if lost.contains(&model.plan.archive) {
                std::mem::forget(model)
            } else {
                model.free(board)
            }
        }
    }
}

fn step_in_parallel(
    helpers: &rayon_core::ThreadPool,
    models: &mut [Model],
    costs: &mut [Cost],
    turn: &Turn,
    segment: &Segment,
    events: &mut Vec<Event>,
) {
    let mut due: Vec<_> = models
        .iter_mut()
        .zip(costs)
        .filter(|(model, _)| turn.includes(model))
        .collect();
    // Taken from the back, so the heaviest start first.
    due.sort_unstable_by(|a, b| a.1.typical.total_cmp(&b.1.typical));
    let others = helpers
        .current_num_threads()
        .min(due.len().saturating_sub(1));
    let shared = Mutex::new((due, Vec::new()));
    let lock = || {
        shared
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
    };
    let next = || lock().0.pop();
    let work = || {
        while let Some((model, cost)) = next() {
            STEPPING.set(model.index as u32 + 1);
            if let Some(event) = turn.take(model, cost, segment) {
                lock().1.push((model.index, event));
            }
        }
        STEPPING.set(0);
    };
    helpers.in_place_scope(|scope| {
        (0..others).for_each(|_| scope.spawn(|_| work()));
        work();
    });
    let mut found = std::mem::take(&mut lock().1);
    found.sort_by_key(|(model, _)| *model);
    events.extend(found.into_iter().map(|(_, event)| event));
}
