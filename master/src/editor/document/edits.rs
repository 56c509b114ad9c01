//! The changes that the page can ask for, by key path. They know nothing of what the keys mean.

use serde::Deserialize;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Key, Table, Value};

use super::data::{Data, KeyPath, Step};
use super::rows::{Row, Rows};
use super::tables::{self, extent, set_position};

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Edit {
    /// Makes the parents that are missing.
    Set {
        path: KeyPath,
        value: Data,
        #[serde(flatten)]
        form: Form,
    },
    /// Adds to the array at `path`, which is made if it is missing.
    Insert {
        path: KeyPath,
        value: Data,
        index: Option<usize>,
        #[serde(flatten)]
        form: Form,
    },
    Remove {
        path: KeyPath,
    },
    Rename {
        path: KeyPath,
        to: String,
    },
    /// Gives an item another index in its array.
    Move {
        path: KeyPath,
        to: usize,
    },
    /// Replaces the whole text, which need not be TOML.
    Text {
        text: String,
    },
}

/// How to write what is new. What exists keeps its form.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Form {
    /// So many of the path's first keys become `[headers]`. Further parents are dotted keys.
    pub headers: usize,
    /// The new key goes in front of the first sibling that has one of these names.
    pub before: Vec<String>,
}

type Done = Result<(), String>;

impl Edit {
    pub(super) fn apply(&self, document: &mut DocumentMut) -> Done {
        match self {
            Edit::Set { path, value, form } => set(document, path, value, form),
            Edit::Insert {
                path,
                value,
                index,
                form,
            } => insert(document, path, *index, value, form),
            Edit::Remove { path } => remove(document, path),
            Edit::Rename { path, to } => rename(document, path, to),
            Edit::Move { path, to } => shift(document, path, *to),
            Edit::Text { .. } => Err("the whole text is replaced in an edit of its own".into()),
        }
    }
}

fn name(path: &[Step]) -> String {
    let steps = path.iter().map(|step| match step {
        Step::Index(index) => format!("[{index}]"),
        Step::Key(key) => format!(".{key}"),
    });
    String::from_iter(steps).trim_start_matches('.').to_owned()
}

fn missing(path: &[Step]) -> String {
    format!("the file has no `{}`", name(path))
}

fn find<'a>(document: &'a mut DocumentMut, path: &[Step]) -> Result<&'a mut Item, String> {
    let descend = |item: &'a mut Item, step: &Step| match step {
        Step::Index(index) => item.get_mut(index),
        Step::Key(key) => item.as_table_like_mut()?.get_mut(key),
    };
    let found = path.iter().try_fold(document.as_item_mut(), descend);
    found.ok_or_else(|| missing(path))
}

fn child(path: &[Step], step: Step) -> KeyPath {
    [path, &[step]].concat()
}

fn is_dotted(item: &Item) -> bool {
    item.as_table_like().is_some_and(|it| it.is_dotted())
}

/// Changes only the parts of a table or an array that differ, so the rest keeps its comments.
fn set(document: &mut DocumentMut, path: &[Step], value: &Data, form: &Form) -> Done {
    let Ok(item) = find(document, path) else {
        return add(document, path, value, form);
    };
    let inner = &Form::default();
    match (Data::of(item), value) {
        (old, _) if old == *value => {}
        (Data::Table(old), Data::Table(new)) => {
            for (key, value) in new {
                set(document, &child(path, key.as_str().into()), value, inner)?;
            }
            for key in old.keys().filter(|&key| !new.contains_key(key)) {
                remove(document, &child(path, key.as_str().into()))?;
            }
        }
        (Data::List(old), Data::List(new)) => {
            for (index, value) in new.iter().enumerate() {
                match index < old.len() {
                    true => set(document, &child(path, Step::Index(index)), value, inner)?,
                    false => insert(document, path, None, value, inner)?,
                }
            }
            for index in (new.len()..old.len()).rev() {
                remove(document, &child(path, Step::Index(index)))?;
            }
        }
        _ if item.is_value() && !is_dotted(item) => {
            let mut new = value.to_value()?;
            if let Some(old) = item.as_value() {
                *new.decor_mut() = old.decor().clone();
            }
            *item = Item::Value(new);
        }
        _ if matches!(path.last(), Some(Step::Key(_))) => {
            remove(document, path)?;
            add(document, path, value, inner)?;
        }
        _ => return Err(format!("`{}` must be a table", name(path))),
    }
    Ok(())
}

fn section(value: &Data) -> Result<Table, String> {
    let Data::Table(entries) = value else {
        return Err("only a table can stand under a header".into());
    };
    let entries = entries.iter().map(|(key, it)| Ok((key, it.to_value()?)));
    entries.collect()
}

/// Adds the first missing key of `path`, with all that is below it.
fn add(document: &mut DocumentMut, path: &[Step], value: &Data, form: &Form) -> Done {
    let depth = (0..path.len()).rfind(|&depth| find(document, &path[..depth]).is_ok());
    let depth = depth.unwrap_or(0);
    let keys = path[depth..].iter().map(|step| match step {
        Step::Key(key) => Ok(key.as_str()),
        Step::Index(_) => Err(missing(path)),
    });
    let keys = keys.collect::<Result<Vec<_>, _>>()?;
    let parent = find(document, &path[..depth])?;
    let headers = match parent {
        Item::Table(table) if table.is_dotted() => 0,
        // All its keys have headers, so the new one gets one too.
        Item::Table(table) if table.is_implicit() && depth > 0 => form.headers.max(depth + 1),
        Item::Table(_) => form.headers,
        Item::Value(Value::InlineTable(_)) => 0,
        _ => return Err(format!("`{}` is not a table", name(&path[..depth]))),
    };
    let is_table = |it: &Data| matches!(it, Data::Table(_));
    let mut item = match value {
        Data::Table(_) if headers >= path.len() => Item::Table(section(value)?),
        Data::List(all) if headers >= path.len() && all.first().is_some_and(is_table) => {
            Item::ArrayOfTables(all.iter().map(section).collect::<Result<_, _>>()?)
        }
        Data::List(all) if all.iter().any(is_table) => {
            let mut array = toml_edit::Array::new();
            let mut rows = Rows::of(&array);
            for (index, value) in all.iter().enumerate() {
                rows.insert(index, Row::new(value.to_value()?));
            }
            rows.write(&mut array);
            toml_edit::value(array)
        }
        _ => Item::Value(value.to_value()?),
    };
    for (level, key) in keys.iter().enumerate().skip(1).rev() {
        let is_line = item.is_value() || is_dotted(&item);
        let mut table = Table::from_iter([(*key, item)]);
        table.set_dotted(depth + level > headers);
        table.set_implicit(!is_line);
        item = match parent.is_table() {
            true => Item::Table(table),
            false => {
                let mut inline = table.into_inline_table();
                inline.set_dotted(true);
                toml_edit::value(inline)
            }
        };
    }
    let mut position = extent(parent).map_or(0, |(_, last)| last);
    tables::rearrange(parent, |entries| {
        let is_later = |(key, _): &(Key, Item)| form.before.iter().any(|it| it == key.get());
        let index = entries.iter().position(is_later).unwrap_or(entries.len());
        if let Some((first, _)) = entries.get_mut(index).and_then(|it| extent(&mut it.1)) {
            position = first;
        }
        set_position(&mut item, position);
        entries.insert(index, (Key::new(keys[0]), item));
    });
    tidy(document, &path[..depth])
}

/// The table whose header or braces hold the keys of the one at `path`.
fn holder<'a>(document: &'a mut DocumentMut, path: &[Step]) -> Result<&'a mut Item, String> {
    let holds = |&depth: &usize| find(document, &path[..depth]).is_ok_and(|it| !is_dotted(it));
    let depth = (0..=path.len()).rfind(holds).unwrap_or(0);
    find(document, &path[..depth])
}

fn tidy(document: &mut DocumentMut, path: &[Step]) -> Done {
    if let Some(table) = holder(document, path)?.as_inline_table_mut() {
        tables::tidy(table);
    }
    Ok(())
}

fn insert(
    document: &mut DocumentMut,
    path: &[Step],
    index: Option<usize>,
    value: &Data,
    form: &Form,
) -> Done {
    match find(document, path) {
        Err(_) => add(document, path, &Data::List(vec![value.clone()]), form)?,
        Ok(Item::Value(Value::Array(array))) => {
            let mut rows = Rows::of(array);
            let index = index.unwrap_or(usize::MAX).min(array.len());
            rows.insert(index, Row::new(value.to_value()?));
            rows.write(array);
        }
        Ok(item @ Item::ArrayOfTables(_)) => insert_section(item, index, section(value)?),
        Ok(_) => return Err(format!("`{}` is not an array", name(path))),
    }
    Ok(())
}

fn insert_section(array: &mut Item, index: Option<usize>, table: Table) {
    let next = index
        .and_then(|index| array.get_mut(index))
        .and_then(extent);
    let position = next.map(|it| it.0).or(extent(array).map(|it| it.1));
    let mut item = Item::Table(table);
    set_position(&mut item, position.unwrap_or(0));
    if let (Item::ArrayOfTables(array), Item::Table(table)) = (array, item) {
        array.insert(index.unwrap_or(usize::MAX).min(array.len()), table);
    }
}

fn remove(document: &mut DocumentMut, path: &[Step]) -> Done {
    find(document, path)?;
    let (last, above) = path
        .split_last()
        .ok_or("the whole file cannot be removed")?;
    let pairs = |item: &Item| item.as_table().map_or(Vec::new(), pair_names);
    let pairs_before = pairs(holder(document, above)?);
    let parent = find(document, above)?;
    let (key, mut removed) = match (last, &mut *parent) {
        (Step::Index(index), Item::Value(Value::Array(array))) => {
            let mut rows = Rows::of(array);
            rows.remove(*index);
            rows.write(array);
            return Ok(());
        }
        // An array of no tables cannot be written with headers.
        (_, Item::ArrayOfTables(array)) if array.len() == 1 => return remove(document, above),
        (Step::Index(index), Item::ArrayOfTables(array)) => {
            (None, Item::Table(array.remove(*index)))
        }
        (Step::Key(key), Item::Table(table)) => {
            let (key, item) = table.remove_entry(key).ok_or_else(|| missing(path))?;
            (Some(key), item)
        }
        (Step::Key(key), Item::Value(Value::InlineTable(table))) => {
            table.remove(key);
            (None, Item::None)
        }
        _ => return Err(missing(path)),
    };
    let first_header = extent(&mut removed).map(|it| it.0);
    keep_in_sight(parent, first_header);
    let mut comments = tables::comments_to_keep(key.as_ref(), &mut removed);
    let mut position = first_header;
    if let Some(table) = holder(document, above)?.as_table_mut()
        && !comments.is_empty()
        && first_header.is_none()
    {
        let same = pairs_before.iter().zip(pair_names(table));
        let index = same.take_while(|(old, new)| *old == new).count();
        tables::comment_pair(table, index, &mut comments);
        position = table.position();
    }
    if !comments.is_empty() {
        tables::comment_after(document, position.unwrap_or(0), &comments);
    }
    tidy(document, above)
}

fn pair_names(table: &Table) -> Vec<Vec<String>> {
    let name = |keys: Vec<&Key>| keys.iter().map(|key| key.get().to_owned()).collect();
    Vec::from_iter(table.get_values().into_iter().map(|(keys, _)| name(keys)))
}

/// A table that only its keys imply would go with the last of them.
fn keep_in_sight(table: &mut Item, position: Option<isize>) {
    if !table.as_table_like().is_some_and(|it| it.is_empty()) {
        return;
    }
    match table {
        _ if is_dotted(table) => *table = toml_edit::value(InlineTable::new()),
        Item::Table(table) if table.is_implicit() => {
            table.set_implicit(false);
            table.set_position(position.or(table.position()));
        }
        _ => {}
    }
}

fn rename(document: &mut DocumentMut, path: &[Step], to: &str) -> Done {
    find(document, path)?;
    let Some((Step::Key(from), above)) = path.split_last() else {
        return Err(format!("`{}` has no name", name(path)));
    };
    let parent = find(document, above)?;
    if from != to && parent.get(to).is_some() {
        return Err(format!("the name `{to}` is taken"));
    }
    tables::rearrange(parent, |entries| {
        for (key, _) in entries.iter_mut().filter(|it| it.0.get() == from) {
            let renamed = Key::new(to).with_leaf_decor(key.leaf_decor().clone());
            *key = renamed.with_dotted_decor(key.dotted_decor().clone());
        }
    });
    Ok(())
}

fn shift(document: &mut DocumentMut, path: &[Step], to: usize) -> Done {
    find(document, path)?;
    let Some((&Step::Index(from), above)) = path.split_last() else {
        return Err(format!("`{}` is not in an array", name(path)));
    };
    let parent = find(document, above)?;
    if let Some(array) = parent.as_array_mut() {
        let mut rows = Rows::of(array);
        let row = rows.remove(from);
        rows.insert(to.min(array.len() - 1), row);
        rows.write(array);
    } else if let Some(array) = parent.as_array_of_tables_mut().filter(|it| it.len() > 1) {
        let table = ArrayOfTables::remove(array, from);
        insert_section(parent, Some(to), table);
    }
    Ok(())
}
