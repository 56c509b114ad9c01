//! What an FMU's code may do to its process, its thread and its files.

use super::imports::{Effect, RUNTIME_LIBRARIES, effect};
use super::linkage::file_name;
use super::statics::may_have_statics;
use super::tables::Tables;
use serde::{Deserialize, Serialize};

/// What an FMU may do, as far as its library's tables and code show. Whatever cannot be ruled out
/// counts as done. The default is a model that only computes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Habits {
    /// Why each instance needs a process without any other model in it, such as "it calls chdir".
    pub own_process: Option<String>,
    /// It may start a thread or a process, which would inherit any pinning.
    pub starts_threads: bool,
    /// It could tell one calling thread from another.
    pub is_thread_bound: bool,
    /// It may write files, so each instance gets its own copy of the FMU's folder.
    pub writes_files: bool,
    /// It may change rounding or flush-to-zero, so each instance has its own modes.
    pub sets_float_modes: bool,
    /// It may have static variables, so each instance in a process gets its own copy of its library.
    pub has_statics: bool,
}

impl Habits {
    /// Of code that may do anything.
    pub(crate) fn unknown(reason: impl Into<String>) -> Habits {
        Habits {
            own_process: Some(reason.into()),
            starts_threads: true,
            is_thread_bound: true,
            writes_files: true,
            sets_float_modes: true,
            has_statics: true,
        }
    }

    /// `libraries` are the paths of those that the FMU ships.
    pub(crate) fn of(tables: Option<&Tables>, libraries: &[String]) -> Habits {
        let is_shipped = |name: &str| libraries.iter().any(|path| file_name(path) == name);
        let Some(tables) = tables else {
            return Habits::unknown("its library cannot be examined");
        };
        let mut needed = tables.needed.iter().map(|needed| needed.name);
        if let Some(name) = needed.find(|n| !RUNTIME_LIBRARIES.contains(n) || is_shipped(n)) {
            return Habits::unknown(format!("it needs the library {name}"));
        }
        let mut habits = Habits {
            is_thread_bound: tables.has_thread_locals(),
            ..Habits::default()
        };
        for &symbol in &tables.imports {
            match effect(symbol) {
                Effect::None => {}
                Effect::Files => habits.writes_files = true,
                Effect::ThreadState => habits.is_thread_bound = true,
                Effect::FloatModes => habits.sets_float_modes = true,
                Effect::ProcessState => {
                    habits.own_process = Some(format!("it calls {symbol}"));
                    // Signal masks, `uselocale` and floating-point flags belong to a thread.
                    habits.is_thread_bound = true;
                    habits.sets_float_modes |= symbol.starts_with("fe");
                }
                // Rust's standard library waits on its locks that way, and names all else it does.
                Effect::Unknown if symbol == "syscall" && tables.is_built_by_rustc() => {}
                Effect::Unknown => return Habits::unknown(format!("it calls {symbol}")),
            }
        }
        let instructions = tables.instructions();
        if instructions.calls_kernel {
            return Habits::unknown("it may make system calls of its own");
        }
        habits.sets_float_modes |= instructions.sets_float_modes;
        if let Some(name) = tables.unique_variable {
            habits.own_process = Some(format!("a process has only one of its variable {name}"));
        }
        habits.has_statics = habits.own_process.is_some() || may_have_statics(tables);
        habits
    }
}
