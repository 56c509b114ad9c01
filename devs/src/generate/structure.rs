//! Ports, parts and couplings as static data, from which the FMU builds its routes.

use super::code::{Code, identifier, list};
use super::expression::Translator;
use crate::language::{Library, Role, Type};
use crate::model::{Coupled, Design, End, Interface, ModelRef, Settings};

fn module_name(model: &Interface) -> String {
    format!("{}_{}", model.id, model.name).to_lowercase()
}

/// The module that holds all of one model.
pub fn module(code: &mut Code, model: &Interface, body: impl FnOnce(&mut Code)) {
    code.line("");
    code.mark(&model.id);
    code.block(format!("mod {}", module_name(model)), |code| {
        code.line("use super::*;");
        code.line("");
        body(code);
    });
}

fn scalar(ty: &Type) -> String {
    match ty {
        Type::Enum(index) => format!("ENUM{index}"),
        other => format!("Scalar::{other:?}"),
    }
}

/// Opens the static `MODEL`, with the fields that atomic and coupled models have in common.
pub fn begin_model(code: &mut Code, model: &Interface, library: &Library, has_phases: bool) {
    code.line("pub static MODEL: rt::Model = rt::Model {");
    for (field, ports) in [("inputs", &model.inputs), ("outputs", &model.outputs)] {
        code.line(format!("{field}: &["));
        for port in ports {
            code.mark(&port.id);
            let scalars = library.scalars("", &port.ty).into_iter();
            let scalars = list(scalars.map(|(field, start)| {
                let field = field.trim_start_matches('.');
                format!("({field:?}, {})", scalar(&start.ty))
            }));
            let message = matches!(port.ty, Type::Message(_)).then(|| library.type_name(&port.ty));
            code.line(format!(
                "rt::Port {{ name: {:?}, message: {message:?}, scalars: &[{scalars}] }},",
                port.name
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
        let pattern = match index + 1 == settings.len() {
            true => "_".into(),
            false => index.to_string(),
        };
        let fields = values.iter().map(|(variable, value)| {
            let name = identifier(&interface.variables[*variable].name);
            format!("{name}: {}", rust.expression(&value.tree))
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
    module(code, &coupled.interface, |code| {
        begin_model(code, &coupled.interface, &design.library, false);
        code.line("flow: None,");
        code.line("parts: &[");
        for inner in &coupled.parts {
            code.mark(&inner.id);
            code.line("rt::Part {");
            let (name, settings) = (&inner.name, &inner.settings);
            part(code, design, name, inner.model, inner.count, settings);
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
        code.line("};");
    });
}
