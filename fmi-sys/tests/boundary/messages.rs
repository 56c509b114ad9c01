//! The callbacks that an FMU is given.

use crate::probe::{DESCRIPTION, LIBRARY, Probe, XML, library, start, step};
use fmi_master_sys::Status;

fn after_a_step(code: &str) -> Probe {
    let probe = Probe::new(&format!("#define ON_STEP {code}"));
    step(&mut probe.started());
    probe
}

#[test]
fn arguments_are_formatted_at_any_length() {
    let probe = after_a_step(r#"SAY("%s %d %.2f 100%%\n", "a", -3, 0.5); SAY("%09000d", 1);"#);
    assert_eq!(
        probe.texts("said"),
        ["a -3 0.50 100%".into(), format!("{:09000}", 1)]
    );
}

#[test]
fn references_become_names() {
    let probe = after_a_step(r#"SAY("at #r%d#, #i0#, #b0#, ##r0, #5 of #é, #r0", 0);"#);
    assert_eq!(
        probe.texts("said"),
        ["at count, gear, #b0#, #r0, #5 of #é, #r0"]
    );
}

#[test]
fn null_pointers_and_a_wrong_environment_lose_no_message() {
    let probe = Probe::new(
        r#"#define ON_STEP host->log(host->environment, NULL, ERROR, NULL, NULL); host->log(c, name, WARNING, NULL, "caf\xe9");"#,
    );
    let instance = probe
        .instantiate(&probe.unpack().unwrap(), "careless")
        .unwrap();
    step(&mut start(instance));
    let expected = [
        (Status::Error, "".into()),
        (Status::Warning, "caf\u{fffd}".into()),
    ];
    assert_eq!(probe.messages(""), expected);
}

#[test]
fn kept_pointers_outlive_a_move_to_another_thread() {
    let probe = Probe::new(r#"#define ON_STEP SAY("%s %s %.8s", name, guid, resources);"#);
    let mut moved = Box::new(probe.started());
    std::thread::spawn(move || step(&mut moved)).join().unwrap();
    assert_eq!(probe.texts("said"), ["one {1} file:///"]);
}

#[test]
fn the_allocator_zeroes() {
    let probe = after_a_step(
        r#"char *p = host->allocate(64, 4); memset(p, 1, 256); host->release(p); p = host->allocate(64, 4); SAY("%d", memchr(p, 1, 256) != NULL);"#,
    );
    assert_eq!(probe.texts("said"), ["0"]);
}

/// What an FMU that declares these categories was asked to log, and what came through of one
/// message in each of several categories.
fn logged(declared: &[&str], debug_logging: bool) -> (String, Vec<&'static str>) {
    let categories = String::from_iter(declared.iter().map(|c| format!("<Category name='{c}'/>")));
    let section = format!("<LogCategories>{categories}</LogCategories><ModelVariables>");
    let xml = String::from_utf8_lossy(DESCRIPTION).replace("<ModelVariables>", &section);
    let hooks = r#"#define LOG(status, category) if (logging_on) host->log(host->environment, name, status, category, "text");
        #define ON_STEP SAY("%s", categories); LOG(OK, "") LOG(OK, "logEvents") LOG(OK, "Solver") LOG(ERROR, "logAll")"#;
    let mut probe = Probe::of(&[(XML, xml.as_bytes()), (LIBRARY, &library(hooks, &[]))]);
    probe.debug_logging = debug_logging;
    step(&mut probe.started());
    let sent = ["", "logEvents", "Solver", "logAll"].into_iter();
    let shown = sent.filter(|category| !probe.texts(category).is_empty());
    (probe.texts("said").concat(), shown.collect())
}

#[test]
fn reasons_are_shown_by_default_and_debug_messages_on_request() {
    let declared = ["Solver", "logStatusWarning", "logStatusError"];
    let narrowed = "logStatusWarning logStatusError".into();
    assert_eq!(logged(&declared, false), (narrowed, vec!["logAll"]));
    assert_eq!(logged(&declared[..2], false), ("".into(), vec!["logAll"]));
    assert_eq!(logged(&[], false), ("".into(), vec!["Solver", "logAll"]));
    let everything = vec!["", "logEvents", "Solver", "logAll"];
    assert_eq!(logged(&declared, true), ("".into(), everything));
}
