//! Compiles an FMU that has sources and no binary for this machine.

use crate::archive::Archive;
use crate::parse::{self, BUILD_DESCRIPTION, Build, FileSet};
use crate::{Capabilities, Error, Scratch, cache};
use sha2::{Digest, Sha256};
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, io, thread};

/// The standard leaves it to the importer to bring its headers. Each name includes the whole API.
const HEADERS: [(&str, &str); 4] = [
    (
        "fmiFunctions.h fmiPlatformTypes.h",
        concat!(
            "#define FMI1_CO_SIMULATION\n",
            include_str!("include/fmi1.h")
        ),
    ),
    (
        "fmiModelFunctions.h fmiModelTypes.h",
        include_str!("include/fmi1.h"),
    ),
    (
        "fmi2Functions.h fmi2FunctionTypes.h fmi2TypesPlatform.h",
        include_str!("include/fmi2.h"),
    ),
    (
        "fmi3Functions.h fmi3FunctionTypes.h fmi3PlatformTypes.h",
        include_str!("include/fmi3.h"),
    ),
];
/// Fused multiplications would make a result depend on the processor.
const FLAGS: [&str; 4] = ["-O2", "-fPIC", "-ffp-contract=off", "-w"];
const MOST_LINES_SHOWN: usize = 30;

pub(crate) fn is_source(file: &str) -> bool {
    file.ends_with(".c") || is_cpp(file)
}

fn is_cpp(file: &str) -> bool {
    matches!(file.rsplit_once('.'), Some((_, "cpp" | "cc" | "cxx")))
}

fn compiler(for_cpp: bool) -> OsString {
    match for_cpp {
        true => env::var_os("CXX").unwrap_or("c++".into()),
        false => env::var_os("CC").unwrap_or("cc".into()),
    }
}

/// The FMU's library, from the cache or else compiled into it.
pub(crate) fn library(
    archive: &Path,
    interface: &Capabilities,
    platform: &str,
) -> Result<Vec<u8>, Error> {
    let no_cache = |error: io::Error| {
        let cause = format!("cannot keep its compiled library in the cache: {error}");
        let remedy = "set XDG_CACHE_HOME to a folder that you can write to";
        Error::unusable(archive, cause, remedy)
    };
    let (compilers, identifier) = ([false, true].map(compiler), &interface.model_identifier);
    let recipe = (HEADERS, FLAGS, compilers, platform, identifier);
    let mut digest = Sha256::new_with_prefix(format!("{recipe:?}"));
    fs::File::open(archive)
        .and_then(|mut file| io::copy(&mut file, &mut digest))
        .map_err(no_cache)?;
    let name = format!("{:x}.so", digest.finalize());
    let folder = cache::folder("sources").map_err(no_cache)?;
    let make = || compile(archive, interface, platform);
    fs::read(cache::entry(&folder, &name, make, no_cache)?).map_err(no_cache)
}

fn compile(path: &Path, interface: &Capabilities, platform: &str) -> Result<Vec<u8>, Error> {
    let no_room = |error| Error::no_room(path, &error);
    let mut archive = Archive::open(path)?;
    let build = plan(path, &mut archive, interface, platform)?;
    let scratch = Scratch::new().map_err(no_room)?;
    let folder = scratch.path();
    archive.extract(folder, |name| name.starts_with("sources/"))?;
    for (names, text) in HEADERS {
        for name in names.split(' ') {
            fs::write(folder.join(name), text).map_err(no_room)?;
        }
    }
    let (mut commands, mut objects, mut has_cpp) = (Vec::new(), Vec::new(), false);
    for set in &build.sets {
        for file in set.files.iter().filter(|file| is_source(file)) {
            let object = format!("{}.o", objects.len());
            let mut command = Command::new(compiler(is_cpp(file)));
            command
                .args(FLAGS)
                .args(["-Isources", "-idirafter", "."])
                .args(prefixed("-Isources/", &set.include_folders))
                .args(prefixed("-D", &set.definitions))
                .args(["-c", &format!("sources/{file}"), "-o", &object]);
            commands.push(command);
            objects.push(object);
            has_cpp |= is_cpp(file);
        }
    }
    let mut link = Command::new(compiler(has_cpp));
    // Its own functions must win over those of the C library that have the same names.
    link.args(["-shared", "-Wl,-Bsymbolic", "-Wl,--no-undefined"]);
    link.args(["-o", "library.so"]).args(objects);
    link.args(prefixed("-l", &build.libraries)).arg("-lm");
    let built = run_all(commands, folder).and_then(|()| run(&mut link, folder));
    built.map_err(|(cause, remedy)| Error::unusable(path, cause, remedy))?;
    fs::read(folder.join("library.so")).map_err(no_room)
}

fn prefixed(flag: &str, values: &[String]) -> impl Iterator<Item = String> {
    values.iter().map(move |value| format!("{flag}{value}"))
}

/// What the build description says, else the model description's list, else `all.c` or every file.
fn plan(
    path: &Path,
    archive: &mut Archive,
    interface: &Capabilities,
    platform: &str,
) -> Result<Build, Error> {
    if let Some(xml) = archive.read(BUILD_DESCRIPTION)? {
        let build = parse::build(&xml, &interface.model_identifier, platform);
        let build = build.map_err(|problem| Error::Description {
            path: path.into(),
            problem,
        })?;
        if !build.sets.is_empty() {
            return Ok(build);
        }
    }
    let present = archive.files().filter_map(|it| it.strip_prefix("sources/"));
    let present = Vec::from_iter(present.map(String::from));
    let files = match &interface.source_files[..] {
        [] if present.iter().any(|name| name == "all.c") => vec!["all.c".into()],
        [] => present,
        listed => listed.iter().map(|name| name.replace('\\', "/")).collect(),
    };
    Ok(Build {
        sets: vec![FileSet {
            files,
            ..FileSet::default()
        }],
        libraries: Vec::new(),
    })
}

/// A cause and a remedy.
type Refusal = (String, &'static str);

fn run_all(mut commands: Vec<Command>, folder: &Path) -> Result<(), Refusal> {
    let share = commands.len().div_ceil(fmi_os::cores::available()).max(1);
    thread::scope(|scope| {
        let shares = commands.chunks_mut(share);
        let workers = Vec::from_iter(
            shares.map(|share| scope.spawn(|| share.iter_mut().try_for_each(|it| run(it, folder)))),
        );
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().expect("running a command does not panic"))
    })
}

fn run(command: &mut Command, folder: &Path) -> Result<(), Refusal> {
    let output = command.current_dir(folder).stdin(Stdio::null()).output().map_err(|error| {
        let program = command.get_program().display();
        let cause = format!("it has no binary for this machine, and `{program}` cannot be run to compile its sources: {error}");
        (cause, "install a C compiler, or set CC to one")
    })?;
    if output.status.success() {
        return Ok(());
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    let shown = messages.lines().take(MOST_LINES_SHOWN);
    let shown = String::from_iter(shown.map(|line| format!("\n    {line}")));
    let cause =
        format!("it has no binary for this machine, and its sources do not compile:{shown}");
    let remedy =
        "export it again with a binary for this machine, or ask its supplier for that build";
    Err((cause, remedy))
}
