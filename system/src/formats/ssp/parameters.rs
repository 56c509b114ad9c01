//! Parameter sets (SSV), within a system or given on their own.

use std::path::Path;

use itertools::Itertools;

use super::documents::{Definitions, shape};
use crate::arrays::{self, Array};
use crate::diagnostic::{Diagnostic, Diagnostics, Text};
use crate::draft::Binding;
use crate::formats::xml::{self, Element};
use crate::limits;
use crate::literal::Literal;
use crate::lookup::Lookup;
use crate::system::System;
use crate::units::Linear;

/// The values of a `.ssv` file as assignments for [`System::set_start_value`], and any warnings.
pub fn read_parameter_set(
    path: &Path,
    system: &System,
) -> Result<(Vec<String>, Vec<String>), Diagnostics> {
    let mut problems = Diagnostics::default();
    let read = read_despite_mistakes(path, system, &mut problems)?;
    problems.or_value(read)
}

/// The same, without the parameters that have a mistake.
pub(crate) fn read_despite_mistakes(
    path: &Path,
    system: &System,
    problems: &mut Diagnostics,
) -> Result<(Vec<String>, Vec<String>), Diagnostics> {
    let file = path.display().to_string();
    let root = xml::read(path, file.clone(), "ParameterSet")?;
    let parameters = read_parameters(&root, &Definitions::read(&root, &file)?, problems)?;
    let lookup = Lookup::new(system);
    // In a ring, a bare name is for every model. Elsewhere it could meet a variable by chance.
    let is_one_fmu = system.models.iter().map(|it| &it.fmu.path).all_equal();
    let is_known = |name: &str| lookup.has_full_name(name) || is_one_fmu && lookup.has(name);
    let (mut assignments, mut warnings, mut ignored) = (Vec::new(), Vec::new(), Vec::new());
    for Binding {
        name, value, unit, ..
    } in parameters
    {
        if !is_known(&name.text) && Array::find(&name.text, is_known).is_none() {
            ignored.push(name);
            continue;
        }
        let values = lookup.values(&name, &value, |target, variable, value| {
            target
                .taking(unit.as_ref(), &mut warnings)?
                .start_value(variable, value)
        });
        let values = problems.keep(values).into_iter().flatten();
        assignments.extend(values.map(|(port, value)| format!("{}={value}", system.name(port))));
    }
    if assignments.is_empty() && problems.is_empty() {
        let at = ignored.first().map_or(&root.at, |name| &name.at);
        let problem = at.error("no parameter of this set matches a variable");
        problems.push(
            problem.help("name each parameter MODEL.VARIABLE, or after a connector of the system"),
        );
    }
    warnings.sort();
    warnings.dedup();
    warnings.extend(crate::names::ignored_parameters(&ignored));
    Ok((assignments, warnings))
}

/// `outer` has the definitions of the file that `set` stands in. The bindings have no scope yet.
pub(super) fn read_parameters(
    set: &Element,
    outer: &Definitions,
    problems: &mut Diagnostics,
) -> Result<Vec<Binding>, Diagnostic> {
    let known = [
        "Parameters",
        "Enumerations",
        "Units",
        "Annotations",
        "MetaData",
        "Signature",
    ];
    set.expect_children(&known, problems);
    let own = Definitions::read(set, &outer.file)?;
    let parameters = set.list("Parameters").map(|element| {
        let mut children = element.children.iter();
        let typed =
            children.find(|child| !["Annotations", "Dimension"].contains(&child.name.as_str()));
        let typed = typed.ok_or_else(|| element.at.error("this parameter has no value"))?;
        let literal = |value: &Text| match typed.name.as_str() {
            "Enumeration" | "String" => Literal::name(
                value.clone(),
                own.item(typed, value).or_else(|| outer.item(typed, value)),
            ),
            _ => value.clone().into(),
        };
        Ok::<_, Diagnostic>(Binding {
            name: element.required("name")?.clone(),
            value: value(typed, shape(element)?, literal)?,
            unit: own.unit_within(outer, typed),
            mapping: None,
            transformation: Linear::IDENTITY,
            models: 0..0,
            junctions: 0..0,
        })
    });
    Ok(parameters
        .filter_map(|parameter| problems.keep(parameter))
        .collect())
}

/// The attribute `value` of a type element, or else its `<Value>` children.
fn value(
    typed: &Element,
    shape: Option<Vec<usize>>,
    literal: impl Fn(&Text) -> Literal,
) -> Result<Literal, Diagnostic> {
    let listed = typed
        .children_named("Value")
        .map(|child| child.required("value").map(&literal));
    let mut listed = listed.collect::<Result<Vec<_>, _>>()?;
    let whole = match listed.len() {
        0 => literal(typed.required("value")?),
        1 => listed.remove(0),
        length => Literal::list(typed.at.clone(), vec![length], listed),
    };
    let Some(shape) = shape else { return Ok(whole) };
    // One value could otherwise be copied without bound.
    let given = whole
        .list
        .as_ref()
        .map_or(whole.text.text.len().max(1), |list| list.1.len());
    if arrays::length(&shape) > given.min(limits::ITEMS) {
        return Err(typed.at.error(format!(
            "this array needs {} values",
            arrays::describe(&shape)
        )));
    }
    let elements = whole
        .elements(&shape)
        .map_err(|reason| typed.at.error(reason))?;
    Ok(Literal::list(typed.at.clone(), shape, elements))
}
