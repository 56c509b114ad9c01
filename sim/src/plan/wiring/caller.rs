//! Gives the one caller of all models its loops, and what it chooses the steps by. A run with a
//! fixed step gets the signals to watch.

use std::collections::BTreeMap;

use fmi_system::{Connection, Port, System};

use super::prediction::Positions;
use super::slots::Wiring;
use crate::coupling::caller::{CallerPlan, Part, Unknown};
use crate::coupling::control::{Nature, Sensors};
use crate::coupling::newton::MOST_UNKNOWNS;
use crate::coupling::watch::Watched;
use crate::coupling::{Abilities, Signal, culprits};
use crate::plan::dependencies::describe_loop;
use crate::plan::method::is_continuous;
use crate::schedule::Op;
use crate::values::Key;

/// The variable in which a DEVS model gives the time of its next event.
const NEXT_EVENT: &str = "devs.next_event";
/// Of one model. More would cost a run with wide signals more than they tell.
const MOST_WATCHED: usize = 64;

/// Whether two discrete reals may be the ends of a continuous signal, as some exporters declare them.
fn may_flow(system: &System, ends: [Port; 2]) -> bool {
    ends.into_iter().all(|port| {
        let (model, variable) = (&system.models[port.model], system.variable(port));
        let is_sampled =
            model.step_size.is_some() || model.fmu.description.find(NEXT_EVENT).is_some();
        Key::of(variable).is_real() && !Abilities::is_continuous(variable) && !is_sampled
    })
}

impl Wiring<'_> {
    /// The connections that the stepper carries as numbers, with their positions in the system and
    /// their inputs' positions in the plan.
    fn carried(&self, positions: &Positions) -> Vec<(usize, Connection, usize)> {
        let system = &self.plan.system;
        let input = |port: Port| positions.get(&(port.model, system.key(port)));
        let connections = self.plan.groups.coupled(system).into_iter();
        connections
            .filter_map(|(index, it)| input(it.to).map(|input| (index, it, input.0)))
            .collect()
    }

    fn signal(&mut self, port: Port) -> Signal {
        let output = self.output(port);
        Signal {
            model: port.model,
            key: output.key,
            slot: output.held,
        }
    }

    pub fn watch(&mut self, positions: &Positions) {
        let (plan, mut found) = (&*self.plan, BTreeMap::new());
        if plan.method.control.is_some() || plan.timing.is_adaptive {
            return;
        }
        for (_, connection, _) in &self.carried(positions) {
            let (system, multiples) = (&plan.system, &plan.timing.multiples);
            for source in connection.sources() {
                let target = connection.to.model;
                let is_in_loop = plan.order.loop_of(source.model) == plan.order.loop_of(target);
                let order = match Abilities::is_continuous(system.variable(source)) {
                    true if is_continuous(system, connection) => plan.method.extrapolation,
                    false if is_in_loop && may_flow(system, [source, connection.to]) => 0,
                    _ => continue,
                };
                let known = found.entry(source).or_insert((1, false, order));
                let stride = multiples[target].next_multiple_of(multiples[source.model]);
                (known.0, known.1) = (known.0.max(stride), known.1 || is_in_loop);
            }
        }
        let found = Vec::from_iter(found);
        for of_model in found.chunk_by(|a, b| a.0.model == b.0.model) {
            for &(port, (stride, is_in_loop, order)) in of_model.iter().take(MOST_WATCHED) {
                let watched = Watched {
                    signal: self.signal(port),
                    stride,
                    is_in_loop,
                    order,
                };
                let node = self.plan.node_of[port.model];
                self.plan.nodes[node].schedule.watched.push(watched);
            }
        }
    }

    /// All models are in one node, whose step becomes one operation.
    pub fn add_caller(&mut self, positions: &Positions) -> Result<(), String> {
        let stages = self.ops[0].drain(..).filter_map(|(_, op)| match op {
            Op::Step(stage) => Some(stage),
            _ => None,
        });
        let stages = Vec::from_iter(stages);
        let (method, models) = (self.plan.method, &self.plan.nodes[0].models);
        self.ops[0].push(((0, 1), Op::Step(0..models.len())));
        let loop_of = |at: usize| self.plan.order.loop_of(models[at].index);
        let together =
            stages.chunk_by(|a, b| !method.is_implicit() || loop_of(a.start) == loop_of(b.start));
        let mut parts = Vec::from_iter(together.map(|stages| Part {
            stages: stages.to_vec(),
            unknowns: Vec::new(),
            description: String::new(),
        }));
        if method.is_implicit() {
            self.find_unknowns(&mut parts, positions)?;
        }
        let input = |port: Port| {
            let (_, number) = positions.get(&(port.model, self.plan.system.key(port)))?;
            Some((self.position[port.model], *number))
        };
        let bonds = self.plan.system.power_bonds.iter();
        let bonds = bonds.filter_map(|it| Some([input(it.inputs[0])?, input(it.inputs[1])?]));
        let bonds = bonds.filter(|_| method.tolerance().is_none()).collect();
        self.plan.nodes[0].schedule.caller = Some(CallerPlan {
            method,
            parts,
            sensors: self.sensors(positions),
            bonds,
            jumps: Vec::new(),
            changes: Vec::new(),
        });
        Ok(())
    }

    /// A continuous signal that goes back to an earlier model of its loop is read from a guess.
    fn find_unknowns(&mut self, parts: &mut [Part], positions: &Positions) -> Result<(), String> {
        let (mut guesses, mut inside) = (BTreeMap::new(), vec![Vec::new(); parts.len()]);
        for (index, connection, at) in self.carried(positions) {
            let target = connection.to.model;
            let part = parts.partition_point(|it| it.members().end <= self.position[target]);
            for (term, source) in connection.sources().enumerate() {
                if parts[part].members().contains(&self.position[source.model]) {
                    inside[part].push(index);
                }
                if self.plan.order.steps_before(source.model, target)
                    || !Abilities::is_continuous(self.plan.system.variable(source))
                {
                    continue;
                }
                let guess = *guesses.entry(source).or_insert_with(|| {
                    let (source, guess) = (self.output(source).fresh, self.new_slot(0, false));
                    parts[part].unknowns.push(Unknown { source, guess });
                    guess
                });
                self.model(target).inputs[at].1.redirect(term, guess);
            }
        }
        let (system, models) = (&self.plan.system, &self.plan.nodes[0].models);
        for (part, mut inside) in parts.iter_mut().zip(inside) {
            if part.unknowns.is_empty() {
                continue;
            }
            inside.dedup();
            part.description = describe_loop(system, &inside);
            let members = models[part.members()].iter();
            let members = members.map(|model| &system.models[model.index]);
            if let Some(names) = culprits(members, |model| !Abilities::of(model).rolls_back) {
                return Err(format!(
                    "--algorithm implicit repeats each step of a loop, but {names} cannot roll back (canGetAndSetFMUstate is false)\n  \
                     export the FMU with that capability, or use --coupling-tolerance, which does without"
                ));
            }
            if part.unknowns.len() > MOST_UNKNOWNS {
                return Err(format!(
                    "--algorithm implicit solves for at most {MOST_UNKNOWNS} signals in one loop, and this has {}: {}\n  use --coupling-tolerance",
                    part.unknowns.len(),
                    part.description
                ));
            }
        }
        Ok(())
    }

    fn sensors(&mut self, positions: &Positions) -> Sensors {
        let (mut sensors, mut sources) = (Sensors::default(), BTreeMap::new());
        if self.plan.method.control.is_none() {
            return sensors;
        }
        for (_, connection, _) in self.carried(positions) {
            let system = &self.plan.system;
            let follows = Abilities::is_continuous_input(system.variable(connection.to));
            for source in connection.sources() {
                let nature = match Abilities::is_continuous(system.variable(source)) {
                    true if follows => Nature::Predicted,
                    true => Nature::Held,
                    false => Nature::Discrete,
                };
                let known = sources.entry(source).or_insert(nature);
                *known = nature.max(*known);
            }
        }
        for (port, nature) in sources {
            let signal = self.signal(port);
            (sensors.signals).extend(signal.key.is_real().then_some((signal, nature)));
            (sensors.discrete).extend((nature == Nature::Discrete).then_some(signal.slot));
        }
        for model in 0..self.plan.system.models.len() {
            let description = &self.plan.system.models[model].fmu.description;
            if let Some(variable) = description.find(NEXT_EVENT) {
                let slot = self.signal(Port { model, variable }).slot;
                sensors.next_events.push(slot);
            }
        }
        sensors
    }
}
