//! Connectors and connections. Their kinds give the direction; "start" and "end" do not.

use std::collections::HashMap;

use super::documents::{Document, shape};
use super::reader::{Fatal, Reader};
use super::transformation::{self, TRANSFORMATIONS};
use crate::arrays::element_name;
use crate::diagnostic::{Diagnostic, Diagnostics, Suggester, Text};
use crate::draft::{DraftConnection, Endpoint, Junction};
use crate::formats::xml::Element;

/// What a connector does, seen from outside its element.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Role {
    Receives,
    Either,
    Sends,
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
    /// Each connector as a junction of its bare name, which is not in the draft yet.
    pub(super) fn connectors(
        &mut self,
        owner: &Element,
        document: &Document,
    ) -> Result<Vec<(Junction, Role)>, Fatal> {
        self.count_items(owner.list("Connectors").count(), &owner.at)?;
        let connectors = owner
            .list("Connectors")
            .map(|element| connector(element, document));
        Ok(connectors
            .filter_map(|connector| self.keep(connector))
            .collect())
    }

    pub(super) fn refuse(&mut self, problems: impl Into<Diagnostics>) -> Interface {
        self.draft.problems.merge(problems);
        Interface::Refused
    }

    /// A component's connectors may give units to those of the system that it refers to. Each such
    /// connector becomes a junction of its own, just outside the system's.
    pub(super) fn enclose(
        &mut self,
        mut junctions: HashMap<String, (usize, Role)>,
        component: &Element,
        document: &Document,
    ) -> Result<Interface, Fatal> {
        for (Junction { name, unit, .. }, outer_role) in self.connectors(component, document)? {
            let Some((junction, role)) = junctions.get_mut(&name.text) else {
                continue;
            };
            if *role == Role::Either {
                *role = outer_role;
            }
            let Some(unit) = unit else { continue };
            let inner = &mut self.draft.junctions[*junction];
            if inner.unit.is_none() || *role == Role::Either {
                inner.unit.get_or_insert(unit);
                continue;
            }
            let full_name = Text::new(&inner.name.text, name.at.clone());
            let outer = self
                .draft
                .add_junction(Junction::connector(full_name, Some(unit), None));
            let inner = std::mem::replace(junction, outer);
            let [from, to] = if *role == Role::Sends {
                [inner, outer]
            } else {
                [outer, inner]
            };
            self.draft.connections.push(DraftConnection {
                at: name.at,
                ..DraftConnection::new(Endpoint::Junction(from), Endpoint::Junction(to))
            });
        }
        Ok(Interface::System(junctions))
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
            "startIndices",
            "endIndices",
            "suppressUnitConversion",
        ];
        let problems = &mut self.draft.problems;
        for list in system.children_named("Connections") {
            list.expect_children(&["Connection"], problems);
        }
        for element in system.list("Connections") {
            element.expect_children(&children, problems);
            element.expect_attributes(&attributes, problems);
            let start = problems.keep(ends.find(element, "start"));
            let end = problems.keep(ends.find(element, "end"));
            let is_plain = problems.keep(check_features(element));
            if let (Some(start), Some(end), Some(())) = (start, end, is_plain) {
                let connection = problems.keep(connection(element, start, end));
                self.draft.connections.extend(connection);
            }
        }
        Ok(())
    }
}

fn connector(element: &Element, document: &Document) -> Result<(Junction, Role), Diagnostic> {
    let name = element.required("name")?.clone();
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
    let mut children = element.children.iter();
    let unit = children.find_map(|child| document.definitions.unit_of(child));
    Ok((Junction::connector(name, unit, shape(element)?), role))
}

impl Ends<'_> {
    fn find(&self, connection: &Element, side: &str) -> Result<(Endpoint, Role), Diagnostics> {
        let name = connection.required(&format!("{side}Connector"))?;
        let indices = connection
            .attribute(&format!("{side}Indices"))
            .map(indices)
            .transpose()?;
        let indices = indices.filter(|indices| !indices.is_empty());
        let element = connection.filled(&format!("{side}Element"));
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
                let text = indices.map_or(name.text.clone(), |it| element_name(&name.text, &it));
                Ok((
                    Endpoint::Variable(*model, Text::new(text, name.at.clone())),
                    role,
                ))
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
                let element = indices.map(|indices| Endpoint::Element(junction, indices));
                Ok((element.unwrap_or(Endpoint::Junction(junction)), role))
            }
        }
    }
}

/// SSP leaves open where indices begin; they are those of the elements' names in FMI.
fn indices(list: &Text) -> Result<Vec<usize>, Diagnostic> {
    let indices = list.text.split_whitespace().map(str::parse);
    let refusal = |_| list.at.error(format!("`{list}` is not a list of indices"));
    indices.collect::<Result<_, _>>().map_err(refusal)
}

fn check_features(connection: &Element) -> Result<(), Diagnostic> {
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
    mut start: (Endpoint, Role),
    mut end: (Endpoint, Role),
) -> Result<DraftConnection, Diagnostic> {
    let (transformation, mapping) = transformation::read(element)?;
    if start.1 == end.1 && start.1 != Role::Either {
        let both = if start.1 == Role::Sends {
            "send"
        } else {
            "receive"
        };
        let message = format!("both connectors of this connection {both}");
        let help = "connect an output to an input, and check the connectors' kinds";
        return Err(element.at.error(message).help(help));
    }
    if end.1 > start.1 {
        std::mem::swap(&mut start, &mut end);
    }
    Ok(DraftConnection {
        gain: transformation.factor,
        offset: transformation.offset,
        convert_units: !element.flag("suppressUnitConversion")?,
        directed: start.1 != end.1,
        mapping,
        at: element.at.clone(),
        ..DraftConnection::new(start.0, end.0)
    })
}
