//! OSP's linear transformations and sums. Each output becomes a junction that adds up its inputs.

use std::collections::{HashMap, HashSet};

use crate::diagnostic::{Diagnostic, Diagnostics, Location, Suggester, Text};
use crate::draft::{Draft, DraftConnection, Endpoint, Junction, JunctionKind};
use crate::formats::xml::Element;
use crate::limits;
use crate::units::Linear;

pub(super) struct Functions<'e>(HashMap<&'e str, Option<Function<'e>>>);

struct Function<'e> {
    name: &'e Text,
    shape: Shape,
    input_count: usize,
    connected_inputs: HashSet<usize>,
}

#[derive(Clone, Copy)]
struct Shape {
    /// `None` for a sum.
    linear: Option<Linear>,
    is_vector: bool,
    first_junction: usize,
    dimension: usize,
}

/// An input or the output of a function.
pub(super) struct Signal {
    shape: Shape,
    is_input: bool,
}

impl<'e> Functions<'e> {
    pub fn read(root: &'e Element, draft: &mut Draft) -> Self {
        let mut functions = HashMap::new();
        for element in root.list("Functions") {
            let Some(name) = draft.problems.keep(element.required("name")) else {
                continue;
            };
            element.expect_attributes(
                &["name", "factor", "offset", "inputCount", "dimension"],
                &mut draft.problems,
            );
            let function = Function::read(element, name, draft);
            if functions
                .insert(name.text.as_str(), draft.problems.keep(function))
                .is_some()
            {
                draft
                    .problems
                    .push(name.at.error(format!("two functions are named `{name}`")));
            }
        }
        Self(functions)
    }

    /// What a `<Signal>` or `<SignalGroup>` names. An input is noted as connected.
    pub fn signal(
        &mut self,
        element: &Element,
        suggester: &Suggester,
    ) -> Result<Signal, Diagnostics> {
        let (owner, name) = (element.required("function")?, element.required("name")?);
        let Some(function) = self.0.get_mut(owner.text.as_str()) else {
            let meant = suggester.closest(&owner.text, self.0.keys());
            return Err(owner
                .at
                .error(format!("there is no function `{owner}`"))
                .suggest(meant)
                .into());
        };
        let function = function.as_mut().ok_or_else(Diagnostics::default)?;
        let shape = function.shape;
        if (element.name == "SignalGroup") != shape.is_vector {
            let message = "a VectorSum takes a <SignalGroupConnection>, and other functions a <SignalConnection>";
            return Err(element.at.error(message).into());
        }
        let is_input = name.text != "out";
        if is_input {
            let Some(index) = function.input_index(&name.text) else {
                let inputs = match function.input_count - 1 {
                    0 => function.input_name(0),
                    last => format!("in[0] to in[{last}]"),
                };
                let problem = name.at.error(format!("`{owner}` has no signal `{name}`"));
                return Err(problem
                    .help(format!("its signals are {inputs}, and out"))
                    .into());
            };
            if !function.connected_inputs.insert(index) {
                return Err(name
                    .at
                    .error(format!("`{name}` of `{owner}` has two sources"))
                    .into());
            }
        }
        Ok(Signal { shape, is_input })
    }

    pub fn check_inputs(&self, problems: &mut Diagnostics) {
        for function in self.0.values().flatten() {
            if let Some(index) =
                (0..function.input_count).find(|i| !function.connected_inputs.contains(i))
            {
                let (name, input) = (function.name, function.input_name(index));
                let problem = name
                    .at
                    .error(format!("nothing is connected to `{input}` of `{name}`"));
                problems.push(problem.help("connect every input of a function"));
            }
        }
    }
}

impl<'e> Function<'e> {
    fn read(element: &Element, name: &'e Text, draft: &mut Draft) -> Result<Self, Diagnostic> {
        let room = limits::ITEMS.saturating_sub(draft.junctions.len());
        let count = |attribute| {
            let text = element.required(attribute)?;
            match text.text.trim().parse() {
                Ok(count) if (1..=room).contains(&count) => Ok(count),
                _ => Err(text.at.error(format!(
                    "expected a whole number from 1 to the limit of {room}"
                ))),
            }
        };
        let (linear, input_count, dimension) = match element.name.as_str() {
            "LinearTransformation" => (Some(element.linear()?), 1, 1),
            "Sum" => (None, count("inputCount")?, 1),
            "VectorSum" => (None, count("inputCount")?, count("dimension")?),
            other => return Err(element.at.unsupported(format!("the function <{other}>"))),
        };
        let shape = Shape {
            linear,
            is_vector: element.name == "VectorSum",
            first_junction: draft.junctions.len(),
            dimension,
        };
        draft
            .junctions
            .extend((0..dimension).map(|_| Junction::new(name.clone(), None, JunctionKind::Sum)));
        Ok(Self {
            name,
            shape,
            input_count,
            connected_inputs: HashSet::new(),
        })
    }

    fn input_name(&self, index: usize) -> String {
        match self.shape.linear {
            Some(_) => "in".to_owned(),
            None => format!("in[{index}]"),
        }
    }

    fn input_index(&self, name: &str) -> Option<usize> {
        if self.shape.linear.is_some() {
            return (name == "in").then_some(0);
        }
        let index = name.strip_prefix("in[")?.strip_suffix(']')?.parse().ok()?;
        (index < self.input_count).then_some(index)
    }
}

impl Signal {
    /// Connects the signal to `variables` of `model`, one for each of its dimensions.
    pub fn connect(
        &self,
        model: usize,
        variables: Vec<Text>,
        at: &Location,
        draft: &mut Draft,
    ) -> Result<(), Diagnostic> {
        let (linear, dimension) = (self.shape.linear, self.shape.dimension);
        if variables.len() != dimension {
            let count = variables.len();
            return Err(at.error(format!(
                "the group has {count} variables, but the sum's dimension is {dimension}"
            )));
        }
        for (junction, name) in (self.shape.first_junction..).zip(variables) {
            let variable = Endpoint::Variable(model, name);
            let junction = Endpoint::Junction(junction);
            let (from, to, transformation) = match self.is_input {
                true => (variable, junction, linear.unwrap_or(Linear::IDENTITY)),
                false => (junction, variable, Linear::IDENTITY),
            };
            draft.connections.push(DraftConnection {
                gain: transformation.factor,
                offset: transformation.offset,
                // A linear transformation is how OSP users convert units: it must not happen twice.
                convert_units: linear.is_none(),
                at: at.clone(),
                ..DraftConnection::new(from, to)
            });
        }
        Ok(())
    }
}
