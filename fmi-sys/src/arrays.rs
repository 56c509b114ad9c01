//! Turns the arrays and aliases that FMI 3.0 declares into one variable for each value.

use crate::{Element, Value, Variable};
use std::{collections::HashMap, fmt::Write, ops::Range};

/// The most elements that the arrays of one FMU may have together.
pub const MAX_ELEMENTS: usize = 2_000_000;
/// The most bytes of names, descriptions and start values that may be repeated for them.
const MAX_REPEATED_BYTES: usize = 1 << 30;
/// The most dependencies between elements that are spelt out. Further arrays depend on everything.
const MAX_DEPENDENCIES: usize = 4_000_000;

/// An array, whose elements are consecutive variables with the last index running fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub name: String,
    pub shape: Vec<usize>,
    pub variables: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Dimension {
    Fixed(u64),
    /// The value of the variable with this reference.
    Of(u32),
}

/// A variable as it is declared. The indices in it count declarations.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declaration {
    pub variable: Variable,
    pub dimensions: Vec<Dimension>,
    /// One for each element, or one for all.
    pub starts: Vec<Value>,
    /// Each with its own description, if it has one.
    pub aliases: Vec<(String, Option<String>)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Declarations {
    pub variables: Vec<Declaration>,
    pub derivatives: Vec<usize>,
    pub event_indicators: Vec<usize>,
}

pub(crate) struct Expanded {
    pub variables: Vec<Variable>,
    pub arrays: Vec<Array>,
    pub derivatives: Vec<usize>,
    pub event_indicators: Vec<usize>,
}

/// Where a declaration's variables begin, and how many it has under each of its names.
struct Extent {
    first: usize,
    length: usize,
    names: usize,
    shape: Vec<usize>,
}

impl Declarations {
    pub fn expand(&self) -> Result<Expanded, String> {
        let extents = self.extents()?;
        let elements = |declared: &[usize]| {
            let extents = declared.iter().map(|&index| &extents[index]);
            Vec::from_iter(extents.flat_map(|extent| extent.first..extent.first + extent.length))
        };
        let (mut variables, mut arrays, mut budget) = (Vec::new(), Vec::new(), MAX_DEPENDENCIES);
        for (declaration, extent) in self.variables.iter().zip(&extents) {
            let mut spell_out = |declared: &Option<Vec<usize>>| {
                let known = declared.as_ref()?.iter().map(|&index| &extents[index]);
                let spans = known.map(|it| it.first..it.first + it.length * it.names);
                let count: usize = spans.clone().map(|span| span.len()).sum();
                budget = budget.checked_sub(count.checked_mul(extent.length * extent.names)?)?;
                Some(spans.flatten().collect())
            };
            let declared = &declaration.variable;
            let template = Variable {
                dependencies: spell_out(&declared.dependencies),
                initial_dependencies: spell_out(&declared.initial_dependencies),
                ..declared.clone()
            };
            let state = declared.derivative_of.map(|state| &extents[state]);
            let state = state.filter(|state| state.length == extent.length);
            let own = (declared.name.clone(), None);
            for (alias, (name, about)) in [&own].into_iter().chain(&declaration.aliases).enumerate()
            {
                let first = variables.len();
                variables.extend((0..extent.length).map(|index| Variable {
                    name: element_name(name, &extent.shape, index),
                    element: Element {
                        index: index as u32,
                        count: extent.length as u32,
                    },
                    start: declaration.start(index),
                    description: about.as_ref().or(declared.description.as_ref()).cloned(),
                    derivative_of: state.map(|state| state.first + index),
                    is_alias: alias > 0,
                    ..template.clone()
                }));
                if !extent.shape.is_empty() {
                    let (name, shape) = (name.clone(), extent.shape.clone());
                    arrays.push(Array {
                        name,
                        shape,
                        variables: first..variables.len(),
                    });
                }
            }
        }
        Ok(Expanded {
            variables,
            arrays,
            derivatives: elements(&self.derivatives),
            event_indicators: elements(&self.event_indicators),
        })
    }

    fn extents(&self) -> Result<Vec<Extent>, String> {
        let sizes = self.variables.iter().filter_map(|declared| {
            let size = declared.starts.first()?.number()?;
            (size >= 0.0).then_some((declared.variable.reference, size as usize))
        });
        let sizes = HashMap::<u32, usize>::from_iter(sizes);
        let (mut extents, mut first, mut repeated) = (Vec::new(), 0usize, 0usize);
        for declaration in &self.variables {
            let name = &declaration.variable.name;
            let size = |dimension: &Dimension| match *dimension {
                Dimension::Fixed(size) => Ok(size as usize),
                Dimension::Of(reference) => sizes.get(&reference).copied().ok_or_else(|| {
                    format!(
                        "a dimension of {name} is value reference {reference}, which has no size \
                         as its start value"
                    )
                }),
            };
            let shape: Vec<usize> = Result::from_iter(declaration.dimensions.iter().map(size))?;
            let length = shape.iter().copied().fold(1, usize::saturating_mul);
            let names = 1 + declaration.aliases.len();
            let count = length.saturating_mul(names);
            repeated = repeated.saturating_add(count.saturating_mul(declaration.repeated_bytes()));
            extents.push(Extent {
                first,
                length,
                names,
                shape,
            });
            first = first.saturating_add(count);
            if first > self.variables.len() + MAX_ELEMENTS {
                return Err(format!(
                    "with {name}, the arrays are over the limit of {MAX_ELEMENTS} elements"
                ));
            }
            if repeated > MAX_REPEATED_BYTES {
                return Err(format!(
                    "with {name}, the texts of the elements are over the limit of 1 GiB"
                ));
            }
        }
        Ok(extents)
    }
}

impl Declaration {
    fn start(&self, element: usize) -> Option<Value> {
        match &self.starts[..] {
            [for_all] => Some(for_all.clone()),
            each => each.get(element).cloned(),
        }
    }

    fn repeated_bytes(&self) -> usize {
        let length = |text: &Option<String>| text.as_ref().map_or(0, String::len);
        let aliases = self.aliases.iter();
        let aliases = aliases.map(|(name, about)| name.len() + length(about));
        let start = self.starts.first().and_then(Value::bytes);
        self.variable.name.len()
            + length(&self.variable.description)
            + length(&self.variable.unit)
            + aliases.max().unwrap_or(0)
            + start.map_or(0, <[u8]>::len)
            + 2 * self.dimensions.len()
    }
}

/// `A[2,1]`, counted from 1.
fn element_name(array: &str, shape: &[usize], index: usize) -> String {
    let mut name = String::from(array);
    let mut stride: usize = shape.iter().product();
    for (axis, size) in shape.iter().enumerate() {
        stride /= size;
        let before = if axis == 0 { '[' } else { ',' };
        write!(name, "{before}{}", index / stride % size + 1).ok();
    }
    if !shape.is_empty() {
        name.push(']');
    }
    name
}
