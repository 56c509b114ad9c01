//! What the targets that read a file share.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use fmi_sys::Scratch;
use fmi_system::{Context, System};

/// The FMUs that the seeds name.
const MODELS: [&str; 7] = [
    "plant",
    "pi",
    "mixer",
    "chassis",
    "wheel",
    "table",
    "tableBall",
];

static FOLDER: LazyLock<Scratch> = LazyLock::new(|| {
    let folder = Scratch::new().unwrap();
    for name in MODELS {
        let path = folder.path().join(name).with_extension("fmu");
        fs::write(path, fmus::archive(name)).unwrap();
    }
    folder
});

/// The path of a file beside the FMUs.
pub fn path(name: &str) -> PathBuf {
    FOLDER.path().join(name)
}

pub fn write(name: &str, bytes: &[u8]) -> PathBuf {
    let path = path(name);
    fs::write(&path, bytes).unwrap();
    path
}

/// Wording a refusal is part of reading a file.
pub fn word<T>(result: Result<T, impl ToString>) -> Option<T> {
    result.map_err(|error| error.to_string()).ok()
}

pub fn load(path: &Path) -> Option<System> {
    let context = Context {
        scratch: &FOLDER,
        build_devs: &|_| Err("not built here".into()),
    };
    word(fmi_system::load(path, &context))
}
