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

pub fn wire(
    plan: &mut Plan,
    assignments: Vec<Assignment>,
    [recorded, shown]: [&[Selected]; 2],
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
    assignments
        .into_iter()
        .for_each(|node| wiring.add_node(node));
    wiring.add_groups();
    for (_, connection) in wiring.plan.groups.coupled(&wiring.plan.system) {
        match connection.messages.is_empty() {
            true => wiring.connect(&connection),
            false => wiring.connect_events(&connection),
        }
    }
    for model in wiring
        .plan
        .nodes
        .iter_mut()
        .flat_map(|node| &mut node.models)
    {
        model
            .outputs
            .iter_mut()
            .for_each(|output| output.is_connected = true);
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
    wiring.plan.selected = recorded.to_vec();
    wiring.record(recorded);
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
