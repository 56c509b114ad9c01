//! Steps the models of one stage: one after another while they are light, on every core once heavy.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::member::{Event, Member};
use super::meter::HEAVY;
use crate::coupling::extrapolation::Reach;
use crate::engine::Span;
use crate::fault::Fault;
use crate::grid::Grid;
use crate::model::Stepped;
use crate::values::Values;

/// Threads pay when they save more than this a step, on models that each take at least `HEAVY`.
const WORTH_THREADS: f64 = 40e-6;

/// Lends threads for stepping heavy models at once.
pub trait Pool: Send {
    /// How many threads can work at once, the caller's among them.
    fn threads(&self) -> usize;

    /// Calls `work` on this thread with true, and on up to `helpers` others with false. It returns
    /// when they all have.
    fn share(&mut self, helpers: usize, work: &(dyn Fn(bool) + Sync));
}

/// Seconds that a model's timed steps took.
#[derive(Clone, Default)]
pub struct Cost {
    latest: f64,
    /// The lesser of the latest two, which a preempted step does not raise.
    typical: f64,
    pub total: f64,
    /// What its steps have overrun their time by, and not made up since.
    backlog: f64,
    /// The longest step, with the backlog at that time.
    pub worst: f64,
    /// Whether the stage that starts with this model is stepped on several threads.
    in_parallel: bool,
}

/// One step of the node, as its models take it.
pub struct Turn<'a> {
    pub grid: &'a Grid,
    pub span: Span,
    pub point: u64,
    /// Wall-clock seconds for each simulated one; 0 in an unpaced run.
    pub pace: f64,
    /// If it is to be timed, for how many steps it stands.
    pub weight: Option<f64>,
    pub now: &'a (dyn Fn() -> Duration + Sync),
}

impl Turn<'_> {
    #[inline(always)]
    fn includes(&self, member: &Member) -> bool {
        member.multiple == 1 || self.span.index.is_multiple_of(member.multiple)
    }

    /// The member's step, as its prediction sees it.
    fn reach(&self, member: &Member) -> Reach<'_> {
        let (index, from, to) = (self.span.index, self.span.from, self.span.to);
        let size = match member.multiple {
            1 => self.span.size,
            many => self.grid.size(index, many),
        };
        Reach {
            grid: self.grid,
            index,
            from,
            to,
            size,
        }
    }

    #[inline(always)]
    fn take(&self, member: &mut Member, cost: &mut Cost) -> Option<Event> {
        let Span { index, from, .. } = self.span;
        let (to, size) = match member.multiple {
            1 => (self.span.to, self.span.size),
            many => (self.grid.time(index + many), self.grid.size(index, many)),
        };
        let began = self.weight.map(|weight| ((self.now)(), weight));
        let stepped = member.step(self.point, from, size);
        member.reached = to;
        if let Some((began, weight)) = began {
            let took = ((self.now)() - began).as_secs_f64();
            (cost.typical, cost.latest) = (took.min(cost.latest), took);
            cost.total += took * weight;
            cost.worst = cost.worst.max(cost.backlog + took);
            cost.backlog = (cost.backlog + took - size * self.pace).max(0.0);
        }
        match stepped {
            Ok(Stepped::Done) => None,
            Ok(Stepped::Terminated { time }) => Some(Event::Terminated {
                model: member.plan.index,
                time: time.max(from).min(to),
            }),
            Err(fault) => Some(Event::Failed(fault.of(member.plan.index))),
        }
    }
}

#[derive(Default)]
pub struct Stages {
    pub members: Vec<Member>,
    pub costs: Vec<Cost>,
    pub pool: Option<Box<dyn Pool>>,
    pub events: VecDeque<Event>,
    /// What the models have taken in the timed step that is under way.
    pub step_cost: f64,
}

impl Stages {
    /// Steps models that do not need each other's new outputs.
    #[inline(always)]
    pub fn step(&mut self, stage: Range<usize>, turn: &Turn, slots: &mut Values) {
        let members = &mut self.members[stage.clone()];
        let costs = &mut self.costs[stage.clone()];
        for member in members.iter_mut().filter(|member| turn.includes(member)) {
            member.gather(slots);
            if member.extrapolator.is_some() {
                member.predict(slots, &turn.reach(member));
            }
            if member.is_joined
                && let Err(fault) = member.announce(turn.point)
            {
                return self
                    .events
                    .push_back(Event::Failed(fault.of(member.plan.index)));
            }
        }
        let in_parallel = costs[0].in_parallel;
        if let (true, Some(pool)) = (in_parallel, &mut self.pool) {
            self.events
                .extend(step_in_parallel(&mut **pool, members, costs, turn));
        }
        for (member, cost) in members.iter_mut().zip(costs) {
            if turn.includes(member) {
                if !in_parallel && let Some(event) = turn.take(member, cost) {
                    let has_failed = matches!(event, Event::Failed(_));
                    self.events.push_back(event);
                    if has_failed {
                        return;
                    }
                }
                if !member.scatter(slots, &mut self.events) {
                    return;
                }
            } else {
                member.rest(slots);
            }
            if member.multiple > 1 && member.reached == turn.span.to {
                member.release_outputs(slots);
            }
        }
        if turn.weight.is_some() {
            self.review(stage, turn);
        }
    }

    /// Has these models save the state that [`Stages::rewind`] returns them to.
    pub fn mark(&mut self, members: Range<usize>) -> Result<(), Fault> {
        self.members[members].iter_mut().try_for_each(Member::mark)
    }

    pub fn rewind(&mut self, members: Range<usize>, time: f64) -> Result<(), Fault> {
        self.members[members]
            .iter_mut()
            .try_for_each(|member| member.rewind(time))
    }

    /// After a timed step: adds up its cost, and decides whether threads pay for this stage.
    fn review(&mut self, stage: Range<usize>, turn: &Turn) {
        let (members, costs) = (&self.members[stage.clone()], &mut self.costs[stage]);
        let threads = self.pool.as_ref().map_or(1, |pool| pool.threads());
        let (mut latest, mut movable, mut bound, mut longest) = (0.0, 0.0, 0.0, 0.0f64);
        for (member, cost) in members.iter().zip(costs.iter()) {
            if turn.includes(member) {
                latest += cost.latest;
            }
            if member.plan.is_thread_bound {
                bound += cost.typical;
            } else if cost.typical > HEAVY {
                (movable, longest) = (movable + cost.typical, longest.max(cost.typical));
            }
        }
        let shared_by = match costs[0].in_parallel {
            true => threads.min(costs.len()),
            false => 1,
        };
        self.step_cost += latest / shared_by as f64;
        costs[0].in_parallel = threads > 1 && movable + bound - longest.max(bound) > WORTH_THREADS;
    }
}

/// Models that could tell one thread from another stay on the caller's.
fn step_in_parallel(
    pool: &mut dyn Pool,
    members: &mut [Member],
    costs: &mut [Cost],
    turn: &Turn,
) -> impl Iterator<Item = Event> + use<> {
    let due = members
        .iter_mut()
        .zip(costs)
        .filter(|(member, _)| turn.includes(member));
    let (bound, mut movable): (Vec<_>, Vec<_>) =
        due.partition(|(member, _)| member.plan.is_thread_bound);
    // Taken from the back, so the heaviest start first.
    movable.sort_unstable_by(|a, b| a.1.typical.total_cmp(&b.1.typical));
    let helpers = movable.len().saturating_sub(usize::from(bound.is_empty()));
    let shared = Mutex::new((bound, movable, Vec::new()));
    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let next = |is_caller: bool| {
        let (bound, movable, _) = &mut *lock();
        bound.pop_if(|_| is_caller).or_else(|| movable.pop())
    };
    pool.share(helpers, &|is_caller| {
        while let Some((member, cost)) = next(is_caller) {
            if let Some(event) = turn.take(member, cost) {
                lock().2.push((member.plan.index, event));
            }
        }
    });
    let mut found = std::mem::take(&mut lock().2);
    found.sort_by_key(|(model, _)| *model);
    found.into_iter().map(|(_, event)| event)
}
