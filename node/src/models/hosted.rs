//! An instance in this process: what every kind of FMU needs round its own way of stepping.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fmi_sim::model::Derivatives;
use fmi_sim::schedule::ModelPlan;
use fmi_sim::{Fault, Key, Values};
use fmi_sys::{BaseType, Call, CallError, Instance, Selection, State, Value};

use super::board::Board;

pub struct Hosted {
    /// It is freed before the board is dropped, which shows that call until then.
    instance: Instance,
    board: Board,
    /// Fatal condemns every instance of an FMU, since they may share its library.
    is_condemned: Arc<AtomicBool>,
    warn: Box<dyn Fn(&str) + Send>,
}

impl Hosted {
    pub fn new(
        instance: Instance,
        is_condemned: Arc<AtomicBool>,
        board: Board,
        warn: Box<dyn Fn(&str) + Send>,
    ) -> Hosted {
        Hosted {
            instance,
            is_condemned,
            board,
            warn,
        }
    }

    pub fn instance(&self) -> &Instance {
        &self.instance
    }

    /// Makes any number of calls. `calls` enters each on the board first.
    #[inline(always)]
    pub fn calls<T>(
        &mut self,
        calls: impl FnOnce(&mut Instance, &Board) -> Result<T, CallError>,
    ) -> Result<T, Fault> {
        let result = calls(&mut self.instance, &self.board);
        self.board.leave();
        result.map_err(|error| self.fault(error))
    }

    #[inline(always)]
    pub fn call<T>(
        &mut self,
        call: Call,
        make: impl FnOnce(&mut Instance) -> Result<T, CallError>,
    ) -> Result<T, Fault> {
        self.board.enter(call);
        self.calls(|instance, _| make(instance))
    }

    #[cold]
    fn fault(&self, error: CallError) -> Fault {
        self.is_condemned
            .fetch_or(self.instance.state() == State::Lost, Relaxed);
        Fault {
            is_discard: self.instance.state() == State::Stopped,
            ..Fault::new(error)
        }
    }

    pub fn save(&mut self, slot: usize) -> Result<(), Fault> {
        self.call(Call::GetFMUstate, |it| it.save_state(slot))
    }

    pub fn restore(&mut self, slot: usize) -> Result<(), Fault> {
        self.call(Call::SetFMUstate, |it| it.restore_state(slot))
    }

    pub fn serialize(&mut self) -> Result<Vec<u8>, Fault> {
        self.call(Call::SerializeFMUstate, Instance::serialize_state)
    }

    pub fn deserialize(&mut self, state: &[u8]) -> Result<(), Fault> {
        self.call(Call::DeSerializeFMUstate, |it| it.deserialize_state(state))
    }

    /// In seconds, from an FMU that counts `scale` units of its own time to each.
    pub fn get_output_derivatives(
        &mut self,
        of: &Derivatives,
        values: &mut [f64],
        scale: f64,
    ) -> Result<(), Fault> {
        self.call(Call::GetRealOutputDerivatives, |instance| {
            instance.get_output_derivatives(of.references(), of.orders(), values)
        })?;
        of.rescale(values, scale);
        Ok(())
    }

    /// The chosen variables of a list, whose values lie in that whole list's lanes.
    pub fn select(&self, keys: &[Key], is_chosen: impl Fn(&Key) -> bool) -> Selection {
        Selection::of_some(keys, self.instance.version(), is_chosen)
    }

    #[inline(always)]
    pub fn set(&mut self, selection: &mut Selection, values: &Values) -> Result<(), Fault> {
        self.calls(|instance, board| {
            selection.set(instance, &values.numbers, &values.texts, |call| {
                board.enter(call)
            })
        })
    }

    #[inline(always)]
    pub fn get(&mut self, selection: &mut Selection, values: &mut Values) -> Result<(), Fault> {
        self.calls(|instance, board| {
            selection.get(instance, &mut values.numbers, &mut values.texts, |call| {
                board.enter(call)
            })
        })
    }

    /// Takes a new instance into initialization, with its start values. Those of `structural`
    /// references come first, since they give the arrays their sizes.
    pub fn enter_initialization(
        &mut self,
        plan: &ModelPlan,
        structural: &BTreeSet<u32>,
    ) -> Result<(), Fault> {
        let is_structural = |key: &Key| structural.contains(&key.reference);
        if plan.start_values.iter().any(|(key, _)| is_structural(key)) {
            self.call(Call::EnterConfigurationMode, Instance::enter_configuration)?;
            self.assign(&plan.start_values, is_structural)?;
            self.call(Call::ExitConfigurationMode, Instance::exit_configuration)?;
        }
        let [start, stop] = plan.own_times();
        self.call(Call::SetupExperiment, |instance| {
            instance.setup_experiment(plan.tolerance, start, (!plan.is_open_ended).then_some(stop))
        })?;
        self.assign(&plan.start_values, |key| !is_structural(key))?;
        self.call(
            Call::EnterInitializationMode,
            Instance::enter_initialization,
        )?;
        self.assign(&plan.start_inputs, |key| key.base != BaseType::Clock)
    }

    fn assign(
        &mut self,
        values: &[(Key, Value)],
        is_chosen: impl Fn(&Key) -> bool,
    ) -> Result<(), Fault> {
        let keys = Vec::from_iter(values.iter().map(|(key, _)| *key));
        let lanes = values.iter().map(|(_, value)| value).collect();
        self.set(&mut self.select(&keys, is_chosen), &lanes)
    }
}

impl Drop for Hosted {
    /// Terminates and frees it, as far as its state allows. Every row is in by now, so a failure
    /// is only told.
    fn drop(&mut self) {
        if self.is_condemned.load(Relaxed) {
            return self.instance.give_up();
        }
        self.board.enter(Call::FreeFMUstate);
        self.instance.free_states();
        if self.instance.is_running()
            && let Err(fault) = self.call(Call::Terminate, Instance::terminate)
        {
            (self.warn)(&fault.cause);
        }
        self.board.enter(Call::FreeInstance);
    }
}
