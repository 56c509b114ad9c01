//! Reads values and actions: plain TOML, or the expression language in quotes.

use toml::de::DeValue;

use fmi_system::Field;

use super::document::{Read, must_be, one_line};
use crate::language::{
    Expr, Kind, Library, Parser, Scope, Statement, Type, Usage, Written, coerce,
};
use crate::rule::Rule;

pub fn constant_scope(library: &Library) -> Scope<'_> {
    Scope {
        library,
        variables: &[],
        message: None,
        usage: Usage::Start,
    }
}

fn written<T>(node: Field, tree: T) -> Written<T> {
    Written {
        tree,
        text: one_line(node.value.get_ref().as_str().unwrap_or(node.raw())),
        at: node.at(),
    }
}

pub fn action(node: Field, scope: Scope) -> Read<Written<Vec<Statement>>> {
    Ok(written(node, Parser::new(node, scope)?.whole_action()?))
}

/// A plain TOML value or an expression in quotes, of type `ty` if that is given.
pub fn value(node: Field, ty: Option<&Type>, scope: Scope) -> Read<Written<Expr>> {
    let library = scope.library;
    let tree = match (node.value.get_ref(), ty) {
        (DeValue::String(_), _) => Parser::new(node, scope)?.whole_expression()?,
        (DeValue::Boolean(value), _) => Expr::bool(*value),
        (DeValue::Integer(_), _) => Expr::int(node.integer()?),
        (DeValue::Float(float), _) => {
            let number = float.as_str().parse().ok().filter(|x: &f64| !x.is_nan());
            Expr::real(number.ok_or_else(|| must_be(node, "a number"))?)
        }
        (DeValue::Array(_), Some(ty @ Type::Queue(item))) => {
            let items = node.items("a list")?.into_iter();
            let items = items.map(|node| Ok(value(node, Some(item), scope)?.tree));
            Expr::new(Kind::Compound(items.collect::<Read<_>>()?), ty.clone())
        }
        (DeValue::Table(_), Some(ty @ Type::Message(index))) => {
            let declared = &library.messages[*index].fields;
            let mut fields = Expr::default_of(ty, library).operands().to_vec();
            for (name, entry) in node.entries()? {
                let at =
                    Rule::TYPED.find("field", &name, declared.iter().map(|it| &it.name[..]))?;
                fields[at] = value(entry, Some(&fields[at].ty), scope)?.tree;
            }
            Expr::new(Kind::Compound(fields), ty.clone())
        }
        (found, _) => {
            let expected = match ty {
                Some(ty) => library.type_name(ty),
                None => "a number, a boolean or { type = \"...\", start = ... }".into(),
            };
            let found = found.type_str();
            let message = format!("wrong type: expected {expected}, found {found}");
            return Err(Rule::TYPED.error(&node.at(), message));
        }
    };
    let tree = match ty {
        Some(ty) => coerce(tree, ty, library).map_err(|why| Rule::TYPED.error(&node.at(), why))?,
        None => tree,
    };
    Ok(written(node, tree))
}

/// Refuses a start value that the FMU's description could not state.
pub fn require_constant(value: &Written<Expr>) -> Read<()> {
    let why = match value.tree.kind {
        _ if !value.tree.is_constant() => {
            "this must be a plain value; arithmetic belongs in `state` or `formulas`"
        }
        Kind::Int(integer) if i32::try_from(integer).is_err() => {
            "FMI integers have 32 bits; write a larger number as a real"
        }
        _ => return Ok(()),
    };
    Err(Rule::TYPED.error(&value.at, why))
}
