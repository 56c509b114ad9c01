//! Steps all the models of a run under one caller, which iterates loops, varies the step between
//! two points of the grid, and repeats a step that was too long.

use serde::{Deserialize, Serialize};

use super::member::Event;
use super::sizing::{self, Sizer};
use super::stages::{Stages, Turn};
use super::tables::{Tables, coincide};
use crate::coupling::caller::{CallerPlan, Part};
use crate::coupling::ecco::residual_power;
use crate::coupling::extrapolation::size_within;
use crate::coupling::newton::Newton;
use crate::coupling::{Findings, Moment};
use crate::engine::Span;
use crate::fault::Fault;
use crate::model::assign;
use crate::values::Values;

/// The share of its values to which a loop is solved.
const CONVERGED: f64 = 1e-10;
/// How much shorter a step is tried after a discard, or a loop that did not converge.
const AFTER_FAILURE: f64 = 0.4;

pub struct Caller {
    plan: CallerPlan,
    sizer: Option<Sizer>,
    /// For each part.
    solvers: Vec<Newton>,
    /// How far the models have got, while that is between two points of the grid.
    within: Option<f64>,
    /// Whether every model has saved the state that the step under way begins with.
    is_marked: bool,
    /// The slots at the start of that step, and at the start of the loop under way.
    step_slots: Values,
    loop_slots: Values,
    numbers: Vec<f64>,
}

/// What a [`Caller`] remembers from one point of the grid to the next.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Memory {
    sizer: Option<sizing::Memory>,
    solvers: Vec<Newton>,
}

/// Why a step did not get to its end.
enum Setback {
    /// A shorter step may do better.
    Passing(Fault),
    Final(Fault),
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Setback {
        // A variable is blamed for being NaN, after which its model can still be restored.
        match fault.is_discard || fault.variable.is_some() {
            true => Setback::Passing(fault),
            false => Setback::Final(fault),
        }
    }
}

impl Caller {
    pub fn new(plan: CallerPlan, interval: f64) -> Caller {
        Caller {
            sizer: Sizer::new(&plan, interval),
            solvers: vec![Newton::default(); plan.parts.len()],
            plan,
            within: None,
            is_marked: false,
            step_slots: Values::default(),
            loop_slots: Values::default(),
            numbers: Vec::new(),
        }
    }

    /// The models have left initialization.
    pub fn begin(&mut self, stages: &mut Stages, tables: &Tables, time: f64, slots: &mut [f64]) {
        for unknown in self.plan.parts.iter().flat_map(|part| &part.unknowns) {
            slots[unknown.guess as usize] = slots[unknown.source as usize];
        }
        let members = stages.members.iter_mut();
        for extrapolator in members.filter_map(|member| member.extrapolator.as_mut()) {
            extrapolator.begin(time, slots);
        }
        if let Some(sizer) = &mut self.sizer {
            // Groups of Model Exchange FMUs sample their own tables.
            let plans = stages.members.iter().map(|member| &member.plan);
            let groups = plans.filter_map(|plan| plan.exchange.as_ref()?.whole.as_ref());
            let series = groups.flat_map(|group| &group.tables);
            sizer.begin(&self.plan, series.chain(&tables.table.series), time, slots);
        }
    }

    pub fn is_within_step(&self) -> bool {
        self.within.is_some()
    }

    pub fn memory(&self) -> Memory {
        Memory {
            sizer: self.sizer.as_ref().map(|sizer| sizer.memory.clone()),
            solvers: self.solvers.clone(),
        }
    }

    /// Returns false if the memory is another caller's.
    pub fn recall(&mut self, memory: &Memory) -> bool {
        let mut loops = self.plan.parts.iter().zip(&memory.solvers);
        if memory.solvers.len() != self.solvers.len()
            || !loops.all(|(part, solver)| solver.fits(part.unknowns.len()))
        {
            return false;
        }
        self.solvers.clone_from(&memory.solvers);
        (self.within, self.is_marked) = (None, false);
        match (&mut self.sizer, &memory.sizer) {
            (Some(sizer), Some(kept)) if sizer.fits(&self.plan.sensors, kept) => {
                sizer.memory.clone_from(kept);
                true
            }
            (own, kept) => own.is_none() && kept.is_none(),
        }
    }

    /// Tries one step towards the end of the turn. Afterwards, [`Caller::is_within_step`] tells
    /// whether more are needed.
    #[inline(never)]
    pub fn step(
        &mut self,
        stages: &mut Stages,
        tables: &mut Tables,
        turn: &Turn,
        slots: &mut Values,
        findings: &mut Findings,
    ) -> Result<(), Fault> {
        let from = self.within.unwrap_or(turn.span.from);
        let result = self.try_step(stages, tables, turn, slots, findings);
        result.map_err(|fault| Fault {
            time: fault.time.or(Some(from)),
            ..fault
        })
    }

    fn try_step(
        &mut self,
        stages: &mut Stages,
        tables: &mut Tables,
        turn: &Turn,
        slots: &mut Values,
        findings: &mut Findings,
    ) -> Result<(), Fault> {
        if self.within.is_none() {
            self.apply_changes(stages, turn.point)?;
        }
        let from = *self.within.get_or_insert(turn.span.from);
        if !self.is_marked {
            self.play_scenario(stages, from, turn.grid.step)?;
        }
        let mut span = turn.span;
        if let Some(sizer) = &self.sizer {
            let to = sizer.end_of_step(&self.plan.sensors, from, span.to, &slots.numbers);
            let size = size_within(from, to);
            span = Span {
                from,
                to,
                size,
                ..span
            };
            tables.sample(turn.grid, span, slots);
        }
        if self.plan.method.repeats_steps() && !self.is_marked {
            stages.mark(0..stages.members.len())?;
            self.step_slots.copy_from(slots);
            self.is_marked = true;
        }
        let judged = match self.take_step(stages, &Turn { span, ..*turn }, slots) {
            Ok(iterations) => {
                let error = self.judge(stages, span, &slots.numbers, findings)?;
                error.map(|error| (error, iterations))
            }
            Err(Setback::Passing(_))
                if (self.sizer.as_mut())
                    .is_some_and(|sizer| sizer.shorten([from, span.to], AFTER_FAILURE)) =>
            {
                None
            }
            Err(Setback::Passing(fault) | Setback::Final(fault)) => return Err(fault),
        };
        let Some((error, iterations)) = judged else {
            findings.repeated += 1;
            stages.events.clear();
            slots.copy_from(&self.step_slots);
            return stages.rewind(0..stages.members.len(), from);
        };
        findings.note_step(Moment {
            time: span.to,
            step: span.size,
            error,
            iterations,
        });
        self.is_marked = false;
        self.within = Some(span.to).filter(|&to| to < turn.span.to);
        Ok(())
    }

    /// Commands take effect on the grid, and before any state is saved.
    fn apply_changes(&mut self, stages: &mut Stages, point: u64) -> Result<(), Fault> {
        for member in &mut stages.members {
            let has_changed = member.apply_changes(point);
            if has_changed.map_err(|fault| fault.of(member.plan.index))?
                && let Some(sizer) = &mut self.sizer
            {
                sizer.handle_jump();
            }
        }
        Ok(())
    }

    /// Steps end on its events, so those that are due have the time `from`.
    fn play_scenario(&self, stages: &mut Stages, from: f64, interval: f64) -> Result<(), Fault> {
        let changes = &self.plan.changes;
        let past = changes.partition_point(|it| !coincide(it.0, from, interval));
        let due = changes[past..].iter();
        for (_, at, key, value) in due.take_while(|it| coincide(from, it.0, interval)) {
            let member = &mut stages.members[*at];
            assign(&mut *member.model, &[(*key, value.clone())])
                .map_err(|fault| fault.of(member.plan.index))?;
        }
        Ok(())
    }

    /// Returns the most iterations that a loop took.
    fn take_step(
        &mut self,
        stages: &mut Stages,
        turn: &Turn,
        slots: &mut Values,
    ) -> Result<u32, Setback> {
        let mut most = 1;
        for (part, solver) in self.plan.parts.iter().zip(&mut self.solvers) {
            if part.unknowns.is_empty() {
                sweep(part, stages, turn, slots)?;
                continue;
            }
            if !self.is_marked {
                stages.mark(part.members())?;
            }
            self.loop_slots.copy_from(slots);
            let (earlier_events, mut has_stepped) = (stages.events.len(), false);
            self.numbers.clear();
            let latest = |slot: u32| slots.numbers[slot as usize];
            (self.numbers).extend(part.unknowns.iter().map(|it| latest(it.source)));
            let evaluate = |guesses: &[f64], results: &mut [f64]| {
                if std::mem::replace(&mut has_stepped, true) {
                    stages.events.truncate(earlier_events);
                    slots.copy_from(&self.loop_slots);
                    stages.rewind(part.members(), turn.span.from)?;
                }
                for (unknown, &guess) in part.unknowns.iter().zip(guesses) {
                    slots.numbers[unknown.guess as usize] = guess;
                }
                sweep(part, stages, turn, slots)?;
                for (unknown, result) in part.unknowns.iter().zip(results) {
                    *result = slots.numbers[unknown.source as usize];
                }
                Ok::<(), Fault>(())
            };
            let Some(iterations) = solver.solve(&mut self.numbers, CONVERGED, evaluate)? else {
                let fault = Fault::new(format!(
                    "a loop does not converge: {}\n  give a smaller --step-size, or \
                     --coupling-tolerance; if that does not help, the loop has no solution here",
                    part.description
                ));
                let first = &stages.members[part.members().start];
                return Err(Setback::Passing(fault.of(first.plan.index)));
            };
            most = most.max(iterations);
        }
        Ok(most)
    }

    /// Returns the step's error, or `None` if it is to be taken again.
    fn judge(
        &mut self,
        stages: &mut Stages,
        span: Span,
        slots: &[f64],
        findings: &mut Findings,
    ) -> Result<Option<f64>, Fault> {
        let Some(sizer) = &mut self.sizer else {
            return Ok(Some(0.0));
        };
        let power = |bond: &[(usize, usize); 2]| {
            let [a, b] = bond.map(|(at, input)| stages.members[at].input(input, span.size, slots));
            residual_power([a[0], b[0]], [a[1], b[1]])
        };
        self.numbers.clear();
        self.numbers.extend(self.plan.bonds.iter().map(power));
        if let Some(error) = sizer.judge_energy(span.size, &self.numbers) {
            findings.residual_energy += self.numbers.iter().sum::<f64>() * span.size;
            return Ok(Some(error));
        }
        let order = sizer.memory.order;
        let error = sizer.judge_error(&self.plan, [span.from, span.to], slots, findings)?;
        if sizer.memory.order != order {
            let members = stages.members.iter_mut();
            for extrapolator in members.filter_map(|member| member.extrapolator.as_mut()) {
                extrapolator.memory.order = sizer.memory.order;
            }
        }
        Ok(error)
    }
}

/// Steps each of the part's models once.
fn sweep(part: &Part, stages: &mut Stages, turn: &Turn, slots: &mut Values) -> Result<(), Fault> {
    for stage in &part.stages {
        stages.step(stage.clone(), turn, slots);
        let failed = stages.events.iter().find_map(|event| match event {
            Event::Failed(fault) => Some(fault.clone()),
            _ => None,
        });
        if let Some(fault) = failed {
            stages.events.retain(|it| !matches!(it, Event::Failed(_)));
            return Err(fault);
        }
    }
    Ok(())
}
