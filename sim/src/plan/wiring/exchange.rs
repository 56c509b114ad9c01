//! Wires the inside of each group of Model Exchange FMUs, which its solver carries.

use std::collections::{BTreeMap, HashMap};

use fmi_sys::{Causality, time_slack};
use fmi_system::{Connection, Port, Solver, Term};

use super::slots::{Wiring, next_slot, source};
use crate::coupling::Abilities;
use crate::exchange::{AlgebraicLoop, GroupPlan, MemberPlan, Transfer};
use crate::plan::dependencies::{Phase, Wave, describe_loop, waves};
use crate::plan::initial::{Access, InitialOrder};
use crate::plan::parts::Plan;
use crate::plan::sparsity::dependencies;
use crate::values::Key;

/// Of a group whose FMUs suggest none.
const DEFAULT_TOLERANCE: f64 = 1e-6;

impl Wiring<'_> {
    /// Comes before the other connections.
    pub fn add_groups(&mut self) {
        let plan = &*self.plan;
        if plan.groups.members.is_empty() {
            return;
        }
        let (system, groups) = (&plan.system, &plan.groups);
        let is_inside = |port: Port| groups.locate(port.model).is_some();
        let flows =
            |it: &Connection| groups.joins(it) && Abilities::is_continuous(system.variable(it.to));
        let order = InitialOrder::new(plan, |_| true);
        let is_read = |term: &Term| is_inside(term.from) && order.access(term.from) == Access::Read;
        let flows_at_first = |it: &Connection| flows(it) && it.terms.iter().all(is_read);
        let stepping = by_group(plan, waves(system, flows, Phase::Stepping, |_| false));
        let initial = waves(system, flows_at_first, Phase::Initialization, |_| false);
        let (mut discrete, mut overwritten) = (HashMap::new(), HashMap::new());
        for (index, connection) in system.connections.iter().enumerate() {
            let (model, target) = (connection.to.model, system.variable(connection.to));
            if groups.joins(connection) && !flows(connection) {
                discrete.entry(model).or_insert_with(Vec::new).push(index);
            } else if !matches!(target.causality, Causality::Input | Causality::Parameter) {
                let keys = overwritten.entry(model).or_insert_with(Vec::new);
                keys.push(Key::of(target));
            }
        }
        let mut described = Vec::new();
        let all_waves = stepping.into_iter().zip(by_group(plan, initial));
        for (members, (stepping, initial)) in groups.members.iter().zip(all_waves) {
            let mut inside = Inside {
                plan,
                group: GroupPlan::default(),
                slots: HashMap::new(),
                members: Vec::from_iter(members.iter().map(|&it| member_plan(plan, it))),
            };
            let mut continuous = vec![Transfer::default()];
            for Wave { plain, loops } in &stepping {
                continuous.extend((!plain.is_empty()).then(|| inside.transfer(plain, false)));
                continuous.extend(loops.iter().map(|it| inside.transfer(it, true)));
            }
            for connections in initial.iter().flat_map(|wave| &wave.loops) {
                let transfer = inside.transfer(connections, true);
                inside.group.initial_loops.push(transfer);
            }
            for (position, member) in members.iter().enumerate() {
                let transfer = inside.transfer(&discrete.remove(member).unwrap_or_default(), false);
                inside.group.discrete.push(transfer);
                inside.members[position].overwritten =
                    overwritten.remove(member).unwrap_or_default();
            }
            inside.members[0].whole = Some(GroupPlan {
                continuous,
                dependencies: dependencies(system, members, &stepping),
                tolerance: plan.tolerance_of(members),
                is_euler: system.experiment.solver == Some(Solver::Euler),
                ..inside.group
            });
            let is_bound = |&model: &usize| {
                !groups.is_apart(system, model) && system.models[model].fmu.habits().is_thread_bound
            };
            let is_bound = system.models.len() > 1 && members.iter().any(is_bound);
            described.push((members.clone(), inside.members, is_bound));
        }
        for (models, members, is_thread_bound) in described {
            for (model, member) in models.into_iter().zip(members) {
                let model = self.model(model);
                (model.exchange, model.is_thread_bound) = (Some(Box::new(member)), is_thread_bound);
            }
        }
    }

    pub fn group(&mut self, first: usize) -> &mut GroupPlan {
        let member = self.model(first).exchange.as_mut();
        let whole = member.and_then(|member| member.whole.as_mut());
        whole.expect("a group's first member has its plan")
    }
}

impl Plan {
    /// The tolerance of the solver of these Model Exchange FMUs.
    pub fn tolerance_of(&self, members: &[usize]) -> f64 {
        let models = members.iter().map(|&model| &self.system.models[model]);
        let suggested = models.filter_map(|it| it.fmu.description.default_experiment.tolerance);
        let suggested = suggested
            .filter(|&it| it > 0.0 && it < 1.0)
            .reduce(f64::min);
        let given = self.system.experiment.tolerance;
        given.or(suggested).unwrap_or(DEFAULT_TOLERANCE)
    }
}

impl GroupPlan {
    pub(super) fn new_slot(&mut self, is_text: bool) -> u32 {
        next_slot(&mut self.number_slots, &mut self.text_slots, is_text)
    }
}

/// The waves of each group.
fn by_group(plan: &Plan, waves: Vec<Wave>) -> Vec<Vec<Wave>> {
    let mut found = Vec::from_iter(plan.groups.members.iter().map(|_| Vec::new()));
    let group = |connection: usize| {
        let target = plan.system.connections[connection].to.model;
        plan.groups.locate(target).map_or(0, |(group, _)| group)
    };
    for Wave { plain, loops } in waves {
        let mut parts = BTreeMap::<usize, Wave>::new();
        for connection in plain {
            let part = parts.entry(group(connection)).or_default();
            part.plain.push(connection);
        }
        for connections in loops {
            let part = parts.entry(group(connections[0])).or_default();
            part.loops.push(connections);
        }
        for (group, part) in parts {
            found[group].push(part);
        }
    }
    found
}

fn member_plan(plan: &Plan, model: usize) -> MemberPlan {
    let description = &plan.system.models[model].fmu.description;
    let variables = &description.variables;
    let derivatives = &description.derivatives;
    let states = derivatives.iter().map(|&it| variables[it].derivative_of);
    let states: Vec<usize> = Option::from_iter(states).unwrap_or_default();
    let keys = |named: &[usize]| named.iter().map(|&it| Key::of(&variables[it])).collect();
    let names = |kind: &str, count: usize, named: &[usize]| {
        let name = |index: usize| match named.get(index) {
            Some(&variable) => format!("{kind} `{}`", variables[variable].name),
            None => format!("{kind} {} of {count}", index + 1),
        };
        (0..count).map(name).collect()
    };
    let inputs = variables
        .iter()
        .filter(|it| Abilities::is_continuous_input(it));
    let grid = plan.timing.grid;
    let interval = grid.span_of(plan.timing.multiples[model]);
    MemberPlan {
        group: plan.groups.first(model),
        position: plan
            .groups
            .locate(model)
            .map_or(0, |(_, position)| position),
        members: plan.groups.around(model).len(),
        interval,
        slack: time_slack(grid.start.abs().max(grid.stop.abs()), interval),
        is_apart: plan.groups.is_apart(&plan.system, model),
        state_names: names("state", description.state_count, &states),
        indicator_names: names(
            "event indicator",
            description.event_indicator_count,
            &description.event_indicators,
        ),
        states: keys(&states),
        derivatives: keys(derivatives),
        continuous_inputs: inputs.map(Key::of).collect(),
        ..MemberPlan::default()
    }
}

/// Adds an entry to those of a member.
pub fn add<T>(lists: &mut Vec<(usize, Vec<T>)>, member: usize, entry: T) {
    match lists.binary_search_by_key(&member, |(member, _)| *member) {
        Ok(position) => lists[position].1.push(entry),
        Err(position) => lists.insert(position, (member, vec![entry])),
    }
}

struct Inside<'a> {
    plan: &'a Plan,
    group: GroupPlan,
    members: Vec<MemberPlan>,
    slots: HashMap<Port, u32>,
}

impl Inside<'_> {
    fn transfer(&mut self, connections: &[usize], is_loop: bool) -> Transfer {
        let Plan { system, groups, .. } = self.plan;
        let position = |port: Port| Some(groups.locate(port.model)?.1);
        let mut ordered = Vec::from_iter(connections.iter().map(|&it| &system.connections[it]));
        ordered.sort_by_key(|connection| position(connection.to));
        let (mut transfer, mut read) = (Transfer::default(), BTreeMap::new());
        for connection in &ordered {
            let key = system.key(connection.to);
            let member = position(connection.to).unwrap_or(0);
            let mut terms = Vec::new();
            for &Term { from, factor } in &connection.terms {
                if let Some(member) = position(from) {
                    let key = system.key(from);
                    let new_slot = || self.group.new_slot(key.is_text());
                    let slot = *self.slots.entry(from).or_insert_with(new_slot);
                    read.insert((member, from), (key, slot));
                    terms.push((slot, factor));
                }
            }
            if terms.len() < connection.terms.len() {
                let slot = self.group.new_slot(false);
                self.members[member].shared_inputs.push((key, slot));
                terms.push((slot, 1.0));
            }
            let write = (key, source(connection, terms));
            add(&mut transfer.writes, member, write);
        }
        for ((member, _), entry) in read {
            add(&mut transfer.reads, member, entry);
        }
        let targets = || ordered.iter().map(|connection| connection.to);
        let start = |to| system.start_value(to)?.number();
        let nominal = |to| system.variable(to).nominal.filter(|it| it.is_normal());
        transfer.algebraic_loop = is_loop.then(|| AlgebraicLoop {
            guess: Vec::from_iter(targets().map(|to| start(to).unwrap_or(0.0))),
            nominals: Vec::from_iter(targets().map(|to| nominal(to).map_or(1.0, f64::abs))),
        });
        transfer.name = describe_loop(system, connections);
        transfer
    }
}
