//! DEVS files, from their checks to their FMUs, which run through the real C API.

mod continuous;
mod discrete;
mod documents;
mod drawing;
mod events;
mod format;
mod layout;
mod properties;
mod rules;

use std::path::Path;

use fmi_master_devs::{EXAMPLES, ModelFile};
use fmi_sys::Value;
use fmi_system::{Diagnostics, Source};
use fmus::Rig;

const SKETCH: &str = include_str!("models/sketch.devs.toml");

fn parse(source: &str) -> Result<ModelFile, Diagnostics> {
    ModelFile::parse(&Source::new("model.devs.toml", source))
}

/// The exit status of `devs check`, and its findings.
fn check(source: &str) -> (u8, String) {
    match parse(source).and_then(|model| model.check()) {
        Ok(findings) => (0, findings.to_string()),
        Err(errors) => {
            let is_malformed = errors.iter().any(|error| error.code.is_none());
            (1 + u8::from(is_malformed), errors.to_string())
        }
    }
}

#[track_caller]
fn assert_finds(source: &str, status: u8, parts: &[&str]) {
    let (found_status, text) = check(source);
    assert!(
        parts.iter().all(|part| text.contains(part)),
        "{parts:?} in\n{text}"
    );
    assert_eq!(found_status, status, "{text}");
}

#[track_caller]
fn assert_clean(source: &str) {
    assert_eq!(check(source), (0, String::new()));
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not {expected}"
    );
}

fn bank() -> String {
    SKETCH.replace("top = \"Barrel\"", "top = \"Bank\"")
}

fn example(file: &str) -> String {
    let mut files = EXAMPLES.iter().flat_map(|example| example.files());
    String::from_utf8(files.find(|(name, _)| name == file).unwrap().1).unwrap()
}

/// A model's FMU, ready to step.
fn started(source: &str, start_values: &[(&str, Value)]) -> Rig {
    Rig::new(&built(source), start_values)
}

fn built(source: &str) -> Vec<u8> {
    let generated = parse(source).and_then(|model| model.generate());
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("devs");
    let path = generated.and_then(|generated| Ok(generated.cached_in(&cache)?));
    std::fs::read(path.unwrap_or_else(|error| panic!("{error}"))).unwrap()
}
