//! The editor's server, called as its page calls it. `scripts/editor_test.py` tests the page.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::common::{Folder, MASTER, Running, eventually};

const LOOP: &str = r#"# A loop.
[models.a]
fmu = "gain.fmu"

[models.b]
fmu = "gain.fmu"
start-values = { k = 2 }  # doubled

[[connections]]
from = "a.y"
to = "b.u"
gain = 0.5
"#;

struct Editor {
    #[cfg_attr(not(unix), expect(dead_code, reason = "dropping it ends the server"))]
    server: Running,
    host: String,
    token: String,
}

impl Editor {
    fn start(folder: &Folder, file: &str) -> Editor {
        let server = folder.start(MASTER, &format!("edit {file} --no-browser"));
        let first_line = || Some(server.stdout().split_once('\n')?.0.to_owned());
        let address = eventually("the address", first_line);
        let (host, token) = address
            .strip_prefix("http://")
            .unwrap()
            .split_once('/')
            .unwrap();
        Editor {
            host: host.into(),
            token: token.into(),
            server,
        }
    }

    /// The status and the body of the answer.
    fn send(&self, request: &str, headers: &str, body: &[u8]) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let length = body.len();
        let head = format!(
            "{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
        );
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        (
            answer[9..12].parse().unwrap(),
            answer.split_once("\r\n\r\n").unwrap().1.into(),
        )
    }

    fn post(&self, name: &str, body: &[u8]) -> Result<Value, String> {
        let request = format!("POST /{}api/{name}", self.token);
        match self.send(&request, &format!("Host: {}", self.host), body) {
            (200, body) => Ok(serde_json::from_str(&body).unwrap()),
            (_, message) => Err(message),
        }
    }

    fn state(&self) -> Value {
        self.post("state", b"").unwrap()
    }

    fn change(&self, name: &str, edits: Value) -> Result<Value, String> {
        let body = json!({ "revision": self.state()["revision"], "edits": edits });
        self.post(name, body.to_string().as_bytes())
    }

    fn set(&self, path: Value, value: Value) -> Value {
        let edits = json!([{ "op": "set", "path": path, "value": value }]);
        self.change("edit", edits).unwrap()
    }

    fn set_gain(&self, gain: f64) -> Value {
        self.set(json!(["connections", 0, "gain"]), json!(gain))
    }

    fn save(&self) -> Result<Value, String> {
        self.change("save", json!([]))
    }
}

fn folder_with_loop() -> Folder {
    let folder = Folder::with(&["gain"]);
    folder.write("system.toml", LOOP);
    folder
}

/// The severity and the path of each finding.
fn findings(state: &Value) -> Value {
    let all = state["findings"].as_array().unwrap().iter();
    all.map(|it| json!([it["severity"], it["path"]])).collect()
}

#[test]
fn only_its_own_page_with_the_token_is_served() {
    let folder = folder_with_loop();
    let editor = Editor::start(&folder, "");
    let Editor { host, token, .. } = &editor;
    assert!(host.starts_with("127.0.0.1:"));
    let (own, other) = (
        format!("Host: {host}"),
        host.replace("127.0.0.1", "other.invalid"),
    );
    for (path, headers, status) in [
        (format!("/{token}"), own.clone(), 200),
        (
            format!("/{token}api/state"),
            format!("{own}\r\nOrigin: http://{host}"),
            200,
        ),
        (
            format!("/{token}"),
            own.replace("127.0.0.1", "localhost"),
            200,
        ),
        ("/".into(), own.clone(), 403),
        ("/api/state".into(), own.clone(), 403),
        (format!("/{}/api/state", "0".repeat(32)), own.clone(), 403),
        (format!("/{token}api/state"), format!("Host: {other}"), 403),
        (
            format!("/{token}api/state"),
            format!("{own}\r\nOrigin: http://{other}"),
            403,
        ),
        (
            format!("/{token}api/state"),
            format!("{own}\r\nOrigin: null"),
            403,
        ),
        (format!("/{token}api/save"), own.clone(), 404),
        (format!("/{token}system.toml"), own.clone(), 404),
    ] {
        assert_eq!(
            editor.send(&format!("GET {path}"), &headers, b"").0,
            status,
            "{path} {headers}"
        );
    }
    assert_ne!(Editor::start(&folder, "").token, *token);
}

#[test]
fn it_reaches_only_its_folder_and_what_the_system_names() {
    let folder = Folder::with(&[]);
    folder.master("example thermostat --output-dir .").ok();
    fs::create_dir(folder.path("inner")).unwrap();
    folder.write(
        "inner/a.toml",
        "[models.room]\ndevs = '../room.devs.toml'\n",
    );
    #[cfg(unix)]
    std::os::unix::fs::symlink("../system.toml", folder.path("inner/link.toml")).unwrap();
    let editor = Editor::start(&folder, "inner/a.toml");
    assert_eq!(findings(&editor.state()), json!([]));
    let open = |file: &str| editor.post(&format!("state?file={file}"), b"");
    assert_eq!(open("../room.devs.toml").unwrap()["kind"], "devs");
    let absolute = folder.path("system.toml").display().to_string();
    let outside = [
        "../thermostat.devs.toml",
        "../system.toml",
        "../new.toml",
        &absolute,
    ];
    for file in outside.into_iter().chain(cfg!(unix).then_some("link.toml")) {
        assert!(
            open(file)
                .unwrap_err()
                .contains("not in the editor's folder"),
            "{file}"
        );
    }

    let upload = |name: &str, bytes: &[u8]| editor.post(&format!("upload?name={name}"), bytes);
    assert_eq!(upload("m.fmu", b"one").unwrap(), "m.fmu");
    assert_eq!(upload("m.fmu", b"one").unwrap(), "m.fmu");
    assert_eq!(upload("m.fmu", b"two").unwrap(), "m-2.fmu");
    assert_eq!(folder.read("inner/m.fmu"), "one");
    assert!(upload("../m.fmu", b"").is_err() && upload("notes.txt", b"").is_err());
}

#[test]
fn a_change_on_disk_is_followed_or_else_never_overwritten() {
    let folder = folder_with_loop();
    let editor = Editor::start(&folder, "system.toml");
    let with_gain = |gain| LOOP.replace("0.5", gain);
    let stale =
        json!({ "revision": editor.state()["revision"], "edits": [{ "op": "text", "text": "" }] });
    folder.write("system.toml", with_gain("1.5"));
    assert_eq!(editor.state()["text"], with_gain("1.5"));
    assert!(editor.post("edit", stale.to_string().as_bytes()).is_err());

    editor.set_gain(2.5);
    folder.write("system.toml", with_gain("3.5"));
    assert!(editor.save().unwrap_err().contains("has changed on disk"));
    assert_eq!(folder.read("system.toml"), with_gain("3.5"));
    assert_eq!(editor.post("save-copy", b"").unwrap(), "system-copy.toml");
    assert_eq!(folder.read("system-copy.toml"), with_gain("2.5"));

    assert_eq!(
        editor.change("reload", json!([])).unwrap()["text"],
        with_gain("3.5")
    );
    editor.change("undo", json!([])).unwrap();
    assert_eq!(editor.save().unwrap()["isSaved"], true);
    assert_eq!(folder.read("system.toml"), with_gain("2.5"));
}

#[cfg(unix)]
#[test]
fn saving_keeps_links_and_permissions_and_ending_keeps_the_edits() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = folder_with_loop();
    let real = folder.path("system.toml");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("system.toml", folder.path("link.toml")).unwrap();
    let mut reader = fs::File::open(&real).unwrap();
    let editor = Editor::start(&folder, "link.toml");
    editor.set_gain(1.5);
    editor.save().unwrap();
    assert_eq!(folder.read("system.toml"), LOOP.replace("0.5", "1.5"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    // Whoever was reading it still has the whole of the old text.
    assert_eq!(std::io::read_to_string(&mut reader).unwrap(), LOOP);

    editor.set_gain(2.5);
    editor.server.signal(rustix::process::Signal::INT);
    editor.server.wait().expect(0, &["link-unsaved.toml"]);
    assert_eq!(folder.read("link-unsaved.toml"), LOOP.replace("0.5", "2.5"));
}

#[test]
fn findings_are_at_their_items() {
    let folder = folder_with_loop();
    let editor = Editor::start(&folder, "system.toml");
    assert_eq!(editor.state()["view"]["wires"]["0"]["delay"], "1 step late");
    let back = json!([{ "op": "insert", "path": ["connections"], "value": { "from": "b.y", "to": "a.u" } }]);
    let state = editor.change("edit", back).unwrap();
    assert_eq!(findings(&state), json!([["warning", ["connections", 0]]]));
    assert_eq!(state["findings"][0]["related"], json!([["connections", 1]]));
    let state = editor.set(json!(["experiment", "algorithm"]), json!("implicit"));
    assert_eq!(findings(&state), json!([["note", ["connections", 0]]]));

    let (value, file) = (
        json!(["models", "b", "start-values", "k"]),
        json!(["models", "a", "fmu"]),
    );
    editor.set(value.clone(), json!("two"));
    let state = editor.set(file.clone(), json!("late.fmu"));
    assert_eq!(findings(&state), json!([["error", file], ["error", value]]));
    folder.write("late.fmu", fmus::archive("gain"));
    assert_eq!(findings(&editor.state())[0], json!(["error", value]));
}

#[test]
fn a_file_that_is_not_toml_or_not_text_opens_and_is_not_harmed() {
    let folder = folder_with_loop();
    folder.write("system.toml", LOOP.replace("\"b.u\"", "b.u"));
    let editor = Editor::start(&folder, "system.toml");
    let state = editor.state();
    assert_eq!(
        (&state["data"], &state["findings"][0]["line"]),
        (&json!(null), &json!(11))
    );
    let corrected = editor.change("edit", json!([{ "op": "text", "text": LOOP }]));
    assert_eq!(findings(&corrected.unwrap()), json!([]));

    let latin = [b"# \xe9\n", LOOP.as_bytes()].concat();
    folder.write("latin.toml", &latin);
    let editor = Editor::start(&folder, "latin.toml");
    assert_eq!(editor.state()["isReadOnly"], true);
    editor.save().unwrap();
    assert_eq!(fs::read(folder.path("latin.toml")).unwrap(), latin);
    folder
        .master("edit nowhere/a.toml")
        .expect(2, &["there is no folder"]);
    folder
        .master("edit notes.txt")
        .expect(2, &["cannot tell what kind"]);
}

#[test]
fn a_system_gives_the_same_results_as_ssp_and_as_toml_again() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let folder = Folder::with(&["gain", "mixer"]);
    let mixer = r#"
[models.mixer]
fmu = "mixer.fmu"
step-size = 0.2
start-values = { level1 = "high", string1 = "<a & b>", boolean1 = true, integer1 = -3 }

[[connections]]
from = "b.y"
to = "mixer.real1"
offset = 1e-7

[experiment]
step-size = 0.1

[models.a.start-values]
u = 0.30000000000000004
"#;
    folder.write("system.toml", format!("{LOOP}{mixer}"));
    let editor = Editor::start(&folder, "system.toml");
    let exported = editor.post("system/export", b"[]").unwrap();
    let archive = BASE64_STANDARD.decode(exported["archive"].as_str().unwrap());
    folder.write("copy.ssp", archive.unwrap());
    assert_eq!(
        editor.post("system/convert?file=copy.ssp", b"").unwrap(),
        "copy.toml"
    );
    let result = |file| folder.master(&format!("run {file}")).ok();
    assert_eq!(result("copy.ssp"), result("system.toml"));
    assert_eq!(result("copy.toml"), result("system.toml"));
}

#[test]
fn an_osp_system_that_toml_cannot_hold_is_shown_but_not_converted() {
    let folder = Folder::with(&["gain"]);
    let simulators =
        ["a", "b", "c"].map(|it| format!(r#"<Simulator name="{it}" source="gain.fmu"/>"#));
    let wire = |model, variable, signal| {
        format!(
            r#"<SignalConnection><Variable simulator="{model}" name="{variable}"/><Signal function="s" name="{signal}"/></SignalConnection>"#
        )
    };
    let wires = [
        wire("a", "y", "in[0]"),
        wire("b", "y", "in[1]"),
        wire("c", "u", "out"),
    ];
    let (simulators, wires) = (simulators.concat(), wires.concat());
    folder.write(
        "OspSystemStructure.xml",
        format!(r#"<OspSystemStructure version="0.1"><Simulators>{simulators}</Simulators><Functions><Sum name="s" inputCount="2"/></Functions><Connections>{wires}</Connections></OspSystemStructure>"#),
    );
    let editor = Editor::start(&folder, "");
    let state = editor.state();
    assert_eq!(findings(&state), json!([]));
    assert_eq!(state["data"]["connections"][1]["from"], "b.y");
    assert!(
        editor
            .post("system/convert", b"")
            .unwrap_err()
            .contains("a sum")
    );
}
