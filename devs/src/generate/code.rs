//! Lines of Rust, indented by their brackets.

use std::collections::HashMap;

use itertools::Itertools;

use crate::sketch::{Model, Sketch};

/// Begins the comment that marks an element with its trace ID.
const MARK: &str = "// ";

pub struct Code {
    pub text: String,
    depth: usize,
    /// By trace ID.
    notations: HashMap<String, String>,
}

impl Code {
    pub fn new(sketch: &Sketch) -> Self {
        let elements = sketch.models.iter().flat_map(Model::elements);
        Self {
            text: String::new(),
            depth: 0,
            notations: HashMap::from_iter(elements.map(|it| (it.id.clone(), it.notation.clone()))),
        }
    }

    /// Marks an element of a model, in the notation of its diagram.
    pub fn mark(&mut self, id: &str) {
        self.mark_as(id, self.notations.get(id).cloned().unwrap_or_default());
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.depth -= usize::from(line.starts_with(['}', ']']));
        self.write(line);
        self.depth += usize::from(line.ends_with(['{', '[']));
    }

    /// `about` is one line of names and expressions that have been parsed, never free text.
    pub fn mark_as(&mut self, id: &str, about: impl AsRef<str>) {
        self.write(&format!("{MARK}{id}: {}", about.as_ref()));
    }

    pub fn block(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Self)) {
        self.line(format!("{} {{", head.as_ref()));
        let start = self.text.len();
        body(self);
        if self.text.len() == start {
            self.text.insert(start - 1, '}');
            self.depth -= 1;
        } else {
            self.line("}");
        }
    }

    /// A block after an empty line.
    pub fn item(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Self)) {
        self.line("");
        self.block(head, body);
    }

    /// Names the element to blame for a fault in what follows.
    pub fn at(&mut self, id: &str) {
        self.line(format!("cx.at({id:?});"));
    }

    fn write(&mut self, line: &str) {
        if !line.is_empty() {
            self.text += &"    ".repeat(self.depth);
        }
        self.text += line;
        self.text.push('\n');
    }
}

/// The trace IDs that are marked in generated code.
pub fn marked_ids(text: &str) -> impl Iterator<Item = &str> {
    let marks = text
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix(MARK));
    marks.filter_map(|mark| Some(mark.split_once(": ")?.0))
}

/// A user's name as a Rust identifier. No two names give the same one.
pub fn identifier(name: &str) -> String {
    const TAKEN: &str = "as async await break const continue crate dyn else enum extern false fn \
        for gen if impl in let loop match mod move mut pub ref return self Self static struct \
        super trait true type unsafe use where while abstract become box do final macro override \
        priv try typeof unsized virtual yield phase";
    match name.ends_with('_') || TAKEN.split(' ').any(|word| word == name) {
        true => format!("{name}_"),
        false => name.to_owned(),
    }
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().join(", ")
}
