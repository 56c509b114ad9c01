//! Tips for the mistakes that come from the habits of other programs.

use std::path::Path;

use clap::error::{ContextKind, ContextValue};
use fmi_sim::Failure;
use fmi_sys::Fmu;

/// Says so if the file is a system, which would otherwise pass for a damaged FMU.
pub fn open_fmu(path: &Path) -> Result<Fmu, Failure> {
    Fmu::open(path).map_err(|error| {
        if !(names_a_system(path) && path.exists()) {
            return error.into();
        }
        Failure::input(format!(
            "{} is not an FMU\n  give an .fmu file; a system is for `fmi-master check` and `fmi-master run`",
            path.display()
        ))
    })
}

fn names_a_system(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["toml", "ssp", "ssd", "xml"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// What was meant by `stray`, a word that does not fit after those `before` it.
fn tip(before: &[&str], stray: &str) -> Option<String> {
    let is_fmu = stray.ends_with(".fmu");
    Some(match before {
        [program, ..] if is_fmu && program.ends_with("fmi-node") => {
            format!("write '--fmu {stray}'")
        }
        [program]
            if program.ends_with("fmi-master") && (is_fmu || names_a_system(stray.as_ref())) =>
        {
            format!("write 'fmi-master run {stray}'")
        }
        [_, "sweep" | "example" | "bench", ..] if stray == "-o" => "write '--output-dir'".into(),
        [_, "ring" | "run" | "report", ..] if stray == "-o" => "write '--output-file'".into(),
        _ if stray.starts_with('-') => return None,
        [_, "ring", ..] if is_fmu => format!("write '--fmu {stray}'"),
        [.., "--real-time"] => format!("write '--real-time={stray}'"),
        [.., flag @ ("--start-value" | "--vary" | "set"), name] if !name.contains('=') => {
            format!("write '{flag} {name}={stray}'")
        }
        [
            ..,
            flag @ ("--start-value" | "--output-variable" | "--remote"),
            _,
        ] => {
            format!("give '{flag}' again before '{stray}'")
        }
        _ => return None,
    })
}

/// Prints what is wrong with the command line, or the help that it asked for, and exits.
pub fn exit_with_tip(mut error: clap::Error) -> ! {
    let words: Vec<_> = std::env::args_os().collect();
    let mut words: Vec<_> = words.iter().filter_map(|word| word.to_str()).collect();
    if let Some(program) = words.first_mut() {
        *program = program.trim_end_matches(".exe");
    }
    let stray = error
        .get(ContextKind::InvalidArg)
        .or(error.get(ContextKind::InvalidSubcommand))
        .map(ContextValue::to_string);
    if let Some(position) = words.iter().rposition(|&it| Some(it) == stray.as_deref())
        && let Some(tip) = tip(&words[..position], words[position])
    {
        let tips = ContextValue::StyledStrs(vec![tip.into()]);
        error.insert(ContextKind::Suggested, tips);
    }
    error.exit()
}
