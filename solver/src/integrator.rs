//! Takes steps under error control: by Tsitouras' explicit method, which restarts for nothing, and
//! by backward differences while the equations are stiff.

use std::sync::MutexGuard;

use diffsol::{
    Bdf, BdfState, DiffsolError, ExplicitRk, FaerSparseLU, OdeBuilder, OdeSolverMethod,
    OdeSolverProblem, OdeSolverState, OdeSolverStopReason, RkState, StateRefMut,
};
use self_cell::self_cell;
use serde::{Deserialize, Serialize};

use crate::equations::{Error, Problem, Refusal, Shared, lock};
use crate::evaluator::{Evaluator, Ode, Sparse, Trouble, Vector, slice, slice_mut};
use crate::jacobian::Jacobian;

/// A step takes at most this many intervals, and this share of the run, so that it does not leap
/// over something that happens in a quiet system.
const MOST_INTERVALS: f64 = 10.0;
const MOST_OF_RUN: f64 = 0.02;
/// The errors of the steps add up, so each gets only a share of the tolerance. The explicit method
/// is an order better than its own estimate, and backward differences are not.
const EXPLICIT_SHARE: f64 = 0.1;
const IMPLICIT_SHARE: f64 = 0.004;
/// Near zero, a state's error is measured against this share of its nominal value.
const NOMINAL_SHARE: f64 = 0.1;
const TIGHTEST: f64 = 1e-14;
/// The explicit method is stable while the step times the largest eigenvalue is under 3.5.
const NEARLY_UNSTABLE: f64 = 2.0;
const SAFELY_STABLE: f64 = 1.0;
/// How many steps must speak for the other method, at first.
const PATIENCE: u32 = 10;
/// So many failures of Newton's method in every hundred steps suggest entries that are missing.
const MANY_FAILURES: usize = 20;

type Stiff<'a> = Bdf<'a, Ode, FaerSparseLU<f64>>;

struct Methods<'a> {
    explicit: ExplicitRk<'a, Ode>,
    /// Made when it is first needed.
    implicit: Option<Stiff<'a>>,
}

/// The same equations, with each method's own tolerance.
struct Problems {
    explicit: OdeSolverProblem<Ode>,
    implicit: OdeSolverProblem<Ode>,
}

self_cell!(
    struct Machinery {
        owner: Problems,
        #[not_covariant]
        dependent: Methods,
    }
);

impl Machinery {
    fn evaluator(&self) -> MutexGuard<'_, Evaluator> {
        lock(&self.borrow_owner().explicit.eqn.evaluator)
    }
}

/// What the steps so far have taught. It outlasts a restart.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Experience {
    is_stiff: bool,
    /// The next explicit step.
    size: Option<f64>,
    /// Grows with each step that speaks for the other method, and falls with each that does not.
    doubt: u32,
    patience: u32,
}

impl Default for Experience {
    fn default() -> Experience {
        Experience {
            is_stiff: false,
            size: None,
            doubt: 0,
            patience: PATIENCE,
        }
    }
}

pub struct Integrator {
    machinery: Machinery,
    pub experience: Experience,
    longest: f64,
    /// The time and the states at the start of the latest step, and at its end.
    pub begin: f64,
    pub end: f64,
    first: Vec<f64>,
    last: Vec<f64>,
    /// The time of the latest restart.
    origin: f64,
    /// How many steps have been taken since.
    steps: u64,
    /// After a failed step, the most that the next attempt may take.
    ceiling: f64,
    /// The limit that the implicit method knows of.
    known_limit: Option<f64>,
    survey_after: usize,
    scratch: Vector,
}

impl Integrator {
    /// There is at least one state.
    pub fn new(
        equations: Shared,
        problem: &Problem,
        nominals: &[f64],
        experience: Experience,
    ) -> Integrator {
        let (interval, span) = (problem.interval, problem.stop - problem.start);
        let jacobian = Jacobian::new(problem.states, problem.dependencies.as_deref());
        let evaluator = Evaluator::new(equations, nominals.to_vec(), jacobian);
        let machinery = machinery(evaluator, problem.tolerance);
        Integrator {
            scratch: machinery.borrow_owner().explicit.atol.clone(),
            machinery,
            experience,
            longest: (MOST_INTERVALS * interval).min(interval.max(MOST_OF_RUN * span)),
            begin: problem.start,
            end: problem.start,
            first: vec![0.0; problem.states],
            last: vec![0.0; problem.states],
            origin: problem.start,
            steps: 0,
            ceiling: f64::INFINITY,
            known_limit: None,
            survey_after: MANY_FAILURES,
        }
    }

    pub fn is_scaled_by(&self, nominals: &[f64]) -> bool {
        self.machinery.evaluator().nominals == nominals
    }

    /// The next step starts from here, with no history.
    pub fn restart(&mut self, time: f64, states: &[f64]) {
        self.last.copy_from_slice(states);
        (self.begin, self.end, self.steps) = (time, time, 0);
    }

    /// Has the next attempt be shorter than one of this size. Returns false if none can be.
    pub fn shorten(&mut self, size: f64) -> bool {
        self.ceiling = size.min(self.ceiling) / 4.0;
        self.ceiling > f64::EPSILON * self.end.abs().max(1e-12 * self.longest)
    }

    /// Takes one step, which ends at `limit` or before it.
    pub fn step(&mut self, limit: f64) -> Result<(), Error> {
        self.consider_switching();
        self.first.copy_from_slice(&self.last);
        self.begin = self.end;
        loop {
            if self.steps == 0 {
                self.origin = self.begin;
            }
            let mut evaluator = self.machinery.evaluator();
            (evaluator.origin, evaluator.limit) = (self.origin, limit);
            evaluator.keeps_latest = !self.experience.is_stiff;
            drop(evaluator);
            let (size, reached) = match self.experience.is_stiff {
                true => self.step_implicitly(limit),
                false => self.step_explicitly(limit),
            };
            let mut evaluator = self.machinery.evaluator();
            let error = match (evaluator.trouble.take(), reached) {
                (None, Ok(end)) => {
                    let is_doubtful = match self.experience.is_stiff {
                        true => size * evaluator.jacobian.bound < SAFELY_STABLE,
                        false => size * evaluator.stiffness() > NEARLY_UNSTABLE,
                    };
                    let Experience {
                        doubt, is_stiff, ..
                    } = &mut self.experience;
                    *doubt = match is_doubtful {
                        true => *doubt + 1,
                        false if *is_stiff => 0,
                        false => doubt.saturating_sub(1),
                    };
                    (self.end, self.ceiling) = (end.min(limit), f64::INFINITY);
                    self.steps += 1;
                    return Ok(());
                }
                (Some(Trouble::Refused(Refusal::Failed)), _) => return Err(Error::Refused),
                (Some(Trouble::Refused(Refusal::Discarded)), _) => Some(Error::Refused),
                (Some(Trouble::NotFinite { state }), _) => Some(Error::NotFinite { state }),
                (None, Err(_)) => None,
            };
            drop(evaluator);
            self.last.copy_from_slice(&self.first);
            self.steps = 0;
            if !self.shorten(size) {
                return Err(error.unwrap_or_else(|| self.stalled()));
            }
        }
    }

    pub fn stalled(&self) -> Error {
        let mut slopes = self.last.clone();
        let mut evaluator = self.machinery.evaluator();
        evaluator.derivatives(self.end - self.origin, &self.last, &mut slopes);
        let rate = |&state: &usize| {
            slopes[state].abs() / (self.last[state].abs() + evaluator.nominals[state])
        };
        let fastest = (0..slopes.len()).max_by(|a, b| rate(a).total_cmp(&rate(b)));
        Error::Stalled {
            state: fastest.unwrap_or(0),
        }
    }

    /// The states at a time within the latest step.
    pub fn interpolate(&mut self, time: f64, states: &mut [f64]) {
        if time >= self.end {
            return states.copy_from_slice(&self.last);
        }
        // The first implicit step is a straight line. Drawn from its start, rounding cannot take
        // a state back across the threshold that it has only just passed.
        if time <= self.begin || (self.experience.is_stiff && self.steps == 1) {
            let share = ((time - self.begin) / (self.end - self.begin)).max(0.0);
            for (state, (first, last)) in states.iter_mut().zip(self.first.iter().zip(&self.last)) {
                *state = first + share * (last - first);
            }
            return;
        }
        let (elapsed, out) = (time - self.origin, &mut self.scratch);
        let is_stiff = self.experience.is_stiff;
        let found = self
            .machinery
            .with_dependent(|_, methods| match &methods.implicit {
                Some(implicit) if is_stiff => implicit.interpolate_inplace(elapsed, out),
                _ => methods.explicit.interpolate_inplace(elapsed, out),
            });
        // Rounding can put a time just outside the step.
        states.copy_from_slice(match found {
            Ok(()) => slice(&self.scratch),
            Err(_) if time - self.begin < self.end - time => &self.first,
            Err(_) => &self.last,
        });
    }

    fn consider_switching(&mut self) {
        let experience = &mut self.experience;
        // A restart's first implicit steps are short for other reasons.
        let needed = experience.patience * if experience.is_stiff { 10 } else { 1 };
        if experience.doubt >= needed {
            if experience.is_stiff {
                experience.patience = (2 * experience.patience).min(100 * PATIENCE);
            }
            (experience.is_stiff, experience.doubt) = (!experience.is_stiff, 0);
            (experience.size, self.steps) = (None, 0);
        }
    }

    /// Returns the size of the step, or of the attempt, and the time that it has reached.
    fn step_explicitly(&mut self, limit: f64) -> (f64, Result<f64, DiffsolError>) {
        self.machinery.with_dependent_mut(|problems, methods| {
            let problem = &problems.explicit;
            let (method, proposed) = (&mut methods.explicit, &mut self.experience.size);
            let mut state = method.state_mut();
            if self.steps == 0 {
                begin(&mut state, problem, &self.first);
            }
            let wanted = proposed.unwrap_or_else(|| first_size(&mut state, problem, 4));
            let wanted = wanted.min(self.longest).min(self.ceiling);
            let (from, left) = (*state.t, limit - self.begin);
            // Two halves are better than a step and a sliver.
            let size = match left / wanted {
                ..=1.0001 => left,
                ..2.0 => left / 2.0,
                _ => wanted,
            };
            *state.h = size;
            if let Err(error) = method.step() {
                return (size, Err(error));
            }
            let state = method.state();
            let is_whole = state.t == from + size;
            *proposed = Some(match is_whole && size < wanted {
                true => state.h.max(wanted),
                false => state.h,
            });
            self.last.copy_from_slice(slice(state.y));
            match is_whole && size == left {
                true => (size, Ok(limit)),
                false => (state.t - from, Ok(self.origin + state.t)),
            }
        })
    }

    fn step_implicitly(&mut self, limit: f64) -> (f64, Result<f64, DiffsolError>) {
        let most = self.longest.min(self.ceiling).min(limit - self.begin);
        self.machinery.with_dependent_mut(|problems, methods| {
            let problem = &problems.implicit;
            let lacks_entries = methods.implicit.as_ref().is_some_and(|method| {
                let counts = method.get_statistics();
                let failures = counts.number_of_nonlinear_solver_fails;
                failures > self.survey_after
                    && 100 * failures > MANY_FAILURES * counts.number_of_steps
            });
            if lacks_entries {
                lock(&problem.eqn.evaluator).jacobian.is_known = false;
                self.survey_after *= 4;
                (methods.implicit, self.steps) = (None, 0);
                self.origin = self.begin;
                lock(&problem.eqn.evaluator).origin = self.begin;
            }
            let start = |mut state: StateRefMut<Vector>| {
                begin(&mut state, problem, &self.first);
                *state.h = first_size(&mut state, problem, 1).min(most);
            };
            let method = match &mut methods.implicit {
                Some(method) if self.steps > 0 => method,
                Some(method) => {
                    start(method.state_mut());
                    method
                }
                empty => match implicit(problem, start) {
                    Ok(method) => empty.insert(method),
                    Err(error) => return (most, Err(error)),
                },
            };
            if self.steps == 0 || self.known_limit != Some(limit) {
                self.known_limit = Some(limit);
                if let Err(error) = method.set_stop_time(limit - self.origin) {
                    // The limit is within rounding of the start. A restart tells them apart.
                    return (f64::INFINITY, Err(error));
                }
            }
            let (from, size) = (method.state().t, method.state().h);
            method.config_mut().maximum_timestep_growth = (self.longest / size).clamp(1.0, 10.0);
            let reason = match method.step() {
                Ok(reason) => reason,
                Err(error) => return (size.min(method.state().h), Err(error)),
            };
            let state = method.state();
            self.last.copy_from_slice(slice(state.y));
            match reason {
                OdeSolverStopReason::TstopReached => (state.t - from, Ok(limit)),
                _ => (state.t - from, Ok(self.origin + state.t)),
            }
        })
    }
}

fn problem(ode: Ode, tolerance: f64) -> OdeSolverProblem<Ode> {
    let relative = tolerance.max(TIGHTEST);
    let mut absolute = lock(&ode.evaluator).nominals.clone();
    absolute
        .iter_mut()
        .for_each(|it| *it *= relative * NOMINAL_SHARE);
    let builder = OdeBuilder::<Sparse>::new().rtol(relative).atol(absolute);
    let mut problem = builder
        .build_from_eqn(ode)
        .expect("there is a tolerance for each state");
    let options = &mut problem.ode_options;
    options.max_number_timesteps = usize::MAX;
    options.min_timestep = f64::MIN_POSITIVE;
    options.max_timestep_growth = Some(10.0);
    options.min_timestep_shrink = Some(0.2);
    problem
}

fn machinery(evaluator: Evaluator, tolerance: f64) -> Machinery {
    let ode = Ode::new(evaluator);
    let problems = Problems {
        explicit: problem(ode.clone(), tolerance * EXPLICIT_SHARE),
        implicit: problem(ode, tolerance * IMPLICIT_SHARE),
    };
    Machinery::new(problems, |problems| {
        let problem = &problems.explicit;
        let state: RkState<Vector> = blank(problem);
        let mut explicit = problem.tsit45_solver(state).expect("it is explicit");
        explicit.config_mut().maximum_timestep_growth = 5.0;
        Methods {
            explicit,
            implicit: None,
        }
    })
}

/// A state of the right shape. The equations are not asked about its meaningless values.
fn blank<S: OdeSolverState<Vector>>(problem: &OdeSolverProblem<Ode>) -> S {
    let evaluator = &problem.eqn.evaluator;
    let skip = Trouble::Refused(Refusal::Discarded);
    let kept = lock(evaluator).trouble.replace(skip);
    let state = S::new_without_initialise(problem).expect("the problem has no outputs");
    lock(evaluator).trouble = kept;
    state
}

fn implicit<'a>(
    problem: &'a OdeSolverProblem<Ode>,
    start: impl FnOnce(StateRefMut<Vector>),
) -> Result<Stiff<'a>, DiffsolError> {
    let mut state: BdfState<Vector> = blank(problem);
    start(state.as_mut());
    let mut evaluator = lock(&problem.eqn.evaluator);
    if !evaluator.jacobian.is_known {
        evaluator.update_jacobian(0.0, slice(state.as_ref().y), true);
    }
    drop(evaluator);
    let mut method = problem.bdf_solver(state)?;
    method.config_mut().minimum_timestep_growth = 1.5;
    Ok(method)
}

fn begin(state: &mut StateRefMut<Vector>, problem: &OdeSolverProblem<Ode>, states: &[f64]) {
    *state.t = 0.0;
    slice_mut(state.y).copy_from_slice(states);
    lock(&problem.eqn.evaluator).derivatives(0.0, states, slice_mut(state.dy));
}

fn first_size(
    state: &mut StateRefMut<Vector>,
    problem: &OdeSolverProblem<Ode>,
    order: usize,
) -> f64 {
    state.set_step_size(1.0, &problem.atol, problem.rtol, &problem.eqn, order);
    // The estimate overflows where a derivative is huge.
    state.h.max(1e-200)
}
