//! Reads a model's ports and variables, with their types and trace IDs.

use std::collections::HashMap;

use toml::de::DeValue;

use fmi_system::Field;

use super::document::{Read, declarations, fields, prose};
use super::values::{constant_scope, require_constant, value};
use crate::language::{Expr, Library, RESERVED, Role, Scope, Type, Usage, Variable, Written};
use crate::model::{Interface, Port};
use crate::rule::{Rule, unknown};

/// Formulas are expanded wherever they are used, so their full size is bounded.
const MAX_FORMULA_NODES: usize = 10_000;

/// Hands out a model's trace IDs: `AM1.PX1`, `AM1.PX2`, `AM1.SV1` and so on.
pub struct Ids {
    pub model: String,
    counts: HashMap<&'static str, usize>,
}

impl Ids {
    pub fn new(kind: &str, position: usize) -> Self {
        Self {
            model: format!("{kind}{}", position + 1),
            counts: Default::default(),
        }
    }

    pub fn next(&mut self, kind: &'static str) -> String {
        let count = self.counts.entry(kind).or_default();
        *count += 1;
        format!("{}.{kind}{count}", self.model)
    }
}

fn named_type(node: Field, rule: Rule, library: &Library) -> Read<Type> {
    let text = node.string()?.text;
    let text = text.trim();
    let item = text
        .strip_prefix("queue<")
        .and_then(|rest| rest.strip_suffix('>'));
    let name = item.unwrap_or(text).trim();
    let messages = library.messages.iter().map(|m| m.name.as_str());
    let enums = library.enums.iter().map(|e| e.name.as_str());
    let declared = (messages.clone().position(|m| m == name).map(Type::Message))
        .or_else(|| enums.clone().position(|e| e == name).map(Type::Enum));
    let ty = match (declared, name.to_lowercase().as_str()) {
        (Some(ty), _) => ty,
        (_, "int" | "integer" | "i64") => Type::Int,
        (_, "real" | "float" | "f64") => Type::Real,
        (_, "bool" | "boolean") => Type::Bool,
        (_, "event" | "") if item.is_none() => Type::Event,
        _ => {
            let known = ["int", "real", "bool", "event"].into_iter();
            let message = unknown("type", name, known.chain(messages).chain(enums));
            return Err(rule.error(&node.at(), message));
        }
    };
    Ok(match item {
        Some(_) => Type::Queue(Box::new(ty)),
        None => ty,
    })
}

/// Where the long form of a variable has its value.
pub fn value_key(role: Role) -> &'static str {
    match role {
        Role::Formula => "value",
        _ => "start",
    }
}

/// `name = START` or `name = { type, start, description }`.
pub fn variable(node: Field, role: Role, scope: Scope) -> Read<Variable> {
    let start_key = value_key(role);
    let [ty, start, description] = match node.value.get_ref() {
        DeValue::Table(_) => fields(node, ["type", start_key, "description"])?,
        _ => [None, Some(node), None],
    };
    let ty = (ty.map(|ty| named_type(ty, Rule::TYPED, scope.library))).transpose()?;
    let value = match &ty {
        Some(Type::Event) => {
            return Err(Rule::TYPED.error(&node.at(), "only a port has type event"));
        }
        Some(ty) if start.is_none() && role != Role::Formula => Written {
            tree: Expr::default_of(ty, scope.library),
            text: String::new(),
            at: node.at(),
        },
        _ => value(node.require(start, start_key)?, ty.as_ref(), scope)?,
    };
    if matches!(role, Role::Parameter | Role::Signal) || value.tree.is_constant() {
        require_constant(&value)?;
    }
    if matches!(role, Role::Signal | Role::Formula) && !value.tree.ty.is_scalar() {
        return Err(Rule::TYPED.error(&node.at(), "this must be a number, a boolean or an enum"));
    }
    let mut nodes = 0;
    value.tree.walk(scope.variables, &mut |_| nodes += 1);
    if role == Role::Formula && nodes > MAX_FORMULA_NODES {
        let why = format!("this formula expands to more than {MAX_FORMULA_NODES} operations");
        return Err(node.at().error(why));
    }
    Ok(Variable {
        id: String::new(),
        name: node.key().into(),
        role,
        value,
        description: prose(description)?,
    })
}

/// A model's variables so far, each of which may use those before it.
pub struct Variables<'a> {
    library: &'a Library,
    sound: Vec<Variable>,
}

impl<'a> Variables<'a> {
    pub fn new(library: &'a Library) -> Self {
        Self {
            library,
            sound: Vec::new(),
        }
    }

    /// Returns its trace ID, and its type or its fault.
    pub fn add(&mut self, node: Field, role: Role, ids: &mut Ids) -> (String, Read<Type>) {
        let scope = Scope {
            variables: &self.sound,
            usage: match role {
                Role::Formula => Usage::Pure,
                _ => Usage::Start,
            },
            ..constant_scope(self.library)
        };
        let mut read = variable(node, role, scope);
        let id = ids.next(match (role, read.as_ref().map(Variable::ty)) {
            (Role::Signal, _) => "PX",
            (Role::Formula, _) => "PY",
            (_, Ok(Type::Queue(_))) => "CO",
            _ => "SV",
        });
        if RESERVED.contains(&node.key()) || self.sound.iter().any(|v| v.name == node.key()) {
            let message = format!("the name `{}` is taken; choose another", node.key());
            read = Err(Rule::TYPED.error(&node.key_at(), message));
        }
        let ty = read.map_err(|finding| finding.of(&id)).map(|variable| {
            let (id, ty) = (id.clone(), variable.ty().clone());
            self.sound.push(Variable { id, ..variable });
            ty
        });
        (id, ty)
    }
}

pub fn port_type(node: Field, library: &Library) -> Read<Type> {
    match named_type(node, Rule::DECLARED, library)? {
        Type::Queue(_) => Err(Rule::DECLARED.error(&node.at(), "a port cannot carry a queue")),
        ty => Ok(ty),
    }
}

fn ports(
    table: Option<Field>,
    kind: &'static str,
    ids: &mut Ids,
    library: &Library,
) -> Read<Vec<Port>> {
    let port = |node: Field| {
        let id = ids.next(kind);
        Ok(Port {
            ty: port_type(node, library).map_err(|f| f.of(&id))?,
            id,
            name: node.key().into(),
        })
    };
    declarations(table)?.into_iter().map(port).collect()
}

/// Reads what atomic and coupled models have in common.
pub fn read(
    model: Field,
    [description, inputs, outputs]: [Option<Field>; 3],
    tables: &[(Role, Option<Field>)],
    ids: &mut Ids,
    library: &Library,
) -> Read<Interface> {
    let inputs = ports(inputs, "PX", ids, library)?;
    let outputs = ports(outputs, "PY", ids, library)?;
    let mut variables = Variables::new(library);
    for &(role, table) in tables {
        for node in declarations(table)? {
            variables.add(node, role, ids).1?;
        }
    }
    Ok(Interface {
        id: ids.model.clone(),
        name: model.key().into(),
        description: prose(description)?,
        at: model.key_at(),
        inputs,
        outputs,
        variables: variables.sound,
    })
}
