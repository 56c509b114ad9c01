//! A folder of test files. Its FMUs have descriptions but no code, since nothing here runs them.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use fmi_sys::Scratch;
use fmi_system::{Context, Diagnostics, System};
use zip::write::SimpleFileOptions;

/// Name, attributes and type of each variable of `m.fmu`.
const VARIABLES: [(&str, &str, &str); 17] = [
    ("u", r#"causality="input""#, r#"Real start="0""#),
    ("y", r#"causality="output""#, "Real"),
    ("u_m", r#"causality="input""#, r#"Real start="0" unit="m""#),
    ("y_mm", r#"causality="output""#, r#"Real unit="mm""#),
    ("y_m", r#"causality="output""#, r#"Real unit="m""#),
    (
        "k",
        r#"causality="parameter" variability="fixed""#,
        r#"Real start="1""#,
    ),
    (
        "body.length",
        r#"causality="parameter" variability="fixed""#,
        r#"Real start="1" unit="m""#,
    ),
    (
        "tune",
        r#"causality="parameter" variability="tunable""#,
        r#"Real start="1""#,
    ),
    ("h", r#"initial="exact""#, r#"Real start="1""#),
    ("der(h)", "", r#"Real derivative="9""#),
    ("g", r#"variability="constant""#, r#"Real start="9.81""#),
    (
        "n",
        r#"causality="input" variability="discrete""#,
        r#"Integer start="0""#,
    ),
    (
        "count",
        r#"causality="output" variability="discrete""#,
        "Integer",
    ),
    (
        "on",
        r#"causality="input" variability="discrete""#,
        r#"Boolean start="false""#,
    ),
    (
        "label",
        r#"causality="input" variability="discrete""#,
        r#"String start="""#,
    ),
    (
        "gear",
        r#"causality="input" variability="discrete""#,
        r#"Enumeration declaredType="Gear" start="1""#,
    ),
    ("v[1]", r#"causality="input""#, r#"Real start="0""#),
];
const TYPES: &str = r#"<TypeDefinitions><SimpleType name="Gear"><Enumeration>
    <Item name="low" value="1"/><Item name="high" value="5"/></Enumeration></SimpleType></TypeDefinitions>"#;

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive
            .start_file(*name, SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// An FMU's files, with `definitions` of units and types.
pub fn fmu_with(
    definitions: &str,
    variables: &[(&str, &str, &str)],
    resources: &[(&str, &[u8])],
) -> Vec<u8> {
    let mut xml = format!(
        r#"<fmiModelDescription fmiVersion="2.0" modelName="M" guid="0">
        <CoSimulation modelIdentifier="m"/>{definitions}<ModelVariables>"#
    );
    for (index, (name, attributes, kind)) in variables.iter().enumerate() {
        xml += &format!(
            r#"<ScalarVariable name="{name}" valueReference="{index}" {attributes}><{kind}/></ScalarVariable>"#
        );
    }
    xml += "</ModelVariables><ModelStructure/></fmiModelDescription>";
    let files = [
        ("modelDescription.xml", xml.as_bytes()),
        ("binaries/linux64/m.so", b""),
        ("binaries/win64/m.dll", b""),
    ];
    zip(&[&files, resources].concat())
}

pub fn fmu() -> Vec<u8> {
    fmu_with(TYPES, &VARIABLES, &[])
}

pub struct Folder {
    files: tempfile::TempDir,
    scratch: Scratch,
}

impl Folder {
    /// A folder that holds `m.fmu`.
    pub fn new() -> Self {
        let folder = Self {
            files: tempfile::tempdir().unwrap(),
            scratch: Scratch::new().unwrap(),
        };
        folder.write("m.fmu", fmu());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.files.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Every DEVS file builds to `m.fmu`.
    pub fn with_context<T>(&self, run: impl FnOnce(&Context) -> T) -> T {
        run(&Context {
            scratch: &self.scratch,
            build_devs: &|_| Ok((self.path("m.fmu"), Default::default())),
        })
    }

    pub fn open(&self, path: &Path) -> Result<System, Diagnostics> {
        self.with_context(|context| fmi_system::load(path, context))
    }

    #[track_caller]
    pub fn load(&self, name: &str, contents: impl AsRef<[u8]>) -> System {
        match self.open(&self.write(name, contents)) {
            Ok(system) => system,
            Err(problems) => panic!("{problems}"),
        }
    }

    #[track_caller]
    pub fn refuse(&self, name: &str, contents: impl AsRef<[u8]>) -> Diagnostics {
        self.open(&self.write(name, contents))
            .map(drop)
            .unwrap_err()
    }
}

/// Each connection as an equation, such as `b.u = 2 a.y + 1`.
pub fn equations(system: &System) -> Vec<String> {
    let equations = system.connections.iter().map(|connection| {
        let terms = connection.terms.iter();
        let mut parts: Vec<_> = terms
            .map(|t| format!("{} {}", t.factor, system.name(t.from)))
            .collect();
        parts.extend((connection.offset != 0.0).then(|| connection.offset.to_string()));
        format!("{} = {}", system.name(connection.to), parts.join(" + "))
    });
    equations.collect()
}

/// Each start value, such as `a.k=2`.
pub fn start_values(system: &System) -> Vec<String> {
    let values = system.models.iter().flat_map(|model| {
        let values = model.start_values.iter();
        values.map(|(index, value)| {
            format!("{}.{}={value}", model.name, model.variables()[*index].name)
        })
    });
    values.collect()
}

/// Asserts that these are the only mistakes: each on its line, and with its text in the message or
/// the help.
#[track_caller]
pub fn assert_mistakes(problems: &Diagnostics, expected: &[(usize, &str)]) {
    assert_eq!(problems.len(), expected.len(), "{problems}");
    for (problem, (line, text)) in problems.iter().zip(expected) {
        let place = problem.at.file_and_line().unwrap_or_else(|| ":0".into());
        let said = format!(
            "{}; {}",
            problem.message,
            problem.help.as_deref().unwrap_or_default()
        );
        assert!(
            place.ends_with(&format!(":{line}")) && said.contains(text),
            "no {text:?} on line {line}:\n{problems}"
        );
    }
    assert!(problems.to_string().starts_with("error: "));
}
