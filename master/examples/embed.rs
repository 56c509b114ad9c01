//! A program that builds a system in code, runs it into a sink of its own, and then closes the same
//! control loop by hand. Run it with `cargo run --example embed`.

use fmi_master::{Draft, DraftConnection, DraftModel, Endpoint, FmuSource};
use fmi_master::{Hosting, Plan, Run, Settings, Value};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn main() -> Outcome<()> {
    // The nodes that load the FMUs are copies of this program, so it needs no installed `fmi-node`.
    if let Some(served) = fmi_master::serve_if_launched() {
        return Ok(served?);
    }
    let hosting = Hosting::new(std::env::current_exe()?)?;
    let folder = hosting.scratch.path();
    for name in ["plant", "pi"] {
        std::fs::write(folder.join(format!("{name}.fmu")), fmus::archive(name))?;
    }
    let mut settings = Settings::default();
    settings.experiment.step_size = Some(0.01);
    settings.experiment.stop_time = Some(20.0);

    let (coupled, by_hand) = (
        run_coupled(&hosting, &settings)?,
        step_by_hand(&hosting, &settings)?,
    );
    println!(
        "The plant ends at x = {coupled:.4} with the controller's FMU, and at {by_hand:.4} with ours."
    );
    assert!((coupled - 1.0).abs() < 1e-3 && (by_hand - 1.0).abs() < 1e-3);
    Ok(())
}

fn run_coupled(hosting: &Hosting, settings: &Settings) -> Outcome<f64> {
    let mut draft = Draft::default();
    for name in ["plant", "pi"] {
        let path = hosting.scratch.path().join(format!("{name}.fmu"));
        draft
            .models
            .push(DraftModel::new(name, FmuSource::Path(path)));
    }
    for ends in [["plant.x", "pi.x"], ["pi.F", "plant.F"]] {
        let [from, to] = ends.map(|name| Endpoint::Named(name.into()));
        draft.connections.push(DraftConnection::new(from, to));
    }
    let system = draft
        .resolve(&hosting.context())
        .map_err(fmi_master::Failure::from)?;
    let settings = Settings {
        output_variables: vec!["plant.x".into()],
        ..settings.clone()
    };
    let plan = Plan::new(system, &settings)?;

    let mut position = 0.0;
    let mut sink = |_time: f64, numbers: &[f64]| position = numbers[0];
    Run::new(&plan, hosting)
        .execute(&mut [&mut sink])?
        .check()?;
    Ok(position)
}

fn step_by_hand(hosting: &Hosting, settings: &Settings) -> Outcome<f64> {
    let plant = hosting.load(hosting.scratch.path().join("plant.fmu"))?;
    let mut simulation = fmi_master::isolated(plant, settings, hosting)?;
    let (x, force) = (simulation.port("x")?, simulation.port("F")?);
    let mut integral = 0.0;
    loop {
        let Value::Real(position) = simulation.get(x)? else {
            return Err("x is not a Real".into());
        };
        if simulation.is_finished() {
            return Ok(position);
        }
        integral += 0.01 * (1.0 - position);
        simulation.set(
            force,
            Value::Real(10.0 * (1.0 - position) + 20.0 * integral),
        )?;
        simulation.step()?;
    }
}
