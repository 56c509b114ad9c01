//! Sketches a model's ports and variables.

use super::elements::{Member, MemberKind, typed};
use super::node::Node;
use crate::language::{Library, Role, Type};
use crate::read::{self, Ids, Variables};

/// The type of a port, by its proper name if it has one.
pub fn port_type(port: &Node, library: &Library) -> String {
    let ty = port.field.and_then(|it| read::port_type(it, library).ok());
    ty.map_or(port.text(), |ty| library.type_name(&ty))
}

fn takes(ty: Option<&Type>, library: &Library) -> Vec<String> {
    let enums = (0..library.enums.len()).map(Type::Enum);
    let messages = (0..library.messages.len()).map(Type::Message);
    let plain = [Type::Event, Type::Bool, Type::Int, Type::Real];
    (plain.into_iter().chain(enums).chain(messages))
        .filter(|sent| ty.is_some_and(|ty| read::can_couple(sent, ty)))
        .map(|sent| library.type_name(&sent))
        .collect()
}

/// The inputs, the outputs and the other variables.
pub fn sketch(
    model: &Node,
    ids: &mut Ids,
    library: &Library,
) -> (Vec<Member>, Vec<Member>, Vec<Member>) {
    let [mut inputs, mut outputs] = [("inputs", "PX"), ("outputs", "PY")].map(|(key, kind)| {
        let port = |node: &Node| {
            let read = node.field.and_then(|it| read::port_type(it, library).ok());
            let ty = port_type(node, library);
            Member {
                element: node.element(ids.next(kind), typed(&node.name(), &ty)),
                kind: MemberKind::Events,
                takes: takes(read.as_ref(), library),
                ty,
            }
        };
        Vec::from_iter(model.get(key).entries().iter().map(port))
    });
    let (mut others, mut variables) = (Vec::new(), Variables::new(library));
    for (key, role, kind) in [
        ("parameters", Role::Parameter, MemberKind::Parameter),
        ("signals", Role::Signal, MemberKind::Continuous),
        ("state", Role::State, MemberKind::State),
        ("formulas", Role::Formula, MemberKind::Continuous),
    ] {
        for node in model.get(key).entries() {
            let Some(field) = node.field else { continue };
            let (id, read) = variables.add(field, role, ids);
            let read = read.ok();
            let ty = (read.as_ref()).map_or(node.get("type").text(), |ty| library.type_name(ty));
            let declared = typed(&node.name(), &ty);
            let notation = match node.main(read::value_key(role)).text().as_str() {
                "" => declared,
                value => format!("{declared} = {value}"),
            };
            let list = match role {
                Role::Signal => &mut inputs,
                Role::Formula => &mut outputs,
                Role::Parameter | Role::State => &mut others,
            };
            list.push(Member {
                element: node.element(id, notation),
                kind,
                takes: takes(read.as_ref(), library),
                ty,
            });
        }
    }
    (inputs, outputs, others)
}
