//! Builds the FMUs that the tests load.

use fmi_master_sys::{Error, Fmu, Instance, Options, Scratch, Status, Unpacked};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, Mutex};
use std::{env, fs};
use tempfile::TempDir;
use zip::{ZipWriter, write::SimpleFileOptions};

pub const XML: &str = "modelDescription.xml";
pub const LIBRARY: &str = match cfg!(windows) {
    true => "binaries/win64/probe.dll",
    false => "binaries/linux64/probe.so",
};
pub const DESCRIPTION: &[u8] = br#"<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="probe" guid="{1}">
  <CoSimulation modelIdentifier="probe"/>
  <ModelVariables>
    <ScalarVariable name="count" valueReference="0" causality="output"><Real unit="m"/></ScalarVariable>
    <ScalarVariable name="alias" valueReference="0"><Real/></ScalarVariable>
    <ScalarVariable name="gear" valueReference="0" causality="input"><Integer start="3"/></ScalarVariable>
  </ModelVariables>
</fmiModelDescription>"#;

/// A shared library from `source`, which may include `hooks.h`. It is C++ if linked with that library.
pub fn compile(source: &str, hooks: &str, flags: &[&str]) -> Vec<u8> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("main.c"), source).unwrap();
    fs::write(folder.path().join("hooks.h"), hooks).unwrap();
    let mut cc = Command::new("cc");
    if flags.contains(&"-lstdc++") {
        cc.arg("-xc++");
    }
    cc.args(["-shared", "-fPIC", "-w", "main.c", "-o", "main.so"])
        .args(flags);
    assert!(cc.current_dir(&folder).status().unwrap().success());
    fs::read(folder.path().join("main.so")).unwrap()
}

pub fn library(hooks: &str, flags: &[&str]) -> Vec<u8> {
    compile(include_str!("probe.c"), hooks, flags)
}

/// An archive on disk, and the messages of its instances.
pub struct Probe {
    pub path: PathBuf,
    pub scratch: Scratch,
    pub debug_logging: bool,
    messages: Arc<Mutex<Vec<(Status, String, String)>>>,
}

impl Probe {
    pub fn new(hooks: &str) -> Probe {
        Probe::of(&[(XML, DESCRIPTION), (LIBRARY, &library(hooks, &[]))])
    }

    /// An archive of these entries, without execute bits. A name `a -> b` makes a link.
    pub fn of(entries: &[(&str, &[u8])]) -> Probe {
        let scratch = Scratch::new().unwrap();
        let path = scratch.path().join("my model.fmu");
        let mut zip = ZipWriter::new(fs::File::create(&path).unwrap());
        let options = SimpleFileOptions::default().unix_permissions(0o644);
        for (name, bytes) in entries {
            if let Some((link, target)) = name.split_once(" -> ") {
                zip.add_symlink(link, target, options).unwrap();
            } else {
                zip.start_file(*name, options).unwrap();
                zip.write_all(bytes).unwrap();
            }
        }
        zip.finish().unwrap();
        Probe {
            path,
            scratch,
            debug_logging: false,
            messages: Arc::default(),
        }
    }

    pub fn unpack(&self) -> Result<Unpacked, Error> {
        Fmu::open(&self.path)?.unpack(&self.scratch)
    }

    pub fn instantiate(&self, unpacked: &Unpacked, name: &str) -> Result<Instance, Error> {
        let messages = self.messages.clone();
        let log = Box::new(move |status, category: &str, text: &str| {
            messages
                .lock()
                .unwrap()
                .push((status, category.into(), text.into()));
        });
        Instance::new(
            unpacked,
            name,
            Options {
                log,
                debug_logging: self.debug_logging,
                ..Options::default()
            },
        )
    }

    pub fn instance(&self) -> Result<Instance, Error> {
        self.instantiate(&self.unpack()?, "one")
    }

    /// An instance that is ready to step.
    pub fn started(&self) -> Instance {
        start(self.instance().unwrap())
    }

    /// Why this FMU cannot be run.
    pub fn refusal(&self) -> String {
        self.instance().unwrap_err().to_string()
    }

    pub fn messages(&self, category: &str) -> Vec<(Status, String)> {
        let messages = self.messages.lock().unwrap();
        let chosen = messages.iter().filter(|message| message.1 == category);
        chosen
            .map(|(status, _, text)| (*status, text.clone()))
            .collect()
    }

    pub fn texts(&self, category: &str) -> Vec<String> {
        self.messages(category)
            .into_iter()
            .map(|(_, text)| text)
            .collect()
    }
}

pub fn start(mut instance: Instance) -> Instance {
    instance.setup_experiment(None, 0.0, None).unwrap();
    instance.enter_initialization().unwrap();
    instance.exit_initialization().unwrap();
    instance
}

/// Steps once, and returns the first real.
pub fn step(instance: &mut Instance) -> f64 {
    let mut value = [0.0];
    instance.do_step(0.0, 1.0).unwrap();
    instance.get_reals(&[0], &mut value).unwrap();
    value[0]
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}

/// Runs the calling test again in a process of its own, with `settings` in its environment.
/// Returns that process's output, or `None` inside it.
pub fn in_child(settings: &[(&str, &Path)]) -> Option<Output> {
    if env::var_os("PROBE_CHILD").is_some() {
        return None;
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args([
        "--exact",
        "--nocapture",
        std::thread::current().name().unwrap(),
    ]);
    child.env("PROBE_CHILD", "1").envs(settings.iter().copied());
    Some(child.output().unwrap())
}
