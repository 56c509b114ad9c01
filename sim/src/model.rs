//! What the engine steps.

pub use fmi_sys::Stepped;
use fmi_sys::Value;
use serde::{Deserialize, Serialize};

use crate::fault::Fault;
use crate::values::{Key, Values};

/// An FMU instance, a proxy for one in another process, or anything else that can take a step.
///
/// A model is made from its [`ModelPlan`](crate::schedule::ModelPlan), and is then in
/// initialization with its start values set. It is called in this order: any `set` and `get`,
/// `exit_initialization`, and then any `get`, `set` and `step`, with no `get` between a `set` and
/// the next step. After a fault it is only dropped, unless a step was discarded and a state is then
/// restored. Dropping it ends it.
///
/// The methods after `step` are called only if its description has the capability.
///
/// Lanes that a model is to fill already have the right lengths.
pub trait Model: Send {
    fn set(&mut self, keys: &[Key], values: &Values) -> Result<(), Fault>;

    fn get(&mut self, keys: &[Key], values: &mut Values) -> Result<(), Fault>;

    /// Says that `get` will be called next with these keys, so that several models in other
    /// processes can work at once.
    fn prefetch(&mut self, _keys: &[Key]) {}

    /// Does nothing the second time.
    fn exit_initialization(&mut self) -> Result<(), Fault>;

    /// Gives the inputs of its next step. Model Exchange FMUs that are solved together are all told
    /// before any of them is stepped, and no other model is.
    fn announce(&mut self, _inputs: &Values) -> Result<(), Fault> {
        Ok(())
    }

    /// Sets the inputs of its plan, steps from `time` by `size`, and gets the outputs of its plan.
    fn step(
        &mut self,
        time: f64,
        size: f64,
        inputs: &Values,
        outputs: &mut Values,
    ) -> Result<Stepped, Fault>;

    /// Keeps its state under this small number, in place of what was kept there.
    fn save(&mut self, _slot: usize) -> Result<(), Fault> {
        Err(Fault::new("it cannot save its state"))
    }

    /// Returns to the state that is kept under this number, which stays there.
    fn restore(&mut self, _slot: usize) -> Result<(), Fault> {
        Err(Fault::new("it cannot restore its state"))
    }

    /// Its present state, for an instance of the same model in any process.
    fn serialize(&mut self) -> Result<Vec<u8>, Fault> {
        Err(Fault::new("it cannot serialize its state"))
    }

    /// Takes on a serialized state. It has left initialization before.
    fn deserialize(&mut self, _state: &[u8]) -> Result<(), Fault> {
        Err(Fault::new("it cannot deserialize a state"))
    }

    /// Gives the time derivatives that its inputs have at the start of the next step.
    fn set_input_derivatives(&mut self, _of: &Derivatives, _values: &[f64]) -> Result<(), Fault> {
        Err(Fault::new("it takes no input derivatives"))
    }

    /// The time derivatives that its outputs have at the end of the latest step.
    fn get_output_derivatives(
        &mut self,
        _of: &Derivatives,
        _values: &mut [f64],
    ) -> Result<(), Fault> {
        Err(Fault::new("it gives no output derivatives"))
    }
}

/// A list of time derivatives of real variables, in the form that FMI takes it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Derivatives {
    references: Vec<u32>,
    orders: Vec<i32>,
    /// Only our own solver takes those of an array's elements.
    elements: Vec<u32>,
}

impl Derivatives {
    pub fn push(&mut self, variable: Key, order: u8) {
        self.references.push(variable.reference);
        self.orders.push(order.into());
        self.elements.push(variable.element.index);
    }

    /// Like `clone_from`, and it keeps the room that it has.
    pub fn copy_from(&mut self, other: &Derivatives) {
        self.references.clone_from(&other.references);
        self.orders.clone_from(&other.orders);
        self.elements.clone_from(&other.elements);
    }

    /// Converts their values to a unit of time that is `factor` times as long.
    pub fn rescale(&self, values: &mut [f64], factor: f64) {
        for (value, &order) in values.iter_mut().zip(&self.orders) {
            *value *= if order == 1 { factor } else { factor * factor };
        }
    }

    /// The value reference and the element of each.
    pub fn variables(&self) -> impl Iterator<Item = (u32, u32)> {
        (self.references.iter().copied()).zip(self.elements.iter().copied())
    }

    pub fn references(&self) -> &[u32] {
        &self.references
    }

    pub fn orders(&self) -> &[i32] {
        &self.orders
    }

    pub fn len(&self) -> usize {
        self.references.len()
    }

    pub fn is_empty(&self) -> bool {
        self.references.is_empty()
    }
}

/// Sets typed values.
pub fn assign(model: &mut dyn Model, values: &[(Key, Value)]) -> Result<(), Fault> {
    let keys = Vec::from_iter(values.iter().map(|(key, _)| *key));
    model.set(&keys, &values.iter().map(|(_, value)| value).collect())
}

/// Gets typed values.
pub fn read(model: &mut dyn Model, keys: &[Key]) -> Result<Vec<Value>, Fault> {
    let mut values = Values::for_keys(keys);
    model.get(keys, &mut values)?;
    Ok(values.typed(keys))
}
