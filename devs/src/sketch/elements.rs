//! The parts of a sketch. Text is on one line, and empty where the file has nothing.

use serde::Serialize;

use crate::language::Library;

pub struct Sketch {
    /// The coupled ones first.
    pub models: Vec<Model>,
    /// The position of the model that runs.
    pub top: usize,
    /// Those of its types and tables that are sound.
    pub library: Library,
}

/// A key of a table, or a position in a list.
#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Step {
    Key(String),
    Index(usize),
}

/// Whatever has a trace ID.
#[derive(Serialize)]
pub struct Element {
    pub id: String,
    /// The way to it from the root of the file.
    pub path: Vec<Step>,
    pub name: String,
    /// How a diagram writes it.
    pub notation: String,
    pub description: String,
}

#[derive(Serialize)]
pub struct Model {
    #[serde(flatten)]
    pub element: Element,
    /// The event ports, then the signals.
    pub inputs: Vec<Member>,
    /// The event ports, then the formulas.
    pub outputs: Vec<Member>,
    /// The parameters, then the state.
    pub variables: Vec<Member>,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Body {
    Atomic(Atomic),
    Coupled(Coupled),
}

/// A port or a variable.
#[derive(Serialize)]
pub struct Member {
    #[serde(flatten)]
    pub element: Element,
    pub kind: MemberKind,
    #[serde(rename = "type")]
    pub ty: String,
    /// The types that can be coupled to it.
    pub takes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MemberKind {
    Events,
    Continuous,
    Parameter,
    State,
}

#[derive(Serialize)]
pub struct Atomic {
    pub initial: String,
    pub phases: Vec<Phase>,
    /// The external ones, then the internal ones.
    pub transitions: Vec<Transition>,
}

#[derive(Serialize)]
pub struct Phase {
    #[serde(flatten)]
    pub element: Element,
    pub invariant: String,
    /// Each as `level' = inflow`.
    pub rates: Vec<String>,
    /// Never empty: a phase that waits for ever has one infinite advance.
    pub advances: Vec<Advance>,
    pub ignored: Vec<String>,
}

#[derive(Serialize)]
pub struct Advance {
    #[serde(flatten)]
    pub element: Element,
    pub guard: String,
    pub time: String,
}

#[derive(Serialize)]
pub struct Transition {
    #[serde(flatten)]
    pub element: Element,
    pub external: bool,
    pub from: String,
    /// Empty if it stays in its phase, and lets the clock run on.
    pub to: String,
    /// `in?msg`, `when level >= 10`, or nothing for a timeout.
    pub event: String,
    pub guard: String,
    /// `done!job`
    pub outputs: String,
    pub action: String,
}

#[derive(Serialize)]
pub struct Coupled {
    pub parts: Vec<Part>,
    pub couplings: Vec<Coupling>,
    pub select: Element,
    /// The names of all parts, highest priority first.
    pub priorities: Vec<String>,
}

#[derive(Serialize)]
pub struct Part {
    #[serde(flatten)]
    pub element: Element,
    pub model: String,
    /// `service = 2.5`, with a semicolon between instances.
    pub settings: String,
}

#[derive(Serialize)]
pub struct Coupling {
    #[serde(flatten)]
    pub element: Element,
    pub from: End,
    pub to: End,
}

#[derive(Serialize)]
pub struct End {
    pub text: String,
    /// `None` is the coupled model itself.
    pub part: Option<String>,
    pub port: String,
}

impl Sketch {
    pub fn model(&self, name: &str) -> Option<&Model> {
        self.models.iter().find(|model| model.element.name == name)
    }
}

impl Model {
    /// The model itself, and all that is in it.
    pub fn elements(&self) -> Vec<&Element> {
        let members = [&self.inputs, &self.outputs, &self.variables];
        let mut all = vec![&self.element];
        all.extend(members.into_iter().flatten().map(|it| &it.element));
        match &self.body {
            Body::Atomic(atomic) => {
                let advances = atomic.phases.iter().flat_map(|phase| &phase.advances);
                all.extend(atomic.phases.iter().map(|it| &it.element));
                all.extend(advances.map(|it| &it.element));
                all.extend(atomic.transitions.iter().map(|it| &it.element));
            }
            Body::Coupled(coupled) => {
                all.extend(coupled.parts.iter().map(|it| &it.element));
                all.extend(coupled.couplings.iter().map(|it| &it.element));
                all.push(&coupled.select);
            }
        }
        all
    }
}

/// `in:Job`, or only the name of a port that carries nothing.
pub fn typed(name: &str, ty: &str) -> String {
    match ty {
        "event" | "" => name.to_owned(),
        _ => format!("{name}:{ty}"),
    }
}
