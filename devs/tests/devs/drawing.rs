//! What an editor is given: every element that is written, whatever its mistakes.

use fmi_master_devs::Drawing;
use fmi_system::Source;
use serde_json::{Value, json};

use crate::{check, example};

fn drawing(source: &str) -> Value {
    json!(Drawing::of(&Source::new("model.devs.toml", source)))
}

fn model<'a>(drawing: &'a Value, name: &str) -> &'a Value {
    let mut models = drawing["models"].as_array().unwrap().iter();
    models.find(|model| model["name"] == name).unwrap()
}

/// The groups of a model's diagram, as their class and trace ID.
fn groups(model: &Value) -> Vec<String> {
    let svg = roxmltree::Document::parse(model["diagram"]["Ok"]["svg"].as_str().unwrap()).unwrap();
    let group = |node: roxmltree::Node| {
        Some([node.attribute("class")?, node.attribute("data-id")?].join(" "))
    };
    svg.descendants().filter_map(group).collect()
}

#[test]
fn elements_have_their_trace_ids_and_their_places_in_the_file() {
    let bank = drawing(&example("bank.devs.toml"));
    let teller = model(&bank, "Teller");
    let finish = &teller["transitions"][1];
    assert_eq!(finish["id"], "AM3.TY1");
    assert_eq!(finish["path"], json!(["atomic", "Teller", "internal", 0]));
    assert_eq!(teller["variables"][1]["notation"], "served:int = 0");
    assert_eq!(teller["inputs"][0]["takes"], json!(["Job"]));
    assert_eq!(
        model(&bank, "Street")["inputs"][0]["takes"],
        json!(["event", "bool", "int", "real", "Job"])
    );
    let coupling = &model(&bank, "Bank")["couplings"][3];
    assert_eq!(coupling["path"], json!(["coupled", "Bank", "couplings", 3]));
    assert_eq!(coupling["to"]["part"], Value::Null);
}

#[test]
fn a_mistake_hides_nothing_and_is_found_as_by_the_check() {
    let source = example("bank.devs.toml");
    let whole = drawing(&source);
    for (sound, faulty) in [
        ("served >= 0", "served >="),
        ("job = msg;", "job = mgs;"),
        ("initial = \"FREE\"", ""),
        ("[messages.Job]", "[enums]\nNone = []\n[messages.Job]"),
        ("t = \"Teller\"", "t = { model = \"Teller\", count = 0 }"),
        ("wait = 0.0,", "wait = \"x\","),
        ("top = \"Day\"", "top = Day"),
        ("\"!jobs.is_empty()\", to", "\"true\", to"),
    ] {
        let source = source.replacen(sound, faulty, 1);
        let damaged = drawing(&source);
        for name in ["Day", "Bank", "Queue", "Teller"] {
            let [whole, damaged] = [&whole, &damaged].map(|it| groups(model(it, name)));
            assert_eq!(whole, damaged, "{name} with {faulty}");
        }
        let findings = Drawing::of(&Source::new("model.devs.toml", &source)).findings;
        assert!(!findings.is_empty(), "{faulty}");
        assert_eq!(findings.to_string(), check(&source).1);
    }
}

#[test]
fn a_phase_that_is_only_named_is_drawn_as_undeclared() {
    let bank = drawing(&example("bank.devs.toml").replace("to = \"BUSY\"", "to = \"BSUY\""));
    let groups = groups(model(&bank, "Teller"));
    assert!(groups.contains(&"phase undeclared ".into()), "{groups:?}");
    assert!(groups.contains(&"transition AM3.TX1".into()), "{groups:?}");
}

#[test]
fn any_name_stays_text() {
    let odd = drawing("[atomic.A]\nphases.\"\\\"><g data-id='x' class='y'/>\\u0000\" = {}");
    assert_eq!(groups(model(&odd, "A")), ["model AM1", "phase AM1.SP1"]);
}

#[test]
fn an_empty_file_and_empty_models_have_drawings() {
    assert_eq!(drawing("")["models"], json!([]));
    let empty = drawing("[atomic.A]\n[coupled.C]");
    assert_eq!(groups(model(&empty, "A")), ["model AM1"]);
    assert_eq!(
        groups(model(&empty, "C")),
        ["model CM1", "footnote CM1.PL1"]
    );
}
