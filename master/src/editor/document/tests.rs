use std::fs;

use serde_json::{Value, json};

use super::{Data, Document, Edit, KeyPath, Step, path_at, rewrite};

const SYSTEM: &str = r#"# A loop.

[experiment]
stop-time = 10   # seconds

# The models

# The mass.
[models.plant]
fmu = 'plant.fmu'
start-values = { m = 1.0, body.k = 1e3 }

[models.pi]
fmu = "pi.fmu"

[models.pi.start-values]
r = 1_000

[[connections]]
from = "plant.x"
to = "pi.x"

# Back again.
[[connections]]
from = "pi.F"
to = "plant.F"
# The end.
"#;

const DEVS: &str = r#"[atomic.Door]
phases.SHUT = {}   # at rest
initial = "SHUT"
phases.OPEN.advance = 2.5
internal = [  # in order
    { from = "OPEN", to = "SHUT" },  # by itself

    # Faults

    # It jams.
    { from = "OPEN", to = "OPEN" }   # rarely
]
state = {
    count = 0,
    sizes = [1, 2, 3],
}
"#;

fn edited(text: &str, edits: Value) -> String {
    // Through text, an object's keys would be sorted, so the cases give them in that order.
    rewrite(text, &serde_json::from_value::<Vec<Edit>>(edits).unwrap()).unwrap()
}

#[track_caller]
fn assert_edit(text: &str, edit: Value, old: &str, new: &str) {
    assert!(text.contains(old));
    let expected = text.replacen(old, new, 1);
    assert_eq!(edited(text, json!([edit])), expected);
    let [text, expected] = [text, &expected].map(|it| it.replace('\n', "\r\n"));
    assert_eq!(edited(&text, json!([edit])), expected);
}

#[test]
fn setting_a_value_changes_only_its_line() {
    let set = |path: Value, value: Value| json!({ "op": "set", "path": path, "value": value });
    let values = |name| json!(["models", "plant", "start-values", name]);
    for (edit, old, new) in [
        (
            set(
                json!(["experiment", "stop-time"]),
                json!({ "$toml": "2.0" }),
            ),
            "10 ",
            "2.0 ",
        ),
        (
            set(json!(["experiment", "step-size"]), json!(0.5)),
            "seconds\n",
            "seconds\nstep-size = 0.5\n",
        ),
        (set(values("d"), json!(true)), "1e3 }", "1e3, d = true }"),
        (
            set(values("a.b"), json!("x")),
            "1e3 }",
            "1e3, \"a.b\" = \"x\" }",
        ),
        (
            set(json!(["models", "plant", "fmu"]), json!("plant.fmu")),
            "",
            "",
        ),
        (
            set(
                json!(["connections", 0]),
                json!({ "from": "plant.v", "to": "pi.x" }),
            ),
            "plant.x",
            "plant.v",
        ),
    ] {
        assert_edit(SYSTEM, edit, old, new);
    }
    assert_edit("a = 1\nb = 2", set(json!(["a"]), json!(3)), "1", "3");
    let advance = json!(["atomic", "Door", "phases", "OPEN", "advance"]);
    assert_edit(DEVS, set(advance, json!(3)), "2.5", "3");
    let state = json!(["atomic", "Door", "state", "open"]);
    assert_edit(
        DEVS,
        set(state, json!(false)),
        "3],\n",
        "3],\n    open = false,\n",
    );
}

#[test]
fn new_tables_stand_with_their_kind() {
    let model =
        json!({ "op": "set", "path": ["models", "b"], "value": { "fmu": "b.fmu" }, "headers": 2 });
    assert_edit(
        SYSTEM,
        model.clone(),
        "1_000\n",
        "1_000\n\n[models.b]\nfmu = \"b.fmu\"\n",
    );
    let wire =
        json!({ "op": "insert", "path": ["connections"], "value": { "to": "b.u" }, "headers": 1 });
    assert_edit(
        SYSTEM,
        wire.clone(),
        "# The end",
        "\n[[connections]]\nto = \"b.u\"\n# The end",
    );
    let stop = json!({ "op": "set", "path": ["experiment", "stop-time"], "value": 1, "headers": 1, "before": ["models"] });
    let text = edited(&edited("# Mine.\n\n", json!([model, wire])), json!([stop]));
    assert_eq!(
        text,
        "# Mine.\n\n[experiment]\nstop-time = 1\n\n[models.b]\nfmu = \"b.fmu\"\n\n[[connections]]\nto = \"b.u\"\n"
    );
}

#[test]
fn removing_takes_only_the_comments_that_touch_the_item() {
    let remove = |path: Value| json!({ "op": "remove", "path": path });
    let plant = "# The mass.\n[models.plant]\nfmu = 'plant.fmu'\nstart-values = { m = 1.0, body.k = 1e3 }\n\n";
    for (path, old, new) in [
        (json!(["models", "plant"]), plant, ""),
        (
            json!(["experiment"]),
            "[experiment]\nstop-time = 10   # seconds\n\n",
            "",
        ),
        (
            json!(["models", "plant", "start-values", "body"]),
            ", body.k = 1e3",
            "",
        ),
        (
            json!(["connections", 0]),
            "[[connections]]\nfrom = \"plant.x\"\nto = \"pi.x\"\n\n",
            "",
        ),
    ] {
        assert_edit(SYSTEM, remove(path), old, new);
    }
    let first = "    { from = \"OPEN\", to = \"SHUT\" },  # by itself\n";
    assert_edit(
        DEVS,
        remove(json!(["atomic", "Door", "internal", 0])),
        first,
        "",
    );
    let pairs = "[a]\nx = 1\n\n# Others\n\n# Why y.\ny = 2\nz = 3\n";
    assert_edit(pairs, remove(json!(["a", "y"])), "# Why y.\ny = 2\n", "");
    assert_edit(
        "a.b.c = 1\n",
        remove(json!(["a", "b", "c"])),
        "a.b.c = 1",
        "a.b = {}",
    );
}

#[test]
fn the_items_of_an_array_keep_their_lines_and_comments() {
    let path = json!(["atomic", "Door", "internal"]);
    let insert = json!({ "op": "insert", "path": path, "value": { "to": "X" } });
    assert_edit(
        DEVS,
        insert,
        " }   # rarely\n",
        " },   # rarely\n    { to = \"X\" }\n",
    );
    let first = json!({ "op": "insert", "path": ["a"], "value": 0, "index": 0 });
    assert_edit("a = [1, 2]\n", first, "[1", "[0, 1");
    let shift = json!({ "op": "move", "path": ["a", 0], "to": 1 });
    assert_edit(
        "a = [\n  1, # one\n  2, # two\n]\n",
        shift,
        "1, # one\n  2, # two",
        "2, # two\n  1, # one",
    );
}

#[test]
fn renaming_keeps_the_place_and_refuses_a_name_that_is_taken() {
    let rename = |to| json!([{ "op": "rename", "path": ["models", "pi"], "to": to }]);
    assert_eq!(
        edited(SYSTEM, rename("p i")),
        SYSTEM.replace("[models.pi", "[models.\"p i\"")
    );
    let taken: Vec<Edit> = serde_json::from_value(rename("plant")).unwrap();
    assert_eq!(
        rewrite(SYSTEM, &taken).unwrap_err(),
        "the name `plant` is taken"
    );
}

#[test]
fn an_offset_leads_to_its_item() {
    for (text, needle, path) in [
        (
            SYSTEM,
            "1e3",
            json!(["models", "plant", "start-values", "body", "k"]),
        ),
        (SYSTEM, "pi]", json!(["models", "pi"])),
        (SYSTEM, "[models.plant", json!(["models", "plant"])),
        (SYSTEM, "plant.F", json!(["connections", 1, "to"])),
        (SYSTEM, "[[connections", json!(["connections", 0])),
        (
            DEVS,
            "{ from = \"OPEN\", to = \"OPEN",
            json!(["atomic", "Door", "internal", 1]),
        ),
        (
            DEVS,
            "OPEN.advance",
            json!(["atomic", "Door", "phases", "OPEN"]),
        ),
    ] {
        let document = toml_edit::Document::parse(text).unwrap();
        let found = path_at(document.as_item(), text.find(needle).unwrap());
        assert_eq!(json!(found), path, "{needle}");
    }
}

fn values_of(text: &str) -> Value {
    json!(Data::of(
        text.parse::<toml_edit::DocumentMut>().unwrap().as_item()
    ))
}

fn pointer(path: &[Step]) -> String {
    let steps = path.iter().map(|step| match step {
        Step::Index(index) => format!("/{index}"),
        Step::Key(key) => format!("/{key}"),
    });
    steps.collect()
}

/// A random edit, which it also makes to the plain values.
fn random_edit(random: &mut fastrand::Rng, root: &mut Value) -> Value {
    let mut path = KeyPath::new();
    loop {
        let step = match root.pointer(&pointer(&path)).unwrap() {
            Value::Array(items) => random.choice(0..items.len()).map(Step::Index),
            Value::Object(table) if !table.contains_key("$toml") => {
                random.choice(table.keys()).map(|key| key.as_str().into())
            }
            _ => None,
        };
        match step.filter(|_| path.is_empty() || random.u8(..4) > 0) {
            Some(step) => path.push(step),
            None => break,
        }
    }
    let samples = [
        json!(7),
        json!("é \"\n#"),
        json!({ "$toml": "1e-3" }),
        json!([1, 2]),
        json!({ "a": { "b": true } }),
    ];
    let value = random.choice(samples).unwrap();
    let table = json!({ "n": value });
    let (name, headers) = (format!("k {}", random.u32(..)), random.usize(..5));
    let own = root.pointer_mut(&pointer(&path)).unwrap();
    match own {
        Value::Array(items) if random.bool() => {
            let index = random.usize(..=items.len());
            items.insert(index, table.clone());
            return json!({ "op": "insert", "path": path, "value": table, "index": index });
        }
        Value::Object(keys) if path.is_empty() || !keys.contains_key("$toml") && random.bool() => {
            let before = Vec::from_iter(random.choice(keys.keys()).cloned());
            keys.insert(name.clone(), table);
            path.extend([name.as_str().into(), "n".into()]);
            return json!({ "op": "set", "path": path, "value": value, "headers": headers, "before": before });
        }
        _ => {}
    }
    let (last, above) = path.split_last().unwrap();
    match (
        root.pointer_mut(&pointer(above)).unwrap(),
        last,
        random.u8(..4),
    ) {
        (Value::Object(keys), Step::Key(key), 0) => {
            keys.remove(key);
            json!({ "op": "remove", "path": path })
        }
        (Value::Object(keys), Step::Key(key), 1) => {
            let moved = keys.remove(key).unwrap();
            keys.insert(name.clone(), moved);
            json!({ "op": "rename", "path": path, "to": name })
        }
        (Value::Object(keys), Step::Key(key), _) => {
            // An array under headers holds only tables.
            let value = if value.is_array() && keys[key].is_array() {
                table
            } else {
                value
            };
            keys[key] = value.clone();
            json!({ "op": "set", "path": path, "value": value })
        }
        (Value::Array(items), &Step::Index(index), 0) if items.len() > 1 => {
            items.remove(index);
            json!({ "op": "remove", "path": path })
        }
        (Value::Array(items), &Step::Index(index), _) => {
            let (to, moved) = (random.usize(..items.len()), items.remove(index));
            items.insert(to, moved);
            json!({ "op": "move", "path": path, "to": to })
        }
        _ => unreachable!("a step fits its parent"),
    }
}

#[test]
fn any_edits_mean_what_they_say_and_undone_give_back_the_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.toml");
    let utf_16 = format!("\u{feff}{DEVS}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let windows = format!("\u{feff}{}", SYSTEM.trim_end().replace('\n', "\r\n"));
    let mixed = DEVS.replacen('\n', "\r\n", 3);
    let files = [
        SYSTEM.into(),
        DEVS.into(),
        windows.into(),
        mixed.into(),
        utf_16,
        Vec::new(),
    ];
    for seed in 0..90 {
        let (mut random, bytes) = (
            fastrand::Rng::with_seed(seed),
            &files[seed as usize % files.len()],
        );
        fs::write(&path, bytes).unwrap();
        let mut document = Document::open(&path).unwrap();
        let mut texts = vec![document.history.text().to_owned()];
        for _ in 0..12 {
            let old = document.history.text().to_owned();
            let mut expected = values_of(&old);
            let edits = json!(Vec::from_iter(
                (0..random.usize(1..3)).map(|_| random_edit(&mut random, &mut expected))
            ));
            let done = document.edit(&serde_json::from_value::<Vec<Edit>>(edits.clone()).unwrap());
            assert_eq!(done, Ok(()), "seed {seed}: {edits} in\n{old}");
            let new = document.history.text();
            assert_eq!(values_of(new), expected, "seed {seed}: {edits} in\n{old}");
            texts.extend((new != old).then(|| new.to_owned()));
            if texts.len() > 1 && random.u8(..5) == 0 {
                document.history.undo();
                texts.pop();
            }
        }
        document.save().unwrap();
        for text in texts.iter().rev() {
            assert_eq!(document.history.text(), text, "seed {seed}");
            document.history.undo();
        }
        document.save().unwrap();
        assert_eq!(fs::read(&path).unwrap(), *bytes, "seed {seed}");
        texts[1..].iter().for_each(|_| document.history.redo());
        assert_eq!(
            document.history.text(),
            texts.last().unwrap(),
            "seed {seed}"
        );
    }
}
