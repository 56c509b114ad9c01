//! A text, and the steps that undo and redo its changes.

#[derive(Default)]
pub struct History {
    text: String,
    undo: Vec<Splice>,
    redo: Vec<Splice>,
}

/// Puts `text` in the place of `length` bytes at `start`.
struct Splice {
    start: usize,
    length: usize,
    text: String,
}

impl Splice {
    /// Gives the splice that takes it back.
    fn apply(self, text: &mut String) -> Splice {
        let range = self.start..self.start + self.length;
        let inverse = Splice {
            start: self.start,
            length: self.text.len(),
            text: text[range.clone()].to_owned(),
        };
        text.replace_range(range, &self.text);
        inverse
    }
}

fn common_bytes(pairs: impl Iterator<Item = (char, char)>) -> usize {
    let same = pairs.take_while(|(a, b)| a == b);
    same.map(|(a, _)| a.len_utf8()).sum()
}

impl History {
    pub fn new(text: String) -> History {
        History {
            text,
            ..History::default()
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn change(&mut self, new: &str) {
        if new == self.text {
            return;
        }
        let start = common_bytes(self.text.chars().zip(new.chars()));
        let (old, new) = (&self.text[start..], &new[start..]);
        let end = common_bytes(old.chars().rev().zip(new.chars().rev()));
        let splice = Splice {
            start,
            length: old.len() - end,
            text: new[..new.len() - end].to_owned(),
        };
        self.undo.push(splice.apply(&mut self.text));
        self.redo.clear();
    }

    pub fn undo(&mut self) {
        let inverse = self.undo.pop().map(|it| it.apply(&mut self.text));
        self.redo.extend(inverse);
    }

    pub fn redo(&mut self) {
        let inverse = self.redo.pop().map(|it| it.apply(&mut self.text));
        self.undo.extend(inverse);
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }
}
