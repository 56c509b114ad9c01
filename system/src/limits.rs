//! Bounds on input, far above real use. `docs/system-files.md` states them.

/// A TOML, SSD, SSV, SSM or OSP file.
pub const SYSTEM_FILE_BYTES: u64 = 256 << 20;
/// A scenario.
pub const SCENARIO_BYTES: u64 = 64 << 20;
/// A CSV file.
pub const TABLE_BYTES: u64 = 2 << 30;
/// Rows times elements, in a CSV column whose cells hold arrays.
pub const ARRAY_CELLS: usize = 100_000_000;
/// Elements within elements, in any XML file, and values within values in a scenario.
pub const XML_DEPTH: usize = 256;
/// SSP systems within systems, through any number of files.
pub const SYSTEM_DEPTH: usize = 64;
/// Archives that one SSP file may have unpacked, itself included.
pub const PACKAGES: usize = 256;
/// Models and subsystems of one SSP file, once references are expanded.
pub const ELEMENTS: usize = 100_000;
/// Mappings that one signal passes through, and the entries of one.
pub const MAPPINGS: usize = 64;
pub const MAPPING_ENTRIES: usize = 4096;
/// Events of a scenario, with those for arrays counted by element.
pub const EVENTS: usize = 4_000_000;
/// Connectors, connections and parameter values, once references, groups and sums are expanded.
pub const ITEMS: usize = 4_000_000;
