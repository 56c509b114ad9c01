//! Ports, parts and couplings as static data, from which the FMU builds its routes.

use super::code::{Code, identifier, list};
use super::expression::Translator;
use crate::language::{Library, Role, Type};
use crate::model::{Coupled, Design, End, Interface, ModelRef, Settings};

pub fn module_name(model: &Interface) -> String {
    format!("{}_{}", model.id, model.name).to_lowercase()
}

fn scalar(ty: &Type) -> String {
    match ty {
        Type::Enum(index) => format!("ENUM{index}"),
        other => format!("Scalar::{other:?}"),
    }
}

/// The static `MODEL`, with its last fields written by `rest`.
pub fn model(
    code: &mut Code,
    model: &Interface,
    library: &Library,
    has_phases: bool,
    rest: impl FnOnce(&mut Code),
) {
    code.line("pub static MODEL: rt::Model = rt::Model {");
    for (field, ports) in [("inputs", &model.inputs), ("outputs", &model.outputs)] {
        code.line(format!("{field}: &["));
        for port in ports {
            code.mark(&port.id);
            let scalars = library
                .scalars("", &port.ty)
                .into_iter()
                .map(|(field, start)| {
                    format!(
                        "({:?}, {})",
                        field.trim_start_matches('.'),
                        scalar(&start.ty)
                    )
                });
            let message = matches!(port.ty, Type::Message(_)).then(|| library.type_name(&port.ty));
            code.line(format!(
                "rt::Port {{ name: {:?}, message: {message:?}, scalars: &[{}] }},",
                port.name,
                list(scalars)
            ));
        }
        code.line("],");
    }
    code.line("variables: &[");
    for variable in &model.variables {
        code.mark(&variable.id);
        let kind = match variable.role {
            _ if variable.is_computed() => "Computed",
            Role::Parameter => "Parameter",
            Role::Signal => "Signal",
            _ => "State",
        };
        code.line(match variable.ty().is_scalar() {
            true => format!("Variable::{kind}({}),", scalar(variable.ty())),
            false if variable.is_changing_queue() => "Variable::Observed,".into(),
            false => "Variable::Compound,".into(),
        });
    }
    if has_phases {
        code.line("Variable::Observed, // the phase");
    }
    code.line("],");
    rest(code);
    code.line("};");
}

/// The fields of an `rt::Part`.
pub fn part(
    code: &mut Code,
    design: &Design,
    name: &str,
    model: ModelRef,
    count: Option<usize>,
    settings: &[Settings],
) {
    let interface = design.interface(model);
    let module = module_name(interface);
    code.line(format!("name: {name:?},"));
    code.line(format!("model: &{module}::MODEL,"));
    code.line(format!("count: {count:?},"));
    if let ModelRef::Coupled(_) = model {
        return code.line("create: None,");
    }
    if settings.iter().all(Vec::is_empty) {
        return code.line(format!("create: Some(rt::create::<{module}::State>),"));
    }
    let rust = Translator::new(&design.library, &[]);
    code.line("create: Some(|index| Box::new(match index {");
    for (index, values) in settings.iter().enumerate() {
        let pattern = if index + 1 == settings.len() {
            "_".into()
        } else {
            index.to_string()
        };
        let fields = values.iter().map(|(variable, value)| {
            format!(
                "{}: {}",
                identifier(&interface.variables[*variable].name),
                rust.expression(&value.tree)
            )
        });
        let fields = list(fields.chain(["..Default::default()".into()]));
        code.line(format!("{pattern} => {module}::State {{ {fields} }},"));
    }
    code.line("})),");
}

pub fn coupled(code: &mut Code, coupled: &Coupled, design: &Design) {
    let end = |end: &End| match end.part {
        None => format!("End::Own(Pin::{:?})", end.pin),
        Some(part) => format!("End::Of({part}, {:?}, Pin::{:?})", end.instances, end.pin),
    };
    let contents = |code: &mut Code| {
        code.line("flow: None,");
        code.line("parts: &[");
        for inner in &coupled.parts {
            code.mark(&inner.id);
            code.line("rt::Part {");
            part(
                code,
                design,
                &inner.name,
                inner.model,
                inner.count,
                &inner.settings,
            );
            code.line("},");
        }
        code.line("],");
        code.line("couplings: &[");
        for coupling in &coupled.couplings {
            code.mark(&coupling.id);
            code.line(format!("({}, {}),", end(&coupling.from), end(&coupling.to)));
        }
        code.line("],");
        code.mark(&coupled.select_id);
        code.line(format!("select: &{:?},", coupled.select));
    };
    code.mark(&coupled.interface.id);
    code.block(format!("mod {}", module_name(&coupled.interface)), |code| {
        code.line("use super::*;");
        code.line("");
        model(code, &coupled.interface, &design.library, false, contents);
    });
}
