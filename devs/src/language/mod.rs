//! The language of guards, actions and rates: a small part of Rust, parsed straight into
//! typed trees.

mod calls;
mod lexer;
mod parser;
mod statements;
mod tree;
mod typing;

pub use lexer::{RESERVED, is_identifier};
pub use parser::{Parser, Scope, Usage};
pub use tree::*;
pub use typing::{coerce, fits};
