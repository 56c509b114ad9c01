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
) -> Result<(Vec<u8>, Vec<&'static str>), Refusal> {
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
    let is_not_jacobi = own.algorithm.is_some_and(|it| it != Algorithm::Jacobi);
    let has_positions = models().any(|it| it.position.is_some());
    let has_events = system.connections.iter().any(|it| !it.messages.is_empty());
    let left_out = [
        is_not_jacobi.then_some("the algorithm"),
        own.output_interval.map(|_| "the output interval"),
        own.tolerance.map(|_| "the tolerance"),
        own.extrapolation.map(|_| "the extrapolation"),
        own.coupling_tolerance.map(|_| "the coupling tolerance"),
        own.solver.map(|_| "the solver"),
        own.real_time.map(|_| "real time"),
        models().any(|it| it.node.is_some()).then_some("the nodes"),
        has_positions.then_some("the bodies' positions"),
        has_events.then_some("the delays of events, which other tools pass on as text"),
    ];
    Ok((archive, left_out.into_iter().flatten().collect()))
}
