//! How variables are referred to once their names have been looked up.

use serde::{Deserialize, Serialize};

/// One variable of one model, as indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Port {
    pub model: usize,
    pub variable: usize,
}
