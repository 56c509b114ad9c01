//! The `fmi-master devs` subcommands.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use fmi_devs::ModelFile;
use fmi_system::{Diagnostics, Severity};
use fmus::Platform;

use super::console::{answer, print, say};

#[derive(Clone, Debug, clap::Subcommand)]
pub enum Command {
    /// Check a model against the clean room rules CIR1 to CIR5, without running it
    #[command(
        after_help = "Example:\n  fmi-master example bank\n  fmi-master devs check bank.devs.toml"
    )]
    Check {
        /// The model, a .devs.toml file
        file: PathBuf,
    },
    /// Write a model's tabular form, with its trace IDs, in Markdown
    #[command(
        after_help = "Example:\n  fmi-master example bank\n  fmi-master devs table bank.devs.toml --output-file bank.md"
    )]
    Table {
        /// The model, a .devs.toml file
        file: PathBuf,
        /// Where to write it [default: standard output]
        #[arg(long, value_name = "FILE")]
        output_file: Option<PathBuf>,
    },
    /// Draw a model's DEVS diagrams, as SVG
    #[command(after_help = "Examples:\n  fmi-master example bank\n  \
        fmi-master devs diagram bank.devs.toml --output-file bank.svg\n  \
        fmi-master devs diagram bank.devs.toml --model Teller > teller.svg")]
    Diagram {
        /// The model, a .devs.toml file
        file: PathBuf,
        /// Draw only this atomic or coupled model [default: all of them]
        #[arg(long, value_name = "NAME")]
        model: Option<String>,
        /// Where to write it [default: standard output]
        #[arg(long, value_name = "FILE")]
        output_file: Option<PathBuf>,
    },
    /// Check a model and compile it with rustc into an FMI 2.0 FMU
    #[command(after_help = "Examples:\n  fmi-master example bank\n  \
        fmi-master devs build bank.devs.toml --output-file bank.fmu\n  \
        fmi-master devs build bank.devs.toml --source-file bank.rs")]
    Build {
        /// The model, a .devs.toml file
        file: PathBuf,
        /// The FMU to write [default: the top model's name, with .fmu]
        #[arg(long, value_name = "FILE")]
        output_file: Option<PathBuf>,
        /// Also write the generated Rust, to read beside the table
        #[arg(long, value_name = "FILE")]
        source_file: Option<PathBuf>,
        /// The platforms to put a binary in for, with commas between
        #[arg(long, value_name = "NAME", value_delimiter = ',', default_value = Platform::host().name, value_parser = platform())]
        platform: Vec<Platform>,
    },
}

fn platform() -> impl TypedValueParser<Value = Platform> {
    let names = PossibleValuesParser::new(Platform::ALL.map(|platform| platform.name));
    names.try_map(|name| Platform::named(&name).ok_or("it is unknown"))
}

/// The exit status is 1 if a rule is broken or the build fails, and 2 for bad usage or input.
pub fn run(command: Command) -> ExitCode {
    let Err(findings) = execute(command) else {
        return ExitCode::SUCCESS;
    };
    show(&findings);
    let is_bad_input = findings.iter().any(|finding| finding.code.is_none());
    ExitCode::from(1 + u8::from(is_bad_input))
}

fn execute(command: Command) -> Result<(), Diagnostics> {
    match command {
        Command::Check { file } => {
            let findings = ModelFile::open(&file)?.check()?;
            show(&findings);
            let verdict = format!("{}: {}", file.display(), summary(&findings));
            emit(None, &verdict, &file)
        }
        Command::Table { file, output_file } => {
            emit(output_file, &ModelFile::open(&file)?.table(), &file)
        }
        Command::Diagram {
            file,
            model,
            output_file,
        } => {
            let diagram = ModelFile::open(&file)?.diagram(model.as_deref())?;
            emit(output_file, &diagram, &file)
        }
        Command::Build {
            file,
            output_file,
            source_file,
            platform,
        } => {
            let model = ModelFile::open(&file)?;
            let generated = model.generate()?;
            show(&generated.findings);
            if let Some(path) = &source_file {
                write(path, generated.source.as_bytes(), &file)?;
            }
            let fmu = output_file.unwrap_or_else(|| format!("{}.fmu", model.name()).into());
            write(&fmu, &generated.compile_for(&platform)?, &file)?;
            say!("wrote {}", fmu.display());
            Ok(())
        }
    }
}

fn show(findings: &Diagnostics) {
    if !findings.is_empty() {
        print(&format!("{findings}\n\n"));
    }
}

fn summary(findings: &Diagnostics) -> String {
    let undecided = findings
        .iter()
        .filter(|f| f.severity == Severity::Undecided)
        .count();
    let verdict = match undecided {
        0 => "all five rules hold".to_owned(),
        _ => format!("no violation found, but {undecided} check(s) undecided"),
    };
    match findings.len() - undecided {
        0 => verdict,
        warnings => format!("{verdict}; {warnings} warning(s)"),
    }
}

/// Writes to `path`, or else to standard output.
fn emit(path: Option<PathBuf>, text: &str, model: &Path) -> Result<(), Diagnostics> {
    match path {
        Some(path) => write(&path, text.as_bytes(), model),
        None => answer(text).map_err(|failure| failure.message.into()),
    }
}

fn write(path: &Path, bytes: &[u8], model: &Path) -> Result<(), Diagnostics> {
    let (name, identity) = (path.display(), |path| fmi_os::file::identity(path).ok());
    if identity(path) == identity(model) {
        return Err(format!("{name} is the model itself; choose another file to write").into());
    }
    std::fs::write(path, bytes).map_err(|error| format!("cannot write {name}: {error}").into())
}
