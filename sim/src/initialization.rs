//! Carries values along the connections while the models are in initialization. One caller does it
//! for all models, through proxies, so placement cannot change the outcome.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use fmi_sys::Value;
use fmi_system::{Connection, Port};
use rustc_hash::FxHashMap;

use crate::coupling::Abilities;
use crate::coupling::newton::{MOST_UNKNOWNS, Newton};
use crate::fault::Fault;
use crate::model::{Derivatives, Model, assign, read};
use crate::plan::Plan;
use crate::plan::dependencies::{Phase, describe_loop, waves};
use crate::plan::initial::{Access, InitialOrder};
use crate::plan::method::is_continuous;
use crate::settling::{Progress, Settling};
use crate::sources::{linear, mapped};
use crate::values::Key;

/// The share of its values to which the implicit algorithm solves a loop.
const SOLVED: f64 = 1e-13;

/// `models` are in the order of the system, with `None` for one that takes no part. `given` has
/// what has been set since they were given their start values.
pub fn initialize(
    plan: &Plan,
    models: &mut [Option<&mut dyn Model>],
    given: &FxHashMap<Port, Value>,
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
        let mut loops = Vec::new();
        for connections in wave.loops {
            if !(plan.method.is_implicit() && initializer.solve(&connections)?) {
                loops.push(Loop::new(plan, connections));
            }
        }
        initializer.settle(loops)?;
    }
    match plan.method.extrapolation {
        2 => initializer.carry_slopes(),
        _ => Ok(()),
    }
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
    given: &'a FxHashMap<Port, Value>,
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
        let values = self.fetch(connections)?;
        self.deliver(connections, &values).map(|()| values)
    }

    /// The values that these connections have from their sources.
    fn fetch(&mut self, connections: &[usize]) -> Result<Vec<Value>, Fault> {
        let system = &self.plan.system;
        let connections = || connections.iter().map(|&index| &system.connections[index]);
        let terms = connections().flat_map(|connection| &connection.terms);
        let values = self.read(terms.map(|term| term.from).collect())?;
        let value = |connection: &Connection| {
            let (to, terms, offset) = (connection.to, &connection.terms, connection.offset);
            let (base, number) = (self.key(to).base, |port| values[port].word());
            match (terms.as_slice(), offset) {
                ([only], 0.0) if only.factor == 1.0 => number(&only.from).map_or_else(
                    || values[&only.from].clone(),
                    |it| base.of_word(mapped(&connection.mapping, it)),
                ),
                _ => {
                    let terms = terms
                        .iter()
                        .filter_map(|it| Some((number(&it.from)?, it.factor)));
                    base.of_word(linear(terms, offset))
                }
            }
        };
        Ok(connections().map(value).collect())
    }

    fn deliver(&mut self, connections: &[usize], values: &[Value]) -> Result<(), Fault> {
        let system = &self.plan.system;
        let connections = connections.iter().map(|&index| &system.connections[index]);
        let mut by_model: BTreeMap<usize, Vec<(Key, Value)>> = BTreeMap::new();
        for (Connection { to, .. }, value) in connections.zip(values) {
            by_model
                .entry(to.model)
                .or_default()
                .push((self.key(*to), value.clone()));
        }
        for (index, values) in by_model {
            self.with_model(index, |model| assign(model, &values))?;
        }
        Ok(())
    }

    /// Solves a loop of any gain for its reals. Returns false if that has not worked.
    fn solve(&mut self, connections: &[usize]) -> Result<bool, Fault> {
        let target = |index: usize| self.plan.system.connections[index].to;
        let (reals, others): (Vec<usize>, Vec<usize>) =
            (connections.iter()).partition(|&&it| self.key(target(it)).is_real());
        if !(1..=MOST_UNKNOWNS).contains(&reals.len()) {
            return Ok(false);
        }
        let bases = Vec::from_iter(reals.iter().map(|&it| self.key(target(it)).base));
        let start = |&index: &usize| self.start_value(target(index))?.number();
        let start = Vec::from_iter(reals.iter().map(|it| start(it).unwrap_or(0.0)));
        let typed = |numbers: &[f64]| {
            Vec::from_iter((bases.iter().zip(numbers)).map(|(&base, &it)| base.of_word(it)))
        };
        let mut latest = Vec::new();
        let evaluate = |given: &[f64], back: &mut [f64]| {
            self.deliver(&reals, &typed(given))?;
            latest = self.carry(&others)?;
            for (number, value) in back.iter_mut().zip(self.fetch(&reals)?) {
                *number = value.number().unwrap_or(f64::NAN);
            }
            Ok::<(), Fault>(())
        };
        let solved = Newton::default().solve(&mut start.clone(), SOLVED, evaluate)?;
        if solved.is_some() && self.fetch(&others)? == latest {
            return Ok(true);
        }
        self.deliver(&reals, &typed(&start)).map(|()| false)
    }

    /// Gives models with direct feedthrough the slopes of their inputs, so that the slopes of their
    /// outputs are right in the first step. An error there would cost quadratic prediction an order.
    fn carry_slopes(&mut self) -> Result<(), Fault> {
        let (plan, inputs) = (self.plan, self.plan.continuous_inputs());
        let models = inputs.iter().enumerate();
        let gives = Vec::from_iter(models.map(|(model, inputs)| {
            let gives = plan.derivatives_from(model, !inputs.is_empty()) > 0;
            (gives, gives && plan.has_feedthrough(model, inputs))
        }));
        let is_chosen = |it: &Connection| gives[it.to.model].1 && is_continuous(&plan.system, it);
        let first = |key: Key| {
            let mut derivatives = Derivatives::default();
            derivatives.push(key, 1);
            derivatives
        };
        for wave in waves(&plan.system, is_chosen, Phase::Stepping, |_| false) {
            for &index in wave.plain.iter().chain(wave.loops.iter().flatten()) {
                let (Connection { to, terms, .. }, mut sum) =
                    (&plan.system.connections[index], 0.0);
                for term in terms.iter().filter(|term| gives[term.from.model].0) {
                    let (of, mut slope) = (first(self.key(term.from)), [0.0]);
                    if Abilities::is_smooth_output(plan.system.variable(term.from)) {
                        self.with_model(term.from.model, |model| {
                            model.exit_initialization()?;
                            model.get_output_derivatives(&of, &mut slope)
                        })?;
                    }
                    sum += term.factor * slope[0];
                }
                let of = first(self.key(*to));
                self.with_model(to.model, |model| {
                    model.exit_initialization()?;
                    model.set_input_derivatives(&of, &[sum])
                })?;
            }
        }
        Ok(())
    }

    /// Refuses NaN among the values that these connections are left with.
    fn check(&self, connections: &[usize], values: &[Value]) -> Result<(), Fault> {
        let is_nan = |value: &Value| value.number().is_some_and(f64::is_nan);
        let first = values.iter().position(is_nan);
        let Some(first) = first.filter(|_| !self.plan.allows_nan) else {
            return Ok(());
        };
        let Connection { to, terms, .. } = &self.plan.system.connections[connections[first]];
        let port = match terms[..] {
            [only] => only.from,
            _ => *to,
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
        let remedy = match self.plan.method.is_implicit() {
            true => "give its inputs start values near the solution, if it has one",
            false => "give --algorithm implicit, which solves loops of any gain",
        };
        let fault = Fault::new(format!(
            "an algebraic loop does not settle in initialization, after {sweeps} iterations: {}\n  \
             break the loop with a state or a delay in one of its models, or {remedy}",
            describe_loop(system, &one.stages.concat())
        ));
        fault.of(system.connections[one.stages[0][0]].to.model)
    }
}
