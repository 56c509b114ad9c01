//! Which states each derivative of a group depends on, directly and through its connections.

use std::collections::HashMap;

use fmi_system::{Connection, Port, System};

use super::dependencies::Wave;
use crate::values::Key;

struct Influences<'a> {
    system: &'a System,
    /// The states that reach each state and each connected input, by its model and key.
    known: HashMap<(usize, Key), Vec<usize>>,
}

impl Influences<'_> {
    fn on(&self, port: Port) -> Option<Vec<usize>> {
        let variables = self.system.models[port.model].variables();
        let direct = variables[port.variable].dependencies.as_ref()?;
        // An output may itself be a state, and not say so.
        let reaching = direct
            .iter()
            .chain([&port.variable])
            .filter_map(|&variable| {
                let key = Key::of(&variables[variable]);
                self.known.get(&(port.model, key))
            });
        Some(ascending(reaching.flatten().copied().collect()))
    }

    /// Each of these connections' targets is reached by all that reaches any of their sources.
    fn carry(&mut self, connections: &[usize], members: &[usize]) -> Option<()> {
        let connections = connections.iter().map(|&it| &self.system.connections[it]);
        let mut states = Vec::new();
        for source in connections.clone().flat_map(Connection::sources) {
            if members.binary_search(&source.model).is_ok() {
                states.extend(self.on(source)?);
            }
        }
        let states = ascending(states);
        for to in connections.map(|connection| connection.to) {
            let key = self.system.key(to);
            self.known.insert((to.model, key), states.clone());
        }
        Some(())
    }
}

fn ascending(mut numbers: Vec<usize>) -> Vec<usize> {
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

/// `waves` have the group's continuous connections. There is no answer if an FMU leaves it open.
pub fn dependencies(system: &System, members: &[usize], waves: &[Wave]) -> Option<Vec<Vec<usize>>> {
    let (mut known, mut derivatives) = (HashMap::new(), Vec::new());
    for &model in members {
        let description = &system.models[model].fmu.description;
        if description.derivatives.len() != description.state_count {
            return None;
        }
        for &variable in &description.derivatives {
            let state = &description.variables[description.variables[variable].derivative_of?];
            known.insert((model, Key::of(state)), vec![derivatives.len()]);
            derivatives.push(Port { model, variable });
        }
    }
    let (mut influences, members) = (Influences { system, known }, ascending(members.to_vec()));
    for wave in waves {
        let alone = wave.plain.chunks(1);
        for connections in alone.chain(wave.loops.iter().map(Vec::as_slice)) {
            influences.carry(connections, &members)?;
        }
    }
    derivatives
        .into_iter()
        .map(|it| influences.on(it))
        .collect()
}
