//! Reads enums, messages and look-up tables.

use fmi_system::Field;

use super::document::{Read, declarations, elements, fields, must_be, require_identifier};
use super::{interface, values};
use crate::language::{Enum, Library, Message, MessageField, Role, Table};

pub fn read([enums, messages, tables]: [Option<Field>; 3]) -> Read<Library> {
    let mut library = Library::default();
    for node in declarations(enums)? {
        library.enums.push(enumeration(node)?);
    }
    for node in declarations(messages)? {
        if library.enums.iter().any(|e| e.name == node.key()) {
            return Err(node
                .at()
                .error(format!("`{}` is an enum already", node.key())));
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

fn enumeration(node: Field) -> Read<Enum> {
    let mut variants: Vec<String> = Vec::new();
    for item in elements(Some(node))? {
        let name = &item.string()?.text;
        require_identifier(name, &item.at())?;
        if variants.iter().any(|variant| variant == name) {
            return Err(item.at().error(format!("`{name}` is listed twice")));
        }
        variants.push(name.into());
    }
    match variants.is_empty() {
        true => Err(must_be(node, "a list of at least one name")),
        false => Ok(Enum {
            name: node.key().into(),
            variants,
        }),
    }
}

fn message(node: Field, library: &Library) -> Read<Message> {
    let field = |node: Field| {
        let field = interface::variable(node, Role::Signal, values::constant_scope(library))?;
        Ok(MessageField {
            name: field.name,
            start: field.value.tree,
        })
    };
    Ok(Message {
        name: node.key().into(),
        fields: declarations(Some(node))?
            .into_iter()
            .map(field)
            .collect::<Read<_>>()?,
    })
}

fn table(node: Field, id: &str) -> Read<Table> {
    let [x, y, values] = fields(node, ["x", "y", "values"])?;
    let x = axis(node.require(x, "x")?)?;
    let y = y.map_or(Ok(Vec::new()), axis)?;
    let values = node.require(values, "values")?;
    let rows = if y.is_empty() {
        vec![values]
    } else {
        values.items("a list")?
    };
    if rows.len() != y.len().max(1) {
        return Err(must_be(
            values,
            &format!("{} rows, one for each y", y.len()),
        ));
    }
    let mut values = Vec::new();
    for row in rows {
        let numbers = numbers(row)?;
        if numbers.len() != x.len() {
            return Err(must_be(
                row,
                &format!("{} numbers, one for each x", x.len()),
            ));
        }
        values.extend(numbers);
    }
    Ok(Table {
        id: id.into(),
        name: node.key().into(),
        x,
        y,
        values,
    })
}

fn numbers(node: Field) -> Read<Vec<f64>> {
    node.items("a list")?
        .into_iter()
        .map(Field::number)
        .collect()
}

fn axis(node: Field) -> Read<Vec<f64>> {
    let points = numbers(node)?;
    match points.len() >= 2 && points.is_sorted_by(|a, b| a < b) {
        true => Ok(points),
        false => Err(must_be(node, "two or more numbers, each above the last")),
    }
}
