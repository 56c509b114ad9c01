//! Where the keys and headers of tables stand, and the comments in front of them.

use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{DocumentMut, InlineTable, Item, Key, Table, TableLike};

use super::rows::{detached_comments, text_of};

/// Calls a function for each table that has a header, or could have one.
struct EachTable<F>(F);

impl<F: FnMut(&mut Table)> VisitMut for EachTable<F> {
    fn visit_table_mut(&mut self, table: &mut Table) {
        if !table.is_dotted() {
            self.0(table);
        }
        visit_mut::visit_table_mut(self, table);
    }

    fn visit_value_mut(&mut self, _: &mut toml_edit::Value) {}
}

pub fn each_table(item: &mut Item, visit: impl FnMut(&mut Table)) {
    EachTable(visit).visit_item_mut(item);
}

/// The positions in the file of the first and the last header in an item.
pub fn extent(item: &mut Item) -> Option<(isize, isize)> {
    let mut positions = Vec::new();
    each_table(item, |table| positions.extend(table.position()));
    Some((*positions.iter().min()?, *positions.iter().max()?))
}

/// Tables of one position are written in the order of their keys.
pub fn set_position(item: &mut Item, position: isize) {
    each_table(item, |table| table.set_position(Some(position)));
}

/// Lets `change` reorder or rename the entries of a table of any form.
pub fn rearrange(table: &mut Item, change: impl FnOnce(&mut Vec<(Key, Item)>)) {
    let Some(old) = table.as_table_like_mut() else {
        return;
    };
    let keys = Vec::from_iter(old.iter().filter_map(|(key, _)| old.key(key).cloned()));
    let items = old.iter_mut().map(|(_, item)| std::mem::take(item));
    let mut entries = Vec::from_iter(keys.into_iter().zip(items));
    old.clear();
    change(&mut entries);
    for (key, item) in entries {
        if let Some(table) = table.as_table_mut() {
            table.insert_formatted(&key, item);
        } else if let (Some(table), Ok(value)) = (table.as_inline_table_mut(), item.into_value()) {
            table.insert_formatted(&key, value);
        }
    }
}

/// Calls `visit` with the last key and the value of each `key = value`, dotted ones included.
fn each_pair(table: &mut dyn TableLike, visit: &mut dyn FnMut(&mut toml_edit::Decor, &mut Item)) {
    for (mut key, item) in table.iter_mut() {
        if let Some(dotted) = item.as_table_like_mut().filter(|it| it.is_dotted()) {
            each_pair(dotted, visit);
        } else if item.is_value() {
            visit(key.leaf_decor_mut(), item);
        }
    }
}

/// Mends the spaces of an inline table that has gained or lost a key.
pub fn tidy(table: &mut InlineTable) {
    let mut end = text_of(Some(table.trailing())).to_owned();
    let mut new_line = None;
    each_pair(table, &mut |key, _| {
        let prefix = text_of(key.prefix());
        if let Some(start) = prefix.rfind('\n') {
            new_line = Some(prefix[start..].to_owned());
        }
    });
    each_pair(table, &mut |key, item| {
        let Some(value) = item.as_value_mut() else {
            return;
        };
        let after = text_of(value.decor().suffix());
        if after.contains('\n') {
            end.insert_str(0, after);
        }
        value.decor_mut().clear();
        match &new_line {
            None => key.clear(),
            Some(new_line) => {
                value.decor_mut().set_suffix("");
                if key.prefix().is_none() {
                    key.set_prefix(new_line);
                }
            }
        }
    });
    table.set_trailing(if end.contains('\n') { &end } else { "" });
}

/// The comments in an entry that is about to be removed which are not about it alone.
pub fn comments_to_keep(key: Option<&Key>, item: &mut Item) -> String {
    let prefix = key.map_or("", |key| text_of(key.leaf_decor().prefix()));
    let mut kept = detached_comments(prefix).to_owned();
    if let Some(dotted) = item.as_table_mut().filter(|it| it.is_dotted()) {
        each_pair(dotted, &mut |key, _| {
            kept += detached_comments(text_of(key.prefix()));
        });
    }
    each_table(item, |table| {
        kept += detached_comments(text_of(table.decor().prefix()));
    });
    kept
}

fn in_front_of(prefix: &str, comments: &str) -> String {
    format!(
        "{comments}\n{}",
        prefix.strip_prefix('\n').unwrap_or(prefix)
    )
}

/// Puts comments in front of a table's pair with this index, if it has so many.
pub fn comment_pair(table: &mut Table, index: usize, comments: &mut String) {
    let mut count = 0;
    each_pair(table, &mut |key, _| {
        if count == index {
            let prefix = in_front_of(text_of(key.prefix()), &std::mem::take(comments));
            key.set_prefix(prefix);
        }
        count += 1;
    });
}

/// Puts comments in front of the first header after a position, or else at the end of the file.
pub fn comment_after(document: &mut DocumentMut, position: isize, comments: &str) {
    let mut later = Vec::new();
    each_table(document.as_item_mut(), |table| {
        let header = table.position().filter(|_| !table.is_implicit());
        later.extend(header.filter(|it| *it > position));
    });
    let Some(next) = later.into_iter().min() else {
        let end = text_of(Some(document.trailing()));
        return document.set_trailing(format!("{comments}{end}"));
    };
    let mut comments = Some(comments);
    each_table(document.as_item_mut(), |table| {
        let is_next = table.position() == Some(next) && !table.is_implicit();
        if let Some(comments) = comments.take_if(|_| is_next) {
            let prefix = in_front_of(text_of(table.decor().prefix()), comments);
            table.decor_mut().set_prefix(prefix);
        }
    });
}
