//! DEVS models as checked tables that compile to FMUs.
