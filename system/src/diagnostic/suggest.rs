//! Suggestions for misspelt names.

use std::cell::Cell;

/// Pairs of characters that one file's suggestions may compare. Without a bound, many mistakes in
/// a model of many variables would take quadratic time; past it, mistakes have no suggestion.
const BUDGET: usize = 200_000_000;
/// What looking at a candidate costs, however short it is.
const COST_OF_A_LOOK: usize = 20;

/// Finds the name that a misspelt one stands for, within a bounded effort for all its calls.
pub struct Suggester {
    budget: Cell<usize>,
}

impl Default for Suggester {
    fn default() -> Self {
        Self {
            budget: Cell::new(BUDGET),
        }
    }
}

impl Suggester {
    /// The candidate that `name` most likely stands for, if any is close.
    pub fn closest<S: AsRef<str>>(
        &self,
        name: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Option<S> {
        if !self.spend(name.len()) {
            return None;
        }
        let name = name.to_lowercase();
        let mut best = None;
        let mut allowed = (name.len() / 3).clamp(1, 4);
        for candidate in candidates {
            let text = candidate.as_ref();
            let near = text.len().abs_diff(name.len()) <= allowed;
            if !self.spend(COST_OF_A_LOOK + usize::from(near) * text.len() * name.len()) {
                break;
            }
            if near {
                let distance = strsim::osa_distance(&name, &text.to_lowercase());
                if distance == 0 {
                    return Some(candidate);
                }
                if distance <= allowed && distance < name.len() {
                    allowed = distance - 1;
                    best = Some(candidate);
                }
            }
        }
        best
    }

    fn spend(&self, cost: usize) -> bool {
        self.budget.set(self.budget.get().saturating_sub(cost));
        self.budget.get() > 0
    }
}
