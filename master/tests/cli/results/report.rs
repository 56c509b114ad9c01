//! What real runs put on their pages.

use serde_json::{Value, json};

use crate::common::{Folder, NODE, SEGFAULT, free_domain};

/// The data that a page draws.
pub fn page(folder: &Folder, name: &str) -> Value {
    let html = folder.read(name);
    let (_, rest) = html.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn each(list: &Value, field: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].clone())
        .collect()
}

#[test]
fn a_ring_is_described_whole() {
    let folder = Folder::with(&["bouncingBall"]);
    let arguments =
        "ring --fmu bouncingBall.fmu --transport shm --start-value e=0.8 --report 'my page.html'";
    let csv = folder.master(arguments).ok();
    let page = page(&folder, "my page.html");
    let run = &page["run"];
    assert_eq!(page["rows"], csv.lines().count() - 1);
    assert_eq!(run["outcome"]["kind"], "done");
    assert!(run["command"].as_str().unwrap().ends_with(arguments));
    assert_eq!(each(&page["variables"], "unit"), json!(["m", "m", "m"]));
    assert_eq!(
        each(&run["bodies"], "z"),
        json!(["node1.h", "node2.h", "node3.h"])
    );
    assert_eq!(
        each(&run["connections"], "transport"),
        json!(["shm", "shm", "shm"])
    );
    assert!(run["models"][2]["computing"].as_f64() > Some(0.0));
    let sum = folder
        .command("sha256sum", "bouncingBall.fmu")
        .output()
        .unwrap()
        .stdout;
    assert_eq!(
        run["models"][0]["sha256"].as_str().unwrap().as_bytes(),
        &sum[..64]
    );
}

#[test]
fn the_replay_gets_its_columns_and_the_result_does_not() {
    let folder = Folder::with(&["bouncingBall"]);
    let run = "run bouncingBall.fmu --output-variable v";
    assert_eq!(
        folder.master(&format!("{run} --report run.html")).ok(),
        folder.master(run).ok()
    );
    let page = page(&folder, "run.html");
    assert_eq!(each(&page["variables"], "name"), json!(["v", "h"]));
    assert_eq!(each(&page["run"]["bodies"], "z"), json!(["h"]));
}

#[test]
fn a_failed_run_gets_its_page() {
    let folder = Folder::with(&["faulty", "tableBall"]);
    for (arguments, rows, cause) in [
        (
            "faulty.fmu --step-size 0.1 --start-value fault=segfault",
            6,
            SEGFAULT,
        ),
        (
            "tableBall.fmu --start-value direction=5",
            0,
            "direction must be 1 or -1",
        ),
    ] {
        folder
            .master(&format!("run {arguments} --report run.html"))
            .expect(1, &[cause]);
        let page = page(&folder, "run.html");
        assert_eq!(page["rows"], rows);
        assert!(
            page["run"]["outcome"]["detail"]
                .as_str()
                .unwrap()
                .contains(cause)
        );
    }
}

#[test]
fn a_page_has_the_fmus_warnings_and_the_estimate() {
    let folder = Folder::with(&["faulty"]);
    folder.master("run faulty.fmu --stop-time 1 --start-value fault=warning --estimate-error --report run.html").ok();
    let run = &page(&folder, "run.html")["run"];
    assert_eq!(
        run["messages"],
        json!(["faulty: Warning: injecting fault: warning"])
    );
    assert!(run["estimate"]["gist"].is_string());
}

#[test]
fn a_ring_node_gets_its_page_also_if_nobody_joins() {
    let (folder, (domain, _claim)) = (Folder::with(&["bouncingBall"]), free_domain());
    let node = |rest: &str| {
        folder.start(
            NODE,
            &format!("--fmu bouncingBall.fmu --transport shm --domain {domain} --nodes 2 {rest}"),
        )
    };
    node("--rank 2 --timeout 0.1 --report 2.html")
        .wait()
        .expect(1, &[]);
    assert_eq!(page(&folder, "2.html")["run"]["outcome"]["kind"], "failed");
    for node in [node("--rank 1"), node("--rank 2 --report 2.html")] {
        node.wait().ok();
    }
    let page = page(&folder, "2.html");
    assert_eq!(each(&page["variables"], "name"), json!(["node2.h"]));
    assert_eq!(page["run"]["outcome"]["kind"], "done");
}

#[test]
fn a_page_is_made_from_a_result_and_overwrites_no_input() {
    let folder = Folder::with(&[]);
    folder.master("example pi").ok();
    folder.master("run system.toml --output-file pi.csv").ok();
    folder.master("report pi.csv").ok();
    assert_eq!(
        page(&folder, "pi.html")["rows"],
        folder.read("pi.csv").lines().count() - 1
    );
    for arguments in [
        "report pi.csv --output-file ./pi.csv",
        "run system.toml --report plant.fmu",
        "run system.toml --report a --output-file tmp/../a",
    ] {
        folder
            .master(arguments)
            .expect(2, &["would be overwritten"]);
    }
}
