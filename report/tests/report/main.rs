//! Pages and figures, checked by reading back what they hold. Those that are worth a look in a
//! browser are left in `target/tmp/report`.

mod csv;
mod excerpt;
mod figure;
mod pages;
mod support;
mod sweep;
mod thinning;
