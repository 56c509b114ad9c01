//! Systems whose exact solutions are known.

use crate::common::{Ended, Folder, column};

/// Two unit masses, each on a unit spring, with a spring and a damper between them. `a` starts at 1.
#[derive(Clone, Copy)]
pub struct Pair {
    pub fmu: &'static str,
    pub spring: f64,
    pub damper: f64,
}

pub const SOFT: Pair = Pair {
    fmu: "mass",
    spring: 4.0,
    damper: 0.2,
};
/// Its models neither roll back nor know derivatives.
pub const BASIC: Pair = Pair {
    fmu: "basicMass",
    ..SOFT
};
pub const STIFF: Pair = Pair {
    spring: 1e4,
    damper: 20.0,
    ..SOFT
};

impl Pair {
    /// With `system.toml`, whose models have these further keys.
    pub fn folder_with(self, [a, b]: [&str; 2]) -> Folder {
        let Pair {
            fmu,
            spring,
            damper,
        } = self;
        let folder = Folder::with(&[fmu]);
        let system = format!(
            "connections = [
               {{ from = 'b.x', to = 'a.xo' }}, {{ from = 'b.v', to = 'a.vo' }}, {{ from = 'a.Fc', to = 'b.F' }},
             ]
             [experiment]
             stop-time = 4
             [models.a]
             fmu = '{fmu}.fmu'
             start-values = {{ x = 1, cc = {spring:?}, dc = {damper:?} }}
             {a}
             [models.b]
             fmu = '{fmu}.fmu'
             {b}"
        );
        folder.write("system.toml", system);
        folder
    }

    pub fn folder(self) -> Folder {
        self.folder_with(["", ""])
    }

    /// The positions of both: their sum and their difference each swing by themselves.
    pub fn exact(self, time: f64) -> [f64; 2] {
        let frequency = (1.0 + 2.0 * self.spring - self.damper * self.damper).sqrt();
        let (sine, cosine) = (frequency * time).sin_cos();
        let apart = (-self.damper * time).exp() * (cosine + self.damper / frequency * sine);
        [(time.cos() + apart) / 2.0, (time.cos() - apart) / 2.0]
    }

    /// The largest error of a position.
    pub fn error(self, csv: &str) -> f64 {
        let errors = [0, 1].map(|at| error(csv, ["a.x", "b.x"][at], |time| self.exact(time)[at]));
        errors[0].max(errors[1])
    }
}

pub fn error(csv: &str, name: &str, exact: impl Fn(f64) -> f64) -> f64 {
    let rows = column(csv, "time").into_iter().zip(column(csv, name));
    let errors = rows.map(|(time, value)| (value - exact(time)).abs());
    errors.max_by(f64::total_cmp).unwrap()
}

pub fn run(folder: &Folder, flags: &str) -> Ended {
    folder.master(&format!("run system.toml {flags}"))
}

/// The number in the summary that these words follow.
pub fn figure(ended: &Ended, words: &str) -> f64 {
    let summary = ended.stderr.rsplit("done").next().unwrap();
    let (before, _) = summary.split_once(words).expect(&ended.stderr);
    before.split_whitespace().last().unwrap().parse().unwrap()
}

/// Writes a built-in model as `NAME.fmu`, with one piece of its description replaced.
pub fn write_altered(folder: &Folder, model: &str, name: &str, changes: &[(&str, &str)]) {
    let mut parts = fmus::parts(model);
    for (old, new) in changes {
        assert!(parts.description.contains(old), "{}", parts.description);
        parts.description = parts.description.replace(old, new);
    }
    folder.write(&format!("{name}.fmu"), parts.zip());
}

/// `a.y = gain * b.y + 1` and `b.y = a.y`, without a state.
pub fn algebraic_loop(gain: f64) -> Folder {
    let folder = Folder::with(&["gain"]);
    let system = format!(
        "experiment = {{ stop-time = 1 }}
         models.a = {{ fmu = 'gain.fmu', start-values = {{ k = {gain:?}, b = 1 }} }}
         models.b = {{ fmu = 'gain.fmu' }}
         connections = [{{ from = 'a.y', to = 'b.u' }}, {{ from = 'b.y', to = 'a.u' }}]"
    );
    folder.write("system.toml", system);
    folder
}

/// The soft pair as OSP's files have it, with the force and the velocity as a power bond.
pub fn write_osp(folder: &Folder, absolute_tolerance: f64) {
    let start = |name, value| {
        format!("<InitialValue variable='{name}'><Real value='{value}'/></InitialValue>")
    };
    let connection = |bond, [from, output]: [&str; 2], [to, input]: [&str; 2]| {
        format!(
            "<VariableConnection {bond}><Variable simulator='{from}' name='{output}'/>\
             <Variable simulator='{to}' name='{input}'/></VariableConnection>"
        )
    };
    let settings = [
        ("SafetyFactor", 0.9),
        ("StepSize", 1e-4),
        ("MinimumStepSize", 1e-6),
        ("MaximumStepSize", 0.05),
        ("MinimumChangeRate", 0.2),
        ("MaximumChangeRate", 1.5),
        ("ProportionalGain", 0.2),
        ("IntegralGain", 0.15),
        ("RelativeTolerance", 0.0),
        ("AbsoluteTolerance", absolute_tolerance),
    ];
    let xml = format!(
        "<OspSystemStructure><EndTime>4</EndTime><BaseStepSize>0.001</BaseStepSize><Algorithm>ecco</Algorithm>
         <Simulators><Simulator name='a' source='mass.fmu'><InitialValues>{}</InitialValues></Simulator>
         <Simulator name='b' source='mass.fmu'/></Simulators><Connections>{}{}{}</Connections>
         <EccoConfiguration>{}</EccoConfiguration></OspSystemStructure>",
        start("x", 1.0) + &start("cc", SOFT.spring) + &start("dc", SOFT.damper),
        connection("", ["b", "x"], ["a", "xo"]),
        connection("powerBond='link'", ["b", "v"], ["a", "vo"]),
        connection("powerBond='link'", ["a", "Fc"], ["b", "F"]),
        String::from_iter(settings.map(|(name, value)| format!("<{name}>{value}</{name}>"))),
    );
    folder.write("OspSystemStructure.xml", xml);
}
