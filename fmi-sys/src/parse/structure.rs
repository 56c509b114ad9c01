//! Reads `ModelStructure`, and ties a model's variables to one another once all are known.

use super::attributes::{Attributes, Parsed};
use super::variables::Variables;
use crate::arrays::Declarations;
use crate::{ModelDescription, Variable, Version};
use itertools::Itertools;
use std::{collections::HashMap, mem};

#[derive(Default)]
pub(super) struct Structure {
    derivatives: Vec<usize>,
    event_indicators: Vec<usize>,
    /// In FMI 3.0, the position of the declaration of each value reference.
    positions: HashMap<usize, usize>,
}

impl Structure {
    /// An entry that points outside the variables tells nothing, which leaves "depends on all".
    pub fn open(&mut self, path: &[String], tag: &Attributes, variables: &mut Variables) {
        self.index(variables);
        let (list, key) = match (variables.version, path.get(2)) {
            (Version::Three, None) => (tag.element, "valueReference"),
            (Version::Two, Some(list)) => (list.as_str(), "index"),
            _ => return,
        };
        let position = |word: &str| self.position(word.parse().ok()?, variables);
        let Some(unknown) = tag.word(key).and_then(position) else {
            return;
        };
        let words = tag.raw("dependencies").map(str::split_whitespace);
        let dependencies = words.and_then(|words| words.map(position).collect());
        let variable = &mut variables.declared[unknown].variable;
        match list {
            "Outputs" | "Output" => variable.dependencies = dependencies,
            "InitialUnknowns" | "InitialUnknown" => variable.initial_dependencies = dependencies,
            "Derivatives" | "ContinuousStateDerivative" => {
                variable.dependencies = dependencies;
                self.derivatives.push(unknown);
            }
            "EventIndicator" => self.event_indicators.push(unknown),
            _ => {}
        }
    }

    fn index(&mut self, variables: &Variables) {
        if variables.version == Version::Three && self.positions.is_empty() {
            let declared = variables.declared.iter();
            let references = declared.map(|it| it.variable.reference as usize);
            self.positions = references.zip(0..).collect();
        }
    }

    /// FMI 2.0 counts variables from 1, and FMI 3.0 names them by their value references.
    fn position(&self, written: usize, variables: &Variables) -> Option<usize> {
        match variables.version {
            Version::Three => self.positions.get(&written).copied(),
            _ => (1..=variables.declared.len())
                .contains(&written)
                .then(|| written - 1),
        }
    }

    pub fn finish(&mut self, variables: &mut Variables, model: &mut ModelDescription) -> Parsed {
        self.index(variables);
        for index in 0..variables.declared.len() {
            let written = variables.declared[index].variable.derivative_of;
            let state = written.and_then(|written| self.position(written, variables));
            variables.declared[index].variable.derivative_of = state;
        }
        let declared = mem::take(&mut variables.declared);
        let derivatives = self.derivatives.drain(..).unique().collect_vec();
        if model.version == Version::Three {
            model.clocks = mem::take(&mut variables.clocks);
            let references = model.clocks.iter().map(|clock| clock.reference);
            let positions: HashMap<u32, usize> = references.zip(0..).collect();
            for (clock, variable) in &variables.clocked {
                if let Some(&position) = positions.get(clock) {
                    model.clocks[position].variables.push(*variable);
                }
            }
            return model.declare(Declarations {
                variables: declared,
                derivatives,
                event_indicators: self.event_indicators.drain(..).unique().collect(),
            });
        }
        let scalars = declared.into_iter().map(|mut it| Variable {
            start: it.starts.pop(),
            ..it.variable
        });
        model.variables = scalars.collect();
        if model.version == Version::Two {
            model.state_count = derivatives.len();
            model.derivatives = derivatives;
        } else {
            add_direct_dependencies(model, &variables.direct_dependencies);
        }
        Ok(())
    }
}

/// In FMI 1.0 they hold during initialization too.
fn add_direct_dependencies(model: &mut ModelDescription, named: &[(usize, String)]) {
    for (output, input) in named {
        let input = model.find(input);
        match (input, &mut model.variables[*output].dependencies) {
            (Some(input), Some(inputs)) => inputs.push(input),
            (_, all) => *all = None,
        }
    }
    for variable in &mut model.variables {
        if variable.causality == crate::Causality::Output {
            variable.initial_dependencies = variable.dependencies.clone();
        }
    }
}
