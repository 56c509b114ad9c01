//! Every reader of a user's file. The first byte chooses one, and the rest is the file.
#![no_main]

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use fmi_sys::{Fmu, ModelDescription, Scratch};
use fmi_system::{Context, Problems, System};

/// Holds the FMUs that the seeds name.
static FOLDER: LazyLock<Scratch> = LazyLock::new(|| {
    let folder = Scratch::new().unwrap();
    for name in ["plant", "pi", "mixer"] {
        let path = folder.path().join(name).with_extension("fmu");
        fs::write(path, fmus::archive(name)).unwrap();
    }
    folder
});

thread_local! {
    static MIXER: System = load(&FOLDER.path().join("mixer.fmu")).unwrap();
}

fn load(path: &Path) -> Result<System, Problems> {
    let context = Context {
        scratch: &FOLDER,
        build_devs: &|_| Err("not built here".into()),
    };
    fmi_system::load(path, &context)
}

/// Wording a refusal is part of reading a file.
fn word<T>(result: Result<T, impl ToString>) -> Option<T> {
    result.map_err(|error| error.to_string()).ok()
}

fn read(kind: u8, bytes: &[u8]) -> Option<()> {
    let file = |name: &str| {
        let path = FOLDER.path().join(name);
        fs::write(&path, bytes).unwrap();
        path
    };
    match kind {
        b'm' => word(ModelDescription::parse(bytes)).map(|model| drop(model.states())),
        b'z' => word(word(Fmu::open(file("any.fmu")))?.unpack(&Scratch::new().unwrap())).map(drop),
        b't' => word(load(&file("system.toml"))).map(drop),
        b's' => word(load(&file("SystemStructure.ssd"))).map(drop),
        b'o' => word(load(&file("OspSystemStructure.xml"))).map(drop),
        b'c' => MIXER.with(|mixer| word(fmi_system::read_input_table(&file("in.csv"), mixer)).map(drop)),
        b'd' => {
            let model = word(fmi_devs::ModelFile::open(&file("any.devs.toml")))?;
            word(model.diagram(None));
            word(model.generate()).map(drop)
        }
        _ => None,
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((&kind, bytes)) = input.split_first() {
        read(kind, bytes);
    }
});
