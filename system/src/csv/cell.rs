//! Text in a CSV cell, kept from being a formula in a spreadsheet.

use std::borrow::Cow;

/// The complete RFC 4180 field for `text`, quotes included. Text that a spreadsheet would evaluate
/// gets an apostrophe in front, which reading takes off again.
pub fn write_text_cell(text: &str) -> Cow<'_, str> {
    let guard = if needs_guard(text) { "'" } else { "" };
    // Other delimiters are quoted too: a spreadsheet splits at the one that its locale prefers.
    let needs_quotes = text.is_empty()
        || text.trim().len() < text.len()
        || text.starts_with('#')
        || text.contains(['"', ',', ';', '|', '\t', '\n', '\r']);
    if !needs_quotes && guard.is_empty() {
        return text.into();
    }
    let mut escaped = vec![0; 2 * text.len()];
    let (.., length) = csv_core::quote(text.as_bytes(), &mut escaped, b'"', b'\\', true);
    let quote = if needs_quotes { "\"" } else { "" };
    format!(
        "{quote}{guard}{}{quote}",
        String::from_utf8_lossy(&escaped[..length])
    )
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
