//! A model file as it is written, mistakes and all, in the notation of the DEVS diagram.
//!
//! Tables, diagrams and the comments of generated code show this. Only checking and compiling need
//! names to be resolved, so a model can be seen long before it can be run.

mod atomic;
mod coupled;
mod elements;
mod interface;
mod node;

use std::sync::Arc;

use fmi_system::{Field, Source};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::read::{self, Ids};
pub use elements::*;
use node::Node;

impl Sketch {
    pub fn of(source: &Arc<Source>) -> Self {
        let table = DeTable::parse_recoverable(&source.text).0.into_inner();
        let document = Spanned::new(0..0, DeValue::Table(table));
        let root = Node::root(Field::root(source, &document));
        let shared = ["enums", "messages", "tables"].map(|key| root.get(key).field);
        let library = read::library(shared, &mut Vec::new());
        let mut models = Vec::new();
        for (key, prefix) in [("coupled", "CM"), ("atomic", "AM")] {
            for (position, node) in root.get(key).entries().iter().enumerate() {
                let mut ids = Ids::new(prefix, position);
                let element = node.element(ids.model.clone(), node.name());
                let (inputs, outputs, variables) = interface::sketch(node, &mut ids, &library);
                models.push(Model {
                    element,
                    inputs,
                    outputs,
                    variables,
                    body: match key {
                        "atomic" => Body::Atomic(atomic::sketch(node, &mut ids, &library)),
                        _ => Body::Coupled(coupled::sketch(node, &mut ids)),
                    },
                });
            }
        }
        let top = root.get("top").text();
        Self {
            top: (models.iter().position(|model| model.element.name == top)).unwrap_or(0),
            models,
            library,
        }
    }
}
