//! What a model can really do, of all that coupling methods ask for.

use fmi_sys::{Causality, Key, Variability, Variable};
use fmi_system::{InterfaceType, Model};

use crate::words::list;

#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    pub varies_step: bool,
    /// It can return to a state that it has saved.
    pub rolls_back: bool,
    pub serializes: bool,
    pub takes_derivatives: bool,
    /// The highest order of the derivatives that it gives of its outputs.
    pub output_derivatives: u8,
}

impl Abilities {
    pub fn of(model: &Model) -> Abilities {
        let description = &model.fmu.description;
        let Some(declared) = (description.co_simulation.as_ref())
            .filter(|_| model.interface_type == InterfaceType::CoSimulation)
        else {
            // Our own solver takes any step, and moves the inputs along their course.
            let declared = description.model_exchange.as_ref();
            return Abilities {
                varies_step: true,
                rolls_back: declared.is_some_and(|it| it.can_save_state),
                serializes: declared.is_some_and(|it| it.can_save_state && it.can_serialize_state),
                takes_derivatives: true,
                output_derivatives: 0,
            };
        };
        let has_negated_input = || {
            let mut variables = description.variables.iter();
            variables.any(|it| it.is_negated && it.causality == Causality::Input)
        };
        // OpenModelica declares derivatives, but its FMUs step with held inputs all the same.
        let tool = description.generation_tool.as_deref().unwrap_or_default();
        let knows_derivatives = !tool.starts_with("OpenModelica");
        Abilities {
            varies_step: declared.can_vary_step,
            rolls_back: declared.can_save_state,
            serializes: declared.can_save_state && declared.can_serialize_state,
            takes_derivatives: knows_derivatives
                && declared.can_interpolate_inputs
                && !has_negated_input(),
            output_derivatives: match knows_derivatives {
                true => declared.max_output_derivative_order.min(2) as u8,
                false => 0,
            },
        }
    }

    /// Whether the variable changes between the communication points too.
    pub fn is_continuous(variable: &Variable) -> bool {
        variable.variability == Variability::Continuous && Key::of(variable).is_real()
    }

    /// Whether FMI lets the variable's derivatives be asked for, and gives them as single numbers.
    pub fn is_smooth_output(variable: &Variable) -> bool {
        let key = Key::of(variable);
        variable.causality == Causality::Output
            && Abilities::is_continuous(variable)
            && key == Key::scalar(key.reference, key.base)
    }

    /// Whether the variable can follow a signal within a step.
    pub fn is_continuous_input(variable: &Variable) -> bool {
        variable.causality == Causality::Input && Abilities::is_continuous(variable)
    }
}

/// The names of the models of which this holds, if there are any.
pub fn culprits<'a>(
    models: impl IntoIterator<Item = &'a Model>,
    is_culprit: impl Fn(&Model) -> bool,
) -> Option<String> {
    let mut found = models.into_iter().filter(|it| is_culprit(it)).peekable();
    found.peek()?;
    Some(list(found.map(|model| model.name.clone()), 8))
}
