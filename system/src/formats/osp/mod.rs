//! `OspSystemStructure.xml`, the Open Simulation Platform's system file.

mod functions;
mod groups;

use std::collections::HashMap;
use std::iter::zip;
use std::path::Path;

use super::uri::{self, folder_of};
use super::xml::{self, Element};
use crate::diagnostic::{Diagnostic, Diagnostics, Location, Suggester, Text};
use crate::draft::{Draft, DraftConnection, DraftModel, Endpoint};
use crate::experiment::{Algorithm, Ecco, Experiment};
use crate::limits;
use crate::literal::Literal;
use crate::opener::{FmuSource, Opener};
use functions::Functions;
use groups::Groups;

pub(super) const DEFAULT_FILE: &str = "OspSystemStructure.xml";
/// The step that libcosim takes if the file gives none.
const DEFAULT_STEP: f64 = 0.1;

pub(super) fn read(path: &Path, opener: &mut Opener) -> Result<Draft, Diagnostics> {
    let root = xml::read(path, path.display().to_string(), "OspSystemStructure")?;
    let mut draft = Draft {
        unit_help: "to scale the number yourself, pass it through a <LinearTransformation> function",
        is_for_libcosim: true,
        ..Draft::default()
    };
    let known = [
        "Description",
        "StartTime",
        "EndTime",
        "BaseStepSize",
        "Algorithm",
        "Simulators",
        "Functions",
        "Connections",
        "EccoConfiguration",
    ];
    root.expect_children(&known, &mut draft.problems);
    draft.experiment = experiment(&root, &mut draft.problems);
    let mut reader = Reader {
        functions: Functions::read(&root, &mut draft),
        groups: Groups::default(),
        simulators: HashMap::new(),
        suggester: Suggester::default(),
        draft,
    };
    let simulators = root.required_child("Simulators")?;
    simulators.expect_children(&["Simulator"], &mut reader.draft.problems);
    for simulator in simulators.children_named("Simulator") {
        reader.simulator(simulator, folder_of(path), opener);
    }
    for connection in root.list("Connections") {
        let result = reader.connection(connection);
        reader.draft.problems.keep(result);
        if reader.draft.connections.len() > limits::ITEMS {
            return Err(connection
                .at
                .over_limit(limits::ITEMS, "connections")
                .into());
        }
    }
    reader.functions.check_inputs(&mut reader.draft.problems);
    opener.files.extend(reader.groups.files_read().cloned());
    Ok(reader.draft)
}

fn experiment(root: &Element, problems: &mut Diagnostics) -> Experiment {
    let algorithm = root.child("Algorithm").map(Element::content);
    let name = algorithm.as_ref().map(|it| it.text.to_lowercase());
    if let Some(algorithm) = algorithm
        && !matches!(name.as_deref(), Some("" | "fixedstep" | "ecco"))
    {
        let problem = algorithm
            .at
            .unsupported(format!("the algorithm `{algorithm}`"));
        problems.push(problem.help("use fixedStep or ecco"));
    }
    let mut number = |name, read: fn(&Text) -> Result<f64, Diagnostic>| {
        problems.keep(read(&root.child(name)?.content()))
    };
    let experiment = Experiment {
        start_time: number("StartTime", Text::finite).or(Some(0.0)),
        stop_time: number("EndTime", Text::finite),
        step_size: number("BaseStepSize", Text::positive).or(Some(DEFAULT_STEP)),
        algorithm: Some(match name.as_deref() {
            Some("ecco") => Algorithm::Ecco,
            _ => Algorithm::Jacobi,
        }),
        ecco: root
            .child("EccoConfiguration")
            .and_then(|it| problems.keep(ecco(it))),
        ..Experiment::default()
    };
    problems.keep(experiment.check_times(&root.child("EndTime").unwrap_or(root).at));
    experiment
}

fn ecco(element: &Element) -> Result<Ecco, Diagnostic> {
    let content = |name| element.required_child(name).map(Element::content);
    let (finite, positive) = (
        |name| content(name)?.finite(),
        |name| content(name)?.positive(),
    );
    let ecco = Ecco {
        safety_factor: positive("SafetyFactor")?,
        step_size: positive("StepSize")?,
        min_step: positive("MinimumStepSize")?,
        max_step: positive("MaximumStepSize")?,
        min_change_rate: positive("MinimumChangeRate")?,
        max_change_rate: positive("MaximumChangeRate")?,
        proportional_gain: finite("ProportionalGain")?,
        integral_gain: finite("IntegralGain")?,
        relative_tolerance: finite("RelativeTolerance")?,
        absolute_tolerance: finite("AbsoluteTolerance")?,
    };
    match ecco.min_step <= ecco.max_step && ecco.min_change_rate <= ecco.max_change_rate {
        true => Ok(ecco),
        false => Err(element.at.error("a minimum here is above its maximum")),
    }
}

/// A model's step as libcosim takes it: rounded down to whole base steps, and at least one.
pub(super) fn effective_step(step: f64, at: &Location, draft: &mut Draft) -> f64 {
    let base = draft.experiment.step_size.unwrap_or(step);
    if fmi_sys::step_multiple(step, base).is_some() {
        return step;
    }
    let count = (step / base).floor().max(1.0);
    let message =
        format!("the step size {step} is not a multiple of {base}; taking {count} times {base}");
    draft.warnings.push(at.prefix(message));
    count * base
}

struct Reader<'e> {
    draft: Draft,
    simulators: HashMap<&'e str, usize>,
    functions: Functions<'e>,
    groups: Groups,
    suggester: Suggester,
}

impl<'e> Reader<'e> {
    fn simulator(&mut self, element: &'e Element, folder: &Path, opener: &mut Opener) {
        let problems = &mut self.draft.problems;
        element.expect_children(&["InitialValues"], problems);
        element.expect_attributes(&["name", "source", "stepSize"], problems);
        let Some(name) = problems.keep(element.required("name")) else {
            return;
        };
        let mut model = DraftModel::named(name.clone());
        let values = element.list("InitialValues").map(initial_value);
        model.start_values = values.filter_map(|value| problems.keep(value)).collect();
        let source = element.required("source");
        let source =
            source.and_then(|source| Ok((uri::to_path(source, folder, None)?, source.at.clone())));
        if let Some((path, at)) = problems.keep(source) {
            let source = FmuSource::Path(path.clone());
            if let Some(fmu) = opener.open(&source, &at, problems) {
                let name = &fmu.description.model_name;
                self.groups
                    .locate(self.draft.models.len(), name, [folder_of(&path), folder]);
            }
            model.fmu = Some((source, at));
        }
        model.step_size = element.attribute("stepSize").and_then(|text| {
            // libcosim reads a step of 0 as the base step.
            if text.finite().is_ok_and(|step| step == 0.0) {
                return None;
            }
            let step = self.draft.problems.keep(text.positive())?;
            Some(effective_step(step, &text.at, &mut self.draft))
        });
        self.simulators.insert(&name.text, self.draft.models.len());
        self.draft.models.push(model);
    }

    fn connection(&mut self, element: &Element) -> Result<(), Diagnostics> {
        match element.name.as_str() {
            "VariableConnection" => {
                let [a, b] = self.pair(element, "Variable")?;
                self.connect(a, b, element);
            }
            "VariableGroupConnection" => {
                let [a, b] = self.pair(element, "VariableGroup")?;
                let [first, second] =
                    both([&a, &b].map(|it| self.groups.find(it, &self.suggester)))?;
                if !first.has_shape_of(&second) {
                    let (a, b) = (a.1, b.1);
                    let message =
                        format!("the groups `{a}` and `{b}` differ in size or in structure");
                    return Err(element.at.error(message).into());
                }
                for (in_a, in_b) in zip(first.all_variables(), second.all_variables()) {
                    self.connect((a.0, in_a), (b.0, in_b), element);
                }
            }
            "SignalConnection" => {
                let signal = element.required_child("Signal")?;
                let signal = self.functions.signal(signal, &self.suggester)?;
                let (model, name) = self.member(element.required_child("Variable")?)?;
                signal.connect(model, vec![name], &element.at, &mut self.draft)?;
            }
            "SignalGroupConnection" => {
                let signal = element.required_child("SignalGroup")?;
                let signal = self.functions.signal(signal, &self.suggester)?;
                let group = self.member(element.required_child("VariableGroup")?)?;
                let names = self.groups.find(&group, &self.suggester)?.all_variables();
                signal.connect(group.0, names, &element.at, &mut self.draft)?;
            }
            other => return Err(element.at.unsupported(format!("<{other}>")).into()),
        }
        Ok(())
    }

    fn connect(&mut self, a: (usize, Text), b: (usize, Text), element: &Element) {
        self.draft.connections.push(DraftConnection {
            directed: false,
            power_bond: element.attribute("powerBond").map(|name| name.text.clone()),
            at: element.at.clone(),
            ..DraftConnection::new(Endpoint::Variable(a.0, a.1), Endpoint::Variable(b.0, b.1))
        });
    }

    fn pair(
        &self,
        connection: &Element,
        kind: &'static str,
    ) -> Result<[(usize, Text); 2], Diagnostics> {
        let [a, b] = connection.children_named(kind).collect::<Vec<_>>()[..] else {
            return Err(connection
                .at
                .error(format!("<{}> needs two <{kind}>", connection.name))
                .into());
        };
        both([a, b].map(|end| self.member(end)))
    }

    /// The model, and the name within it, that a `<Variable>` or `<VariableGroup>` gives.
    fn member(&self, element: &Element) -> Result<(usize, Text), Diagnostic> {
        let simulator = element.required("simulator")?;
        let Some(&model) = self.simulators.get(simulator.text.as_str()) else {
            let names = self.draft.models.iter().map(|model| &model.name.text);
            let meant = self.suggester.closest(&simulator.text, names);
            let message = format!("there is no simulator `{simulator}`");
            return Err(simulator.at.error(message).suggest(meant));
        };
        Ok((model, element.required("name")?.clone()))
    }
}

/// The two values, or the mistakes of both.
fn both<T>(results: [Result<T, impl Into<Diagnostics>>; 2]) -> Result<[T; 2], Diagnostics> {
    let mut problems = Diagnostics::default();
    match results.map(|result| problems.keep(result)) {
        [Some(a), Some(b)] => Ok([a, b]),
        _ => Err(problems),
    }
}

fn initial_value(element: &Element) -> Result<(Text, Literal), Diagnostic> {
    let [typed] = &element.children[..] else {
        return Err(element
            .at
            .error("an initial value needs one <Real>, <Integer>, <Boolean> or <String>"));
    };
    let value = typed.required("value")?.clone();
    let value = match typed.name.as_str() {
        "String" => Literal::name(value, None),
        _ => value.into(),
    };
    Ok((element.required("variable")?.clone(), value))
}
