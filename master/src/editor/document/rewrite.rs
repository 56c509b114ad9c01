//! Applies edits to a text, and leaves every other line as it was.

use std::collections::HashMap;

use diffy::Line;
use toml_edit::DocumentMut;

use super::data::Data;
use super::edits::Edit;

pub fn rewrite(text: &str, edits: &[Edit]) -> Result<String, String> {
    let plain = text.replace("\r\n", "\n");
    let new = match edits {
        [Edit::Text { text }] => text.replace("\r\n", "\n"),
        _ => edited(&plain, edits)?,
    };
    Ok(with_line_ends_of(text, &new))
}

fn edited(text: &str, edits: &[Edit]) -> Result<String, String> {
    let (head, body) = text.split_at(head_length(text));
    // With a blank line in front, the first header is like all others.
    let blank = if body.is_empty() { "" } else { "\n" };
    let body = format!("{blank}{body}{}", last_line_end(body));
    let parse = |text: &str| text.parse::<DocumentMut>();
    let mut document = parse(&body).map_err(|_| "the text is not TOML, so correct that first")?;
    let before = document.to_string();
    edits.iter().try_for_each(|it| it.apply(&mut document))?;
    let after = document.to_string();
    if after == before {
        return Ok(text.into());
    }
    let merged = (before != body).then(|| in_order_of(&body, &before, &after));
    let meant = Data::of(document.as_item());
    let is_meant = |text: &String| parse(text).is_ok_and(|it| Data::of(it.as_item()) == meant);
    let new = merged.flatten().into_iter().chain([after]).find(is_meant);
    let new = new.ok_or("this change does not fit the form of the file, so make it in the text")?;
    let mut new = new.trim_start_matches('\n');
    if !last_line_end(text).is_empty() {
        new = new.trim_end_matches('\n');
    }
    Ok(format!("{head}{}{new}", last_line_end(head)))
}

/// toml_edit gathers dotted keys that stand apart, and spells them alike, so `before` is not quite
/// the `original`. This makes the change from `before` to `after` in the original's own lines.
fn in_order_of(original: &str, before: &str, after: &str) -> Option<String> {
    let lines = Vec::from_iter(before.split_inclusive('\n'));
    let mut options = diffy::DiffOptions::new();
    let patch = options
        .set_context_len(lines.len())
        .create_patch(before, after);
    // For each line, whether it stays, and what is new after it.
    let mut fates: Vec<(bool, String)> = Vec::new();
    for line in patch.hunks().first()?.lines() {
        match line {
            Line::Insert(new) => fates.last_mut()?.1.push_str(new),
            _ => fates.push((matches!(line, Line::Context(_)), String::new())),
        }
    }
    let essence = |line: &str| line.replace([' ', '\t', '"', '\''], "");
    let mut by_line = HashMap::<_, Vec<_>>::new();
    for (line, fate) in lines.into_iter().zip(fates).rev() {
        by_line.entry(essence(line)).or_default().push(fate);
    }
    let changed = original.split_inclusive('\n').map(|line| {
        let (stays, new) = by_line.get_mut(&essence(line))?.pop()?;
        Some(format!("{}{new}", if stays { line } else { "" }))
    });
    changed.collect()
}

fn last_line_end(text: &str) -> &str {
    match text.is_empty() || text.ends_with('\n') {
        true => "",
        false => "\n",
    }
}

/// The comments that open a file are about all of it, and so stay at the top.
fn head_length(text: &str) -> usize {
    let (mut end, mut last_blank) = (0, None);
    for line in text.split_inclusive('\n') {
        match line.trim().chars().next() {
            None => last_blank = Some(end + line.len()),
            Some('#') => {}
            Some(_) => return last_blank.unwrap_or(end),
        }
        end += line.len();
    }
    end
}

/// The lines before and after the change keep their ends, and the others get the first line's.
fn with_line_ends_of(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let is_same = |(old, new): &(&&str, &&str)| old.replace("\r\n", "\n") == **new;
    let start = old.iter().zip(&new).take_while(is_same).count();
    let (old_rest, new_rest) = (old[start..].iter().rev(), new[start..].iter().rev());
    let end = old_rest.zip(new_rest).take_while(is_same).count();
    let mut middle = new[start..new.len() - end].concat();
    if old.first().is_some_and(|line| line.ends_with("\r\n")) {
        middle = middle.replace('\n', "\r\n");
    }
    old[..start].concat() + &middle + &old[old.len() - end..].concat()
}
