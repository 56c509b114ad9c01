//! What the engine steps.

pub use fmi_sys::Stepped;
use fmi_sys::Value;

use crate::fault::Fault;
use crate::values::{Key, Values};

/// An FMU instance, a proxy for one in another process, or anything else that can take a step.
///
/// A model is made from its [`ModelPlan`](crate::schedule::ModelPlan), and is then in
/// initialization with its start values set. It is called in this order: any `set` and `get`,
/// `exit_initialization`, and then any `get`, `set` and `step`, with no `get` between a `set` and
/// the next step. After a fault it is only dropped, and dropping it ends it.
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

    /// Sets the inputs of its plan, steps from `time` by `size`, and gets the outputs of its plan.
    fn step(
        &mut self,
        time: f64,
        size: f64,
        inputs: &Values,
        outputs: &mut Values,
    ) -> Result<Stepped, Fault>;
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
