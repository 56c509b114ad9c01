//! A Model Exchange instance in this process. It turns seconds into the FMU's own unit of time.

use fmi_sim::schedule::ModelPlan;
use fmi_sim::{Fault, Key};
use fmi_sys::{
    Call, CallError, DiscreteUpdate, Failure, Instance, Selection, Status, Unpacked, Version,
};

use super::part::{Give, Part, Take};
use crate::models::board::Board;
use crate::models::hosted::Hosted;

/// Two times that differ by no more than this share are those of one event.
pub const SAME_TIME: f64 = 1e-14;

pub struct Local {
    hosted: Hosted,
    calls: Calls,
}

struct Calls {
    lists: Vec<Selection>,
    /// The references of the derivatives and of the states.
    references: [Vec<u32>; 2],
    seed: Vec<f64>,
    time_scale: f64,
    /// In the FMU's own unit: the time that it has, and that of its next time event.
    time: f64,
    next_time: Option<f64>,
    /// What FMI 1.0 has said of its first event, as it initialized.
    first_update: Option<DiscreteUpdate>,
    has_saved: bool,
}

impl Local {
    pub fn new(plan: &ModelPlan, fmu: &Unpacked, mut hosted: Hosted) -> Result<Local, Fault> {
        let mut plan = plan.clone();
        let member = plan.exchange.take().unwrap_or_default();
        // It leaves room for the events of the last row.
        plan.stop_time += 2.0 * member.slack;
        hosted.enter_initialization(&plan, &fmu.structural)?;
        let references = |keys: &Vec<Key>| {
            let firsts = keys.iter().filter(|key| key.element.index == 0);
            firsts.map(|key| key.reference).collect()
        };
        let calls = Calls {
            lists: Vec::new(),
            references: [&member.derivatives, &member.states].map(references),
            seed: Vec::new(),
            time_scale: plan.time_scale,
            time: plan.own_times()[0],
            next_time: None,
            first_update: None,
            has_saved: false,
        };
        Ok(Local { hosted, calls })
    }

    #[inline(always)]
    fn call(
        &mut self,
        make: impl FnOnce(&mut Calls, &mut Instance, &Board) -> Result<(), CallError>,
    ) -> Result<(), Fault> {
        let mut is_discard = false;
        let result = self.hosted.calls(|instance, board| {
            make(&mut self.calls, instance, board)
                .inspect_err(|it| is_discard = it.failure == Failure::Returned(Status::Discard))
        });
        result.map_err(|fault| Fault {
            is_discard,
            ..fault
        })
    }
}

impl Part for Local {
    fn give(&mut self, what: &Give, numbers: &[f64], texts: &[Vec<u8>]) -> Result<(), Fault> {
        if matches!(what, Give::Restore(_) | Give::Deserialize) {
            (self.calls.time, self.calls.next_time) = (f64::NAN, None);
        }
        match what {
            Give::List(keys) => self.calls.lists.push(self.hosted.select(keys, |_| true)),
            Give::Seed => numbers.clone_into(&mut self.calls.seed),
            Give::Set(list) => self.call(|calls, instance, board| {
                calls.lists[*list].set(instance, numbers, texts, |call| board.enter(call))
            })?,
            Give::Point(time) => self.call(|calls, instance, board| {
                calls.set_time(*time, instance, board)?;
                board.enter(Call::SetContinuousStates);
                instance.set_continuous_states(numbers)
            })?,
            Give::ExitInitialization => self.call(|calls, instance, board| {
                board.enter(Call::ExitInitializationMode);
                if instance.version() != Version::One {
                    return instance.exit_initialization();
                }
                calls.first_update = Some(instance.initialize_fmi1_model()?);
                Ok(())
            })?,
            Give::EnterEventMode => self
                .hosted
                .call(Call::EnterEventMode, Instance::enter_event_mode)?,
            Give::EnterContinuousTimeMode => self.hosted.call(
                Call::EnterContinuousTimeMode,
                Instance::enter_continuous_time_mode,
            )?,
            Give::Save(slot) => {
                self.calls.has_saved = true;
                self.hosted.save(*slot)?
            }
            Give::Restore(slot) => self.hosted.restore(*slot)?,
            Give::Deserialize => self.hosted.deserialize(&texts[0])?,
        }
        Ok(())
    }

    fn take(
        &mut self,
        what: Take,
        numbers: &mut [f64],
        texts: &mut [Vec<u8>],
    ) -> Result<(), Fault> {
        if let Take::Serialized = what {
            return self.hosted.serialize().map(|state| texts[0] = state);
        }
        self.call(|calls, instance, board| {
            board.enter(what.call());
            match what {
                Take::Get(list) => {
                    calls.lists[list].get(instance, numbers, texts, |call| board.enter(call))?
                }
                Take::States => instance.get_continuous_states(numbers)?,
                Take::Nominals => instance.get_nominals(numbers)?,
                Take::Indicators => instance.get_event_indicators(numbers)?,
                Take::Derivatives => {
                    instance.get_derivatives(numbers)?;
                    calls.per_second(numbers);
                }
                Take::Product => {
                    let references = calls.references.each_ref().map(Vec::as_slice);
                    instance.get_directional_derivative(references, &calls.seed, numbers)?;
                    calls.per_second(numbers);
                }
                Take::Completion => {
                    let found = instance.complete_integrator_step(!calls.has_saved)?;
                    numbers.copy_from_slice(&[found.has_event, found.terminates].map(f64::from));
                }
                Take::Update => numbers.copy_from_slice(&calls.update(instance)?),
                Take::Serialized => {}
            }
            Ok(())
        })
    }
}

impl Calls {
    /// At its own time event, an FMU gets the very time that it has asked for.
    fn set_time(
        &mut self,
        seconds: f64,
        instance: &mut Instance,
        board: &Board,
    ) -> Result<(), CallError> {
        let time = seconds * self.time_scale;
        let is_now = |next: &f64| (time - next).abs() <= 2.0 * SAME_TIME * time.abs();
        let time = self.next_time.filter(is_now).unwrap_or(time);
        if time != std::mem::replace(&mut self.time, f64::NAN) {
            board.enter(Call::SetTime);
            instance.set_time(time)?;
        }
        self.time = time;
        Ok(())
    }

    fn per_second(&self, rates: &mut [f64]) {
        if self.time_scale != 1.0 {
            rates.iter_mut().for_each(|rate| *rate *= self.time_scale);
        }
    }

    fn update(&mut self, instance: &mut Instance) -> Result<[f64; 3], CallError> {
        let update = match self.first_update.take() {
            Some(update) => update,
            None => instance.update_discrete_states()?,
        };
        self.next_time = update.next_event_time.filter(|&next| next > self.time);
        let next_time = self.next_time.unwrap_or(f64::INFINITY) / self.time_scale;
        Ok([
            update.needs_another.into(),
            update.terminates.into(),
            next_time,
        ])
    }
}
