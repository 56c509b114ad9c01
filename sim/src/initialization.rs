//! Carries values along the connections while the models are in initialization. One caller does it
//! for all models, through proxies, so placement cannot change the outcome.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use fmi_sys::Value;
use fmi_system::{Connection, Port};

use crate::fault::Fault;
use crate::model::{Model, assign, read};
use crate::plan::Plan;
use crate::plan::dependencies::describe_loop;
use crate::plan::initial::{Access, InitialOrder};
use crate::schedule::{linear, mapped};
use crate::settling::{Progress, Settling};
use crate::values::Key;

/// `models` are in the order of the system, with `None` for one that takes no part. `given` has
/// what has been set since they were given their start values.
pub fn initialize(
    plan: &Plan,
    models: &mut [Option<&mut dyn Model>],
    given: &HashMap<Port, Value>,
) -> Result<(), Fault> {
    let mut order = InitialOrder::new(plan, |model| models[model].is_some());
    let waves = std::mem::take(&mut order.waves);
    let mut initializer = Initializer {
        plan,
        order,
        models,
        given,
    };
    for wave in waves {
        let values = initializer.carry(&wave.plain)?;
        initializer.check(&wave.plain, &values)?;
        let loops = wave
            .loops
            .into_iter()
            .map(|connections| Loop::new(plan, connections));
        initializer.settle(loops.collect())?;
    }
    Ok(())
}

struct Loop {
    /// The connections into each of its models, in the order that the models step.
    stages: Vec<Vec<usize>>,
    settling: Settling,
    /// The values of the sweep that is under way.
    values: Vec<Value>,
}

impl Loop {
    fn new(plan: &Plan, mut connections: Vec<usize>) -> Loop {
        let (system, position) = (&plan.system, &plan.order.position);
        let target = |connection: &usize| position[system.connections[*connection].to.model];
        connections.sort_by_key(target);
        let goes_back = |connection: &&usize| {
            let mut terms = system.connections[**connection].terms.iter();
            terms.any(|term| position[term.from.model] >= target(connection))
        };
        let stages = connections.chunk_by(|a, b| target(a) == target(b));
        Loop {
            stages: stages.map(<[usize]>::to_vec).collect(),
            // News crosses one such connection a sweep.
            settling: Settling::new(connections.iter().filter(goes_back).count()),
            values: Vec::new(),
        }
    }
}

struct Initializer<'a, 'b> {
    plan: &'a Plan,
    order: InitialOrder<'a>,
    models: &'a mut [Option<&'b mut dyn Model>],
    given: &'a HashMap<Port, Value>,
}

impl Initializer<'_, '_> {
    fn with_model<T>(
        &mut self,
        index: usize,
        call: impl FnOnce(&mut dyn Model) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let model = self.models[index].as_deref_mut();
        call(model.expect("only models that take part are in a wave"))
            .map_err(|fault| fault.of(index))
    }

    fn start_value(&self, port: Port) -> Option<Value> {
        let model = &self.plan.system.models[port.model];
        let is_alias = |other: usize| Key::of(&model.variables()[other]) == self.key(port);
        let mut start_values = model.start_values.iter();
        let replaced = start_values
            .rfind(|(variable, _)| is_alias(*variable))
            .map(|(_, value)| value);
        let own = model.variables()[port.variable].start.as_ref();
        self.given.get(&port).or(replaced).or(own).cloned()
    }

    fn key(&self, port: Port) -> Key {
        Key::of(self.plan.system.variable(port))
    }

    fn read(&mut self, mut sources: Vec<Port>) -> Result<HashMap<Port, Value>, Fault> {
        sources.sort_unstable();
        sources.dedup();
        let known = sources.extract_if(.., |port| self.order.access(*port) == Access::StartValue);
        let mut values: HashMap<_, _> = known
            .filter_map(|port| Some((port, self.start_value(port)?)))
            .collect();
        let of_model = |ports: &[Port]| Vec::from_iter(ports.iter().map(|&port| self.key(port)));
        let requests = sources.chunk_by(|a, b| a.model == b.model);
        let requests = Vec::from_iter(requests.map(|ports| (ports, of_model(ports))));
        for (ports, keys) in &requests {
            let is_late = |&port| self.order.access(port) == Access::AfterInitialization;
            if ports.iter().any(is_late) {
                self.with_model(ports[0].model, |model| model.exit_initialization())?;
            }
            self.with_model(ports[0].model, |model| {
                model.prefetch(keys);
                Ok(())
            })?;
        }
        for (ports, keys) in requests {
            let read = self.with_model(ports[0].model, |model| read(model, &keys))?;
            values.extend(ports.iter().copied().zip(read));
        }
        Ok(values)
    }

    /// Sets the targets of these connections from their sources, and returns the values.
    fn carry(&mut self, connections: &[usize]) -> Result<Vec<Value>, Fault> {
        let system = &self.plan.system;
        let connections = || connections.iter().map(|&index| &system.connections[index]);
        let terms = connections().flat_map(|connection| &connection.terms);
        let values = self.read(terms.map(|term| term.from).collect())?;
        let value = |Connection {
                         to,
                         terms,
                         offset,
                         mapping,
                         ..
                     }: &Connection| {
            let (base, number) = (self.key(*to).base, |port| values[port].word());
            match (terms.as_slice(), *offset) {
                ([only], 0.0) if only.factor == 1.0 => number(&only.from).map_or_else(
                    || values[&only.from].clone(),
                    |it| base.of_word(mapped(mapping, it)),
                ),
                _ => {
                    let terms = terms
                        .iter()
                        .filter_map(|it| Some((number(&it.from)?, it.factor)));
                    base.of_word(linear(terms, *offset))
                }
            }
        };
        let carried: Vec<Value> = connections().map(value).collect();
        let mut by_model: BTreeMap<usize, Vec<(Key, Value)>> = BTreeMap::new();
        for (Connection { to, .. }, value) in connections().zip(&carried) {
            by_model
                .entry(to.model)
                .or_default()
                .push((self.key(*to), value.clone()));
        }
        for (index, values) in by_model {
            self.with_model(index, |model| assign(model, &values))?;
        }
        Ok(carried)
    }

    /// Refuses NaN among the values that these connections are left with.
    fn check(&self, connections: &[usize], values: &[Value]) -> Result<(), Fault> {
        let is_nan = |value: &Value| value.number().is_some_and(f64::is_nan);
        let Some(first) = values
            .iter()
            .position(is_nan)
            .filter(|_| !self.plan.allows_nan)
        else {
            return Ok(());
        };
        let Connection { to, terms, .. } = &self.plan.system.connections[connections[first]];
        let port = if let [only] = terms[..] {
            only.from
        } else {
            *to
        };
        Err(Fault::not_a_number(self.key(port)).of(port.model))
    }

    /// The loops do not depend on each other, so one exchange with the models serves them all.
    fn settle(&mut self, mut loops: Vec<Loop>) -> Result<(), Fault> {
        loops.sort_by_key(|one| Reverse(one.stages.len()));
        while let Some(longest) = loops.first() {
            for stage in 0..longest.stages.len() {
                let long_enough = loops.partition_point(|one| one.stages.len() > stage);
                let due = &mut loops[..long_enough];
                let connections =
                    Vec::from_iter(due.iter().flat_map(|one| &one.stages[stage]).copied());
                let mut values = self.carry(&connections)?.into_iter();
                for one in due {
                    one.values
                        .extend(values.by_ref().take(one.stages[stage].len()));
                }
            }
            for mut one in std::mem::take(&mut loops) {
                let values = std::mem::take(&mut one.values);
                match one.settling.handle_sweep(values.clone()) {
                    Progress::Moving => loops.push(one),
                    Progress::Settled => self.check(&one.stages.concat(), &values)?,
                    Progress::Hopeless { sweeps } => return Err(self.unsettled(&one, sweeps)),
                }
            }
        }
        Ok(())
    }

    fn unsettled(&self, one: &Loop, sweeps: usize) -> Fault {
        let system = &self.plan.system;
        let fault = Fault::new(format!(
            "an algebraic loop does not settle in initialization, after {sweeps} iterations: {}\n  \
             break the loop with a state or a delay in one of its models, or lower its gain below 1",
            describe_loop(system, &one.stages.concat())
        ));
        fault.of(system.connections[one.stages[0][0]].to.model)
    }
}
