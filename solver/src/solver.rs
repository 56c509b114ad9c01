//! Advances the equations through their events.
//!
//! A step may reach past the time that was asked for, whose states are then interpolated. The step
//! is completed only when the solution moves beyond it, so an input can still cut it short.

use serde::{Deserialize, Serialize};

use crate::crossing::{Reading, narrow};
use crate::equations::{Error, Evaluated, Problem, Refusal, Shared, lock};
use crate::integrator::{Experience, Integrator};
use crate::progress::Crowding;

/// After a state event, the indicators are read at distances that grow by this factor. An
/// indicator that leaves zero only briefly, as in a low bounce, is then seen to come back.
const LOOK_AGAIN: f64 = 16.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Advanced {
    Reached,
    /// The equations have asked to end the run, at [`Solver::time`].
    Terminated,
}

/// With the state of the equations, all that the solution goes on from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    time: f64,
    states: Vec<f64>,
    nominals: Vec<f64>,
    next_time: Option<f64>,
    is_terminated: bool,
    experience: Option<Experience>,
}

pub struct Solver {
    equations: Shared,
    problem: Problem,
    /// There is none without states, or under Euler's method.
    integrator: Option<Integrator>,
    time: f64,
    states: Vec<f64>,
    nominals: Vec<f64>,
    slopes: Vec<f64>,
    /// The latest step, and whether it is still to be completed.
    begin: f64,
    end: f64,
    is_open: bool,
    /// No indicator crosses zero up to this reading.
    checked: Reading,
    ahead: Reading,
    /// How far after `checked` the next reading is due, at most.
    look_after: f64,
    next_time: Option<f64>,
    is_terminated: bool,
    steps: Crowding,
    events: Crowding,
    crossings: Vec<Crowding>,
}

impl Solver {
    /// The solution begins with [`Solver::start`] or [`Solver::restore`].
    pub fn new(equations: Shared, problem: Problem) -> Solver {
        let reading = Reading {
            time: problem.start,
            indicators: vec![0.0; problem.indicators],
        };
        Solver {
            equations,
            integrator: None,
            time: problem.start,
            states: vec![0.0; problem.states],
            nominals: vec![1.0; problem.states],
            slopes: vec![0.0; problem.states],
            begin: problem.start,
            end: problem.start,
            is_open: false,
            checked: reading.clone(),
            ahead: reading,
            look_after: f64::INFINITY,
            next_time: None,
            is_terminated: false,
            steps: Crowding::hopeless(100_000, &problem),
            events: Crowding::hopeless(1000, &problem),
            crossings: vec![Crowding::converging(&problem); problem.indicators],
            problem,
        }
    }

    /// The time that has been reached. It is up to the slack later than was asked for.
    pub fn time(&self) -> f64 {
        self.time
    }

    pub fn is_terminated(&self) -> bool {
        self.is_terminated
    }

    pub fn states(&self) -> &[f64] {
        &self.states
    }

    /// Handles the initial event.
    pub fn start(&mut self) -> Result<(), Error> {
        self.handle_event()
    }

    /// Has an event at [`Solver::time`], for something that has changed from outside.
    pub fn interrupt(&mut self) -> Result<(), Error> {
        if self.is_terminated {
            return Ok(());
        }
        self.complete()?;
        self.handle_event()
    }

    /// Solves up to `target`, with the events at it. If `may_look_ahead`, the equations are likely
    /// to hold beyond it.
    pub fn advance(&mut self, target: f64, may_look_ahead: bool) -> Result<Advanced, Error> {
        if self.problem.is_euler {
            return self.advance_by_euler(target);
        }
        let latest = target + self.problem.slack;
        let horizon = self.problem.stop + self.problem.slack;
        while !self.is_terminated {
            let reach = match self.next_time.filter(|&next| next <= latest) {
                _ if self.problem.indicators > 0 => latest,
                Some(next) => next.max(target),
                None => target,
            };
            let is_due = self.end <= target || self.next_time == Some(self.end);
            if self.checked.time < self.end.min(reach) {
                self.check(self.end.min(reach))?;
            } else if self.is_open && self.checked.time >= self.end && (is_due || self.end < reach)
            {
                self.move_to(self.end);
                if self.complete()? || self.next_time == Some(self.end) {
                    self.count_event(None)?;
                    self.handle_event()?;
                }
            } else if self.checked.time < reach {
                let limit = match may_look_ahead && self.integrator.is_some() {
                    true => horizon.max(reach),
                    false => reach,
                };
                self.step(self.next_time.map_or(limit, |next| next.min(limit)))?;
            } else {
                self.move_to(target.max(self.begin).max(self.time));
                return Ok(Advanced::Reached);
            }
        }
        Ok(Advanced::Terminated)
    }

    /// A time event cuts the step. Any other event is noticed at its end.
    fn advance_by_euler(&mut self, target: f64) -> Result<Advanced, Error> {
        let slack = self.problem.slack;
        while !self.is_terminated {
            let end = match self.next_time.filter(|&next| next <= target + slack) {
                Some(next) => next,
                None if self.time < target - slack => target,
                None => return Ok(Advanced::Reached),
            };
            let mut equations = lock(&self.equations);
            equations.derivatives(self.time, &self.states, &mut self.slopes)?;
            for (state, slope) in self.states.iter_mut().zip(&self.slopes) {
                *state += (end - self.time) * slope;
            }
            if let Some(state) = self.states.iter().position(|it| !it.is_finite()) {
                return Err(Error::NotFinite { state });
            }
            (self.time, self.is_open) = (end, true);
            equations.indicators(end, &self.states, &mut self.ahead.indicators)?;
            drop(equations);
            let crossed = self.checked.crossed(&self.ahead).next();
            if self.complete()? || crossed.is_some() || self.next_time == Some(end) {
                self.count_event(crossed)?;
                self.handle_event()?;
            }
        }
        Ok(Advanced::Terminated)
    }

    /// The solver forgets what a snapshot does not hold, so that it goes on as a restored one does.
    /// Save the equations after this.
    pub fn save(&mut self) -> Result<Snapshot, Error> {
        if !self.is_terminated && self.complete()? {
            self.handle_event()?;
        }
        let snapshot = Snapshot {
            time: self.time,
            states: self.states.clone(),
            nominals: self.nominals.clone(),
            next_time: self.next_time,
            is_terminated: self.is_terminated,
            experience: self.integrator.as_ref().map(|it| it.experience),
        };
        self.restore(&snapshot)?;
        Ok(snapshot)
    }

    pub fn fits(&self, snapshot: &Snapshot) -> bool {
        [&snapshot.states, &snapshot.nominals].map(Vec::len) == [self.problem.states; 2]
    }

    /// Restore the equations before this. The snapshot fits.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        *self = Solver::new(self.equations.clone(), self.problem.clone());
        (self.time, self.next_time) = (snapshot.time, snapshot.next_time);
        self.is_terminated = snapshot.is_terminated;
        self.states.clone_from(&snapshot.states);
        self.nominals.clone_from(&snapshot.nominals);
        self.renew_integrator(snapshot.experience);
        self.go_on(false)
    }

    fn renew_integrator(&mut self, experience: Option<Experience>) {
        let (equations, problem) = (self.equations.clone(), &self.problem);
        self.integrator = (problem.states > 0 && !problem.is_euler).then(|| {
            Integrator::new(
                equations,
                problem,
                &self.nominals,
                experience.unwrap_or_default(),
            )
        });
    }

    fn step(&mut self, limit: f64) -> Result<(), Error> {
        (self.begin, self.end, self.is_open) = (self.end, limit, true);
        if let Some(integrator) = &mut self.integrator {
            integrator.step(limit)?;
            self.end = integrator.end;
            if self.steps.handle(self.end) {
                return Err(integrator.stalled());
            }
        }
        Ok(())
    }

    fn move_to(&mut self, time: f64) {
        self.time = time;
        if let Some(integrator) = &mut self.integrator {
            integrator.interpolate(time, &mut self.states);
        }
    }

    /// Ends the open step at [`Solver::time`]. Returns whether the equations ask for an event.
    fn complete(&mut self) -> Evaluated<bool> {
        if !std::mem::take(&mut self.is_open) {
            return Ok(false);
        }
        lock(&self.equations).complete_step(self.time, &self.states)
    }

    /// Looks for a crossing in the next stretch towards `until`, and handles it.
    fn check(&mut self, until: f64) -> Result<(), Error> {
        if self.problem.indicators == 0 {
            self.checked.time = until;
            return Ok(());
        }
        let resolution = 4.0 * f64::EPSILON * until.abs().max(self.begin.abs());
        let resolution = resolution.max(f64::EPSILON * (self.end - self.begin));
        self.look_after = self.look_after.max(resolution);
        self.ahead.time = until.min(self.checked.time + self.look_after);
        self.look_after *= LOOK_AGAIN;
        let mut read = |reading: &mut Reading| {
            if let Some(integrator) = &mut self.integrator {
                integrator.interpolate(reading.time, &mut self.states);
            }
            lock(&self.equations).indicators(reading.time, &self.states, &mut reading.indicators)
        };
        let (checked, ahead) = (&mut self.checked, &mut self.ahead);
        let found = read(ahead).and_then(|()| match checked.crossed(ahead).count() {
            0 => Ok(()),
            _ => narrow(checked, ahead, resolution, read),
        });
        match found {
            Err(Refusal::Discarded) => return self.retreat(),
            other => other?,
        }
        let Some(indicator) = self.checked.crossed(&self.ahead).next() else {
            std::mem::swap(&mut self.checked, &mut self.ahead);
            return Ok(());
        };
        self.move_to(self.ahead.time);
        self.count_event(Some(indicator))?;
        self.complete()?;
        self.handle_event()?;
        self.look_after = 0.0;
        Ok(())
    }

    /// Takes the step again, shorter, from the last good reading.
    fn retreat(&mut self) -> Result<(), Error> {
        let size = self.ahead.time - self.checked.time;
        self.move_to(self.checked.time);
        self.complete()?;
        let can_shorten = self.integrator.as_mut().is_some_and(|it| it.shorten(size));
        if !can_shorten || self.steps.handle(self.time) {
            return Err(Error::Refused);
        }
        self.go_on(false)
    }

    fn count_event(&mut self, indicator: Option<usize>) -> Result<(), Error> {
        let converges = indicator.is_some_and(|it| self.crossings[it].handle(self.time));
        match self.events.handle(self.time) || converges {
            true => Err(Error::Chattering { indicator }),
            false => Ok(()),
        }
    }

    fn handle_event(&mut self) -> Result<(), Error> {
        let (states, nominals) = (&mut self.states, &mut self.nominals);
        let outlook = lock(&self.equations).handle_event(self.time, states, nominals)?;
        for nominal in nominals {
            *nominal = Some(nominal.abs())
                .filter(|it| it.is_normal())
                .unwrap_or(1.0);
        }
        self.next_time = outlook.next_time.filter(|&next| next > self.time);
        self.is_terminated = outlook.is_terminated;
        let is_new = !self
            .integrator
            .as_ref()
            .is_some_and(|it| it.is_scaled_by(&self.nominals));
        if is_new {
            self.renew_integrator(self.integrator.as_ref().map(|it| it.experience));
        }
        self.go_on(outlook.is_smooth && !is_new && self.time == self.end)
    }

    /// Makes [`Solver::time`] the start of the next step.
    fn go_on(&mut self, keeps_history: bool) -> Result<(), Error> {
        (self.begin, self.end, self.checked.time) = (self.time, self.time, self.time);
        if let Some(integrator) = self.integrator.as_mut().filter(|_| !keeps_history) {
            integrator.restart(self.time, &self.states);
        }
        if self.problem.indicators > 0 && !self.is_terminated {
            let indicators = &mut self.checked.indicators;
            lock(&self.equations).indicators(self.time, &self.states, indicators)?;
        }
        Ok(())
    }
}
