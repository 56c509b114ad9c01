//! Refuses a hierarchy that contains itself, or expands beyond the limits.

use super::document::Read;
use crate::model::{Design, ModelRef};

const MAX_DEPTH: usize = 500;
/// Of models and their variables and ports together, once arrays and hierarchy are expanded.
const MAX_ELEMENTS: usize = 2_000_000;

pub fn check(design: &Design) -> Read<()> {
    let mut known = vec![None; design.coupleds.len()];
    for model in (0..design.coupleds.len()).map(ModelRef::Coupled) {
        extent(design, model, &mut Vec::new(), &mut known)?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Extent {
    elements: usize,
    depth: usize,
}

/// `path` holds the models that enclose this one.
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
        let refuse = |why: String| Err(part.at.error(why).of(&part.id));
        let too_deep = || refuse(format!("models are nested more than {MAX_DEPTH} deep"));
        if path.contains(&part.model) {
            let name = &design.interface(part.model).name;
            return refuse(format!("`{name}` contains itself"));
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
