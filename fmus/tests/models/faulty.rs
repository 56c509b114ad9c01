//! Each fault strikes in the step that it should.

use crate::{Rig, started};
use fmi_sys::Value::{self, Real};
use fmi_sys::{CallError, Failure, Status, Stepped};

/// Takes the two sound steps, and then the faulty one.
fn strike(fault: &str) -> (Rig, Result<Stepped, CallError>) {
    let mut rig = started(
        "faulty",
        &[
            ("fault", Value::String(fault.into())),
            ("seconds", Real(0.01)),
        ],
    );
    rig.step(0.25);
    rig.step(0.25);
    let result = rig.instance.do_step(0.5, 0.25);
    assert_eq!(rig.last_message(), format!("injecting fault: {fault}"));
    (rig, result)
}

#[test]
fn statuses_are_returned() {
    for (fault, status) in [
        ("error", Status::Error),
        ("fatal", Status::Fatal),
        ("discard", Status::Discard),
    ] {
        assert_eq!(
            strike(fault).1.unwrap_err().failure,
            Failure::Returned(status)
        );
    }
    let survived = [
        ("terminate", Stepped::Terminated { time: 0.625 }, 0.625),
        ("terminate-at-end", Stepped::Terminated { time: 0.75 }, 0.75),
        ("warning", Stepped::Done, 0.75),
        ("sleep", Stepped::Done, 0.75),
    ];
    for (fault, stepped, y) in survived {
        let (mut rig, result) = strike(fault);
        assert_eq!((result, rig.number("y")), (Ok(stepped), y));
    }
}

#[cfg(unix)]
#[test]
fn the_process_is_struck() {
    use std::{env, os::unix::process::ExitStatusExt, process::Command};
    if let Ok(fault) = env::var("FAULT") {
        strike(&fault).1.unwrap();
        std::process::exit(7);
    }
    let scratch = fmi_sys::Scratch::new().unwrap();
    let cases = [
        ("segfault", None, Some(11)),
        ("abort", None, Some(6)),
        ("exit", Some(0), None),
        ("print", Some(7), None),
    ];
    for (fault, code, signal) in cases {
        let mut child = Command::new(env::current_exe().unwrap());
        child
            .args(["--exact", "faulty::the_process_is_struck"])
            .current_dir(scratch.path());
        let output = child
            .env("FAULT", fault)
            .env("TMPDIR", scratch.path())
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), output.status.signal()),
            (code, signal)
        );
        let printed = String::from_utf8_lossy(&output.stdout).contains("faulty prints");
        assert_eq!(printed, fault == "print");
    }
}

#[test]
fn an_unknown_fault_is_refused() {
    let mut rig = Rig::initializing(&fmi_master_fmus::archive("faulty"));
    rig.set("fault", Value::String("100% #r0#".into()));
    assert!(rig.instance.exit_initialization().is_err());
    assert!(
        rig.last_message()
            .starts_with("fault 100% #r0# is not one of none, segfault")
    );
}
