//! Sets variables and connectors by name.

use std::collections::HashMap;

use fmi_sys::{Value, Variable};

use crate::connector::{Connector, Target};
use crate::diagnostic::{Diagnostic, Diagnostics, Text};
use crate::literal::Literal;
use crate::names::Names;
use crate::port::Port;
use crate::system::System;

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

    pub fn direct(&self, port: Port) -> Target {
        Target::direct(port, self.system.unit(port))
    }

    /// What `name` sets: a variable, what a connector feeds, or a bare name's variable in each model.
    pub fn targets(&self, name: &Text) -> Result<Vec<Target>, Diagnostics> {
        let reason = match self.connector(&name.text).map(|c| &c.targets) {
            Some(Ok(targets)) if !targets.is_empty() => return Ok(targets.clone()),
            Some(Ok(_)) => "it is connected to no model",
            Some(Err(reason)) => reason,
            None => {
                let ports = self.names.find_all(name)?.into_iter();
                return Ok(ports.map(|port| self.direct(port)).collect());
            }
        };
        Err(name
            .at
            .error(format!("cannot set `{name}`: {reason}"))
            .into())
    }
}

type Reading = fn(&Target, &Variable, &Literal) -> Result<Value, String>;

impl System {
    /// The variable of this full name, or else that of this bare name in every model that has it.
    pub fn variables_named(&self, name: &str) -> Result<Vec<Port>, Diagnostics> {
        self.names().find_all(&name.into())
    }

    /// The variables that a value for `name` goes to: the one of this full name, those that the
    /// connector of this name feeds, or else the one of this bare name in every model that has it.
    pub fn find_all(&self, name: &str) -> Result<Vec<Port>, Diagnostics> {
        let targets = Lookup::new(self).targets(&name.into())?;
        Ok(targets.iter().map(|target| target.port).collect())
    }

    /// The variables of [`System::find_all`], each with `text` as it arrives there.
    pub fn values_for(&self, name: &str, text: &str) -> Result<Vec<(Port, Value)>, Diagnostics> {
        self.read_values(&Lookup::new(self), name, text, Target::value)
    }

    /// Splits `NAME=VALUE` at the first `=` that follows a name, since names may hold one too.
    pub fn split_assignment<'t>(&self, assignment: &'t str) -> Option<(&'t str, &'t str)> {
        let lookup = Lookup::new(self);
        let named = splits(assignment).find(|(name, _)| lookup.targets(&(*name).into()).is_ok());
        named.or_else(|| splits(assignment).next())
    }

    /// Applies `NAME=VALUE`, where the name is as for [`System::find_all`]. A mistake changes nothing.
    pub fn set_start_value(&mut self, assignment: &str) -> Result<(), Diagnostics> {
        let Some((name, text)) = self.split_assignment(assignment) else {
            let problem = Diagnostic::new(format!("`{assignment}` gives no value"));
            return Err(problem.help("write NAME=VALUE, such as e=0.8").into());
        };
        let lookup = Lookup::new(self);
        let read = |(name, text)| self.read_values(&lookup, name, text, Target::start_value);
        // One name may be the beginning of another, as `x` is of `x=0`.
        let values = read((name, text)).or_else(|problems| {
            splits(assignment)
                .find_map(|split| read(split).ok())
                .ok_or(problems)
        })?;
        for (port, value) in values {
            let start_values = &mut self.models[port.model].start_values;
            start_values.retain(|(variable, _)| *variable != port.variable);
            start_values.push((port.variable, value));
        }
        Ok(())
    }

    fn read_values(
        &self,
        lookup: &Lookup,
        name: &str,
        text: &str,
        read: Reading,
    ) -> Result<Vec<(Port, Value)>, Diagnostics> {
        let (targets, literal) = (lookup.targets(&name.into())?, text.into());
        let values = targets.iter().map(|target| {
            let value = read(target, self.variable(target.port), &literal);
            let refusal = |reason| format!("cannot set `{}`: {reason}", self.name(target.port));
            Ok((target.port, value.map_err(refusal)?))
        });
        values.collect()
    }
}

/// The first few ways to read `assignment` as a name and a value.
fn splits(assignment: &str) -> impl Iterator<Item = (&str, &str)> {
    let signs = assignment.match_indices('=').take(16);
    signs.map(|(at, _)| (assignment[..at].trim(), &assignment[at + 1..]))
}
