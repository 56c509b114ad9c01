//! Turns the text of a model file into a [`Design`].

mod atomic;
mod coupled;
mod couplings;
mod document;
mod extent;
mod interface;
mod library;
mod values;

use crate::finding::{Finding, Rule};
use crate::model::{Design, Experiment, ModelRef};
use document::{Node, Read, declarations};
use interface::Ids;

/// Faults that reading can go on from are added to `findings`; any other is the error.
pub fn read(source: &str, findings: &mut Vec<Finding>) -> Read<Design> {
    let document = document::parse(source)?;
    let root = Node::root(&document, source);
    #[rustfmt::skip]
    let [top, settings, atomics, coupleds, shared @ ..] = root.fields([
        "top", "experiment", "atomic", "coupled", "enums", "messages", "tables",
    ])?;
    let mut design = Design {
        library: library::read(shared)?,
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
        if design.atomics.iter().any(|m| m.interface.name == node.key) {
            let message = format!("`{}` is an atomic model already", node.key);
            return Err(Finding::error(Rule::Format, node.key_span(), message));
        }
        let (outline, rest) = coupled::outline(node, Ids::new("CM", position), &design.library)?;
        design.coupleds.push(outline);
        contents.push(rest);
    }
    for (index, contents) in contents.into_iter().enumerate() {
        coupled::fill(&mut design, index, contents, findings)?;
    }
    design.top = match (top, design.atomics.len(), design.coupleds.len()) {
        (Some(top), ..) => coupled::model_named(top, &design)?,
        (None, 1, 0) => ModelRef::Atomic(0),
        (None, 0, _) => return Err(root.error(Rule::Format, "the file has no [atomic.NAME] model")),
        _ => {
            return Err(root.error(
                Rule::Format,
                "say which model to run: start the file with top = \"NAME\"",
            ));
        }
    };
    extent::check(&design)?;
    Ok(design)
}

fn experiment(node: Option<Node>) -> Read<Experiment> {
    let keys = ["stop-time", "step-size", "seed", "tolerance", "integrator"];
    let [stop_time, step_size, seed, tolerance, integrator] =
        node.map_or(Ok([None; 5]), |node| node.fields(keys))?;
    let positive = |node: Node| match node.number()? {
        number if number > 0.0 && number.is_finite() => Ok(number),
        _ => Err(node.expected("above zero")),
    };
    let attainable = |node: Node| match node.number()? {
        number if (1e-14..=1.0).contains(&number) => Ok(number),
        _ => Err(node.expected("from 1e-14 to 1")),
    };
    let seed = seed.map(|node| {
        i32::try_from(node.integer()?)
            .map_err(|_| node.expected("a whole number of at most 32 bits"))
    });
    let integrator = integrator
        .map(|node| node.choice(Rule::Format, "integrator", ["dopri5", "euler"].into_iter()));
    Ok(Experiment {
        times: fmus::kit::Experiment {
            stop_time: stop_time.map(positive).transpose()?,
            step_size: step_size.map(positive).transpose()?,
        },
        seed: seed.unwrap_or(Ok(1))?,
        tolerance: tolerance.map_or(Ok(1e-10), attainable)?,
        euler: integrator.transpose()? == Some(1),
    })
}
