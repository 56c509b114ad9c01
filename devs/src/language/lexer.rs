//! Splits an expression into words, numbers and symbols.

use std::ops::Range;

use fmi_system::{Diagnostic, Field};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

const PAIRS: [&str; 13] = [
    "&&", "||", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=", "..", "::",
];

/// Symbols of other languages.
const FOREIGN: [(&str, &str); 3] = [
    ("**", "write a power as pow(x, y)"),
    ("++", "write += 1"),
    ("//", "a comment starts with #, outside the quotes"),
];

pub fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The tokens of a string, the last of them an `End`.
pub fn tokens(string: Field<'_>) -> Result<Vec<Token<'_>>, Diagnostic> {
    let text = string.value.get_ref().as_str();
    let text = text.ok_or_else(|| string.expected("text in quotes"))?;
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        if let Some((pair, hint)) = FOREIGN.iter().find(|(pair, _)| rest.starts_with(pair)) {
            let message = format!("`{pair}` has no meaning in an expression; {hint}");
            return Err(string.at_part(start..start + 2).error(message));
        }
        let (class, length) = if first.is_ascii_digit() {
            (Class::Number, number_length(rest))
        } else if is_word_character(first) {
            (Class::Word, run(rest, is_word_character))
        } else if PAIRS.iter().any(|pair| rest.starts_with(pair)) {
            (Class::Symbol, 2)
        } else if "+-*/%<>=!(){}[],;.:".contains(first) {
            (Class::Symbol, 1)
        } else {
            let hint = match first {
                '^' => "; write a power as pow(x, y)",
                '&' | '|' => "; write && for and, || for or",
                '\'' | '"' => "; there are no strings, and an enum's variant needs no quotes",
                _ => "",
            };
            let message = format!("`{first}` has no meaning in an expression{hint}");
            let span = start..start + first.len_utf8();
            return Err(string.at_part(span).error(message));
        };
        let (text, after) = rest.split_at(length);
        tokens.push(Token { class, text, start });
        rest = after.trim_start();
    }
    tokens.push(Token {
        class: Class::End,
        text: "",
        start: text.len(),
    });
    Ok(tokens)
}

fn run(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn number_length(text: &str) -> usize {
    let digits = |from: usize| from + run(&text[from..], |c| c.is_ascii_digit() || c == '_');
    let mut end = digits(0);
    // The dot of `0..n` or `2.max(x)` is no decimal point.
    if let Some(after) = text[end..].strip_prefix('.')
        && !after.starts_with(|c: char| c == '.' || c.is_ascii_alphabetic())
    {
        end = digits(end + 1);
    }
    if let Some(after) = text[end..].strip_prefix(['e', 'E']) {
        end = digits(end + 1 + usize::from(after.starts_with(['+', '-'])));
    }
    end
}

/// Whether `name` can name something in a model.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(is_word_character)
}

/// Words that mean something in an expression, and so cannot name a variable.
pub const RESERVED: [&str; 10] = [
    "msg", "now", "elapsed", "true", "false", "inf", "if", "else", "let", "for",
];
