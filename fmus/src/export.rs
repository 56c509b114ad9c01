//! Turns a model's description and Rust source into an FMU archive.

use crate::kit::{Description, Start, Variable};
use crate::xml::{Xml, identifier};
use std::io::{self, Cursor, Write};
use std::{env, fs, process::Command};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

/// The files, by path, that a model is compiled with.
pub const KIT_SOURCE: [(&str, &str); 4] = [
    ("kit/mod.rs", include_str!("kit/mod.rs")),
    ("kit/description.rs", include_str!("kit/description.rs")),
    ("runtime/mod.rs", include_str!("runtime/mod.rs")),
    ("runtime/abi.rs", include_str!("runtime/abi.rs")),
];

/// The rest of what decides an FMU's bytes, for those who cache builds.
pub const EXPORTER_SOURCE: [&str; 3] = [
    include_str!("export.rs"),
    include_str!("xml.rs"),
    include_str!("rustc.rs"),
];

/// Compiles a model with `$RUSTC`, or else `rustc`, and returns its FMU archive.
///
/// `source` is a module that defines `pub fn model() -> impl crate::kit::Model`, and may use
/// `std`. It finds each variable in its `Context`, at the reference that `description.add` gave.
pub fn build(description: &Description, source: &str) -> io::Result<Vec<u8>> {
    let folder = tempfile::Builder::new().prefix("fmi-build-").tempdir()?;
    let root = crate_root(description);
    for (name, text) in KIT_SOURCE
        .into_iter()
        .chain([("model.rs", source), ("lib.rs", &root)])
    {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::write(path, text)?;
    }
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.arg("-Cstrip=symbols");
    // The folder's random name would make two builds of one model differ.
    rustc.arg(format!("--remap-path-prefix={}=", folder.path().display()));
    let library = folder.path().join("model.so");
    crate::rustc::compile(rustc, &folder.path().join("lib.rs"), &library)?;
    Ok(Parts::new(description, fs::read(library)?).zip())
}

/// The slots are a static table: built by code, thousands of them take LLVM quadratic time.
fn crate_root(description: &Description) -> String {
    let variables = description.variables();
    let slots: String = variables.iter().map(slot_source).collect();
    let strings = variables.iter().enumerate().map(|(at, v)| match &v.start {
        Start::String(text) => format!("slots[{at}].start = Start::String({text:?}.into());"),
        _ => String::new(),
    });
    let (strings, count) = (String::from_iter(strings), variables.len());
    let guid = &description.guid;
    format!(
        "extern crate alloc;
mod kit;
mod model;
mod runtime;
use kit::{{Settable, Slot, Start}};
fn instantiate(guid: &str) -> Option<kit::Definition> {{
    if guid != {guid:?} {{ return None; }}
    static SLOTS: [Slot; {count}] = [{slots}];
    let mut slots = SLOTS.to_vec();
    {strings}
    Some((slots, Box::new(model::model())))
}}"
    )
}

fn slot_source(variable: &Variable) -> String {
    let slot = variable.slot();
    let start = match slot.start {
        Start::Real(x) => format!("Real(f64::from_bits({}))", x.to_bits()),
        Start::String(_) => "String(String::new())".into(),
        other => format!("{other:?}"),
    };
    format!(
        "Slot {{ start: Start::{start}, settable: Settable::{:?} }},\n",
        slot.settable
    )
}

/// An FMU before it is zipped, open to changes.
#[derive(Clone, Debug)]
pub struct Parts {
    /// The text of `modelDescription.xml`.
    pub description: String,
    /// Every other entry, by name. The library comes first.
    pub files: Vec<(String, Vec<u8>)>,
}

impl Parts {
    pub(crate) fn new(description: &Description, library: Vec<u8>) -> Parts {
        let name = format!("binaries/linux64/{}.so", identifier(description));
        Parts {
            description: Xml(description).to_string(),
            files: vec![(name, library)],
        }
    }

    /// Replaces every `old` in the description.
    ///
    /// # Panics
    /// If there is none.
    pub fn replace(mut self, old: &str, new: &str) -> Parts {
        assert!(
            self.description.contains(old),
            "the description has no {old}"
        );
        self.description = self.description.replace(old, new);
        self
    }

    /// Declares that the model cannot vary its step.
    pub fn fixed_step(self) -> Parts {
        self.replace(r#"StepSize="true""#, r#"StepSize="false""#)
    }

    /// Declares that a process can hold only one instance.
    pub fn once_per_process(self) -> Parts {
        self.replace(
            "<CoSimulation ",
            r#"<CoSimulation canBeInstantiatedOnlyOncePerProcess="true" "#,
        )
    }

    /// Leaves only the description.
    pub fn without_binary(mut self) -> Parts {
        self.files.clear();
        self
    }

    /// The archive. Its entries are stored uncompressed, which makes unpacking quick.
    ///
    /// # Panics
    /// If two entries have one name.
    pub fn zip(&self) -> Vec<u8> {
        let files = self
            .files
            .iter()
            .map(|(name, bytes)| (name.as_str(), &bytes[..]));
        let description = ("modelDescription.xml", self.description.as_bytes());
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in [description].into_iter().chain(files) {
            zip.start_file(name, options)
                .expect("entry names are distinct");
            zip.write_all(bytes).expect("memory can be written");
        }
        zip.finish().expect("memory can be written").into_inner()
    }
}
