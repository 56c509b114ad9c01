//! Published system files, which come without their FMUs.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::folder::Folder;

const REFUSED: [(&str, &str); 5] = [
    ("modelconnect-dc-motor-units", "a path on a Windows drive"),
    (
        "openmcx-connections",
        "Model.CONNECT's extrapolation of a signal",
    ),
    ("openmcx-connections", "a Model.CONNECT vector slice"),
    ("openmcx-units", "a Model.CONNECT vector slice"),
    (
        "openmcx-units",
        "a component of type `application/avl-mcx-constant`",
    ),
];

#[test]
#[ignore = "needs the corpus of published system files"]
fn each_file_is_read_up_to_its_fmus_or_refused_for_a_named_feature() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus");
    let entries = |folder: &Path| {
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let mut refused = BTreeSet::new();
    for case in entries(&corpus.join("ssp")).chain(entries(&corpus.join("osp"))) {
        let is_system = |file: &Path| {
            file.extension() == Some("ssd".as_ref()) || file.ends_with("OspSystemStructure.xml")
        };
        for file in entries(&case).filter(|file| is_system(file)) {
            let problems = Folder::new().open(&file).unwrap_err();
            for problem in problems.iter() {
                match problem.message.strip_prefix("not supported: ") {
                    Some(feature) => {
                        let feature = feature.split(',').next().unwrap().to_owned();
                        refused.insert((case.file_name().unwrap().display().to_string(), feature));
                    }
                    None => assert!(
                        problem.message.contains(".fmu: cannot open the file"),
                        "{problems}"
                    ),
                }
            }
        }
    }
    assert_eq!(
        refused,
        REFUSED
            .map(|(case, feature)| (case.into(), feature.into()))
            .into()
    );
}
