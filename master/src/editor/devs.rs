//! What the page shows of a DEVS model.

use std::sync::Arc;

use fmi_devs::Drawing;
use fmi_system::{Diagnostics, Source};

pub fn describe(source: &Arc<Source>) -> (Drawing, Diagnostics) {
    let mut drawing = Drawing::of(source);
    let findings = std::mem::take(&mut drawing.findings);
    (drawing, findings)
}
