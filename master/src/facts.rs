//! A run in words, so that what differs between two of them can be told.

use std::collections::{BTreeMap, BTreeSet};

/// Each value by what a user would call it.
pub type Facts = BTreeMap<String, String>;

/// The name of each fact that differs, with its two values. A missing one is `none`.
pub fn differences(sides: [&Facts; 2]) -> impl Iterator<Item = (&String, [&str; 2])> {
    let names = BTreeSet::from_iter(sides.into_iter().flat_map(Facts::keys));
    names.into_iter().filter_map(move |name| {
        let values = sides.map(|facts| facts.get(name).map(String::as_str));
        (values[0] != values[1]).then(|| (name, values.map(|it| it.unwrap_or("none"))))
    })
}
