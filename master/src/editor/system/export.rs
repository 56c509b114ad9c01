//! A system as an SSP archive for other tools.

use std::io::Write;
use std::path::Path;

use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
use fmi_system::{Algorithm, Outline, System};

use super::likeness::first_loss;
use crate::editor::http::Refusal;
use crate::supervise::Hosting;

/// The archive, and what of the system SSP has no place for. `outlines` are by model.
pub fn export(
    system: &System,
    path: &Path,
    outlines: &[(String, Outline)],
    hosting: &Hosting,
) -> Result<(Vec<u8>, Vec<String>), Refusal> {
    // Other tools have other defaults, so the times that a run here would have are spelled out.
    let grid = Plan::new(system.clone(), &Settings::default())?.timing.grid;
    let mut system = system.clone();
    let own = &mut system.experiment;
    (own.start_time, own.stop_time) = (Some(grid.start), Some(grid.stop));
    own.step_size = own.step_size.or(Some(grid.step));
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let archive = fmi_system::write_ssp(&system, &name, outlines)?;

    let mut file = tempfile::NamedTempFile::with_suffix_in(".ssp", hosting.scratch.path())?;
    file.write_all(&archive)?;
    let copy = hosting.load(file.path());
    let copy = copy.map_err(|it| format!("SSP cannot hold this system: {}", it.message))?;
    if let Some(loss) = first_loss(&system, &copy) {
        return Err(format!("SSP cannot hold {loss}, so the results would change").into());
    }
    let (own, models) = (&system.experiment, || system.models.iter());
    let has_events = system.connections.iter().any(|it| !it.messages.is_empty());
    let left_out = [
        (
            own.algorithm.is_some_and(|it| it != Algorithm::Jacobi),
            "the algorithm",
        ),
        (own.output_interval.is_some(), "the output interval"),
        (own.tolerance.is_some(), "the tolerance"),
        (own.extrapolation.is_some(), "the extrapolation"),
        (own.coupling_tolerance.is_some(), "the coupling tolerance"),
        (own.solver.is_some(), "the solver"),
        (own.real_time.is_some(), "real time"),
        (models().any(|it| it.node.is_some()), "the nodes"),
        (
            models().any(|it| it.position.is_some()),
            "the bodies' positions",
        ),
        (
            has_events,
            "the delays of events, which other tools pass on as text",
        ),
    ];
    let notes = left_out.into_iter().filter(|it| it.0).map(|it| it.1.into());
    Ok((archive, notes.collect()))
}
