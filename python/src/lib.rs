//! `fmi_master._native`: the library, as the Python package beside it calls it.
#![cfg(feature = "extension")]

mod host;
mod interpreter;
mod model;
mod owned;
mod source;
mod stepped;
mod sweep;
mod tables;
mod toml;
mod values;

use std::path::PathBuf;

use fmi_master::cli::embedded::{self, Command};
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use interpreter::{Error, error};

/// The keywords of a command, each with its flag's help.
#[pyfunction]
fn describe(command: &str) -> String {
    let command = match command {
        "run" => Command::Run,
        "sweep" => Command::Sweep,
        "compare" => Command::Compare,
        _ => Command::Step,
    };
    let line = |(name, help)| format!("    {name}: {help}\n");
    format!(
        "    Keywords:\n\n{}",
        String::from_iter(command.keywords().map(line))
    )
}

#[pyfunction]
fn info(py: Python, path: PathBuf) -> PyResult<String> {
    let fmu = py.detach(|| embedded::open_fmu(&path));
    Ok(fmu.map_err(error)?.info_json())
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    let py = module.py();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", py.get_type::<Error>())?;
    py.get_type::<Error>().setattr("result", py.None())?;
    module.add_class::<host::Host>()?;
    module.add_class::<stepped::Stepped>()?;
    module.add_class::<stepped::State>()?;
    module.add_class::<sweep::Cases>()?;
    module.add_class::<sweep::Worker>()?;
    module.add_function(wrap_pyfunction!(describe, module)?)?;
    module.add_function(wrap_pyfunction!(info, module)?)?;
    module.add_function(wrap_pyfunction!(tables::read_case, module)?)?;
    module.add_function(wrap_pyfunction!(tables::read_summary, module)?)?;
    module.add_function(wrap_pyfunction!(toml::write_toml, module)?)?;
    // Windows has no fork.
    if let Ok(register) = py.import("os")?.getattr("register_at_fork") {
        let hook = [("after_in_child", wrap_pyfunction!(owned::forked, module)?)];
        register.call((), Some(&hook.into_py_dict(py)?))?;
    }
    Ok(())
}
