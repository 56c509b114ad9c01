//! Reads a coupled model: its parts and their priorities.

use fmi_system::{Diagnostic, Field, Text};
use itertools::Itertools;

use super::document::{Read, declarations, elements, fields, must_be};
use super::interface::{self, Ids};
use super::{couplings, values};
use crate::language::{Library, Role};
use crate::model::{Coupled, Design, Interface, ModelRef, Part, Settings};
use crate::rule::Rule;

/// A coupled model's contents, which are read once every model's interface is known.
pub struct Contents<'a> {
    ids: Ids,
    models: Field<'a>,
    couplings: Option<Field<'a>>,
    select: Option<Field<'a>>,
}

pub fn outline<'a>(
    node: Field<'a>,
    mut ids: Ids,
    library: &Library,
) -> Read<(Coupled, Contents<'a>)> {
    #[rustfmt::skip]
    let [signals, models, couplings, select, common @ ..] = fields(node, [
        "signals", "models", "couplings", "select", "description", "inputs", "outputs",
    ])?;
    let coupled = Coupled {
        interface: interface::read(node, common, &[(Role::Signal, signals)], &mut ids, library)?,
        parts: Vec::new(),
        couplings: Vec::new(),
        select: Vec::new(),
        select_id: ids.next("PL"),
    };
    let contents = Contents {
        ids,
        models: node.require(models, "models")?,
        couplings,
        select,
    };
    Ok((coupled, contents))
}

pub fn fill(
    design: &mut Design,
    index: usize,
    mut contents: Contents,
    findings: &mut Vec<Diagnostic>,
) -> Read<()> {
    let mut parts = Vec::new();
    for node in declarations(Some(contents.models))? {
        let id = contents.ids.next("MO");
        parts.push(part(node, &id, design).map_err(|f| f.of(&id))?);
    }
    let own = &design.coupleds[index].interface;
    let list = elements(contents.couplings)?;
    let couplings = couplings::read(list, own, &parts, design, &mut contents.ids, findings);
    let coupled = &mut design.coupleds[index];
    let (select, incomplete) = select(&contents, &parts).map_err(|f| f.of(&coupled.select_id))?;
    findings.extend(incomplete.map(|f| f.of(&coupled.select_id)));
    (coupled.parts, coupled.couplings, coupled.select) = (parts, couplings, select);
    Ok(())
}

pub fn model_named(node: Field, design: &Design) -> Read<ModelRef> {
    let atomics = design.atomics.iter().map(|m| m.interface.name.as_str());
    let coupleds = design.coupleds.iter().map(|m| m.interface.name.as_str());
    let index = Rule::DECLARED.find("model", &node.string()?, atomics.chain(coupleds))?;
    Ok(match index.checked_sub(design.atomics.len()) {
        Some(index) => ModelRef::Coupled(index),
        None => ModelRef::Atomic(index),
    })
}

fn part(node: Field, id: &str, design: &Design) -> Read<Part> {
    let [model, count, set] = match node.is_table() {
        true => fields(node, ["model", "count", "set"])?,
        false => [Some(node), None, None],
    };
    let model = model_named(node.require(model, "model")?, design)?;
    let length = |node: Field| {
        let length = usize::try_from(node.integer()?).ok().filter(|n| *n > 0);
        length.ok_or_else(|| must_be(node, "at least 1"))
    };
    let count = count.map(length).transpose()?;
    let tables = match set {
        None => Vec::new(),
        Some(set) if matches!(model, ModelRef::Coupled(_)) => {
            return Err(set.at().error("`set` gives values to an atomic model only"));
        }
        Some(list) if list.is_array() => match elements(set)? {
            items if Some(items.len()) == count => items,
            _ => return Err(must_be(list, "one table, or a list of `count` tables")),
        },
        Some(table) => vec![table],
    };
    let mut settings = (tables.into_iter())
        .map(|table| settings(table, design.interface(model), &design.library))
        .collect::<Read<Vec<_>>>()?;
    settings.resize(settings.len().max(1), Vec::new());
    Ok(Part {
        id: id.into(),
        name: node.key().into(),
        at: node.at(),
        model,
        count,
        settings,
    })
}

fn settings(table: Field, model: &Interface, library: &Library) -> Read<Settings> {
    let setting = |(name, node): (Text, Field)| {
        let names = model.variables.iter().map(|v| v.name.as_str());
        let index = Rule::TYPED.find("variable", &name, names)?;
        let variable = &model.variables[index];
        if variable.is_computed() {
            let why = format!("`{name}` is computed; set what it is computed from");
            return Err(Rule::TYPED.error(&name.at, why));
        }
        let value = values::value(node, Some(variable.ty()), values::constant_scope(library))?;
        values::require_constant(&value).map(|()| (index, value))
    };
    table.entries()?.into_iter().map(setting).collect()
}

/// Every part by priority, and a warning if the list left some out.
fn select(contents: &Contents, parts: &[Part]) -> Read<(Vec<usize>, Option<Diagnostic>)> {
    let mut order = Vec::new();
    for node in elements(contents.select)? {
        let names = parts.iter().map(|part| part.name.as_str());
        let part = Rule::SELECT.find("model", &node.string()?, names)?;
        if order.contains(&part) {
            let why = format!("`{}` is listed twice", parts[part].name);
            return Err(Rule::SELECT.error(&node.at(), why));
        }
        order.push(part);
    }
    let missing: Vec<usize> = (0..parts.len()).filter(|p| !order.contains(p)).collect();
    let warning = (!missing.is_empty() && parts.len() > 1).then(|| {
        let names = missing.iter().map(|p| &parts[*p].name).join(", ");
        let message = format!(
            "`select` is incomplete: it leaves out {names}, so ties follow the order of `models`"
        );
        let at = contents.select.unwrap_or(contents.models).key_at();
        Rule::SELECT.warning(&at, message)
    });
    order.extend(missing);
    Ok((order, warning))
}
