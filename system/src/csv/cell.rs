//! Text in a CSV cell, kept from being a formula in a spreadsheet.

use std::borrow::Cow;

use csv::{QuoteStyle, WriterBuilder};

/// The complete RFC 4180 field for `text`, quotes included. Text that a spreadsheet would evaluate
/// gets an apostrophe in front, which reading takes off again.
pub fn write_text_cell(text: &str) -> Cow<'_, str> {
    let guarded = match needs_guard(text) {
        true => Cow::from(format!("'{text}")),
        false => Cow::from(text),
    };
    // Other delimiters are quoted too: a spreadsheet splits at the one that its locale prefers.
    let needs_quotes = text.is_empty()
        || text.trim().len() < text.len()
        || text.starts_with('#')
        || text.contains(['"', ',', ';', '|', '\t', '\n', '\r']);
    if !needs_quotes {
        return guarded;
    }
    // A writer has one style for all its cells, and knows only its own delimiter.
    let mut writer = WriterBuilder::new()
        .quote_style(QuoteStyle::Always)
        .buffer_capacity(2 * guarded.len() + 3)
        .from_writer(Vec::new());
    writer
        .write_record([guarded.as_bytes()])
        .expect("memory takes any text");
    let mut line = writer.into_inner().expect("memory takes any text");
    line.pop();
    String::from_utf8(line)
        .expect("only quotes were added")
        .into()
}

/// The text of a field as it stands in a file: the inverse of [`write_text_cell`].
pub(super) fn read_text_cell(field: &str) -> Cow<'_, str> {
    match field.strip_prefix('"').and_then(|f| f.strip_suffix('"')) {
        Some(inner) if inner.contains('"') => unguarded(inner).replace("\"\"", "\"").into(),
        Some(inner) => unguarded(inner).into(),
        None => unguarded(field).into(),
    }
}

fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'')
        .filter(|rest| needs_guard(rest))
        .unwrap_or(text)
}

/// Text that only looks guarded is guarded too, so that reading can tell the two apart.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['\t', '\r', '\n'])
        || text
            .trim_start()
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}
