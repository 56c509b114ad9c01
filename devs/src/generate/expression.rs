//! Expressions and actions as Rust.

use super::code::{Code, identifier, list};
use crate::language::{
    Expr, Function, Kind, Library, Operator, Role, Statement, Table, Type, Variable,
};

#[derive(Clone, Copy)]
pub struct Translator<'a> {
    pub library: &'a Library,
    pub variables: &'a [Variable],
}

impl<'a> Translator<'a> {
    pub fn new(library: &'a Library, variables: &'a [Variable]) -> Self {
        Self { library, variables }
    }

    pub fn ty(&self, ty: &Type) -> String {
        match ty {
            Type::Event => "()".into(),
            Type::Bool => "bool".into(),
            Type::Int | Type::Enum(_) => "i64".into(),
            Type::Real => "f64".into(),
            Type::Message(index) => format!("{}Message", self.library.messages[*index].name),
            Type::Queue(item) => format!("rt::Queue<{}>", self.ty(item)),
        }
    }

    pub fn variable(&self, index: usize) -> String {
        format!("self.{}", identifier(&self.variables[index].name))
    }

    pub fn expression(&self, expr: &Expr) -> String {
        let all = |exprs: &[Expr]| list(exprs.iter().map(|expr| self.expression(expr)));
        match (&expr.kind, &expr.ty) {
            (Kind::Bool(value), _) => value.to_string(),
            (Kind::Int(position), Type::Enum(index)) => {
                let variant = &self.library.enums[*index].variants[*position as usize];
                format!("{}_i64 /* {variant} */", position + 1)
            }
            (Kind::Int(value), _) => format!("{value}_i64"),
            (Kind::Real(value), _) => format!("{value:?}_f64").replace("inf_f64", "f64::INFINITY"),
            (Kind::Variable(index), _) if self.variables[*index].role == Role::Formula => {
                format!("self.formula_{}(cx)?", self.variables[*index].name)
            }
            (Kind::Variable(index), Type::Queue(_)) => format!("{}.clone()", self.variable(*index)),
            (Kind::Variable(index), _) => self.variable(*index),
            (Kind::Local(name), _) => format!("local_{name}"),
            (Kind::Msg, _) => "msg".into(),
            (Kind::Now, _) => "cx.now".into(),
            (Kind::Elapsed, _) => "cx.elapsed()".into(),
            (Kind::Index, _) => "cx.index".into(),
            (Kind::Field(message, field), _) => {
                let field = self.field(&message.ty, *field);
                format!("{}.{field}", self.operand(message))
            }
            // The position may pop from this same queue, so it is found before the borrow.
            (Kind::Item(queue, at), _) => {
                let (queue, at) = (self.variable(*queue), self.expression(at));
                format!("({{ let at = {at}; {queue}.item(at)? }})")
            }
            (Kind::Length(queue), _) => format!("{}.length()", self.variable(*queue)),
            (Kind::Pop(queue), _) => format!("{}.pop()?", self.variable(*queue)),
            (Kind::Compound(items), Type::Queue(_)) => format!("rt::Queue::of(&[{}])", all(items)),
            (Kind::Compound(fields), ty) => {
                let fields = fields.iter().enumerate();
                let fields = fields.map(|(at, field)| {
                    format!("{}: {}", self.field(ty, at), self.expression(field))
                });
                format!("({} {{ {} }})", self.ty(ty), list(fields))
            }
            (Kind::Not(operand), _) => format!("!{}", self.operand(operand)),
            (Kind::Negate(operand), Type::Int) => {
                format!("rt::int(i64::checked_neg({}))?", self.expression(operand))
            }
            (Kind::Negate(operand), _) => format!("-{}", self.operand(operand)),
            (Kind::Binary(operator, both), Type::Int) => {
                let method = match operator {
                    Operator::Add => "add",
                    Operator::Subtract => "sub",
                    Operator::Multiply => "mul",
                    Operator::Divide => "div",
                    _ => "rem",
                };
                format!("rt::int(i64::checked_{method}({}))?", all(&both[..]))
            }
            (Kind::Binary(operator, both), _) => {
                let [a, b] = both.each_ref().map(|side| self.operand(side));
                format!("{a} {} {b}", operator.symbol())
            }
            (Kind::If(parts), _) => {
                let [condition, then, otherwise] =
                    parts.each_ref().map(|part| self.expression(part));
                format!("(if {condition} {{ {then} }} else {{ {otherwise} }})")
            }
            (Kind::Call(function, arguments), ty) => call(*function, &self.ty(ty), &all(arguments)),
            (Kind::Lookup(table, arguments), _) => {
                let Table { id, y, .. } = &self.library.tables[*table];
                let method = if y.is_empty() { "curve" } else { "surface" };
                format!("{id}.{method}({})", all(arguments))
            }
        }
    }

    /// An expression that is safe beside any operator.
    pub fn operand(&self, expr: &Expr) -> String {
        match expr.kind {
            Kind::Binary(..) if expr.ty != Type::Int => format!("({})", self.expression(expr)),
            _ => self.expression(expr),
        }
    }

    /// An invariant, in which reals that may be equal may also differ by a rounding error.
    pub fn lenient(&self, expr: &Expr) -> String {
        let Kind::Binary(operator, both) = &expr.kind else {
            return self.expression(expr);
        };
        if let Operator::And | Operator::Or = operator {
            let [a, b] = both.each_ref().map(|side| self.lenient(side));
            return format!("({a} {} {b})", operator.symbol());
        }
        let [a, b] = both.each_ref().map(|side| self.expression(side));
        match (operator, &both[0].ty) {
            (Operator::LessOrEqual, Type::Real) => format!("rt::at_most({a}, {b})"),
            (Operator::GreaterOrEqual, Type::Real) => format!("rt::at_most({b}, {a})"),
            (Operator::Equal, Type::Real) => format!("rt::near({a}, {b})"),
            _ => self.operand(expr),
        }
    }

    fn field(&self, message: &Type, field: usize) -> String {
        let Type::Message(index) = message else {
            unreachable!("only a message has fields");
        };
        identifier(&self.library.messages[*index].fields[field].name)
    }

    fn place(&self, expr: &Expr) -> String {
        match &expr.kind {
            Kind::Variable(index) => self.variable(*index),
            Kind::Field(message, field) => {
                let field = self.field(&message.ty, *field);
                format!("{}.{field}", self.place(message))
            }
            Kind::Item(queue, at) => {
                let (queue, at) = (self.variable(*queue), self.expression(at));
                format!("(*{{ let at = {at}; {queue}.item_mut(at)? }})")
            }
            _ => self.expression(expr),
        }
    }

    pub fn statements(&self, code: &mut Code, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Let(name, value) => {
                    let value = self.expression(value);
                    code.line(format!("let mut local_{name} = {value};"));
                }
                Statement::Assign(place, value) => {
                    let value = self.expression(value);
                    code.line(format!("{} = {value};", self.place(place)));
                }
                Statement::Push(queue, item) => {
                    code.line(format!("let item = {};", self.expression(item)));
                    code.line(format!("{}.push(item)?;", self.variable(*queue)));
                }
                Statement::Clear(queue) => code.line(format!("{}.clear();", self.variable(*queue))),
                Statement::Discard(value) => code.line(format!("{};", self.expression(value))),
                Statement::If(condition, then, otherwise) => {
                    code.block(format!("if {}", self.expression(condition)), |code| {
                        self.statements(code, then);
                        if !otherwise.is_empty() {
                            code.line("} else {");
                            self.statements(code, otherwise);
                        }
                    });
                }
                Statement::For(counter, [from, to], body) => {
                    let (from, to) = (self.operand(from), self.operand(to));
                    let head = format!("for mut local_{counter} in {from}..{to}");
                    code.block(head, |code| self.statements(code, body));
                }
            }
        }
    }
}

fn call(function: Function, ty: &str, arguments: &str) -> String {
    match function {
        Function::ToReal => format!("({arguments} as f64)"),
        Function::Abs if ty == "i64" => format!("rt::int(i64::checked_abs({arguments}))?"),
        Function::Abs => format!("f64::abs({arguments})"),
        Function::Min => format!("{ty}::min({arguments})"),
        Function::Max => format!("{ty}::max({arguments})"),
        Function::Floor => format!("rt::whole(f64::floor({arguments}))?"),
        Function::Ceil => format!("rt::whole(f64::ceil({arguments}))?"),
        Function::Round => format!("rt::whole(f64::round({arguments}))?"),
        Function::Math(method) => format!("f64::{method}({arguments})"),
        Function::Draw(method) => format!("cx.{method}({arguments})?"),
    }
}

/// A scalar as a runtime `Value`.
pub fn pack(ty: &Type, value: &str) -> String {
    match ty {
        Type::Bool => format!("Value::Bool({value})"),
        Type::Real => format!("Value::Real({value})"),
        _ => format!("Value::Int({value})"),
    }
}

pub fn unpack(ty: &Type, value: &str) -> String {
    match ty {
        Type::Bool => format!("{value}.bool()"),
        Type::Real => format!("{value}.real()"),
        _ => format!("{value}.int()"),
    }
}
