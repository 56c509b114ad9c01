//! The terminals of FMI 3.0 connect by name.

use crate::folder::{Folder, assert_mistakes, equations, zip};

const DESCRIPTION: &str = r#"<fmiModelDescription fmiVersion="3.0" modelName="m" instantiationToken="0">
    <CoSimulation modelIdentifier="m"/><ModelVariables>
    <Float64 name="left.v" valueReference="1" causality="input" start="0 0"><Dimension start="2"/></Float64>
    <Float64 name="left.f" valueReference="2" causality="output"/>
    <Float64 name="right.v" valueReference="3" causality="output"><Dimension start="2"/></Float64>
    <Float64 name="right.f" valueReference="4" causality="input" start="0"/>
    <Float64 name="k" valueReference="5" causality="parameter" variability="fixed" start="0"/>
    </ModelVariables><ModelStructure/></fmiModelDescription>"#;

#[test]
fn members_are_paired_by_the_matching_rule() {
    let terminals = [
        ("left", "plug", "v=left.v f=left.f k=k"),
        ("right", "plug", "k=k f=right.f v=right.v"),
        ("small", "plug", "f=right.f"),
        ("out", "bus", "f=left.f v=right.v"),
        ("in", "bus", "f=right.f w=left.v"),
        ("first", "sequence", "a=left.f"),
        ("second", "sequence", "b=right.f"),
    ];
    let terminals = terminals.map(|(name, rule, members)| {
        let members = members.split(' ').filter_map(|member| member.split_once('='));
        let members = members.map(|(member, variable)| format!("<TerminalMemberVariable memberName='{member}' variableName='{variable}' variableKind='signal'/>"));
        format!("<Terminal name='{name}' matchingRule='{rule}'>{}</Terminal>", String::from_iter(members))
    });
    let terminals = format!(
        "<fmiTerminalsAndIcons fmiVersion='3.0'><Terminals>{}</Terminals></fmiTerminalsAndIcons>",
        terminals.concat()
    );
    let folder = Folder::new();
    folder.write(
        "m.fmu",
        zip(&[
            ("modelDescription.xml", DESCRIPTION.as_bytes()),
            (
                "terminalsAndIcons/terminalsAndIcons.xml",
                terminals.as_bytes(),
            ),
            ("binaries/x86_64-linux/m.so", b""),
            ("binaries/x86_64-windows/m.dll", b""),
        ]),
    );
    let text = |from, to| {
        format!(
            "models = {{ a.fmu = 'm.fmu', b.fmu = 'm.fmu' }}\nconnections = [{{ from = 'a.{from}', to = 'b.{to}' }}]"
        )
    };
    let force = "b.right.f = 1 a.left.f";
    let all = [
        "a.left.v[1] = 1 b.right.v[1]",
        "a.left.v[2] = 1 b.right.v[2]",
        force,
    ];
    assert_eq!(
        equations(&folder.load("s.toml", text("left", "right"))),
        all
    );
    for (from, to) in [("out", "in"), ("first", "second")] {
        assert_eq!(equations(&folder.load("s.toml", text(from, to))), [force]);
    }
    for (to, reason) in [
        ("small", "only 1 match"),
        ("in", "`plug` and `bus`"),
        ("right.f", "the other end is not"),
    ] {
        assert_mistakes(&folder.refuse("s.toml", text("left", to)), &[(2, reason)]);
    }
}
