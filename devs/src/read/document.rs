//! TOML values with their place in the file.

use toml::Spanned;
use toml::de::DeValue;

use crate::finding::{Finding, Rule, Span, unknown};
use crate::language::is_identifier;

pub type Read<T> = Result<T, Finding>;

/// A value, and the key that it stands under.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub key: &'a str,
    key_span: (usize, usize),
    value: &'a Spanned<DeValue<'a>>,
    source: &'a str,
}

pub fn parse(source: &str) -> Read<Spanned<DeValue<'_>>> {
    let table = toml::de::DeTable::parse(source).map_err(|error| {
        let span = error.span().unwrap_or(0..0);
        // Text that is copied from a page brings these along, and they cannot be seen.
        let mut lines = source.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some((*end, line))
        });
        let hint = match lines.find(|(end, _)| *end > span.start) {
            Some((_, line)) if line.contains('\u{a0}') => {
                "; this line has a no-break space, so retype its spaces"
            }
            _ => "",
        };
        Finding::error(Rule::Format, span, format!("{}{hint}", error.message()))
    })?;
    Ok(Spanned::new(0..0, DeValue::Table(table.into_inner())))
}

impl<'a> Node<'a> {
    pub fn root(value: &'a Spanned<DeValue<'a>>, source: &'a str) -> Self {
        Self {
            key: "the file",
            key_span: (0, 0),
            value,
            source,
        }
    }

    pub fn value(&self) -> &'a DeValue<'a> {
        self.value.get_ref()
    }

    pub fn span(&self) -> Span {
        self.value.span()
    }

    pub fn key_span(&self) -> Span {
        self.key_span.0..self.key_span.1
    }

    /// The value as it stands in the file.
    pub fn raw(&self) -> &'a str {
        &self.source[self.span()]
    }

    pub fn error(&self, rule: Rule, message: impl Into<String>) -> Finding {
        Finding::error(rule, self.span(), message)
    }

    pub fn expected(&self, what: &str) -> Finding {
        self.error(Rule::Format, format!("`{}` must be {what}", self.key))
    }

    /// A table's entries, in the order of the file.
    pub fn entries(&self) -> Read<Vec<Self>> {
        let table = (self.value().as_table())
            .ok_or_else(|| self.expected("a table, as in { name = value }"))?;
        let mut entries: Vec<Self> = (table.iter())
            .map(|(key, value)| Self {
                key: key.get_ref(),
                key_span: (key.span().start, key.span().end),
                value,
                source: self.source,
            })
            .collect();
        entries.sort_by_key(|entry| entry.key_span);
        Ok(entries)
    }

    /// The values of these keys, in a table that has no others.
    pub fn fields<const N: usize>(&self, keys: [&str; N]) -> Read<[Option<Self>; N]> {
        let mut fields = [None; N];
        for entry in self.entries()? {
            let Some(position) = keys.iter().position(|key| *key == entry.key) else {
                let message = match home_of(entry.key) {
                    Some(home) => format!("`{}` {home}", entry.key),
                    None => unknown("key", entry.key, keys),
                };
                return Err(Finding::error(Rule::Format, entry.key_span(), message));
            };
            fields[position] = Some(entry);
        }
        Ok(fields)
    }

    pub fn require(&self, field: Option<Self>, key: &str) -> Read<Self> {
        field.ok_or_else(|| self.error(Rule::Format, format!("`{}` needs `{key}`", self.key)))
    }

    pub fn items(&self) -> Read<Vec<Self>> {
        let array = (self.value().as_array()).ok_or_else(|| self.expected("a list"))?;
        Ok(array.iter().map(|value| Self { value, ..*self }).collect())
    }

    pub fn string(&self) -> Read<&'a str> {
        (self.value().as_str()).ok_or_else(|| self.expected("text in quotes"))
    }

    pub fn integer(&self) -> Read<i64> {
        (self.value().as_integer())
            .and_then(|integer| i64::from_str_radix(integer.as_str(), integer.radix()).ok())
            .ok_or_else(|| self.expected("a whole number of at most 64 bits"))
    }

    pub fn number(&self) -> Read<f64> {
        match self.value() {
            DeValue::Integer(_) => Some(self.integer()? as f64),
            DeValue::Float(float) => float.as_str().parse().ok().filter(|x: &f64| !x.is_nan()),
            _ => None,
        }
        .ok_or_else(|| self.expected("a number"))
    }

    /// The position of this string among `names`.
    pub fn choice<'n>(
        &self,
        rule: Rule,
        what: &str,
        names: impl Iterator<Item = &'n str> + Clone,
    ) -> Read<usize> {
        position(self.string()?, self.span(), rule, what, names)
    }

    /// The position of this entry's key among `names`.
    pub fn key_choice<'n>(
        &self,
        rule: Rule,
        what: &str,
        names: impl Iterator<Item = &'n str> + Clone,
    ) -> Read<usize> {
        position(self.key, self.key_span(), rule, what, names)
    }

    /// Where a part of this string lies in the file. Escapes make that the whole string.
    pub fn span_within(&self, part: Span) -> Span {
        let text = self.value().as_str().filter(|text| !text.is_empty());
        match text.and_then(|text| self.raw().find(text)) {
            Some(offset) => {
                let start = self.span().start + offset;
                start + part.start..start + part.end
            }
            None => self.span(),
        }
    }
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

pub fn position<'n>(
    name: &str,
    span: Span,
    rule: Rule,
    what: &str,
    names: impl Iterator<Item = &'n str> + Clone,
) -> Read<usize> {
    (names.clone().position(|known| known == name.trim()))
        .ok_or_else(|| Finding::error(rule, span, unknown(what, name, names)))
}

pub fn require_identifier(name: &str, span: Span) -> Read<()> {
    const MAX_LENGTH: usize = 100;
    if is_identifier(name) && name.len() <= MAX_LENGTH {
        return Ok(());
    }
    let message = format!(
        "`{name}` cannot be a name: use up to {MAX_LENGTH} ASCII letters, digits and `_`, \
         and no digit first"
    );
    Err(Finding::error(Rule::Format, span, message))
}

/// Names are looked up by search and transitions compared in pairs, so their number is bounded.
fn bounded<'a>(owner: Node, nodes: Vec<Node<'a>>) -> Read<Vec<Node<'a>>> {
    const MAX_ELEMENTS: usize = 10_000;
    match nodes.len() <= MAX_ELEMENTS {
        true => Ok(nodes),
        false => {
            let message = format!("`{}` has more than {MAX_ELEMENTS} entries", owner.key);
            Err(Finding::error(Rule::Format, owner.key_span(), message))
        }
    }
}

/// The entries of an optional table whose keys declare names.
pub fn declarations(table: Option<Node<'_>>) -> Read<Vec<Node<'_>>> {
    let entries = table.map_or(Ok(Vec::new()), |table| bounded(table, table.entries()?))?;
    for entry in &entries {
        require_identifier(entry.key, entry.key_span())?;
    }
    Ok(entries)
}

/// The items of an optional list of a model's elements.
pub fn elements(list: Option<Node<'_>>) -> Read<Vec<Node<'_>>> {
    list.map_or(Ok(Vec::new()), |list| bounded(list, list.items()?))
}

/// Optional free text, on one line.
pub fn prose(node: Option<Node>) -> Read<String> {
    Ok(one_line(node.map_or(Ok(""), |node| node.string())?))
}

pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}
