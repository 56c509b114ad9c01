//! Reads enums, messages and look-up tables.

use fmi_system::{Diagnostic, Field};

use super::document::{Read, declarations, elements, fields, must_be, require_identifier};
use super::{interface, values};
use crate::language::{Enum, Library, Message, MessageField, Role, Table};

/// What is faulty goes to `faults`, and is left out.
pub fn read(shared: [Option<Field>; 3], faults: &mut Vec<Diagnostic>) -> Library {
    fn keep<T>(read: Read<T>, faults: &mut Vec<Diagnostic>) -> Option<T> {
        read.map_err(|fault| faults.push(fault)).ok()
    }
    let [enums, messages, tables] =
        shared.map(|table| keep(declarations(table), faults).unwrap_or_default());
    let mut library = Library::default();
    for node in enums {
        library.enums.extend(keep(enumeration(node), faults));
    }
    for node in messages {
        let message = message(node, &library);
        library.messages.extend(keep(message, faults));
    }
    for (position, node) in tables.into_iter().enumerate() {
        let id = format!("CO{}", position + 1);
        let table = table(node, &id).map_err(|f| f.of(&id));
        library.tables.extend(keep(table, faults));
    }
    library
}

fn enumeration(node: Field) -> Read<Enum> {
    let mut variants: Vec<String> = Vec::new();
    for item in elements(Some(node))? {
        let name = item.string()?;
        require_identifier(&name)?;
        if variants.contains(&name.text) {
            return Err(name.at.error(format!("`{name}` is listed twice")));
        }
        variants.push(name.text);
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
    if library.enums.iter().any(|e| e.name == node.key()) {
        let why = format!("`{}` is an enum already", node.key());
        return Err(node.at().error(why));
    }
    let field = |node: Field| {
        let field = interface::variable(node, Role::Signal, values::constant_scope(library))?;
        Ok(MessageField {
            name: field.name,
            start: field.value.tree,
        })
    };
    let fields = declarations(Some(node))?.into_iter().map(field);
    Ok(Message {
        name: node.key().into(),
        fields: fields.collect::<Read<_>>()?,
    })
}

fn table(node: Field, id: &str) -> Read<Table> {
    let [x, y, values] = fields(node, ["x", "y", "values"])?;
    let x = axis(node.require(x, "x")?)?;
    let y = y.map_or(Ok(Vec::new()), axis)?;
    let values = node.require(values, "values")?;
    let rows = match y.is_empty() {
        true => vec![values],
        false => values.items("a list")?,
    };
    if rows.len() != y.len().max(1) {
        let wanted = format!("{} rows, one for each y", y.len());
        return Err(must_be(values, &wanted));
    }
    let mut values = Vec::new();
    for row in rows {
        let numbers = numbers(row)?;
        if numbers.len() != x.len() {
            let wanted = format!("{} numbers, one for each x", x.len());
            return Err(must_be(row, &wanted));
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
    let items = node.items("a list")?;
    items.into_iter().map(Field::number).collect()
}

fn axis(node: Field) -> Read<Vec<f64>> {
    let points = numbers(node)?;
    match points.len() >= 2 && points.is_sorted_by(|a, b| a < b) {
        true => Ok(points),
        false => Err(must_be(node, "two or more numbers, each above the last")),
    }
}
