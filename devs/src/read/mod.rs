//! Turns the text of a model file into a [`Design`].

mod atomic;
mod coupled;
mod document;
mod library;
mod values;

use crate::finding::{Finding, Rule};
use crate::model::{Design, Experiment, ModelRef};
use document::{Node, Read, declarations};
use values::Ids;

const MAX_DEPTH: usize = 500;
/// Of models and their variables and ports together, once arrays and hierarchy are expanded.
const MAX_ELEMENTS: usize = 2_000_000;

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
    let mut extents = vec![None; design.coupleds.len()];
    for index in 0..design.coupleds.len() {
        extent(
            &design,
            ModelRef::Coupled(index),
            &mut Vec::new(),
            &mut extents,
        )?;
    }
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
    let seed = seed.map(|node| {
        i32::try_from(node.integer()?)
            .map_err(|_| node.expected("a whole number of at most 32 bits"))
    });
    let integrator = integrator
        .map(|node| node.choice(Rule::Format, "integrator", ["dopri5", "euler"].into_iter()));
    Ok(Experiment {
        stop_time: stop_time.map(positive).transpose()?,
        step_size: step_size.map(positive).transpose()?,
        seed: seed.unwrap_or(Ok(1))?,
        tolerance: tolerance.map_or(Ok(1e-10), positive)?,
        euler: integrator.transpose()? == Some(1),
    })
}

#[derive(Clone, Copy)]
struct Extent {
    elements: usize,
    depth: usize,
}

/// Measures a model, refusing one that contains itself or expands beyond the limits.
fn extent(
    design: &Design,
    model: ModelRef,
    path: &mut Vec<ModelRef>,
    known: &mut [Option<Extent>],
) -> Read<Extent> {
    let own = design.interface(model);
    let mut total = Extent {
        elements: 1 + own.inputs.len() + own.outputs.len() + own.variables.len(),
        depth: 0,
    };
    let ModelRef::Coupled(index) = model else {
        return Ok(total);
    };
    if let Some(extent) = known[index] {
        return Ok(extent);
    }
    path.push(model);
    for part in &design.coupleds[index].parts {
        let refuse =
            |why: String| Err(Finding::error(Rule::Format, part.span.clone(), why).of(&part.id));
        let too_deep = || refuse(format!("models are nested more than {MAX_DEPTH} deep"));
        if path.contains(&part.model) {
            return refuse(format!(
                "`{}` contains itself",
                design.interface(part.model).name
            ));
        }
        if path.len() > MAX_DEPTH {
            return too_deep();
        }
        let inner = extent(design, part.model, path, known)?;
        total.depth = total.depth.max(inner.depth + 1);
        total.elements =
            (inner.elements.saturating_mul(part.instances())).saturating_add(total.elements);
        if total.depth > MAX_DEPTH {
            return too_deep();
        }
        if total.elements > MAX_ELEMENTS {
            return refuse(format!(
                "this expands to more than {MAX_ELEMENTS} models, ports and variables"
            ));
        }
    }
    path.pop();
    known[index] = Some(total);
    Ok(total)
}
