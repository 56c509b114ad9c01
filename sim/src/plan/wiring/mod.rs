//! Gives every value a slot, and every value that leaves its node a channel.

mod caller;
mod channels;
mod events;
mod exchange;
mod input_file;
mod prediction;
mod scenario;
mod slots;

use std::collections::{BTreeMap, HashMap};

use fmi_system::Selected;

use super::parts::Plan;
use super::placement::Assignment;
use crate::settings::Settings;
use channels::name_channels;
use slots::Wiring;

/// `shown` is recorded after the plan's own columns.
pub fn wire(
    plan: &mut Plan,
    assignments: Vec<Assignment>,
    shown: &[Selected],
    settings: &Settings,
) -> Result<(), String> {
    let position = vec![0; plan.system.models.len()];
    let mut wiring = Wiring {
        plan,
        position,
        archives: HashMap::new(),
        outputs: HashMap::new(),
        imports: BTreeMap::new(),
        ops: Vec::new(),
    };
    for assignment in assignments {
        wiring.add_node(assignment);
    }
    wiring.add_groups();
    for (_, connection) in wiring.plan.groups.coupled(&wiring.plan.system) {
        match connection.messages.is_empty() {
            true => wiring.connect(&connection),
            false => wiring.connect_events(&connection),
        }
    }
    for output in wiring.models().flat_map(|model| &mut model.outputs) {
        output.is_connected = true;
    }
    let own_tables = std::mem::take(&mut wiring.plan.system.tables);
    for table in own_tables.iter().chain(&settings.inputs) {
        wiring.feed(table);
    }
    wiring.plan.system.tables = own_tables;
    let positions = wiring.input_positions();
    if wiring.plan.method.needs_one_caller() {
        wiring.add_caller(&positions)?;
    }
    let events = settings.scenario.iter().flat_map(|it| &it.events);
    wiring.predict(&positions, &events.map(|event| event.port).collect());
    wiring.watch(&positions);
    wiring.record(&wiring.plan.selected.clone());
    wiring.plan.result_width = wiring.plan.columns.len();
    wiring.record(shown);
    if let Some(scenario) = &settings.scenario {
        wiring.play(scenario);
    }
    for ((from, to), imports) in std::mem::take(&mut wiring.imports) {
        wiring.add_channels(from, to, imports.into_values().collect());
    }
    if !wiring.plan.timing.is_adaptive {
        wiring.bound_running_ahead(settings.experiment.window);
    }
    for (node, mut ops) in wiring.plan.nodes.iter_mut().zip(wiring.ops) {
        ops.sort_by_key(|(level, _)| *level);
        node.schedule.operations = ops.into_iter().map(|(_, op)| op).collect();
    }
    name_channels(plan);
    Ok(())
}
