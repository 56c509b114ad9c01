//! Published descriptions, against what FMPy reads from them. The corpus lies outside the project.

use crate::probe::{Probe, XML};
use fmi_master_sys::Fmu;
use serde_json::{Map, Value, json};
use std::{fs, path::Path};

fn tally(variables: &[Value], key: &str) -> Value {
    let mut counts = json!({});
    for variable in variables {
        let count = &mut counts[variable[key].as_str().unwrap()];
        *count = json!(count.as_u64().unwrap_or(0) + 1);
    }
    counts
}

#[test]
#[ignore = "needs the corpus of published descriptions"]
fn info_agrees_with_fmpy() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus");
    let expected = fs::read(corpus.join("expected.json")).unwrap();
    for (file, expected) in serde_json::from_slice::<Map<String, Value>>(&expected).unwrap() {
        let xml = fs::read(corpus.join("model-descriptions").join(&file)).unwrap();
        let opened = Fmu::open(&Probe::of(&[(XML, &xml)]).path);
        let fmu = opened.unwrap_or_else(|error| panic!("{file}: {error}"));
        let mut info: Value = serde_json::from_str(&fmu.info_json()).unwrap();
        let variables = info["variables"].as_array().unwrap().clone();
        info["variableCount"] = variables.len().into();
        info["byCausality"] = tally(&variables, "causality");
        info["byType"] = tally(&variables, "type");
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(&info[key], value, "{key} of {file}");
        }
    }
}
