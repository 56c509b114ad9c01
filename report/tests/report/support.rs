//! Builds inputs, and reads a page as its script does.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use fmi_report::{Column, Kind, Run, Traces, write_report};
use serde_json::Value;

pub const HOSTILE: &str = "</script></title><img src=x onerror=alert(1)><!--<script>\"'&amp;";

pub fn column(name: &str, unit: &str, kind: Kind) -> Column {
    Column {
        name: name.into(),
        unit: (!unit.is_empty()).then(|| unit.into()),
        kind,
    }
}

/// Repeatable noise from -1 to 1.
pub fn noise(mut state: u64) -> impl FnMut() -> f64 {
    move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 11) as f64 / (1_u64 << 52) as f64 - 1.0
    }
}

pub fn keep(name: &str, content: &str) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("report");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(name), content).unwrap();
}

pub struct Page {
    pub html: String,
    pub data: Value,
}

impl Page {
    pub fn read(bytes: Vec<u8>) -> Self {
        let html = String::from_utf8(bytes).unwrap();
        let (_, rest) = html.split_once(r#"type="application/json">"#).unwrap();
        let data = serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap();
        Self { html, data }
    }

    pub fn of(run: &Run, traces: &Traces) -> Self {
        let mut bytes = Vec::new();
        write_report(&mut bytes, run, traces).unwrap();
        Self::read(bytes)
    }

    pub fn points(&self, series: &Value) -> Vec<(f64, f64)> {
        let [times, values] = ["times", "values"].map(|key| {
            let text = &self.data["arrays"][series[key].as_u64().unwrap() as usize];
            let bytes = BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap();
            let numbers = bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes);
            numbers.collect::<Vec<_>>()
        });
        assert_eq!(times.len(), values.len());
        times.into_iter().zip(values).collect()
    }

    pub fn variable(&self, index: usize) -> Vec<(f64, f64)> {
        self.points(&self.data["variables"][index])
    }

    pub fn texts(&self, index: usize) -> Vec<(f64, &str)> {
        let texts = &self.data["variables"][index]["texts"];
        let text = |(time, number)| (time, texts[number as usize].as_str().unwrap());
        self.variable(index).into_iter().map(text).collect()
    }
}
