use std::sync::Arc;

use fmi_system::{Draft, DraftConnection, DraftModel, Endpoint, FmuSource, System};

use crate::folder::{Folder, assert_mistakes, equations, fmu, fmu_with, start_values};
use crate::toml::TWO_MODELS;

fn selected(system: &System, patterns: &[&str]) -> Vec<String> {
    let patterns: Vec<String> = patterns.iter().map(|&pattern| pattern.into()).collect();
    let ports = system.select(&patterns).unwrap();
    ports.into_iter().map(|column| column.name).collect()
}

#[test]
fn a_lone_fmu_or_devs_model_has_bare_names() {
    let folder = Folder::new();
    for system in [
        folder.load("Ball.FMU", fmu()),
        folder.load("Ball.devs.toml", ""),
    ] {
        assert_eq!(system.models[0].name, "Ball");
        assert_eq!(selected(&system, &[]), ["y", "y_mm", "y_m", "count"]);
        assert_eq!(
            system.name(system.find_all("body.length").unwrap()[0]),
            "body.length"
        );
    }
}

#[test]
fn a_model_without_outputs_records_its_states() {
    let variables = [
        ("x", r#"initial="exact""#, r#"Real start="1""#),
        ("der(x)", "", r#"Real derivative="1""#),
    ];
    let system = Folder::new().load("s.fmu", fmu_with("", &variables, &[]));
    assert_eq!(selected(&system, &[]), ["x"]);
}

#[test]
fn selection_keeps_order_and_drops_repeats() {
    let system = Folder::new().load("s.toml", TWO_MODELS);
    assert_eq!(
        selected(&system, &["b.y_m", "b.y*", "v[1]", "der(*)"]),
        [
            "b.y_m", "b.y", "b.y_mm", "a.v[1]", "b.v[1]", "a.der(h)", "b.der(h)"
        ]
    );
    let problems = system.select(&["q*".into(), "a.cuont".into()]).unwrap_err();
    assert_mistakes(&problems, &[(0, "no variable matches"), (0, "`a.count`?")]);
}

#[test]
fn start_values_are_typed_and_the_last_one_counts() {
    let mut system = Folder::new().load("s.toml", TWO_MODELS);
    for assignment in ["k=2", "b.k = 3", "a.label=x=1", "a.gear=5", "a.on=TRUE"] {
        system.set_start_value(assignment).unwrap();
    }
    for (assignment, reason) in [
        ("k", "NAME=VALUE"),
        ("k=0,5", "decimal point"),
        ("k=nan", "not a number"),
        ("g=1", "constant"),
        ("a.y=1", "calculates"),
        ("n=3000000000", "32 bits"),
        ("gear=2", "not an item"),
    ] {
        assert_mistakes(
            &system.set_start_value(assignment).unwrap_err(),
            &[(0, reason)],
        );
    }
    assert_eq!(
        start_values(&system),
        ["a.k=2", "a.label=x=1", "a.gear=5", "a.on=true", "b.k=3"]
    );
}

#[test]
fn a_start_value_must_lie_in_the_declared_range() {
    let types = r#"<TypeDefinitions><SimpleType name="Share"><Real min="0" max="1"/></SimpleType>
        <SimpleType name="Count"><Integer min="1"/></SimpleType></TypeDefinitions>"#;
    let variables = [
        ("e", r#"Real declaredType="Share" min="0.5" start="0.7""#),
        ("m", r#"Real unit="kg" min="1e-60" max="INF" start="1""#),
        ("n", r#"Integer declaredType="Count" max="9" start="1""#),
        ("blank", r#"Real min="0" max="0" start="0""#),
        ("broken", r#"Real min="1" start="0""#),
    ]
    .map(|(name, kind)| (name, r#"causality="parameter" variability="fixed""#, kind));
    let folder = Folder::new();
    let mut system = folder.load("r.fmu", fmu_with(types, &variables, &[]));
    for assignment in [
        "e=0.5",
        "e=1",
        "m=1e300",
        "n=1",
        "n=9",
        "blank=3",
        "broken=-1",
    ] {
        system.set_start_value(assignment).unwrap();
    }
    for (assignment, reason) in [
        (
            "e=0.49",
            "0.49 is below the minimum that its FMU declares, 0.5",
        ),
        ("e=1.000001", "above the maximum that its FMU declares, 1;"),
        (
            "m=0",
            "0 kg is below the minimum that its FMU declares, 1e-60 kg",
        ),
        ("n=0", "below the minimum"),
        ("n=10", "above the maximum"),
    ] {
        let problems = system.set_start_value(assignment).unwrap_err();
        assert_mistakes(&problems, &[(0, reason)]);
    }
    let problems = folder.refuse("s.toml", "[models.a]\nfmu = 'r.fmu'\nstart-values.e = 2");
    assert_mistakes(&problems, &[(3, "cannot set `a.e`: 2 is above")]);
}

#[test]
fn a_name_that_fits_two_models_is_refused() {
    let folder = Folder::new();
    folder.write("l.fmu", fmu_with("", &[("length", "", "Real")], &[]));
    let system = folder.load(
        "s.toml",
        format!("{TWO_MODELS}[models.'a.body']\nfmu = 'l.fmu'"),
    );
    assert_mistakes(
        &system.find_all("a.body.length").unwrap_err(),
        &[(0, "both `a` and `a.body`")],
    );
}

#[test]
fn a_ring_is_built_in_code() {
    let folder = Folder::new();
    let open = Arc::new(fmi_sys::Fmu::open(folder.path("m.fmu")).unwrap());
    let mut draft = Draft::default();
    draft
        .models
        .push(DraftModel::new("node1", FmuSource::Open(open)));
    draft.models.push(DraftModel::new(
        "node2",
        FmuSource::Path(folder.path("m.fmu")),
    ));
    for (from, to) in [(0, 1), (1, 0)] {
        draft.connections.push(DraftConnection {
            overwrite: true,
            ..DraftConnection::new(
                Endpoint::Variable(from, "h".into()),
                Endpoint::Variable(to, "h".into()),
            )
        });
    }
    let system = folder
        .with_context(|context| draft.resolve(context))
        .unwrap();
    assert_eq!(
        equations(&system),
        ["node2.h = 1 node1.h", "node1.h = 1 node2.h"]
    );
}
