//! The state of reading an SSP system, and the limits on it.

use std::collections::HashMap;

use super::documents::Documents;
use crate::diagnostic::{Diagnostic, Diagnostics, Location, Suggester};
use crate::draft::{Draft, Junction};
use crate::formats::xml::Element;
use crate::limits;

/// Mistakes go into the draft, and reading goes on. Only an `Err(Fatal)` ends it.
pub(super) struct Reader<'a, 'c> {
    pub documents: Documents<'a, 'c>,
    pub draft: Draft,
    pub suggester: Suggester,
    /// The systems being read, outermost first.
    pub enclosing: Vec<*const Element>,
    /// The signal dictionaries of those systems, each with the junctions of its entries.
    pub dictionaries: Vec<(String, HashMap<String, usize>)>,
    pub elements: usize,
    pub items: usize,
}

/// A limit is passed, or a system contains itself.
pub(super) struct Fatal(pub Diagnostic);

impl From<Fatal> for Diagnostics {
    fn from(fatal: Fatal) -> Self {
        fatal.0.into()
    }
}

pub(super) fn check_limit(
    count: usize,
    limit: usize,
    what: &str,
    at: &Location,
) -> Result<(), Fatal> {
    if count > limit {
        return Err(Fatal(at.over_limit(limit, what)));
    }
    Ok(())
}

impl Reader<'_, '_> {
    pub fn keep<T>(&mut self, result: Result<T, impl Into<Diagnostics>>) -> Option<T> {
        self.draft.problems.keep(result)
    }

    /// Adds a junction under its full name, and gives its bare name with its index.
    pub fn add_junction(&mut self, prefix: &str, mut junction: Junction) -> (String, usize) {
        let bare_name = junction.name.text.clone();
        junction.name.text.insert_str(0, prefix);
        (bare_name, self.draft.add_junction(junction))
    }

    /// References can multiply a small file's contents, so what is read is counted.
    pub fn count_items(&mut self, count: usize, at: &Location) -> Result<(), Fatal> {
        self.items += count;
        check_limit(self.draft.problems.len(), limits::ITEMS, "mistakes", at)?;
        check_limit(
            self.items,
            limits::ITEMS,
            "connectors, connections and parameters",
            at,
        )
    }
}
