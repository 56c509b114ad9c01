//! Builds `model.c` into an FMU with a habit pasted in.

use std::env::consts::{ARCH, DLL_SUFFIX, OS};
use std::path::PathBuf;

use crate::common::Folder;

pub const DESCRIPTION: &str = r#"<fmiModelDescription fmiVersion="2.0" modelName="habit" guid="habit">
<CoSimulation modelIdentifier="habit" canHandleVariableCommunicationStepSize="true"/>
<ModelVariables>
<ScalarVariable name="u" valueReference="0" causality="input"><Real start="0"/></ScalarVariable>
<ScalarVariable name="y" valueReference="1" causality="output"><Real/></ScalarVariable>
<ScalarVariable name="seed" valueReference="2" causality="parameter" variability="fixed"><Real start="1"/></ScalarVariable>
<ScalarVariable name="inner" valueReference="3"><Real/></ScalarVariable>
</ModelVariables>
<ModelStructure>
<Outputs><Unknown index="2" dependencies=""/></Outputs>
<InitialUnknowns><Unknown index="2" dependencies=""/></InitialUnknowns>
</ModelStructure>
</fmiModelDescription>"#;

/// Pieces of C for the places that `model.c` names.
#[derive(Clone, Copy, Default)]
pub struct Habit<'a> {
    pub globals: &'a str,
    pub at_start: &'a str,
    pub in_step: &'a str,
    pub at_end: &'a str,
}

/// Where an FMU of this FMI version has its library for this machine.
pub fn binary(identifier: &str, version: u8) -> String {
    let folder = match version {
        3 => &format!("{ARCH}-{OS}"),
        _ => fmus::Platform::host().name,
    };
    format!("binaries/{folder}/{identifier}{DLL_SUFFIX}")
}

pub fn compile(folder: &Folder, source: &str, flags: &str, output: &str) -> PathBuf {
    let file = format!("{output}.c");
    folder.write(&file, source);
    let libraries = if cfg!(windows) { "-static" } else { "-lm -ldl" };
    let flags = format!("-O1 -w {flags} {file} -o {output} {libraries}");
    folder.start("cc", &flags).wait().ok();
    folder.path(output)
}

impl Habit<'_> {
    /// Writes `NAME.fmu` and `NAME.so`. The FMU has one resource, the empty file `marker`.
    pub fn build(&self, folder: &Folder, name: &str) {
        let (_, code) = include_str!("model.c").split_once("*/").unwrap();
        let code = code
            .replace("GLOBALS", self.globals)
            .replace("AT_START", self.at_start)
            .replace("IN_STEP", self.in_step)
            .replace("AT_END", self.at_end);
        let library = compile(folder, &code, "-shared -fPIC", &format!("{name}.so"));
        let parts = fmus::Parts {
            description: DESCRIPTION.into(),
            files: vec![
                (binary("habit", 2), std::fs::read(library).unwrap()),
                ("resources/marker".into(), Vec::new()),
            ],
        };
        folder.write(&format!("{name}.fmu"), parts.zip());
    }
}

/// Models of these FMUs, named `a`, `b` and so on, for a second in steps of 0.1 s. A connection
/// is written `a.y b.u`.
pub fn system(fmus: &[&str], connections: &[&str]) -> String {
    let mut text = String::from("[experiment]\nstep-size = 0.1\nstop-time = 1\n");
    for (name, fmu) in ('a'..).zip(fmus) {
        text += &format!("[models.{name}]\nfmu = '{fmu}.fmu'\n");
    }
    for (from, to) in connections.iter().filter_map(|ends| ends.split_once(' ')) {
        text += &format!("[[connections]]\nfrom = '{from}'\nto = '{to}'\n");
    }
    text
}
