//! Turns a model's description and Rust source into an FMU archive.

use crate::kit::{Description, Start, Variable};
use crate::parts::Parts;
use crate::platform::Platform;
use crate::rustc::{self, FREESTANDING};
use std::{collections::HashSet, env, fs, io, path::Path, process::Command};

/// The files, by path, that a model is compiled with.
const KIT_SOURCE: &[(&str, &str)] = &[
    ("freestanding.rs", include_str!("freestanding.rs")),
    ("kit/context.rs", include_str!("kit/context.rs")),
    ("kit/snapshot.rs", include_str!("kit/snapshot.rs")),
    ("runtime/component.rs", include_str!("runtime/component.rs")),
    ("runtime/state.rs", include_str!("runtime/state.rs")),
    ("kit/prelude.rs", include_str!("kit/prelude.rs")),
    ("kit/mod.rs", include_str!("kit/mod.rs")),
    ("kit/description.rs", include_str!("kit/description.rs")),
    ("runtime/mod.rs", include_str!("runtime/mod.rs")),
    ("runtime/abi.rs", include_str!("runtime/abi.rs")),
];

/// What goes into an FMU beside its description and source, for those who cache builds.
pub fn exporter_source() -> String {
    let exporter = [
        env!("CARGO_PKG_VERSION"),
        include_str!("export.rs"),
        include_str!("parts.rs"),
        include_str!("rustc.rs"),
        include_str!("xml.rs"),
    ];
    String::from_iter(KIT_SOURCE.iter().map(|file| file.1).chain(exporter))
}

/// Compiles a model with `$RUSTC`, or else `rustc`, and returns its FMU archive.
///
/// `source` is a module that defines `pub fn model() -> impl crate::kit::Model`, and may use
/// `std`. It finds each variable in its `Context`, at the reference that `description.add` gave.
pub fn build(description: &Description, source: &str) -> io::Result<Vec<u8>> {
    build_for(description, source, &[Platform::host()])
}

/// As [`build`], with a library for each of the platforms.
pub fn build_for(
    description: &Description,
    source: &str,
    platforms: &[Platform],
) -> io::Result<Vec<u8>> {
    build_crate(description, source, platforms, "", &["-Cstrip=symbols"])
}

/// As [`build_for`], for a source that uses `crate::kit::prelude` in place of `std`. Its FMU is a
/// fraction of the size, and shows an importer that it can share a process with others.
pub fn build_without_std(
    description: &Description,
    source: &str,
    platforms: &[Platform],
) -> io::Result<Vec<u8>> {
    let preamble = "#![no_std]\nmod freestanding;\n";
    build_crate(description, source, platforms, preamble, &FREESTANDING)
}

fn build_crate(
    description: &Description,
    source: &str,
    platforms: &[Platform],
    preamble: &str,
    flags: &[&str],
) -> io::Result<Vec<u8>> {
    check_names(description.variables())?;
    let folder = tempfile::Builder::new().prefix("fmi-build-").tempdir()?;
    let root = preamble.to_owned() + &crate_root(description);
    let own = [("model.rs", source), ("lib.rs", &root)];
    for (name, text) in KIT_SOURCE.iter().chain(&own) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::write(path, text)?;
    }
    let mut libraries = Vec::new();
    for platform in Platform::ALL {
        if platforms.contains(&platform) {
            libraries.push((platform, compile(folder.path(), platform, flags)?));
        }
    }
    Ok(Parts::new(description, libraries).zip())
}

/// The library of the crate in `folder`.
fn compile(folder: &Path, platform: Platform, flags: &[&str]) -> io::Result<Vec<u8>> {
    let (name, target, linker) = (platform.name, platform.target, platform.linker);
    let mut command = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    command.args(flags);
    // The folder's random name would make two builds of one model differ.
    command.arg(format!("--remap-path-prefix={}=", folder.display()));
    if platform.suffix == ".dll" {
        // So would the time, and an address that the linker derives from that name.
        command.arg("-Clink-arg=-Wl,--no-insert-timestamp,--disable-auto-image-base");
    }
    let is_foreign = platform != Platform::host();
    if is_foreign {
        command.args(["--target", target, &format!("-Clinker={linker}")]);
    }
    let library = folder.join(format!("model{}", platform.suffix));
    match rustc::compile(command, &folder.join("lib.rs"), &library) {
        Err(error) if is_foreign => Err(io::Error::other(format!(
            "{}\n  building for {name} needs `rustup target add {target}`, and the C compiler {linker}",
            error.to_string().trim_end()
        ))),
        compiled => compiled.and_then(|()| fs::read(library)),
    }
}

fn check_names(variables: &[Variable]) -> io::Result<()> {
    let refuse = |why| Err(io::Error::new(io::ErrorKind::InvalidInput, why));
    let mut names = HashSet::new();
    if let Some(twice) = variables.iter().find(|v| !names.insert(&v.name)) {
        return refuse(format!("two variables are called {}", twice.name));
    }
    for variable in variables {
        let named = variable.feedthrough.iter().chain(&variable.derivative_of);
        let mut named = named.chain(variable.calculated_from.iter().flatten());
        if let Some(absent) = named.find(|name| !names.contains(name)) {
            let name = &variable.name;
            return refuse(format!("{name} refers to {absent}, which is no variable"));
        }
    }
    Ok(())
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
    let (guid, capabilities) = (&description.guid, description.capabilities);
    format!(
        "extern crate alloc;
mod kit;
mod model;
mod runtime;
use kit::{{Settable, Slot, Start, prelude::*}};
fn instantiate(guid: &str) -> Option<kit::Definition> {{
    if guid != {guid:?} {{ return None; }}
    static SLOTS: [Slot; {count}] = [{slots}];
    let mut slots = SLOTS.to_vec();
    {strings}
    Some((slots, kit::{capabilities:?}, Box::new(model::model())))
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
        "Slot {{ start: Start::{start}, settable: Settable::{:?}, on_demand: {} }},\n",
        slot.settable, slot.on_demand
    )
}
