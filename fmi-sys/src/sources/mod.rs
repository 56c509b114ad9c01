//! Compiles an FMU that has sources and no binary for this machine.

use crate::archive::Archive;
use crate::parse::{self, BUILD_DESCRIPTION, Build, FileSet};
use crate::{Capabilities, Error, Scratch, cache};
use sha2::{Digest, Sha256};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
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
    [".cpp", ".cc", ".cxx"]
        .iter()
        .any(|ending| file.ends_with(ending))
}

fn compiler(for_cpp: bool) -> OsString {
    let (variable, usual) = if for_cpp {
        ("CXX", "c++")
    } else {
        ("CC", "cc")
    };
    env::var_os(variable).unwrap_or(usual.into())
}

/// The FMU's library, from the cache or else compiled into it.
pub(crate) fn library(
    archive: &Path,
    interface: &Capabilities,
    platform: &str,
) -> Result<Vec<u8>, Error> {
    let no_cache = |error: io::Error| {
        let cause = format!("cannot keep its compiled library in the cache: {error}");
        Error::unusable(
            archive,
            cause,
            "set XDG_CACHE_HOME to a folder that you can write to",
        )
    };
    let recipe = (
        HEADERS,
        FLAGS,
        [false, true].map(compiler),
        platform,
        &interface.model_identifier,
    );
    let mut digest = Sha256::new_with_prefix(format!("{recipe:?}"));
    fs::File::open(archive)
        .and_then(|mut file| io::copy(&mut file, &mut digest))
        .map_err(no_cache)?;
    let name = format!("{:x}.so", digest.finalize());
    let folder = cache::folder("sources").map_err(no_cache)?;
    let path = cache::entry(
        &folder,
        &name,
        || compile(archive, interface, platform),
        no_cache,
    )?;
    fs::read(path).map_err(no_cache)
}

fn compile(path: &Path, interface: &Capabilities, platform: &str) -> Result<Vec<u8>, Error> {
    let no_room = |error| Error::no_room(path, &error);
    let mut archive = Archive::open(path)?;
    let build = plan(path, &mut archive, interface, platform)?;
    let scratch = Scratch::new().map_err(no_room)?;
    let folder = scratch.path();
    archive.extract(folder, |name| name.starts_with("sources/"))?;
    for (names, text) in HEADERS {
        names
            .split(' ')
            .try_for_each(|name| fs::write(folder.join(name), text))
            .map_err(no_room)?;
    }
    let files = build
        .sets
        .iter()
        .flat_map(|set| set.files.iter().map(move |file| (set, file)));
    let files = Vec::from_iter(files.filter(|(_, file)| is_source(file)));
    let object = |index: usize| PathBuf::from(format!("{index}.o"));
    let commands = files.iter().enumerate().map(|(index, (set, file))| {
        let mut command = Command::new(compiler(is_cpp(file)));
        command.args(FLAGS).args(["-Isources", "-idirafter", "."]);
        command.args(
            set.include_folders
                .iter()
                .map(|folder| format!("-Isources/{folder}")),
        );
        command.args(
            set.definitions
                .iter()
                .map(|definition| format!("-D{definition}")),
        );
        command
            .args(["-c", &format!("sources/{file}"), "-o"])
            .arg(object(index));
        command
    });
    let mut link = Command::new(compiler(files.iter().any(|(_, file)| is_cpp(file))));
    // Its own functions must win over those of the C library that have the same names.
    link.args([
        "-shared",
        "-Wl,-Bsymbolic",
        "-Wl,--no-undefined",
        "-o",
        "library.so",
    ]);
    link.args((0..files.len()).map(object));
    link.args(build.libraries.iter().map(|name| format!("-l{name}")))
        .arg("-lm");
    let built = run_all(commands.collect(), folder).and_then(|()| run(&mut link, folder));
    built.map_err(|(cause, remedy)| Error::unusable(path, cause, remedy))?;
    fs::read(folder.join("library.so")).map_err(no_room)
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
    let present = || {
        archive
            .files()
            .filter_map(|name| name.strip_prefix("sources/"))
    };
    let files = match &interface.source_files[..] {
        [] if present().any(|name| name == "all.c") => vec!["all.c".into()],
        [] => present().map(String::from).collect(),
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
    let shown = messages
        .lines()
        .take(MOST_LINES_SHOWN)
        .map(|line| format!("\n    {line}"));
    let cause = format!(
        "it has no binary for this machine, and its sources do not compile:{}",
        String::from_iter(shown)
    );
    Err((
        cause,
        "export it again with a binary for this machine, or ask its supplier for that build",
    ))
}
