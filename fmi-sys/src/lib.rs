//! The FMI 2.0 boundary: archives, model descriptions and safe instances.
