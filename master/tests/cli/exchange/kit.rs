//! Builds `model.c` into Model Exchange FMUs of each version, and has the models that tests share.

use crate::common::{Folder, column};
use crate::habits::kit::{binary, compile};

pub const VERSIONS: [u8; 3] = [1, 2, 3];

#[derive(Clone, Copy)]
pub enum Role {
    /// It is an output too. Its derivative is `der_NAME`.
    State,
    Input,
    IntegerInput,
    Parameter,
    /// With the names of the inputs that it says it depends on.
    Output(&'static [&'static str]),
    IntegerOutput(&'static [&'static str]),
}
use Role::*;

/// In its pieces of C, `m->t` is the time and `m->z` has the indicators.
#[derive(Clone, Copy)]
pub struct Equations {
    /// The states come first.
    pub variables: &'static [(&'static str, Role, f64)],
    pub indicators: usize,
    pub nominal: f64,
    pub equations: &'static str,
    pub event: &'static str,
    pub completed: &'static str,
}

pub const PLAIN: Equations = Equations {
    variables: &[],
    indicators: 0,
    nominal: 1.0,
    equations: "",
    event: "",
    completed: "",
};

/// It lands at 1 s, 2 s, 2.5 s and so on.
pub const BALL: Equations = Equations {
    variables: &[("h", State, 1.0), ("w", State, 0.0)],
    indicators: 1,
    equations: "der_h = w, der_w = -2, m->z[0] = h",
    event: "if (h <= 0 && w < 0) w *= -0.5",
    ..PLAIN
};

pub const LAG: Equations = Equations {
    variables: &[("x", State, 0.0), ("u", Input, 0.0), ("k", Parameter, 1.0)],
    equations: "der_x = k * (u - x)",
    ..PLAIN
};

pub const GAIN: Equations = Equations {
    variables: &[
        ("u", Input, 0.0),
        ("k", Parameter, 1.0),
        ("slope", Parameter, 0.0),
        ("y", Output(&["u"]), 0.0),
    ],
    equations: "y = k * u + slope * (1 + m->t)",
    ..PLAIN
};

/// A unit mass on a unit spring, pushed by `F`, and tied by a spring `c` to the position `xo`.
pub const MASS: Equations = Equations {
    variables: &[
        ("x", State, 0.0),
        ("w", State, 0.0),
        ("F", Input, 0.0),
        ("xo", Input, 0.0),
        ("c", Parameter, 0.0),
        ("Fc", Output(&["xo"]), 0.0),
    ],
    equations: "Fc = c * (x - xo), der_x = w, der_w = F - x - Fc",
    ..PLAIN
};

/// Counts tenths of a second, by adding them up, and ends the run at its last.
pub const CLOCK: Equations = Equations {
    variables: &[("last", Parameter, 1e9), ("ticks", IntegerOutput(&[]), 0.0)],
    event: "if (isinf(m->next)) m->next = 0.1;
            else if (m->t >= m->next) m->next += 0.1, m->end = ++ticks >= last",
    ..PLAIN
};

/// Integrates `rate`, and copies it to `seen` at events.
pub const COUNTER: Equations = Equations {
    variables: &[
        ("x", State, 0.0),
        ("rate", IntegerInput, 0.0),
        ("seen", IntegerOutput(&["rate"]), 0.0),
    ],
    equations: "der_x = seen",
    event: "seen = rate",
    ..PLAIN
};

impl Equations {
    fn states(&self) -> usize {
        let states = self.variables.iter().filter(|it| matches!(it.1, State));
        states.count()
    }

    /// Each variable in the order of its reference. A derivative has no role.
    fn all(&self) -> Vec<(String, Option<Role>, f64)> {
        let (states, rest) = self.variables.split_at(self.states());
        let own = |&(name, role, start): &(&str, Role, f64)| (name.to_owned(), Some(role), start);
        let derivatives = states.iter().map(|it| (format!("der_{}", it.0), None, 0.0));
        let all = states.iter().map(own).chain(derivatives);
        all.chain(rest.iter().map(own)).collect()
    }

    /// Writes `NAME.fmu`.
    pub fn build(&self, folder: &Folder, name: &str, version: u8) {
        let (all, mut roles, mut starts) = (self.all(), String::new(), String::new());
        let (mut names, mut no_names) = (String::new(), String::new());
        for (reference, (name, role, start)) in all.iter().enumerate() {
            names += &format!("\n#define {name} m->v[{reference}]\n");
            no_names += &format!("\n#undef {name}\n");
            starts += &format!("{start:e},");
            roles.push(match role {
                Some(State) => 's',
                Some(Input) => 'c',
                Some(IntegerInput | Parameter) => 'd',
                _ => 'o',
            });
        }
        let (_, code) = include_str!("model.c").split_once("*/").unwrap();
        let piece = |text: &str| format!("{names}{text};{no_names}");
        let code = code
            .replace("EQUATIONS;", &piece(self.equations))
            .replace("EVENT; }", &(piece(self.event) + "}"))
            .replace("COMPLETED;", &piece(self.completed));
        let source = format!(
            "#define FMI {version}\n#define VARIABLES {}\n#define STATES {}\n#define INDICATORS {}\n\
             #define NOMINAL {:e}\n#define ROLES \"{roles}\"\n#define STARTS {starts}\n{code}",
            all.len(),
            self.states(),
            self.indicators,
            self.nominal
        );
        let library = compile(folder, &source, "-shared -fPIC", &format!("{name}.so"));
        let parts = fmus::Parts {
            description: self.description(version),
            files: vec![(binary("model", version), std::fs::read(library).unwrap())],
        };
        folder.write(&format!("{name}.fmu"), parts.zip());
    }

    fn description(&self, version: u8) -> String {
        let (all, states, indicators) = (self.all(), self.states(), self.indicators);
        // FMI 2.0 counts variables from 1, where FMI 3.0 gives their references.
        let first = usize::from(version == 2);
        let number = |name: &&str| all.iter().position(|it| it.0 == *name).unwrap() + first;
        let (mut variables, mut outputs, mut derivatives) =
            (String::new(), String::new(), String::new());
        let mut initial = String::new();
        for (reference, (name, role, start)) in all.iter().enumerate() {
            let (causality, variability, is_integer) = match (role, version) {
                (Some(State | Output(_)), _) => ("output", "continuous", false),
                (Some(IntegerOutput(_)), _) => ("output", "discrete", true),
                (Some(Input), _) => ("input", "continuous", false),
                (Some(IntegerInput), _) => ("input", "discrete", true),
                (Some(Parameter), 1) => ("internal", "parameter", false),
                (Some(Parameter), _) => ("parameter", "tunable", false),
                (None, 1) => ("internal", "continuous", false),
                (None, _) => ("local", "continuous", false),
            };
            let mut head = format!(
                "name='{name}' valueReference='{reference}' causality='{causality}' variability='{variability}'"
            );
            if matches!(role, Some(State)) && version > 1 {
                head += " initial='exact'";
            }
            let (typed, inputs) = match role {
                Some(Output(inputs) | IntegerOutput(inputs)) => (String::new(), *inputs),
                None if version == 1 => (String::new(), &[][..]),
                None => (
                    format!("derivative='{}'", reference - states + first),
                    &[][..],
                ),
                _ => (format!("start='{start}'"), &[][..]),
            };
            let kind = [["Real", "Integer"], ["Float64", "Int32"]][usize::from(version == 3)];
            let kind = kind[usize::from(is_integer)];
            let direct = String::from_iter(inputs.iter().map(|it| format!("<Name>{it}</Name>")));
            variables += &match version {
                3 => format!("<{kind} {head} {typed}/>"),
                1 if causality == "output" => format!(
                    "<ScalarVariable {head}><{kind} {typed}/><DirectDependency>{direct}</DirectDependency></ScalarVariable>"
                ),
                _ => format!("<ScalarVariable {head}><{kind} {typed}/></ScalarVariable>"),
            };
            let known = (first..first + states).chain(inputs.iter().map(number));
            let known = Vec::from_iter(known.map(|it| it.to_string())).join(" ");
            let entry = |element: &str, more: &str| match version {
                3 => format!("<{element} valueReference='{reference}' {more}/>"),
                _ => format!("<Unknown index='{}' {more}/>", reference + 1),
            };
            let known = format!("dependencies='{known}'");
            match role {
                None => derivatives += &entry("ContinuousStateDerivative", ""),
                Some(State) => outputs += &entry("Output", &known),
                Some(Output(_) | IntegerOutput(_)) => {
                    outputs += &entry("Output", &known);
                    initial += &entry("InitialUnknown", &known);
                }
                _ => {}
            }
        }
        let interface = "<ModelExchange modelIdentifier='model' canGetAndSetFMUstate='true' \
            canSerializeFMUstate='true' providesDirectionalDerivative='true'/>";
        match version {
            1 => format!(
                "<fmiModelDescription fmiVersion='1.0' modelName='model' modelIdentifier='model' guid='g' \
                 numberOfContinuousStates='{states}' numberOfEventIndicators='{indicators}'>\
                 <ModelVariables>{variables}</ModelVariables></fmiModelDescription>"
            ),
            2 => format!(
                "<fmiModelDescription fmiVersion='2.0' modelName='model' guid='g' numberOfEventIndicators='{indicators}'>\
                 {interface}<ModelVariables>{variables}</ModelVariables><ModelStructure><Outputs>{outputs}</Outputs>\
                 <Derivatives>{derivatives}</Derivatives><InitialUnknowns>{initial}</InitialUnknowns>\
                 </ModelStructure></fmiModelDescription>"
            ),
            _ => {
                let interface = interface.replace("FMUstate", "FMUState").replace(
                    "Derivative='true'",
                    "Derivatives='true' needsCompletedIntegratorStep='true'",
                );
                let each = |line: fn(usize, usize) -> String| {
                    String::from_iter((0..indicators).map(|it| line(it, all.len() + it)))
                };
                variables +=
                    &each(|it, at| format!("<Float64 name='z{it}' valueReference='{at}'/>"));
                let indicators = each(|_, at| format!("<EventIndicator valueReference='{at}'/>"));
                format!(
                    "<fmiModelDescription fmiVersion='3.0' modelName='model' instantiationToken='g'>{interface}\
                     <ModelVariables>{variables}</ModelVariables><ModelStructure>{outputs}{derivatives}{initial}\
                     {indicators}</ModelStructure></fmiModelDescription>"
                )
            }
        }
    }
}

/// A folder with these FMUs, all of one version.
pub fn folder(version: u8, fmus: &[(&str, Equations)]) -> Folder {
    let folder = Folder::with(&[]);
    for (name, equations) in fmus {
        equations.build(&folder, name, version);
    }
    folder
}

/// Asserts that a column is within `bound` of a function of time, in more than one row.
#[track_caller]
pub fn assert_follows(csv: &str, name: &str, bound: f64, exact: impl Fn(f64) -> f64) {
    let (times, values) = (column(csv, "time"), column(csv, name));
    assert!(times.len() > 1);
    for (time, value) in times.into_iter().zip(values) {
        let exact = exact(time);
        assert!(
            (value - exact).abs() <= bound,
            "{name} is {value} at {time} s, and not {exact}"
        );
    }
}
