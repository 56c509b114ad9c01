//! Sets variables and connectors by name.

use std::collections::HashMap;

use fmi_sys::{Value, Variable};
use itertools::Itertools;

use crate::arrays::Array;
use crate::connector::{Connector, Target};
use crate::diagnostic::{Diagnostic, Diagnostics, Text};
use crate::literal::Literal;
use crate::names::Names;
use crate::port::Port;
use crate::system::{Model, System};

/// An index of all that has a name in a system.
pub(crate) struct Lookup<'a> {
    system: &'a System,
    pub names: Names<'a>,
    connectors: HashMap<&'a str, &'a Connector>,
}

impl<'a> Lookup<'a> {
    pub fn new(system: &'a System) -> Self {
        // Of two with one name, the later is the outer: a component's, around its system's.
        let connectors = system.connectors.iter();
        Self {
            system,
            names: system.names(),
            connectors: connectors.map(|c| (c.name.as_str(), c)).collect(),
        }
    }

    /// The connector of this name, unless that is a variable's full name.
    pub fn connector(&self, name: &str) -> Option<&'a Connector> {
        let connector = self.connectors.get(name).copied();
        connector.filter(|_| self.names.matches(name).next().is_none())
    }

    pub fn has_full_name(&self, name: &str) -> bool {
        self.names.matches(name).next().is_some() || self.connectors.contains_key(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.has_full_name(name) || self.names.bare(name).next().is_some()
    }

    fn array(&self, name: &str) -> Option<Array> {
        Array::find(name, |name| self.has(name))
    }

    /// The names of the elements, if `name` is an array's, and otherwise `name` itself.
    pub fn scalars(&self, name: &str) -> Vec<String> {
        self.array(name)
            .map_or_else(|| vec![name.to_owned()], |array| array.elements)
    }

    /// Each variable that `name` sets, with what `read` makes of its part of `value`.
    pub fn values(
        &self,
        name: &Text,
        value: &Literal,
        mut read: impl FnMut(Target, &Variable, &Literal) -> Result<Value, String>,
    ) -> Result<Vec<(Port, Value)>, Diagnostics> {
        let refusal = |name: &str, reason: String| value.text.at.cannot_set(name, &reason);
        let parts = value.spread(name, self.array(&name.text));
        let mut values = Vec::new();
        for (element, part) in parts.map_err(|reason| refusal(&name.text, reason))? {
            for target in self.targets(&element)? {
                let port = target.port;
                let value = read(target, self.system.variable(port), &part)
                    .map_err(|reason| refusal(&self.system.name(port), reason))?;
                values.push((port, value));
            }
        }
        Ok(values)
    }

    fn split<'t>(&self, assignment: &'t str) -> Option<(&'t str, &'t str)> {
        let is_known = |name: &str| self.has(name) || self.array(name).is_some();
        let named = splits(assignment).find(|(name, _)| is_known(name));
        named.or_else(|| splits(assignment).next())
    }

    pub fn start_values(&self, assignment: &str) -> Result<Vec<(Port, Value)>, Diagnostics> {
        let Some(first) = self.split(assignment) else {
            let problem = Diagnostic::new(format!("`{assignment}` gives no value"));
            return Err(problem.help("write NAME=VALUE, such as e=0.8").into());
        };
        let read = |(name, text): (&str, &str)| {
            self.values(&name.into(), &text.into(), |target, variable, value| {
                target.start_value(variable, value)
            })
        };
        // One name may be the beginning of another, as `x` is of `x=0`.
        let other = || {
            splits(assignment)
                .filter(|split| *split != first)
                .find_map(|split| read(split).ok())
        };
        read(first).or_else(|problems| other().ok_or(problems))
    }

    /// What `name` sets: a variable, what a connector feeds, or a bare name's variable in each model.
    pub fn targets(&self, name: &Text) -> Result<Vec<Target>, Diagnostics> {
        let reason = match self.connector(&name.text).map(|c| &c.targets) {
            Some(Ok(targets)) if !targets.is_empty() => return Ok(targets.clone()),
            Some(Ok(_)) => "it is connected to no model",
            Some(Err(reason)) => reason,
            None => {
                let direct = |port| Target::direct(port, self.system.unit(port));
                return Ok(self.names.find_all(name)?.into_iter().map(direct).collect());
            }
        };
        Err(name.at.cannot_set(name, reason).into())
    }
}

impl System {
    /// The variable of this full name, or else that of this bare name in every model that has it.
    pub fn variables_named(&self, name: &str) -> Result<Vec<Port>, Diagnostics> {
        self.names().find_all(&name.into())
    }

    /// The shape of the array of this name, and its elements' names, the last index running fastest.
    pub fn array_named(&self, name: &str) -> Option<(Vec<usize>, Vec<String>)> {
        let array = Lookup::new(self).array(name)?;
        Some((array.shape, array.elements))
    }

    /// The variables that a value for `name` goes to: the one of this full name, those that the
    /// connector of this name feeds, or else the one of this bare name in every model that has it.
    /// An array stands for its elements.
    pub fn find_all(&self, name: &str) -> Result<Vec<Port>, Diagnostics> {
        let (lookup, mut ports) = (Lookup::new(self), Vec::new());
        for name in lookup.scalars(name) {
            ports.extend(lookup.targets(&name.into())?.iter().map(|it| it.port));
        }
        Ok(ports)
    }

    /// The variables of [`System::find_all`], each with `text` as it arrives there.
    pub fn values_for(&self, name: &str, text: &str) -> Result<Vec<(Port, Value)>, Diagnostics> {
        Lookup::new(self).values(&name.into(), &text.into(), |target, variable, value| {
            target.value(variable, value)
        })
    }

    /// Splits `NAME=VALUE` at the first `=` that follows a name, since names may hold one too.
    pub fn split_assignment<'t>(&self, assignment: &'t str) -> Option<(&'t str, &'t str)> {
        Lookup::new(self).split(assignment)
    }

    /// Applies `NAME=VALUE`, where the name is as for [`System::find_all`]. A mistake changes nothing.
    pub fn set_start_value(&mut self, assignment: &str) -> Result<(), Diagnostics> {
        self.set_start_values(&[assignment])
    }

    /// Applies several, of which the last one for a variable counts.
    pub fn set_start_values(&mut self, assignments: &[impl AsRef<str>]) -> Result<(), Diagnostics> {
        let (lookup, mut problems) = (Lookup::new(self), Diagnostics::default());
        let values = assignments
            .iter()
            .map(|it| lookup.start_values(it.as_ref()));
        let values = Vec::from_iter(values.filter_map(|it| problems.keep(it)).flatten());
        for &port in self
            .new_sizes(values.iter().map(|(port, it)| (*port, it)))
            .keys()
        {
            let message = format!(
                "cannot set `{}` here: it is a structural parameter, and the arrays have their sizes by now",
                self.name(port)
            );
            let help = "the ranks of a ring and the cases of a sweep all keep theirs; set it in a system file";
            problems.push(Diagnostic::new(message).help(help));
        }
        for (port, value) in problems.or_value(values)? {
            self.models[port.model]
                .start_values
                .push((port.variable, value));
        }
        for Model { start_values, .. } in &mut self.models {
            *start_values = start_values.drain(..).rev().unique_by(|it| it.0).collect();
            start_values.reverse();
        }
        Ok(())
    }
}

/// The first few ways to read `assignment` as a name and a value.
fn splits(assignment: &str) -> impl Iterator<Item = (&str, &str)> {
    let signs = assignment.match_indices('=').take(16);
    signs.map(|(at, _)| (assignment[..at].trim(), &assignment[at + 1..]))
}
