//! System files and tables, read as a user's files are: from a folder.

mod arrays;
mod connectors;
mod corpus;
mod csv;
mod folder;
mod input_table;
mod nesting;
mod osp;
mod scenario;
mod ssp;
mod ssp_parameters;
mod system;
mod terminals;
mod toml;
mod types;
mod units;
