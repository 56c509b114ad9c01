//! What a model file asks of its TOML beyond types: names, known keys and bounded lists.

use fmi_system::{Diagnostic, Diagnostics, Field, Text};
use itertools::Itertools;

use crate::language::is_identifier;

pub type Read<T> = Result<T, Diagnostic>;

/// The values of these keys, in a table that has no others.
pub fn fields<'a, const N: usize>(
    table: Field<'a>,
    keys: [&str; N],
) -> Read<[Option<Field<'a>>; N]> {
    for (key, _) in table.entries()? {
        if let Some(home) = home_of(&key.text).filter(|_| !keys.contains(&key.text.as_str())) {
            return Err(key.at.error(format!("`{key}` {home}")));
        }
    }
    let mut problems = Diagnostics::default();
    let fields = table.fields(keys, &mut problems);
    problems.iter().next().cloned().map_or(Ok(fields), Err)
}

/// Where a key belongs that is often put in the wrong place.
fn home_of(key: &str) -> Option<&'static str> {
    Some(match key {
        "top" => "belongs at the start of the file, above every [section]",
        "on" => "belongs in an external transition",
        "when" => "belongs in an internal transition; any transition can have a `guard`",
        "send" => "belongs in an internal transition; to reply, enter a phase with advance = 0",
        _ => return None,
    })
}

pub fn must_be(node: Field, what: &str) -> Diagnostic {
    node.at().error(format!("`{}` must be {what}", node.key()))
}

/// The name that an entry stands under.
pub fn key(node: Field) -> Text {
    Text::new(node.key(), node.key_at())
}

pub fn require_identifier(Text { text: name, at }: &Text) -> Read<()> {
    const MAX_LENGTH: usize = 100;
    if is_identifier(name) && name.len() <= MAX_LENGTH {
        return Ok(());
    }
    Err(at.error(format!(
        "`{name}` cannot be a name: use up to {MAX_LENGTH} ASCII letters, digits and `_`, \
         and no digit first"
    )))
}

/// Names are looked up by search and transitions compared in pairs, so their number is bounded.
pub const MAX_ELEMENTS: usize = 10_000;

fn bounded<T>(owner: Field, nodes: Vec<T>) -> Read<Vec<T>> {
    let message = || format!("`{}` has more than {MAX_ELEMENTS} entries", owner.key());
    match nodes.len() <= MAX_ELEMENTS {
        true => Ok(nodes),
        false => Err(owner.key_at().error(message())),
    }
}

/// The entries of an optional table whose keys declare names.
pub fn declarations(table: Option<Field<'_>>) -> Read<Vec<Field<'_>>> {
    let entries = table.map_or(Ok(Vec::new()), |table| bounded(table, table.entries()?))?;
    (entries.into_iter())
        .map(|(name, node)| require_identifier(&name).map(|()| node))
        .collect()
}

/// The items of an optional list of a model's elements.
pub fn elements(list: Option<Field<'_>>) -> Read<Vec<Field<'_>>> {
    list.map_or(Ok(Vec::new()), |list| bounded(list, list.items("a list")?))
}

/// Optional free text, on one line.
pub fn prose(node: Option<Field>) -> Read<String> {
    node.map_or(Ok(String::new()), |node| Ok(one_line(&node.string()?.text)))
}

pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).join(" ")
}
