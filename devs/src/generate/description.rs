//! The FMU's variables, in the order that the runtime binds them.

use std::collections::{HashMap, HashSet};

use fmi_system::Diagnostic;
use fmus::kit::{Description, Start, Variable};
use itertools::Itertools;

use crate::language::{Expr, Function, Kind, Role, Type};
use crate::model::{Coupled, Coupling, Design, ModelRef, Part, Pin, Settings, start_of};

/// Keeps a build to seconds: rustc has to compile the FMU's table of start values.
const MAX_VARIABLES: usize = 50_000;

/// Where a signal's value comes from.
#[derive(Clone)]
enum Source {
    /// Nothing is coupled to it, so it is an input of the FMU.
    Own,
    Input(String),
    /// This variable of another instance.
    Inner(String),
}

/// The description, without its guid.
pub fn describe(design: &Design) -> Result<Description, Diagnostic> {
    let top = design.interface(design.top);
    let experiment = &design.experiment;
    let mut builder = Builder {
        design,
        variables: Vec::new(),
        observed: Vec::new(),
        reads: HashMap::new(),
    };
    builder.variables.extend([
        Variable::parameter("devs.seed", experiment.seed).about("Selects the random streams"),
        Variable::parameter("devs.trace", false)
            .about("Logs each transition's time, model and trace ID"),
        Variable::parameter("devs.euler", experiment.euler)
            .about("Integrates by forward Euler, at the communication step"),
        Variable::parameter("devs.tolerance", experiment.tolerance)
            .about("The relative error allowed in each step of the default integrator"),
    ]);
    let sources = vec![Source::Own; top.variables.len()];
    builder.instance("", design.top, &Settings::new(), sources);
    builder.ports();

    let refuse = |why: String| Err(top.at.error(why).of(&top.id));
    let variables = &builder.variables;
    if variables.len() > MAX_VARIABLES {
        return refuse(format!(
            "its FMU would have more than {MAX_VARIABLES} variables"
        ));
    }
    if let Some(twice) = variables.iter().map(|v| &v.name).duplicates().next() {
        return refuse(format!(
            "its FMU would have two variables called `{twice}`; rename a port or a model"
        ));
    }
    let mut description = Description::new(&top.name, "");
    description.about.clone_from(&top.description);
    description.experiment = experiment.times;
    description.capabilities.saves_state = true;
    description.capabilities.interpolates_inputs = true;
    for variable in builder.finish() {
        description.add(variable);
    }
    Ok(description)
}

struct Builder<'a> {
    design: &'a Design,
    variables: Vec<Variable>,
    /// Phases and the lengths of queues.
    observed: Vec<Variable>,
    /// The names that each computed variable reads at the start, inputs aside.
    reads: HashMap<String, Vec<String>>,
}

fn instance_prefix(outer: &str, part: &Part, instance: usize) -> String {
    match part.count {
        Some(_) => format!("{outer}{}[{instance}].", part.name),
        None => format!("{outer}{}.", part.name),
    }
}

impl Builder<'_> {
    /// Says which start values each computed variable follows from, and adds the variables whose
    /// names are never the user's.
    fn finish(mut self) -> Vec<Variable> {
        let mut names = HashSet::<_>::from_iter(self.variables.iter().map(|v| v.name.clone()));
        for variable in self.variables.iter_mut().filter(|v| v.calculated) {
            let (mut given, mut seen) = (Vec::new(), HashSet::new());
            let mut pending = Vec::from_iter(self.reads.get(&variable.name).into_iter().flatten());
            while let Some(name) = pending.pop() {
                match self.reads.get(name) {
                    _ if !seen.insert(name) => {}
                    Some(further) => pending.extend(further),
                    None => given.extend(names.get(name).cloned()),
                }
            }
            variable.calculated_from = Some(given);
        }
        self.observed.truncate(MAX_VARIABLES - self.variables.len());
        let next_event = Variable::local("devs.next_event", 0.0).discrete();
        let about =
            "The time of the next timeout or waiting input; the largest real if there is none";
        for mut variable in self.observed.into_iter().chain([next_event.about(about)]) {
            while !names.insert(variable.name.clone()) {
                variable.name.push('_');
            }
            self.variables.push(variable.on_demand());
        }
        let top = self.design.interface(self.design.top);
        for port in &top.inputs {
            let events = Variable::input(&format!("events({})", port.name), "")
                .about("Events to deliver, with their times");
            self.variables.push(events);
        }
        for port in &top.outputs {
            let events = Variable::output(&format!("events({})", port.name), "")
                .about("The events of the last step, with their times")
                .calculated_from(&[""; 0]);
            self.variables.push(events.on_demand());
        }
        self.variables
    }

    fn observe(&mut self, name: String, items: &[&str], about: &str) {
        if self.observed.len() < MAX_VARIABLES {
            let variable = Variable::local(&name, i32::from(!items.is_empty()));
            self.observed.push(variable.items(items).about(about));
        }
    }

    fn scalar(&self, make: fn(&str, Start) -> Variable, name: &str, start: &Expr) -> Variable {
        match (&start.kind, &start.ty) {
            (Kind::Int(at), Type::Enum(index)) => make(name, Start::Integer(*at as i32 + 1))
                .items(&self.design.library.enums[*index].variants),
            (Kind::Int(value), _) => make(name, Start::Integer(*value as i32)),
            (Kind::Real(value), _) => make(name, Start::Real(*value)),
            (Kind::Bool(value), _) => make(name, Start::Boolean(*value)),
            (_, ty) => self
                .scalar(make, name, &Expr::default_of(ty, &self.design.library))
                .calculated(),
        }
    }

    fn instance(
        &mut self,
        prefix: &str,
        model: ModelRef,
        settings: &Settings,
        mut sources: Vec<Source>,
    ) {
        let interface = self.design.interface(model);
        let continuous = match model {
            ModelRef::Atomic(index) => self.design.atomics[index].continuous(),
            ModelRef::Coupled(_) => Vec::new(),
        };
        for (index, variable) in interface.variables.iter().enumerate() {
            if self.variables.len() > MAX_VARIABLES || !matches!(sources[index], Source::Own) {
                continue;
            }
            let name = format!("{prefix}{}", variable.name);
            let start = start_of(interface, settings, index);
            let (mut inputs, mut reads) = (Vec::new(), Vec::new());
            start.walk(&interface.variables, &mut |node| match node.kind {
                Kind::Variable(read) | Kind::Item(read, _) | Kind::Length(read) => {
                    match &sources[read] {
                        Source::Input(input) if inputs.contains(input) => {}
                        Source::Input(input) => inputs.push(input.clone()),
                        Source::Inner(source) => reads.push(source.clone()),
                        Source::Own => {
                            reads.push(format!("{prefix}{}", interface.variables[read].name))
                        }
                    }
                }
                Kind::Call(Function::Draw(_), _) => reads.push("devs.seed".into()),
                _ => {}
            });
            if variable.is_computed() {
                self.reads.insert(name.clone(), reads);
            }
            if variable.is_changing_queue() {
                let about = "The number of items in the queue";
                self.observe(format!("{name}.len"), &[], about);
            }
            if !variable.ty().is_scalar() {
                continue;
            }
            let output = || self.scalar(Variable::output, &name, start);
            let exposed = match variable.role {
                Role::Parameter => self.scalar(Variable::parameter, &name, start),
                Role::Signal => {
                    sources[index] = Source::Input(name.clone());
                    self.scalar(Variable::input, &name, start)
                }
                Role::State if continuous.contains(&index) => output(),
                Role::State => output().discrete(),
                Role::Formula => output().feedthrough(&inputs),
            };
            self.variables.push(exposed.about(&variable.description));
        }
        match model {
            ModelRef::Coupled(index) => self.parts(prefix, &self.design.coupleds[index], &sources),
            ModelRef::Atomic(index) => {
                let phases = &self.design.atomics[index].phases;
                if phases.len() > 1 {
                    let names = Vec::from_iter(phases.iter().map(|phase| phase.name.as_str()));
                    self.observe(format!("{prefix}phase"), &names, "The present phase");
                }
            }
        }
    }

    fn parts(&mut self, prefix: &str, coupled: &Coupled, outer: &[Source]) {
        for (position, part) in coupled.parts.iter().enumerate() {
            let variables = self.design.interface(part.model).variables.len();
            let mut sources = vec![vec![Source::Own; variables]; part.instances()];
            for Coupling { from, to, .. } in &coupled.couplings {
                if let (Pin::Variable(sent), Pin::Variable(taken)) = (from.pin, to.pin)
                    && to.part == Some(position)
                {
                    let source = |sender| match from.part.map(|owner| &coupled.parts[owner]) {
                        None => outer[sent].clone(),
                        Some(owner) => {
                            let name = &self.design.interface(owner.model).variables[sent].name;
                            Source::Inner(instance_prefix(prefix, owner, sender) + name)
                        }
                    };
                    let senders = from.instances.clone().cycle();
                    for (instance, sender) in to.instances.clone().zip(senders) {
                        sources[instance][taken] = source(sender);
                    }
                }
            }
            for (instance, sources) in sources.into_iter().enumerate() {
                let prefix = instance_prefix(prefix, part, instance);
                self.instance(&prefix, part.model, part.settings_of(instance), sources);
            }
        }
    }

    fn ports(&mut self) {
        let top = self.design.interface(self.design.top);
        let (library, mut variables) = (&self.design.library, Vec::new());
        let message = |make: fn(&str, Start) -> Variable, port: &str, ty: &Type| {
            let scalars = library.scalars(&format!("{port}.msg"), ty).into_iter();
            Vec::from_iter(scalars.map(|(name, start)| self.scalar(make, &name, &start)))
        };
        for port in &top.inputs {
            let about = "Each rise by one is an event, at the start of the next step";
            variables.push(Variable::input(&format!("{}.count", port.name), 0).about(about));
            variables.extend(message(Variable::input, &port.name, &port.ty));
        }
        for port in &top.outputs {
            let name = &port.name;
            let count = Variable::output(&format!("{name}.count"), 0);
            variables.push(count.calculated().about("Events so far"));
            let time = Variable::output(&format!("{name}.time"), 0.0);
            variables.push(time.calculated().about("The time of the latest event"));
            variables.extend(message(Variable::output, name, &port.ty));
        }
        self.variables
            .extend(variables.into_iter().map(Variable::discrete));
    }
}
