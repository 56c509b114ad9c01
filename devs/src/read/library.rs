//! Reads enums, messages and look-up tables.

use super::document::{Node, Read, declarations, elements, require_identifier};
use super::{interface, values};
use crate::finding::Rule;
use crate::model::{Enum, Field, Library, Message, Role, Table};

pub fn read([enums, messages, tables]: [Option<Node>; 3]) -> Read<Library> {
    let mut library = Library::default();
    for node in declarations(enums)? {
        library.enums.push(enumeration(node)?);
    }
    for node in declarations(messages)? {
        if library.enums.iter().any(|e| e.name == node.key) {
            return Err(node.error(Rule::Format, format!("`{}` is an enum already", node.key)));
        }
        library.messages.push(message(node, &library)?);
    }
    for (position, node) in declarations(tables)?.into_iter().enumerate() {
        let id = format!("CO{}", position + 1);
        library
            .tables
            .push(table(node, &id).map_err(|f| f.of(&id))?);
    }
    Ok(library)
}

fn enumeration(node: Node) -> Read<Enum> {
    let mut variants: Vec<String> = Vec::new();
    for item in elements(Some(node))? {
        let name = item.string()?;
        require_identifier(name, item.span())?;
        if variants.iter().any(|variant| variant == name) {
            return Err(item.error(Rule::Format, format!("`{name}` is listed twice")));
        }
        variants.push(name.into());
    }
    match variants.is_empty() {
        true => Err(node.expected("a list of at least one name")),
        false => Ok(Enum {
            name: node.key.into(),
            variants,
        }),
    }
}

fn message(node: Node, library: &Library) -> Read<Message> {
    let field = |node: Node| {
        let field = interface::variable(node, Role::Signal, values::constant_scope(library))?;
        Ok(Field {
            name: field.name,
            start: field.value.tree,
        })
    };
    Ok(Message {
        name: node.key.into(),
        fields: declarations(Some(node))?
            .into_iter()
            .map(field)
            .collect::<Read<_>>()?,
    })
}

fn table(node: Node, id: &str) -> Read<Table> {
    let [x, y, values] = node.fields(["x", "y", "values"])?;
    let x = axis(node.require(x, "x")?)?;
    let y = y.map_or(Ok(Vec::new()), axis)?;
    let values = node.require(values, "values")?;
    let rows = if y.is_empty() {
        vec![values]
    } else {
        values.items()?
    };
    if rows.len() != y.len().max(1) {
        return Err(values.expected(&format!("{} rows, one for each y", y.len())));
    }
    let mut values = Vec::new();
    for row in rows {
        let numbers = numbers(row)?;
        if numbers.len() != x.len() {
            return Err(row.expected(&format!("{} numbers, one for each x", x.len())));
        }
        values.extend(numbers);
    }
    Ok(Table {
        id: id.into(),
        name: node.key.into(),
        x,
        y,
        values,
    })
}

fn numbers(node: Node) -> Read<Vec<f64>> {
    let finite = |item: &Node| match item.number()? {
        number if number.is_finite() => Ok(number),
        _ => Err(item.expected("finite")),
    };
    node.items()?.iter().map(finite).collect()
}

fn axis(node: Node) -> Read<Vec<f64>> {
    let points = numbers(node)?;
    match points.len() >= 2 && points.is_sorted_by(|a, b| a < b) {
        true => Ok(points),
        false => Err(node.expected("two or more numbers, each above the last")),
    }
}
