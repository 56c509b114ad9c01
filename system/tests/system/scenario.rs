use fmi_sys::Value;
use fmi_system::{Action, Diagnostics, Scenario, read_scenario};

use crate::folder::{Folder, assert_mistakes};
use crate::toml::TWO_MODELS;

fn read(text: &str) -> Result<Scenario, Diagnostics> {
    let folder = Folder::new();
    let system = folder.load("s.toml", TWO_MODELS);
    read_scenario(&folder.write("scenario", text), &system)
}

#[test]
fn json_and_yaml_say_the_same() {
    let json = "{\n\t\"description\":\"é \\u00e9 \\ud83d\\udd27\",\n\t\"defaults\": {\"model\":\"b\", \"action\": \"override\"},\n\t\"events\": [
        {\"time\": 1, \"variable\": \"gear\", \"value\": \"high\"},
        {\"time\": 2e0, \"model\": \"a\", \"variable\": \"y\", \"action\": \"bias\", \"value\": -0.5},
        {\"time\": 3, \"variable\": \"gear\", \"action\": \"reset\"}],\n\t\"end\": 4\n}";
    let yaml = "---\ndefaults:\n  model: b # the second\n  action: override\nend: 4\nevents:
  - { time: 1, variable: gear, value: 5 }
  - time: 2\n    model: a\n    variable: y\n    action: bias\n    value: -0.5
  - { time: 3, variable: gear, action: reset }";
    let scenario = read(json).unwrap();
    assert_eq!(scenario, read(yaml).unwrap());
    let events = scenario
        .events
        .into_iter()
        .map(|it| (it.time, it.port.model, it.action));
    let expected = [
        (1.0, 1, Action::Override(Value::Integer(5))),
        (2.0, 0, Action::Bias(-0.5)),
        (3.0, 1, Action::Reset),
    ];
    assert_eq!(
        (Vec::from_iter(events), scenario.end),
        (expected.into(), Some(4.0))
    );
}

#[test]
fn each_mistake_is_shown_at_its_line() {
    for (event, reason) in [
        ("variable: u, value: 1", "no `time`"),
        ("time: 1, variable: u", "no `value`"),
        ("time: 1, variable: u, valeu: 1", "did you mean `value`?"),
        (
            "time: 1, variable: lable, value: 1",
            "did you mean `label`?",
        ),
        ("time: 1, model: c, variable: u, value: 1", "no model `c`"),
        (
            "time: 1, variable: h, value: 1",
            "only inputs, parameters and outputs",
        ),
        ("time: 1, variable: u, value: fast", "not a number"),
        (
            "time: 1, variable: n, action: bias, value: 0.5",
            "not a whole number",
        ),
        (
            "time: 1, variable: on, action: bias, value: 1",
            "of type Boolean",
        ),
        (
            "time: 1, variable: u, action: set, value: 1",
            "override, bias, reset",
        ),
        ("time: 1, time: 2", "given twice"),
        ("time: *anchor", "alias"),
        ("time: ]", "neither JSON nor YAML"),
    ] {
        let text = format!(
            "defaults: &anchor {{ model: a, action: override }} # ééééééééééééééééééééééééééééééé\nevents:\n- {{ {event} }}"
        );
        assert_mistakes(&read(&text).unwrap_err(), &[(3, reason)]);
    }
    assert_mistakes(&read("end: 1").unwrap_err(), &[(1, "no list of `events`")]);
    assert_mistakes(&read(&"- ".repeat(1000)).unwrap_err(), &[(1, "limit")]);
}
