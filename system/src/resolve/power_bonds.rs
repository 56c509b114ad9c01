//! Pairs the connections that name one power bond.

use std::collections::BTreeMap;

use super::edges::{Edge, End};
use super::resolver::Resolver;
use crate::system::PowerBond;

impl Resolver<'_> {
    pub(super) fn power_bonds(&mut self, edges: &[Edge]) -> Vec<PowerBond> {
        let mut halves: BTreeMap<&String, Vec<_>> = BTreeMap::new();
        for edge in edges {
            if let (Some(name), End::Port(from), End::Port(to)) =
                (&edge.draft.power_bond, edge.from, edge.to)
            {
                halves
                    .entry(name)
                    .or_default()
                    .push((from, to, &edge.draft.at));
            }
        }
        let mut bonds = Vec::new();
        for (name, halves) in halves {
            match halves[..] {
                [(a, to_b, _), (b, to_a, _)]
                    if (a.model, b.model) == (to_a.model, to_b.model)
                        && [a, b, to_a, to_b]
                            .iter()
                            .all(|&port| self.variable(port).kind == fmi_sys::Kind::Real) =>
                {
                    bonds.push(PowerBond {
                        name: name.clone(),
                        inputs: [to_b, to_a],
                    });
                }
                // Without that algorithm, a bond has no effect.
                _ if self.draft.experiment.ecco.is_none() => {}
                _ => {
                    let message = format!(
                        "the power bond `{name}` needs two connections of Reals between two models, one each way"
                    );
                    self.problems.push(halves[0].2.error(message));
                }
            }
        }
        bonds
    }
}
