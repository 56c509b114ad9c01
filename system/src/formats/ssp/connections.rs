//! Connectors and connections. Their kinds give the direction; "start" and "end" do not.

use std::collections::HashMap;

use super::documents::Document;
use super::reader::{Fatal, Reader};
use super::transformation::{self, TRANSFORMATIONS};
use crate::diagnostic::{Diagnostic, Diagnostics, Suggester, Text};
use crate::draft::{DraftConnection, Endpoint};
use crate::formats::xml::Element;
use crate::units::Unit;

/// What a connector does, seen from outside its element.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Role {
    Receives,
    Either,
    Sends,
}

pub(super) struct Connector {
    pub role: Role,
    pub unit: Option<Unit>,
}

/// The connectors of one element of a system, by name.
pub(super) enum Interface {
    Model(usize, HashMap<String, Role>),
    /// Each connector is a junction.
    System(HashMap<String, (usize, Role)>),
    /// The element has been reported, so connections to it are not.
    Refused,
}

struct Ends<'a> {
    own: &'a Interface,
    elements: &'a HashMap<&'a str, Interface>,
    suggester: &'a Suggester,
}

impl Reader<'_, '_> {
    pub(super) fn connectors(
        &mut self,
        owner: &Element,
        document: &Document,
    ) -> Result<Vec<(Text, Connector)>, Fatal> {
        self.count_items(owner.list("Connectors").count(), &owner.at)?;
        let connectors = owner
            .list("Connectors")
            .map(|element| connector(element, document));
        Ok(connectors
            .filter_map(|connector| self.keep(connector))
            .collect())
    }

    pub(super) fn connections(
        &mut self,
        system: &Element,
        own: &Interface,
        elements: &HashMap<&str, Interface>,
    ) -> Result<(), Fatal> {
        self.count_items(system.list("Connections").count(), &system.at)?;
        let ends = Ends {
            own,
            elements,
            suggester: &self.suggester,
        };
        let children = [
            TRANSFORMATIONS.as_slice(),
            &["ConnectionGeometry", "Annotations"],
        ]
        .concat();
        let attributes = [
            "startElement",
            "startConnector",
            "endElement",
            "endConnector",
            "suppressUnitConversion",
        ];
        let problems = &mut self.draft.problems;
        for list in system.children_named("Connections") {
            list.expect_children(&["Connection"], problems);
        }
        for element in system.list("Connections") {
            element.expect_children(&children, problems);
            element.expect_attributes(&attributes, problems);
            let start = problems.keep(ends.find(element, "startElement", "startConnector"));
            let end = problems.keep(ends.find(element, "endElement", "endConnector"));
            let is_plain = problems.keep(check_features(element));
            if let (Some(start), Some(end), Some(())) = (start, end, is_plain) {
                let connection = problems.keep(connection(element, start, end));
                self.draft.connections.extend(connection);
            }
        }
        Ok(())
    }
}

fn connector(element: &Element, document: &Document) -> Result<(Text, Connector), Diagnostic> {
    let name = element.required("name")?.clone();
    if element.child("Dimension").is_some() {
        return Err(element
            .at
            .unsupported(format!("an array connector, `{name}`")));
    }
    if element.child("Clock").is_some() {
        return Err(element
            .at
            .unsupported(format!("a clocked connector, `{name}`")));
    }
    let role = match element.attribute_or("kind", "unspecified") {
        "input" | "parameter" | "structuralParameter" => Role::Receives,
        "output" | "calculatedParameter" | "constant" | "local" => Role::Sends,
        "inout" | "unspecified" => Role::Either,
        other => {
            return Err(element
                .at
                .error(format!("unknown connector kind `{other}`")));
        }
    };
    let unit = element
        .children
        .iter()
        .find_map(|child| document.definitions.unit_of(child));
    Ok((name, Connector { role, unit }))
}

impl Ends<'_> {
    fn find(
        &self,
        connection: &Element,
        element: &str,
        connector: &str,
    ) -> Result<(Endpoint, Role), Diagnostics> {
        let name = connection.required(connector)?;
        let element = connection
            .attribute(element)
            .filter(|element| !element.text.is_empty());
        let interface = match element {
            None => self.own,
            Some(element) => self.elements.get(element.text.as_str()).ok_or_else(|| {
                let meant = self.suggester.closest(&element.text, self.elements.keys());
                element
                    .at
                    .error(format!("this system has no element `{element}`"))
                    .suggest(meant)
            })?,
        };
        match interface {
            Interface::Refused => Err(Diagnostics::default()),
            // A variable that the file does not declare is looked up in the FMU.
            Interface::Model(model, roles) => {
                let role = roles.get(&name.text).copied().unwrap_or(Role::Either);
                Ok((Endpoint::Variable(*model, name.clone()), role))
            }
            Interface::System(junctions) => {
                let &(junction, role) = junctions.get(&name.text).ok_or_else(|| {
                    let owner =
                        element.map_or("this system".to_owned(), |name| format!("`{name}`"));
                    let meant = self.suggester.closest(&name.text, junctions.keys());
                    name.at
                        .error(format!("{owner} has no connector `{name}`"))
                        .suggest(meant)
                })?;
                // From within, a system's input sends and its output receives.
                let role = match (element, role) {
                    (None, Role::Receives) => Role::Sends,
                    (None, Role::Sends) => Role::Receives,
                    _ => role,
                };
                Ok((Endpoint::Junction(junction), role))
            }
        }
    }
}

fn check_features(connection: &Element) -> Result<(), Diagnostic> {
    if ["startIndices", "endIndices"]
        .iter()
        .any(|name| connection.attribute(name).is_some())
    {
        return Err(connection.at.unsupported("a connection of array elements"));
    }
    // Model.CONNECT states these in annotations, and they change what the target receives.
    for (name, feature) in [
        ("Start", "a Model.CONNECT vector slice"),
        ("End", "a Model.CONNECT vector slice"),
        (
            "InterExtrapolation",
            "Model.CONNECT's extrapolation of a signal",
        ),
    ] {
        let annotations = connection.list("Annotations");
        let mut theirs = annotations.filter(|a| {
            a.attribute_or("type", "")
                .starts_with("com.avl.model.connect")
        });
        if let Some(found) = theirs.find_map(|annotation| annotation.find(&|e| e.name == name)) {
            return Err(found
                .at
                .unsupported(feature)
                .help("remove this annotation to connect the variables plainly"));
        }
    }
    Ok(())
}

fn connection(
    element: &Element,
    start: (Endpoint, Role),
    end: (Endpoint, Role),
) -> Result<DraftConnection, Diagnostic> {
    let (transformation, mapping) = transformation::read(element)?;
    let both = match (start.1, end.1) {
        (Role::Sends, Role::Sends) => "send",
        (Role::Receives, Role::Receives) => "receive",
        _ => {
            let directed = start.1 != end.1;
            let (from, to) = if end.1 > start.1 {
                (end, start)
            } else {
                (start, end)
            };
            return Ok(DraftConnection {
                gain: transformation.factor,
                offset: transformation.offset,
                convert_units: !element.flag("suppressUnitConversion")?,
                directed,
                mapping,
                at: element.at.clone(),
                ..DraftConnection::new(from.0, to.0)
            });
        }
    };
    let problem = element
        .at
        .error(format!("both connectors of this connection {both}"));
    Err(problem.help("connect an output to an input, and check the connectors' kinds"))
}
