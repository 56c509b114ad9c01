//! Turns a model file into a [`Design`].

mod atomic;
mod coupled;
mod couplings;
mod document;
mod extent;
mod interface;
mod library;
mod values;

use fmi_system::{Diagnostic, Field};

use crate::model::{Design, Experiment, ModelRef};
pub use couplings::{can_couple, split_end};
pub use document::{MAX_ELEMENTS, one_line};
use document::{Read, declarations, fields, must_be};
pub use interface::{Ids, Variables, port_type, value_key};
pub use library::read as library;

/// Faults that reading can go on from are added to `findings`; any other is the error.
pub fn read(root: Field, findings: &mut Vec<Diagnostic>) -> Read<Design> {
    #[rustfmt::skip]
    let [top, settings, atomics, coupleds, shared @ ..] = fields(root, [
        "top", "experiment", "atomic", "coupled", "enums", "messages", "tables",
    ])?;
    let mut faults = Vec::new();
    let library = library::read(shared, &mut faults);
    faults.into_iter().next().map_or(Ok(()), Err)?;
    let mut design = Design {
        library,
        atomics: Vec::new(),
        coupleds: Vec::new(),
        top: ModelRef::Atomic(0),
        experiment: experiment(settings)?,
    };
    for (position, node) in declarations(atomics)?.into_iter().enumerate() {
        let ids = Ids::new("AM", position);
        let id = ids.model.clone();
        let atomic = atomic::read(node, ids, &design.library, findings);
        design.atomics.push(atomic.map_err(|f| f.of(&id))?);
    }
    let mut contents = Vec::new();
    for (position, node) in declarations(coupleds)?.into_iter().enumerate() {
        let mut atomics = design.atomics.iter();
        if atomics.any(|model| model.interface.name == node.key()) {
            let message = format!("`{}` is an atomic model already", node.key());
            return Err(node.key_at().error(message));
        }
        let ids = Ids::new("CM", position);
        let id = ids.model.clone();
        let (outline, rest) =
            coupled::outline(node, ids, &design.library).map_err(|f| f.of(&id))?;
        design.coupleds.push(outline);
        contents.push(rest);
    }
    for (index, contents) in contents.into_iter().enumerate() {
        coupled::fill(&mut design, index, contents, findings)?;
    }
    design.top = match (top, design.atomics.len(), design.coupleds.len()) {
        (Some(top), ..) => coupled::model_named(top, &design)?,
        (None, 1, 0) => ModelRef::Atomic(0),
        (None, 0, _) => return Err(root.at().error("the file has no [atomic.NAME] model")),
        _ => {
            let why = "say which model to run: start the file with top = \"NAME\"";
            return Err(root.at().error(why));
        }
    };
    extent::check(&design)?;
    Ok(design)
}

fn experiment(node: Option<Field>) -> Read<Experiment> {
    let keys = ["stop-time", "step-size", "seed", "tolerance", "integrator"];
    let [stop_time, step_size, seed, tolerance, integrator] =
        node.map_or(Ok([None; 5]), |node| fields(node, keys))?;
    let attainable = |node: Field| match node.number()? {
        number if (1e-14..=1.0).contains(&number) => Ok(number),
        _ => Err(must_be(node, "from 1e-14 to 1")),
    };
    let seed = seed.map(|node| {
        i32::try_from(node.integer()?)
            .map_err(|_| must_be(node, "a whole number of at most 32 bits"))
    });
    let is_euler = |node: Field| match node.string()?.text.trim() {
        "dopri5" => Ok(false),
        "euler" => Ok(true),
        _ => Err(must_be(node, r#""dopri5" or "euler""#)),
    };
    Ok(Experiment {
        times: fmus::kit::Experiment {
            stop_time: stop_time.map(Field::positive).transpose()?,
            step_size: step_size.map(Field::positive).transpose()?,
        },
        seed: seed.unwrap_or(Ok(1))?,
        tolerance: tolerance.map_or(Ok(1e-10), attainable)?,
        euler: integrator.map_or(Ok(false), is_euler)?,
    })
}
