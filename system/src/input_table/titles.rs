//! What the titles of an input table's columns name.

use std::cell::OnceCell;
use std::collections::HashMap;

use fmi_sys::Causality;

use crate::arrays::Array;
use crate::connector::Target;
use crate::csv::{Table, split_unit};
use crate::diagnostic::{Diagnostic, Diagnostics, Text};
use crate::lookup::Lookup;
use crate::system::System;
use crate::units::Unit;
use crate::value::is_driven_while_stepping;

pub(super) struct Titles<'a> {
    system: &'a System,
    lookup: Lookup<'a>,
    /// Each name by its lower case; `None` where two have the same.
    by_lowercase: OnceCell<HashMap<String, Option<String>>>,
}

impl<'a> Titles<'a> {
    pub fn new(system: &'a System) -> Self {
        Self {
            system,
            lookup: Lookup::new(system),
            by_lowercase: OnceCell::new(),
        }
    }

    pub fn time_column(
        &self,
        table: &Table,
        warnings: &mut Vec<String>,
    ) -> Result<usize, Diagnostic> {
        let is_input = |title: &str| {
            let name = split_unit(title).map_or(title, |(name, _)| name);
            let mut ports = self.lookup.names.matches(name);
            ports.any(|port| self.system.variable(port).causality != Causality::Independent)
        };
        let header = table.header();
        let mut candidates = table.time_columns();
        if let Some(column) = candidates.find(|&c| c == 0 || !is_input(&header[c])) {
            return Ok(column);
        }
        let first = table.title(0);
        if is_input(&first.text) || self.lookup.connector(&first.text).is_some() {
            let message = format!("the first column is `{first}`, not the time");
            return Err(first
                .at
                .error(message)
                .help("add a first column named `time`"));
        }
        if split_unit(&first.text).is_none() && table.unit_below(0).is_none() {
            let message = format!("the first column, `{first}`, is taken as the time in seconds");
            warnings.push(first.at.prefix(message));
        }
        Ok(0)
    }

    /// The exact name of the variable or connector that `title` stands for.
    pub fn name_and_unit(&self, title: &Text) -> Result<(String, Option<Unit>), Diagnostics> {
        // OMSimulator writes `MODEL.root.` in front of each component's name.
        let local = title.text.split_once(".root.").map(|(_, rest)| rest);
        let in_lone_fmu = local.and_then(|name| name.split_once('.'));
        let in_lone_fmu = in_lone_fmu
            .filter(|_| self.system.single)
            .map(|(_, rest)| rest);
        let bare = [Some(title.text.as_str()), local, in_lone_fmu]
            .into_iter()
            .flatten();
        let readings = bare.map(|name| (name, "")).chain(split_unit(&title.text));
        let exact = readings.clone().find_map(|(name, unit)| {
            let exists = |name: &str| self.lookup.has_full_name(name);
            let is_known = exists(name) || Array::find(name, exists).is_some();
            is_known.then(|| (name.to_owned(), unit))
        });
        let found = exact.or_else(|| {
            readings
                .clone()
                .find_map(|(name, unit)| Some((self.in_any_case(name)?, unit)))
        });
        match found {
            Some((name, unit)) => Ok((name, Unit::named(unit))),
            None => self
                .lookup
                .names
                .find(title)
                .map(|_| (title.text.clone(), None)),
        }
    }

    fn in_any_case(&self, name: &str) -> Option<String> {
        let index = self.by_lowercase.get_or_init(|| {
            let variables = self.system.ports().map(|port| self.system.name(port));
            let connectors = self.system.connectors.iter().map(|c| c.name.clone());
            let mut index = HashMap::new();
            for name in variables.chain(connectors) {
                let entry = index.entry(name.to_lowercase());
                entry
                    .and_modify(|other| *other = None)
                    .or_insert(Some(name));
            }
            index
        });
        index.get(&name.to_lowercase())?.clone()
    }

    /// What a column of this exact name drives: the targets of each element if it is an array's.
    /// `None` for a result, such as an output.
    pub fn targets(&self, name: &str) -> Option<Vec<Vec<Target>>> {
        let elements = self.lookup.scalars(name).into_iter();
        let targets = elements.map(|name| self.lookup.targets(&name.into()).ok());
        let targets = targets.collect::<Option<Vec<_>>>()?;
        let is_settable = |target: &Target| {
            let variable = self.system.variable(target.port);
            variable.causality == Causality::Parameter || is_driven_while_stepping(variable)
        };
        targets.iter().flatten().all(is_settable).then_some(targets)
    }
}
