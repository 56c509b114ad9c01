//! `fmi-master example`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser};
use fmus::Example;

use crate::cli::console::say;
use fmi_sim::Failure;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_parser = PossibleValuesParser::new(examples().map(|example| PossibleValue::new(example.name).help(example.description))))]
    name: String,
    /// Where to write it
    #[arg(long, value_name = "DIR", default_value = ".")]
    output_dir: PathBuf,
}

fn examples() -> impl Iterator<Item = &'static Example> {
    fmus::EXAMPLES.iter().chain(fmi_devs::EXAMPLES)
}

pub fn write(Arguments { name, output_dir }: Arguments) -> Result<(), Failure> {
    let path_of = |file: &str| match output_dir == Path::new(".") {
        true => file.into(),
        false => output_dir.join(file),
    };
    let named = examples().filter(|example| example.name == name);
    let files = named.flat_map(Example::files);
    let files = Vec::from_iter(files.map(|(file, bytes)| (path_of(&file), bytes)));
    let differs =
        |(path, bytes): &&(PathBuf, Vec<u8>)| std::fs::read(path).is_ok_and(|it| it != *bytes);
    if let Some((path, _)) = files.iter().find(differs) {
        return Err(Failure::input(format!(
            "{} exists, and is not this example's\n  move it, or choose another --output-dir",
            path.display()
        )));
    }
    std::fs::create_dir_all(&output_dir)
        .map_err(|error| Failure::cannot_write(&output_dir, error))?;
    for (path, bytes) in &files {
        std::fs::write(path, bytes).map_err(|error| Failure::cannot_write(path, error))?;
        say!("wrote {}", path.display());
    }
    if let Some((main, _)) = files.last() {
        say!(
            "run it with: fmi-master run {}",
            shlex::try_quote(&main.to_string_lossy()).unwrap_or_default()
        );
    }
    Ok(())
}
