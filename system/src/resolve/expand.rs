//! Replaces arrays and terminals in a draft by their elements, so that all that follows is scalar.

use std::collections::HashMap;

use super::terminals;
use crate::arrays::{self, Array};
use crate::diagnostic::{Diagnostic, Diagnostics, Location, Text};
use crate::draft::{Binding, Draft, DraftConnection, Endpoint, Junction, JunctionKind};
use crate::limits;
use crate::literal::Literal;
use crate::names::Names;

pub(super) fn expand(draft: &mut Draft, names: &Names, problems: &mut Diagnostics) {
    let mut expander = Expander {
        draft,
        names,
        problems,
        first_elements: HashMap::new(),
        room: limits::ITEMS,
    };
    let result = expander.run();
    problems.keep(result);
}

struct Expander<'a> {
    draft: &'a mut Draft,
    names: &'a Names<'a>,
    problems: &'a mut Diagnostics,
    /// For each junction that carries an array, the junction of its first element.
    first_elements: HashMap<usize, usize>,
    /// How many more elements may be made.
    room: usize,
}

/// An error ends the expansion: it is that the limit is reached.
impl Expander<'_> {
    fn run(&mut self) -> Result<(), Diagnostic> {
        let mut connections = Vec::new();
        for connection in std::mem::take(&mut self.draft.connections) {
            match terminals::members(&connection, self.names) {
                Some(members) => {
                    let members = self.problems.keep(members).unwrap_or_default();
                    self.spend(members.len(), &connection.at)?;
                    connections.extend(members);
                }
                None => connections.push(connection),
            }
        }
        self.find_shapes(&connections)?;
        self.add_element_junctions()?;
        for connection in connections {
            self.add_connection(connection)?;
        }
        self.start_values()?;
        self.bindings()
    }

    fn spend(&mut self, count: usize, at: &Location) -> Result<(), Diagnostic> {
        let room = self.room.checked_sub(count);
        self.room = room.ok_or_else(|| at.over_limit(limits::ITEMS, "elements of arrays"))?;
        Ok(())
    }

    fn array_named(&self, name: &str) -> Option<Array> {
        Array::find(name, |name| self.names.matches(name).next().is_some())
    }

    /// The shape and the elements of an end that is an array.
    fn elements(&self, end: &Endpoint) -> Option<(Vec<usize>, Vec<Endpoint>)> {
        let ends = |array: Array, name: &Text, end: &dyn Fn(Text) -> Endpoint| {
            let element = |element| end(Text::new(element, name.at.clone()));
            Some((
                array.shape,
                array.elements.into_iter().map(element).collect(),
            ))
        };
        match end {
            Endpoint::Named(name) => ends(self.array_named(&name.text)?, name, &Endpoint::Named),
            Endpoint::Variable(model, name) => {
                let array = self.names.array_in(*model, &name.text)?;
                ends(array, name, &|it| Endpoint::Variable(*model, it))
            }
            Endpoint::Junction(junction) => {
                let first = *self.first_elements.get(junction)?;
                let shape = self.draft.junctions[*junction].shape.clone()?;
                let elements = first..first + arrays::length(&shape);
                Some((shape, elements.map(Endpoint::Junction).collect()))
            }
            Endpoint::Element(..) => None,
        }
    }

    /// A connector whose size the file leaves open has that of what it is connected to.
    fn find_shapes(&mut self, connections: &[DraftConnection]) -> Result<(), Diagnostic> {
        let mut neighbours = vec![Vec::new(); self.draft.junctions.len()];
        for DraftConnection { from, to, at, .. } in connections {
            for ends in [(from, to), (to, from)] {
                match ends {
                    (Endpoint::Junction(own), Endpoint::Junction(other)) => {
                        neighbours[*own].push(*other)
                    }
                    (Endpoint::Junction(own), other)
                        if self.draft.junctions[*own].kind == JunctionKind::Connector =>
                    {
                        if let Some((shape, elements)) = self.elements(other) {
                            self.spend(elements.len() / 2, at)?;
                            self.draft.junctions[*own].shape.get_or_insert(shape);
                        }
                    }
                    _ => {}
                }
            }
        }
        let junctions = &mut self.draft.junctions;
        let mut known =
            Vec::from_iter((0..junctions.len()).filter(|&it| junctions[it].shape.is_some()));
        while let Some(junction) = known.pop() {
            for &other in &neighbours[junction] {
                if junctions[other].shape.is_none()
                    && junctions[other].kind == JunctionKind::Connector
                {
                    junctions[other].shape = junctions[junction].shape.clone();
                    known.push(other);
                }
            }
        }
        Ok(())
    }

    fn add_element_junctions(&mut self) -> Result<(), Diagnostic> {
        for index in 0..self.draft.junctions.len() {
            let whole = &mut self.draft.junctions[index];
            let Some(shape) = whole.shape.clone() else {
                continue;
            };
            whole.kind = JunctionKind::Array;
            let (name, unit) = (whole.name.clone(), whole.unit.clone());
            self.spend(arrays::length(&shape), &name.at)?;
            self.first_elements
                .insert(index, self.draft.junctions.len());
            let elements = arrays::element_names(&name.text, &shape, 1).map(|element| Junction {
                array: Some(index),
                ..Junction::connector(Text::new(element, name.at.clone()), unit.clone(), None)
            });
            self.draft.junctions.extend(elements);
        }
        Ok(())
    }

    /// The junction of the element that `end` names, and any other end as it is.
    fn pick_element(&self, end: Endpoint, at: &Location) -> Result<Endpoint, Diagnostic> {
        let Endpoint::Element(junction, indices) = end else {
            return Ok(end);
        };
        let Junction { name, shape, .. } = &self.draft.junctions[junction];
        let Some(shape) = shape else {
            let problem = at.error(format!(
                "`{name}` has indices here, but its size is unknown"
            ));
            return Err(problem.help("give the connector a <Dimension> with a size"));
        };
        let pairs = || shape.iter().zip(&indices);
        if shape.len() != indices.len() || pairs().any(|(&size, index)| !(1..=size).contains(index))
        {
            let (element, size) = (
                arrays::element_name(&name.text, &indices),
                arrays::describe(shape),
            );
            return Err(at.error(format!(
                "there is no `{element}`: it has {size} elements, counted from 1"
            )));
        }
        let position = pairs().fold(0, |position, (size, index)| position * size + index - 1);
        Ok(Endpoint::Junction(
            self.first_elements[&junction] + position,
        ))
    }

    fn add_connection(&mut self, mut connection: DraftConnection) -> Result<(), Diagnostic> {
        let at = connection.at.clone();
        let ends = [connection.from, connection.to].map(|end| self.pick_element(end, &at));
        let [Some(from), Some(to)] = ends.map(|end| self.problems.keep(end)) else {
            return Ok(());
        };
        (connection.from, connection.to) = (from.clone(), to.clone());
        let (sources, targets) = (self.elements(&from), self.elements(&to));
        if sources.is_none() && targets.is_none() {
            self.draft.connections.push(connection);
            return Ok(());
        }
        let sources = sources.unwrap_or((vec![1], vec![from]));
        let targets = targets.unwrap_or((vec![1], vec![to]));
        self.spend(sources.1.len().max(targets.1.len()), &at)?;
        // A row or a column is the same as a plain list.
        let sizes =
            |shape: &[usize]| Vec::from_iter(shape.iter().copied().filter(|&size| size != 1));
        if sizes(&sources.0) != sizes(&targets.0) {
            let [from, to] = [&sources.0, &targets.0].map(|shape| arrays::describe(shape));
            let problem = at.error(format!(
                "the ends of this connection have {from} and {to} elements"
            ));
            self.problems
                .push(problem.help("connect arrays of one shape, or single elements such as y[1]"));
            return Ok(());
        }
        let pairs = sources.1.into_iter().zip(targets.1);
        self.draft
            .connections
            .extend(pairs.map(|(from, to)| DraftConnection {
                from,
                to,
                ..connection.clone()
            }));
        Ok(())
    }

    /// The names and values of the elements, if `array` is one.
    fn values(
        &mut self,
        array: Option<Array>,
        name: &Text,
        value: &Literal,
    ) -> Result<Vec<(Text, Literal)>, Diagnostic> {
        self.spend(array.as_ref().map_or(0, |it| it.elements.len()), &name.at)?;
        let values = value.spread(name, array);
        let values = values.map_err(|reason| value.text.at.cannot_set(name, &reason));
        Ok(self.problems.keep(values).unwrap_or_default())
    }

    fn start_values(&mut self) -> Result<(), Diagnostic> {
        for model in 0..self.draft.models.len() {
            for (name, value) in std::mem::take(&mut self.draft.models[model].start_values) {
                let values = self.values(self.names.array_in(model, &name.text), &name, &value)?;
                self.draft.models[model].start_values.extend(values);
            }
        }
        Ok(())
    }

    fn bindings(&mut self) -> Result<(), Diagnostic> {
        let wholes = self
            .first_elements
            .keys()
            .map(|&junction| &self.draft.junctions[junction]);
        let shapes: HashMap<_, _> = wholes
            .filter_map(|it| Some((it.name.text.clone(), it.shape.clone()?)))
            .collect();
        for binding in std::mem::take(&mut self.draft.bindings) {
            let name = &binding.name.text;
            let of_junction = shapes.get(name).map(|shape| Array {
                elements: arrays::element_names(name, shape, 1).collect(),
                shape: shape.clone(),
            });
            let array = of_junction.or_else(|| self.array_named(name));
            let values = self
                .values(array, &binding.name, &binding.value)?
                .into_iter();
            self.draft
                .bindings
                .extend(values.map(|(name, value)| Binding {
                    name,
                    value,
                    ..binding.clone()
                }));
        }
        Ok(())
    }
}
