//! Reads values and actions: plain TOML, or the expression language in quotes.

use toml::de::DeValue;

use super::document::{Node, Read, one_line};
use crate::finding::{Finding, Rule};
use crate::language::{Expr, Kind, Parser, Scope, Statement, Type, Usage, coerce};
use crate::model::{Library, Written};

pub fn constant_scope(library: &Library) -> Scope<'_> {
    Scope {
        library,
        variables: &[],
        message: None,
        usage: Usage::Start,
    }
}

fn parsed<'a, T>(
    node: Node<'a>,
    scope: Scope<'a>,
    parse: impl FnOnce(Parser<'a>) -> Read<T>,
) -> Read<T> {
    (Parser::new(node.string()?, scope).and_then(parse)).map_err(|finding| Finding {
        span: node.span_within(finding.span),
        ..finding
    })
}

fn written<T>(node: Node, tree: T) -> Written<T> {
    Written {
        tree,
        text: one_line(node.value().as_str().unwrap_or(node.raw())),
        span: node.span(),
    }
}

pub fn action(node: Node, scope: Scope) -> Read<Written<Vec<Statement>>> {
    Ok(written(node, parsed(node, scope, Parser::whole_action)?))
}

/// A plain TOML value or an expression in quotes, of type `ty` if that is given.
pub fn value(node: Node, ty: Option<&Type>, scope: Scope) -> Read<Written<Expr>> {
    let library = scope.library;
    let tree = match (node.value(), ty) {
        (DeValue::String(_), _) => parsed(node, scope, Parser::whole_expression)?,
        (DeValue::Boolean(value), _) => Expr::bool(*value),
        (DeValue::Integer(_), _) => Expr::int(node.integer()?),
        (DeValue::Float(_), _) => Expr::real(node.number()?),
        (DeValue::Array(_), Some(ty @ Type::Queue(item))) => {
            let items = node.items()?.into_iter();
            let items = items.map(|node| Ok(value(node, Some(item), scope)?.tree));
            let queue = Expr::new(Kind::Compound(items.collect::<Read<_>>()?), ty.clone());
            let text = format!("[{} items]", queue.operands().len());
            return Ok(Written {
                tree: queue,
                text,
                span: node.span(),
            });
        }
        (DeValue::Table(_), Some(ty @ Type::Message(index))) => {
            let names = library.messages[*index]
                .fields
                .iter()
                .map(|f| f.name.as_str());
            let mut fields = Expr::default_of(ty, library).operands().to_vec();
            let mut texts = Vec::new();
            for entry in node.entries()? {
                let at = entry.key_choice(Rule::Typed, "field", names.clone())?;
                let field = value(entry, Some(&fields[at].ty), scope)?;
                texts.push(format!("{}: {}", entry.key, field.text));
                fields[at] = field.tree;
            }
            return Ok(Written {
                tree: Expr::new(Kind::Compound(fields), ty.clone()),
                text: format!("{{ {} }}", texts.join(", ")),
                span: node.span(),
            });
        }
        (found, _) => {
            let expected = match ty {
                Some(ty) => library.type_name(ty),
                None => "a number, a boolean or { type = \"...\", start = ... }".into(),
            };
            let message = format!(
                "wrong type: expected {expected}, found {}",
                found.type_str()
            );
            return Err(node.error(Rule::Typed, message));
        }
    };
    let tree = match ty {
        Some(ty) => coerce(tree, ty, library).map_err(|why| node.error(Rule::Typed, why))?,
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
    Err(Finding::error(Rule::Typed, value.span.clone(), why))
}
