//! Calls of built-in functions, queue methods and tables. `a.f(b)` is `f(a, b)`.

use super::lexer::Token;
use super::parser::{Parsed, Parser, Usage};
use super::tree::{Expr, Function, Kind, Operator, Type};
use crate::rule::unknown;

/// Each function's name and number of arguments.
const FUNCTIONS: [(&str, usize, Function); 23] = [
    ("real", 1, Function::ToReal),
    ("abs", 1, Function::Abs),
    ("min", 2, Function::Min),
    ("max", 2, Function::Max),
    ("floor", 1, Function::Floor),
    ("ceil", 1, Function::Ceil),
    ("round", 1, Function::Round),
    ("sqrt", 1, Function::Math("sqrt")),
    ("exp", 1, Function::Math("exp")),
    ("ln", 1, Function::Math("ln")),
    ("sin", 1, Function::Math("sin")),
    ("cos", 1, Function::Math("cos")),
    ("tan", 1, Function::Math("tan")),
    ("asin", 1, Function::Math("asin")),
    ("acos", 1, Function::Math("acos")),
    ("atan", 1, Function::Math("atan")),
    ("atan2", 2, Function::Math("atan2")),
    ("hypot", 2, Function::Math("hypot")),
    ("pow", 2, Function::Math("powf")),
    ("uniform", 2, Function::Draw("uniform")),
    ("uniform_int", 2, Function::Draw("uniform_int")),
    ("exponential", 1, Function::Draw("exponential")),
    ("normal", 2, Function::Draw("normal")),
];

const QUEUE_METHODS: [&str; 4] = ["len", "is_empty", "front", "pop"];

impl Parser<'_> {
    /// Reads the rest of a call whose `(` has been read.
    pub(super) fn call(&mut self, name: Token, mut arguments: Vec<Expr>) -> Parsed<Expr> {
        while !self.eat(")") {
            arguments.push(self.expression()?);
            if self.peek().text != ")" {
                self.expect(",")?;
            }
        }
        let tables = &self.scope.library.tables;
        if let Some(index) = tables.iter().position(|table| table.name == name.text) {
            let dimensions = if tables[index].y.is_empty() { 1 } else { 2 };
            let arguments = self.arguments(name, arguments, dimensions, &Type::Real)?;
            return Ok(Expr::new(Kind::Lookup(index, arguments), Type::Real));
        }
        if QUEUE_METHODS.contains(&name.text) {
            return self.queue_method(name, &arguments);
        }
        let Some(&(_, count, function)) = FUNCTIONS.iter().find(|f| f.0 == name.text) else {
            if (self.scope.library.messages.iter()).any(|m| m.name == name.text) {
                let why = format!("write a message as {} {{ field: value }}", name.text);
                return Err(self.mistake(name, why));
            }
            let known = (FUNCTIONS.iter().map(|f| f.0).chain(QUEUE_METHODS))
                .chain(tables.iter().map(|table| table.name.as_str()));
            return Err(self.mistake(name, unknown("function or table", name.text, known)));
        };
        if matches!(function, Function::Draw(_))
            && matches!(self.scope.usage, Usage::Pure | Usage::Invariant)
        {
            let why = "this is evaluated many times, so it cannot draw; draw in an action";
            return Err(self.mistake(name, why));
        }
        let all_integers = arguments.iter().all(|argument| argument.ty == Type::Int);
        let (takes, gives) = match function {
            Function::Abs | Function::Min | Function::Max if all_integers => (Type::Int, Type::Int),
            Function::Draw("uniform_int") => (Type::Int, Type::Int),
            Function::Floor | Function::Ceil | Function::Round => (Type::Real, Type::Int),
            _ => (Type::Real, Type::Real),
        };
        let mut arguments = self.arguments(name, arguments, count, &takes)?;
        Ok(match function {
            Function::ToReal => arguments.remove(0),
            _ => Expr::new(Kind::Call(function, arguments), gives),
        })
    }

    fn arguments(&self, name: Token, all: Vec<Expr>, count: usize, ty: &Type) -> Parsed<Vec<Expr>> {
        if all.len() != count {
            let (function, given) = (name.text, all.len());
            let why = format!("`{function}` takes {count} argument(s), not {given}");
            return Err(self.mistake(name, why));
        }
        all.into_iter()
            .map(|one| self.coerce(name, one, ty))
            .collect()
    }

    fn queue_method(&self, name: Token, arguments: &[Expr]) -> Parsed<Expr> {
        let [receiver] = arguments else {
            return Err(self.mistake(name, format!("write this as queue.{}()", name.text)));
        };
        let (queue, item) = self.queue(name, receiver)?;
        let length = Expr::new(Kind::Length(queue), Type::Int);
        Ok(match name.text {
            "len" => length,
            "is_empty" => {
                let both = Box::new([length, Expr::int(0)]);
                Expr::new(Kind::Binary(Operator::Equal, both), Type::Bool)
            }
            "front" => Expr::new(Kind::Item(queue, Box::new(Expr::int(0))), item),
            _ if self.scope.usage == Usage::Action => {
                self.require_place(name, receiver)?;
                Expr::new(Kind::Pop(queue), item)
            }
            _ => {
                let why = "only an action changes the state; use front() here, and pop() in `do`";
                return Err(self.mistake(name, why));
            }
        })
    }
}
