//! The HTML shell, and the form in which series travel inside it.
//!
//! All that comes from a user or an FMU goes into one JSON block, and the scripts put it on the
//! page as text. The policy allows the page's own script and style, by hash, and nothing else.

use std::collections::HashMap;
use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::script::{STYLE, bundle};
use crate::traces::{Column, Track};

/// Writes a page that runs the module `main` over `data`.
pub(crate) fn write_page(
    mut out: impl Write,
    title: &str,
    main: &'static str,
    data: &impl Serialize,
) -> io::Result<()> {
    let mut script = String::from("\"use strict\";\n");
    bundle(main, &mut Vec::new(), &mut script);
    let hash = |text: &str| BASE64_STANDARD.encode(Sha256::digest(text));
    write!(
        out,
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{script_hash}'; style-src 'sha256-{style_hash}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{STYLE}</style>
</head>
<body>
<noscript>This report draws its plots with JavaScript. Open it in a browser that allows scripts.</noscript>
<script id="data" type="application/json">{data}</script>
<script>{script}</script>
</body>
</html>
"#,
        script_hash = hash(&script),
        style_hash = hash(STYLE),
        title = escape(title),
        // Without `<`, no string can end the block or open a comment in it.
        data = serde_json::to_string(data)?.replace('<', "\\u003c"),
    )?;
    out.flush()
}

/// Text as the content of an HTML or XML element.
pub(crate) fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(char::is_control, " ")
}

/// The page's arrays of doubles, in base64. Equal ones, as times mostly are, are stored once.
#[derive(Default)]
pub(crate) struct Arrays {
    indices: HashMap<String, usize>,
}

/// A series on the page: `times` and `values` index the [`Arrays`].
#[derive(Serialize)]
pub(crate) struct Packed {
    times: usize,
    values: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    texts: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub thinned: bool,
}

/// A column and its series.
#[derive(Serialize)]
pub(crate) struct Variable {
    #[serde(flatten)]
    pub column: Column,
    #[serde(flatten)]
    pub series: Packed,
}

impl Arrays {
    /// Stores at most `budget` points of `track`.
    pub fn pack(&mut self, track: &Track, budget: usize) -> Packed {
        let mut track = track.clone();
        track.thin(budget);
        self.store_track(track)
    }

    pub fn store_track(&mut self, track: Track) -> Packed {
        let points = &track.series.points;
        Packed {
            times: self.store(points.iter().map(|point| point.time)),
            values: self.store(points.iter().map(|point| point.value)),
            thinned: track.series.is_thinned(),
            texts: track.texts,
        }
    }

    pub fn store(&mut self, numbers: impl Iterator<Item = f64>) -> usize {
        let bytes: Vec<u8> = numbers.flat_map(f64::to_le_bytes).collect();
        let next = self.indices.len();
        *(self.indices.entry(BASE64_STANDARD.encode(bytes))).or_insert(next)
    }
}

impl Serialize for Arrays {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut arrays: Vec<_> = self.indices.iter().collect();
        arrays.sort_unstable_by_key(|&(_, index)| index);
        serializer.collect_seq(arrays.into_iter().map(|(array, _)| array))
    }
}
