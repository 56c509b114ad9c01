//! The equations in the form that diffsol takes. Its callbacks cannot fail, so the first trouble is
//! kept, the rest of that step is given zeros, and the integrator then throws the step away.

use std::sync::{Arc, Mutex};

use diffsol::matrix::sparsity::MatrixSparsity;
use diffsol::{
    ConstantOp, FaerContext, FaerSparseMat, FaerVec, Matrix, NonLinearOp, NonLinearOpJacobian,
    OdeEquations, OdeEquationsRef, Op, UnitCallable, Vector as _, VectorCommon,
};

use crate::equations::{Refusal, Shared, lock};
use crate::jacobian::{Jacobian, Point};

pub type Vector = FaerVec<f64>;
pub type Sparse = FaerSparseMat<f64>;

pub fn slice(vector: &Vector) -> &[f64] {
    vector.inner().col_as_slice(0)
}

pub fn slice_mut(vector: &mut Vector) -> &mut [f64] {
    vector.inner_mut().col_as_slice_mut(0)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trouble {
    Refused(Refusal),
    NotFinite { state: usize },
}

pub struct Evaluator {
    equations: Shared,
    /// diffsol's times count from here, so that a step can be short however late it is.
    pub origin: f64,
    /// Rounding must not take an evaluation past this time.
    pub limit: f64,
    pub trouble: Option<Trouble>,
    pub nominals: Vec<f64>,
    pub jacobian: Jacobian,
    /// The states and derivatives of the last evaluation but one, and of the last.
    latest: [(Vec<f64>, Vec<f64>); 2],
    pub keeps_latest: bool,
}

impl Evaluator {
    pub fn new(equations: Shared, nominals: Vec<f64>, jacobian: Jacobian) -> Evaluator {
        Evaluator {
            equations,
            origin: 0.0,
            limit: 0.0,
            trouble: None,
            latest: [(); 2].map(|()| (nominals.clone(), nominals.clone())),
            nominals,
            jacobian,
            keeps_latest: false,
        }
    }

    fn time(&self, elapsed: f64) -> f64 {
        (self.origin + elapsed).min(self.limit)
    }

    pub fn derivatives(&mut self, elapsed: f64, states: &[f64], derivatives: &mut [f64]) {
        if self.trouble.is_none() {
            self.trouble = self.evaluate(elapsed, states, derivatives).err();
        }
        if self.trouble.is_some() {
            derivatives.fill(0.0);
        } else if self.keeps_latest {
            self.latest.swap(0, 1);
            self.latest[1].0.copy_from_slice(states);
            self.latest[1].1.copy_from_slice(derivatives);
        }
    }

    fn evaluate(&self, elapsed: f64, states: &[f64], out: &mut [f64]) -> Result<(), Trouble> {
        check_finite(states)?;
        let result = lock(&self.equations).derivatives(self.time(elapsed), states, out);
        result.map_err(Trouble::Refused)?;
        check_finite(out)
    }

    /// Evaluates the Jacobian, or surveys its entries. After a discard, the old one serves.
    pub fn update_jacobian(&mut self, elapsed: f64, states: &[f64], is_survey: bool) {
        if self.trouble.is_some() {
            return;
        }
        let point = Point {
            time: self.time(elapsed),
            states,
            nominals: &self.nominals,
        };
        let equations = &mut *lock(&self.equations);
        let result = match is_survey {
            true => self.jacobian.survey(equations, point),
            false => self.jacobian.evaluate(equations, point),
        };
        if result == Err(Refusal::Failed) {
            self.trouble = Some(Trouble::Refused(Refusal::Failed));
        }
    }

    /// An estimate of the largest eigenvalue. The last two stages of an explicit step are at the
    /// same time, and differ mostly along its eigenvector.
    pub fn stiffness(&self) -> f64 {
        let [(before, slopes_before), (after, slopes_after)] = &self.latest;
        let (mut rise, mut run) = (0.0, 0.0);
        for (state, nominal) in self.nominals.iter().enumerate() {
            let weight = 1.0 / (nominal + after[state].abs());
            rise += ((slopes_after[state] - slopes_before[state]) * weight).powi(2);
            run += ((after[state] - before[state]) * weight).powi(2);
        }
        if run > 0.0 { (rise / run).sqrt() } else { 0.0 }
    }
}

#[inline]
fn check_finite(values: &[f64]) -> Result<(), Trouble> {
    // Without a branch, this is vectorized.
    if values.iter().fold(true, |all, it| all & it.is_finite()) {
        return Ok(());
    }
    let state = values.iter().take_while(|it| it.is_finite()).count();
    Err(Trouble::NotFinite { state })
}

#[derive(Clone)]
pub struct Ode {
    pub evaluator: Arc<Mutex<Evaluator>>,
    states: usize,
    context: FaerContext,
}

impl Ode {
    pub fn new(evaluator: Evaluator) -> Ode {
        Ode {
            states: evaluator.nominals.len(),
            evaluator: Arc::new(Mutex::new(evaluator)),
            context: FaerContext::default(),
        }
    }
}

impl Op for Ode {
    type T = f64;
    type V = Vector;
    type M = Sparse;
    type C = FaerContext;

    fn context(&self) -> &FaerContext {
        &self.context
    }

    fn nstates(&self) -> usize {
        self.states
    }

    fn nout(&self) -> usize {
        self.states
    }

    fn nparams(&self) -> usize {
        0
    }
}

impl NonLinearOp for Ode {
    fn call_inplace(&self, states: &Vector, elapsed: f64, derivatives: &mut Vector) {
        lock(&self.evaluator).derivatives(elapsed, slice(states), slice_mut(derivatives));
    }
}

impl NonLinearOpJacobian for Ode {
    fn jac_mul_inplace(&self, states: &Vector, elapsed: f64, seed: &Vector, product: &mut Vector) {
        self.jacobian(states, elapsed).gemv(1.0, seed, 0.0, product);
    }

    fn jacobian_inplace(&self, states: &Vector, elapsed: f64, matrix: &mut Sparse) {
        let mut evaluator = lock(&self.evaluator);
        evaluator.update_jacobian(elapsed, slice(states), false);
        let values = matrix.inner_mut()[0].val_mut();
        values.copy_from_slice(&evaluator.jacobian.values);
    }

    fn jacobian_sparsity(&self) -> Option<<Sparse as Matrix>::Sparsity> {
        let entries = lock(&self.evaluator).jacobian.entries().collect();
        MatrixSparsity::<Sparse>::try_from_indices(self.states, self.states, entries).ok()
    }
}

/// The integrator puts in the true initial states.
impl ConstantOp for Ode {
    fn call_inplace(&self, _: f64, states: &mut Vector) {
        states.fill(0.0);
    }
}

impl<'a> OdeEquationsRef<'a> for Ode {
    type Rhs = &'a Ode;
    type Init = &'a Ode;
    type Mass = UnitCallable<Sparse>;
    type Root = UnitCallable<Sparse>;
    type Out = UnitCallable<Sparse>;
    type Reset = UnitCallable<Sparse>;
}

impl OdeEquations for Ode {
    fn rhs(&self) -> &Ode {
        self
    }

    fn init(&self) -> &Ode {
        self
    }

    fn mass(&self) -> Option<UnitCallable<Sparse>> {
        None
    }

    fn set_params(&mut self, _: &Vector) {}

    fn get_params(&self, _: &mut Vector) {}
}
