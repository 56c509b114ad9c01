//! The private temporary folder.

use crate::probe::{assert_mentions, in_child};
use fmi_master_sys::Scratch;
use std::fs;

#[test]
fn it_is_private_and_goes_away() {
    let scratch = Scratch::new().unwrap();
    let path = scratch.path().to_owned();
    fs::write(path.join("file"), "").unwrap();
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777,
        0o700
    );
    drop(scratch);
    assert!(!path.exists());
}

#[test]
fn its_path_needs_no_encoding() {
    let parent = tempfile::Builder::new()
        .prefix("my files")
        .tempdir()
        .unwrap();
    let scratch = Scratch::new_in(parent.path()).unwrap();
    assert_eq!(scratch.path().parent().unwrap().to_str(), Some("/tmp"));
}

#[test]
fn a_dead_process_s_folder_is_swept_and_no_other() {
    let parent = Scratch::new().unwrap();
    let live = Scratch::new_in(parent.path()).unwrap();
    if in_child(&["TMPDIR", "TMP"].map(|name| (name, parent.path()))).is_none() {
        std::process::exit(0);
    }
    fs::create_dir(parent.path().join("unrelated")).unwrap();
    let count = || fs::read_dir(parent.path()).unwrap().count();
    assert_eq!(count(), 3);
    drop(Scratch::new_in(parent.path()).unwrap());
    assert_eq!(count(), 2);
    assert!(live.path().exists());
}

#[test]
fn sweeping_never_takes_a_folder_that_is_being_made() {
    let parent = Scratch::new().unwrap();
    let churn = || {
        for _ in 0..200 {
            let scratch = Scratch::new_in(parent.path()).unwrap();
            fs::write(scratch.path().join("file"), "").unwrap();
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(churn);
        }
    });
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
}

#[test]
fn a_missing_parent_is_named() {
    let error = Scratch::new_in("/no/such/folder".as_ref()).unwrap_err();
    let path = ["no", "such", "folder"].join(std::path::MAIN_SEPARATOR_STR);
    assert_mentions(&error.to_string(), &[&path, "set TMP"]);
}
