//! Structural parameters, whose values give arrays their sizes.
//!
//! A value can reach one in many ways, so a system is resolved with the FMUs' own sizes first, and
//! again if that has shown others.

use std::collections::HashMap;
use std::sync::Arc;

use fmi_sys::{Causality, Fmu, Value};

use crate::diagnostic::Diagnostics;
use crate::port::Port;
use crate::system::System;

pub(super) fn has_structure(fmu: &Fmu) -> bool {
    let mut variables = fmu.description.variables.iter();
    variables.any(|variable| variable.causality == Causality::StructuralParameter)
}

/// Each model's FMU with the sizes that these values ask for, or `None` if all have them already.
/// The last value for a variable counts.
pub(super) fn resized<'a>(
    system: &System,
    values: impl Iterator<Item = (Port, &'a Value)>,
) -> Result<Option<Vec<Option<Arc<Fmu>>>>, Diagnostics> {
    let mut sizes = vec![Vec::new(); system.models.len()];
    for (port, value) in system.new_sizes(values) {
        sizes[port.model].push((system.variable(port).reference, value.clone()));
    }
    let (mut fmus, mut made) = (Vec::new(), HashMap::new());
    for (model, sizes) in system.models.iter().zip(sizes) {
        let like = (Arc::as_ptr(&model.fmu), format!("{sizes:?}"));
        if !sizes.is_empty() && !made.contains_key(&like) {
            let mut fmu = Fmu::clone(&model.fmu);
            let refusal =
                |reason| format!("cannot resize the arrays of `{}`: {reason}", model.name);
            fmu.description.restructure(&sizes).map_err(refusal)?;
            made.insert(like.clone(), Arc::new(fmu));
        }
        fmus.push(Some(made.get(&like).unwrap_or(&model.fmu).clone()));
    }
    Ok((!made.is_empty()).then_some(fmus))
}
