//! The built-in models. Each adds its variables to a description and returns its behaviour.

mod ball;
mod faulty;
mod mass;
mod mechanics;
mod mixer;
mod os;
mod pi;
mod quarter_car;
mod signals;
mod table;

use crate::kit::{Description, Model, Variable};
use alloc::{boxed::Box, format};

const GUID_PREFIX: &str = "fmi-master/";
const MAX_WIDTH: usize = 200_000;

type Define = fn(&mut Description) -> Box<dyn Model>;

pub const ALL: &[(&str, Define)] = &[
    ("bouncingBall", ball::define),
    ("plant", pi::plant),
    ("pi", pi::controller),
    ("chassis", quarter_car::chassis),
    ("wheel", quarter_car::wheel),
    ("tableBall", table::ball),
    ("table", table::table),
    ("passThrough", signals::pass_through),
    ("gain", signals::gain),
    ("load", signals::load),
    ("wide", |description| signals::wide(description, 10)),
    ("mass", mass::capable),
    ("basicMass", mass::basic),
    ("mixer", mixer::define),
    ("faulty", faulty::define),
];

/// The model called `name`: one of [`ALL`], or `wide` followed by a width.
pub fn define(name: &str) -> Option<(Description, Box<dyn Model>)> {
    let mut description = Description::new(name, &format!("{GUID_PREFIX}{name}"));
    description.suggest(10.0, 0.1);
    description.capabilities.saves_state = true;
    let model = match ALL.iter().find(|&&(known, _)| known == name) {
        Some((_, define)) => define(&mut description),
        None => {
            let width = name.strip_prefix("wide")?.parse().ok();
            let width = width.filter(|n| (1..=MAX_WIDTH).contains(n))?;
            signals::wide(&mut description, width)
        }
    };
    Some((description, model))
}

#[allow(dead_code, reason = "only the models' own library calls it")]
pub fn instantiate(guid: &str) -> Option<crate::kit::Definition> {
    let (description, model) = define(guid.strip_prefix(GUID_PREFIX)?)?;
    let slots = description.variables().iter().map(Variable::slot);
    Some((slots.collect(), description.capabilities, model))
}
