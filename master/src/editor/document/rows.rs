//! Adds and removes the items of an inline array, so that each keeps its line and its comments.

use toml_edit::{Array, RawString, Value};

const INDENT: &str = "\n    ";

pub struct Row {
    /// The line break, comments and spaces in front of the value.
    prefix: String,
    value: Value,
    /// What follows its comma on the same line.
    beside: String,
}

pub struct Rows {
    opening: String,
    rows: Vec<Row>,
    closing: String,
    has_last_comma: bool,
}

pub fn text_of(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or("")
}

/// The comments in front of an item that a blank line sets apart from it. They are about more
/// than that item, and outlive it.
pub fn detached_comments(prefix: &str) -> &str {
    let lines = prefix.split_inclusive('\n');
    let (mut end, mut kept) = (0, 0);
    for line in lines.filter(|line| line.ends_with('\n')) {
        if line.trim().is_empty() && prefix[..end].contains('#') {
            kept = end;
        }
        end += line.len();
    }
    &prefix[..kept]
}

fn split(gap: &str) -> (String, String) {
    let (beside, prefix) = gap.split_at(gap.find('\n').unwrap_or(0));
    (beside.into(), prefix.into())
}

impl Row {
    pub fn new(value: Value) -> Row {
        Row {
            prefix: String::new(),
            value,
            beside: String::new(),
        }
    }
}

impl Rows {
    pub fn of(array: &Array) -> Rows {
        let mut values = Vec::from_iter(array.iter().cloned());
        let gap = |(index, value): (usize, &Value)| match value.decor().prefix() {
            None if index > 0 => " ".into(),
            prefix => text_of(prefix).to_owned(),
        };
        let mut gaps = Vec::from_iter(values.iter().enumerate().map(gap));
        let mut end = text_of(Some(array.trailing())).to_owned();
        if let Some(last) = values.last_mut().filter(|_| !array.trailing_comma()) {
            end.insert_str(0, text_of(last.decor().suffix()));
            last.decor_mut().set_suffix("");
        }
        gaps.push(end);
        let row = |(index, value): (usize, Value)| Row {
            prefix: split(&gaps[index]).1,
            value,
            beside: split(&gaps[index + 1]).0,
        };
        Rows {
            opening: split(&gaps[0]).0,
            closing: split(&gaps[values.len()]).1,
            rows: values.into_iter().enumerate().map(row).collect(),
            has_last_comma: array.trailing_comma(),
        }
    }

    /// The line break and indentation of the last item that begins a line.
    fn new_line(&self) -> Option<String> {
        let mut prefixes = self.rows.iter().rev().map(|row| &row.prefix);
        prefixes.find_map(|prefix| Some(prefix[prefix.rfind('\n')?..].to_owned()))
    }

    pub fn insert(&mut self, index: usize, mut row: Row) {
        if self.rows.is_empty() && (row.value.is_inline_table() || self.closing.contains('\n')) {
            self.has_last_comma = true;
            row.prefix = INDENT.into();
        }
        if !row.prefix.contains('\n') {
            let gap = if self.rows.is_empty() { "" } else { " " };
            row.prefix = self.new_line().unwrap_or(gap.into());
        }
        if let (0, Some(first)) = (index, self.rows.first_mut())
            && !first.prefix.contains('\n')
        {
            std::mem::swap(&mut first.prefix, &mut row.prefix);
        }
        if self.rows.is_empty() && row.prefix.contains('\n') && !self.closing.contains('\n') {
            self.closing = "\n".into();
        }
        self.rows.insert(index, row);
    }

    pub fn remove(&mut self, index: usize) -> Row {
        let mut row = self.rows.remove(index);
        let kept = detached_comments(&row.prefix).to_owned();
        row.prefix.drain(..kept.len());
        let next = self.rows.get_mut(index).map(|next| &mut next.prefix);
        match next {
            Some(prefix) if !prefix.contains('\n') => {
                *prefix = kept + &std::mem::take(&mut row.prefix)
            }
            Some(prefix) => prefix.insert_str(0, &kept),
            None => self.closing.insert_str(0, &kept),
        }
        row
    }

    pub fn write(self, array: &mut Array) {
        let new_line = self.new_line().unwrap_or(INDENT.into());
        // Nothing may follow a comment on its line.
        let join =
            |beside: String, prefix: &str| match beside.contains('#') && !prefix.contains('\n') {
                true => beside + &new_line,
                false => beside + prefix,
            };
        array.clear();
        let mut beside = self.opening;
        for mut row in self.rows {
            row.value.decor_mut().set_prefix(join(beside, &row.prefix));
            array.push_formatted(row.value);
            beside = row.beside;
        }
        let end = join(beside, &self.closing);
        let is_bare = array.is_empty() && !end.contains('#');
        array.set_trailing(if is_bare { "" } else { &end });
        array.set_trailing_comma(self.has_last_comma);
    }
}
