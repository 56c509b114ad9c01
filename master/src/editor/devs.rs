//! What the page shows of a DEVS model.

use std::sync::Arc;

use fmi_devs::ModelFile;
use fmi_system::{Diagnostics, Source};
use serde::Serialize;

pub fn describe(source: &Arc<Source>) -> (impl Serialize + use<>, Diagnostics) {
    let checked = ModelFile::parse(source).and_then(|model| model.check());
    ((), checked.unwrap_or_else(|findings| findings))
}
