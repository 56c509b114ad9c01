//! The FMU's variables, in the order that the runtime binds them.

use std::collections::HashSet;

use fmus::kit::{self, Description, Start};

use crate::finding::{Finding, Rule};
use crate::language::{Expr, Kind, Type};
use crate::model::{Coupled, Design, ModelRef, Pin, Role, Settings, start_of};

/// Keeps a build to seconds: rustc has to compile the FMU's table of start values.
const MAX_VARIABLES: usize = 50_000;

/// Where a signal's value comes from.
#[derive(Clone)]
enum Source {
    /// Nothing is coupled to it, so it is an input of the FMU.
    Own,
    Input(String),
    /// A variable of another instance.
    Inner,
}

/// The description, without its guid.
pub fn describe(design: &Design) -> Result<Description, Finding> {
    let top = design.interface(design.top);
    let experiment = &design.experiment;
    let mut builder = Builder {
        design,
        description: Description::new(&top.name, ""),
    };
    builder.description.about.clone_from(&top.description);
    builder.description.experiment = experiment.times;
    for setting in [
        kit::Variable::parameter("devs.seed", experiment.seed).about("Selects the random streams"),
        kit::Variable::parameter("devs.trace", false)
            .about("Logs each transition's time, model and trace ID"),
        kit::Variable::parameter("devs.euler", experiment.euler)
            .about("Integrates by forward Euler, at the communication step"),
        kit::Variable::parameter("devs.tolerance", experiment.tolerance)
            .about("The relative error allowed in each step of the default integrator"),
    ] {
        builder.description.add(setting);
    }
    builder.instance(
        "",
        design.top,
        &Settings::new(),
        vec![Source::Own; top.variables.len()],
    );
    builder.ports();

    let refuse = |why: String| Err(Finding::error(Rule::Format, top.span.clone(), why).of(&top.id));
    let variables = builder.description.variables();
    if variables.len() > MAX_VARIABLES {
        return refuse(format!(
            "its FMU would have more than {MAX_VARIABLES} variables"
        ));
    }
    let mut names = HashSet::new();
    match variables
        .iter()
        .find(|variable| !names.insert(&variable.name))
    {
        Some(twice) => refuse(format!(
            "its FMU would have two variables called `{}`; rename a port or a model",
            twice.name
        )),
        None => Ok(builder.description),
    }
}

struct Builder<'a> {
    design: &'a Design,
    description: Description,
}

impl Builder<'_> {
    fn scalar(
        &self,
        make: fn(&str, Start) -> kit::Variable,
        name: &str,
        start: &Expr,
    ) -> kit::Variable {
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
            let is_full = self.description.variables().len() > MAX_VARIABLES;
            if is_full || !variable.ty().is_scalar() || !matches!(sources[index], Source::Own) {
                continue;
            }
            let name = format!("{prefix}{}", variable.name);
            let start = start_of(interface, settings, index);
            let output = || self.scalar(kit::Variable::output, &name, start);
            let exposed = match variable.role {
                Role::Parameter => self.scalar(kit::Variable::parameter, &name, start),
                Role::Signal => {
                    sources[index] = Source::Input(name.clone());
                    self.scalar(kit::Variable::input, &name, start)
                }
                Role::State if continuous.contains(&index) => output(),
                Role::State => output().discrete(),
                Role::Formula => {
                    let mut inputs = Vec::new();
                    start.walk(&interface.variables, &mut |node| {
                        if let Kind::Variable(read) = node.kind
                            && let Source::Input(input) = &sources[read]
                            && !inputs.contains(&input)
                        {
                            inputs.push(input);
                        }
                    });
                    output().feedthrough(&inputs)
                }
            };
            self.description.add(exposed.about(&variable.description));
        }
        if let ModelRef::Coupled(index) = model {
            self.parts(prefix, &self.design.coupleds[index], &sources);
        }
    }

    fn parts(&mut self, prefix: &str, coupled: &Coupled, outer: &[Source]) {
        for (position, part) in coupled.parts.iter().enumerate() {
            let variables = self.design.interface(part.model).variables.len();
            let mut sources = vec![vec![Source::Own; variables]; part.instances()];
            for coupling in coupled
                .couplings
                .iter()
                .filter(|c| c.to.part == Some(position))
            {
                if let (Pin::Variable(from), Pin::Variable(to)) =
                    (coupling.from.pin, coupling.to.pin)
                {
                    let source = coupling
                        .from
                        .part
                        .map_or_else(|| outer[from].clone(), |_| Source::Inner);
                    for instance in coupling.to.instances.clone() {
                        sources[instance][to] = source.clone();
                    }
                }
            }
            for (instance, sources) in sources.into_iter().enumerate() {
                let prefix = match part.count {
                    Some(_) => format!("{prefix}{}[{instance}].", part.name),
                    None => format!("{prefix}{}.", part.name),
                };
                self.instance(&prefix, part.model, part.settings_of(instance), sources);
            }
        }
    }

    fn ports(&mut self) {
        let top = self.design.interface(self.design.top);
        let mut variables = Vec::new();
        let message = |make: fn(&str, Start) -> kit::Variable, port: &str, ty: &Type| {
            let scalars = self
                .design
                .library
                .scalars(&format!("{port}.msg"), ty)
                .into_iter();
            Vec::from_iter(scalars.map(|(name, start)| self.scalar(make, &name, &start)))
        };
        for port in &top.inputs {
            let about = "Each rise by one is an event, at the start of the next step";
            variables.push(kit::Variable::input(&format!("{}.count", port.name), 0).about(about));
            variables.extend(message(kit::Variable::input, &port.name, &port.ty));
        }
        for port in &top.outputs {
            let name = &port.name;
            variables
                .push(kit::Variable::output(&format!("{name}.count"), 0).about("Events so far"));
            let time = kit::Variable::output(&format!("{name}.time"), 0.0);
            variables.push(time.calculated().about("The time of the latest event"));
            variables.extend(message(kit::Variable::output, name, &port.ty));
        }
        for variable in variables {
            self.description.add(variable.discrete());
        }
    }
}
