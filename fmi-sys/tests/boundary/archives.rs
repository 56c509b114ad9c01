//! Archives as tools really pack them, and those that must be refused.

use crate::probe::*;
use fmi_master_sys::{Fmu, archive};
use std::{fs, process::Command};

fn extraction_error(probe: &Probe) -> String {
    let folder = probe.scratch.path().join("in/here");
    archive::extract(&probe.path, &folder)
        .unwrap_err()
        .to_string()
}

#[test]
fn backslashes_and_dots_in_names_are_understood() {
    let probe = Probe::of(&[
        ("./modelDescription.xml", DESCRIPTION),
        ("binaries\\", b""),
        (
            &format!("./{LIBRARY}").replace('/', "\\"),
            &library("", &[]),
        ),
    ]);
    assert_eq!(step(&mut probe.started()), 1.0);
}

#[test]
fn a_lost_execute_bit_is_restored() {
    let probe = Probe::of(&[("resources/helper", b"#!/bin/sh\necho ran")]);
    archive::extract(&probe.path, probe.scratch.path()).unwrap();
    let mut test = Command::new("test");
    test.arg("-x")
        .arg(probe.scratch.path().join("resources/helper"));
    assert!(test.status().unwrap().success());
}

#[test]
fn nothing_is_written_outside_the_folder() {
    let cases: [&[&str]; 7] = [
        &["../escaped"],
        &["a\\..\\..\\escaped"],
        &["link -> ../escaped"],
        &["link -> /"],
        &["link -> ..", "link/escaped"],
        &["a/up -> ..", "link -> a/up/../escaped"],
        &["a/up -> ..", "a/up/link -> ../../escaped"],
    ];
    // Windows makes no links, and has ways out of its own.
    let on_windows = [cases[0], cases[1], &["C:/escaped"], &[".. /escaped"]];
    for &names in if cfg!(windows) {
        &on_windows[..]
    } else {
        &cases
    } {
        let entries: Vec<_> = names.iter().map(|&name| (name, &b"x"[..])).collect();
        let probe = Probe::of(&entries);
        assert_mentions(&extraction_error(&probe), &["my model.fmu"]);
        assert!(
            !probe.scratch.path().join("in/escaped").exists(),
            "{names:?}"
        );
    }
}

#[test]
fn inner_links_work_and_absolute_names_stay_inside() {
    let probe = Probe::of(&[("a/link -> ../b/file", b""), ("/b/file", b"data")]);
    archive::extract(&probe.path, probe.scratch.path()).unwrap();
    assert_eq!(
        fs::read(probe.scratch.path().join("a/link")).unwrap(),
        b"data"
    );
}

/// An archive of `count` small entries whose directory declares `size` for each.
fn declaring(count: usize, size: u32) -> Probe {
    let mut names: Vec<_> = (1..count).map(|i| i.to_string()).collect();
    names.push(XML.into());
    let entries: Vec<_> = names
        .iter()
        .map(|name| (name.as_str(), DESCRIPTION))
        .collect();
    let probe = Probe::of(&entries);
    let mut bytes = fs::read(&probe.path).unwrap();
    for at in 0..bytes.len() {
        if bytes[at..].starts_with(b"PK\x01\x02") {
            bytes[at + 24..at + 28].copy_from_slice(&size.to_le_bytes());
        }
    }
    fs::write(&probe.path, bytes).unwrap();
    probe
}

#[test]
fn the_limits_are_enforced() {
    assert_mentions(
        &extraction_error(&declaring(5, 4_000_000_000)),
        &["limit of 16 GiB"],
    );
    assert_mentions(&declaring(1, 2_000_000_000).refusal(), &["limit of 1 GiB"]);
    assert_mentions(&extraction_error(&declaring(1, 10)), &["cannot unpack"]);
    let deep = "a/".repeat(archive::MAX_DEPTH + 1) + "file";
    assert_mentions(
        &extraction_error(&Probe::of(&[(&deep, b"")])),
        &["limit of 64 folders"],
    );
}

#[test]
fn too_many_entries_are_refused() {
    let probe = Probe::of(&[]);
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for i in 0..=archive::MAX_ENTRIES {
        zip.add_directory(i.to_string(), zip::write::SimpleFileOptions::default())
            .unwrap();
    }
    fs::write(&probe.path, zip.finish().unwrap().into_inner()).unwrap();
    assert_mentions(&probe.refusal(), &["over the limit of 200000"]);
}

#[test]
fn what_is_no_fmu_is_named_with_a_remedy() {
    let probe = Probe::of(&[("model/modelDescription.xml", DESCRIPTION)]);
    assert_mentions(
        &probe.refusal(),
        &["not an FMU", "it has model/modelDescription.xml"],
    );
    let folder = Fmu::open(probe.scratch.path()).unwrap_err();
    assert_mentions(&folder.to_string(), &["this is a folder"]);
    fs::write(&probe.path, "text").unwrap();
    assert_mentions(&probe.refusal(), &["not a ZIP archive", "copy or export"]);
    fs::remove_file(&probe.path).unwrap();
    assert_mentions(
        &probe.refusal(),
        &["my model.fmu", "(os error 2)", "check the path"],
    );
}

#[test]
fn damage_to_any_byte_is_refused_or_harmless() {
    let probe = Probe::of(&[(XML, DESCRIPTION)]);
    let whole = fs::read(&probe.path).unwrap();
    let variables = Fmu::open(&probe.path).unwrap().description.variables;
    for at in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x55;
        fs::write(&probe.path, damaged).unwrap();
        if let Ok(fmu) = Fmu::open(&probe.path) {
            assert_eq!(fmu.description.variables, variables, "byte {at}");
        }
    }
}
