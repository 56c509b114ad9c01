//! Parses expressions, resolving names and checking types on the way.

use fmi_system::{Diagnostic, Field};

use super::lexer::{self, Class, Token};
use super::tree::{Expr, Kind, Library, Operator, Role, Type, Variable};
use super::typing;
use crate::rule::{Rule, unknown};

/// Keeps every recursive pass over a tree, and rustc's, within its stack.
const MAX_DEPTH: usize = 120;

/// Where an expression stands, which decides what it may read and do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// Reads no signal and no clock, and may draw.
    Start,
    /// Reads no signal and no clock.
    Invariant,
    /// A guard, rate or formula: reads anything, any number of times, so changes nothing.
    Pure,
    /// An output or a time advance: evaluated once, so it may draw.
    Once,
    Action,
}

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub library: &'a Library,
    pub variables: &'a [Variable],
    /// The type of `msg`, in an external transition.
    pub message: Option<&'a Type>,
    pub usage: Usage,
}

pub struct Parser<'a> {
    pub(super) scope: Scope<'a>,
    pub(super) locals: Vec<(&'a str, Type)>,
    string: Field<'a>,
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
}

pub(super) type Parsed<T> = Result<T, Diagnostic>;

impl<'a> Parser<'a> {
    pub fn new(string: Field<'a>, scope: Scope<'a>) -> Parsed<Self> {
        Ok(Self {
            scope,
            locals: Vec::new(),
            string,
            tokens: lexer::tokens(string)?,
            position: 0,
            depth: 0,
        })
    }

    pub fn whole_expression(mut self) -> Parsed<Expr> {
        let expr = self.expression()?;
        match self.peek().class {
            Class::End => Ok(expr),
            _ => Err(self.unexpected("an operator")),
        }
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.tokens[self.position]
    }

    pub(super) fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(token.class != Class::End);
        token
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.position += usize::from(found);
        found
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed<()> {
        match self.eat(text) {
            true => Ok(()),
            false => Err(self.unexpected(&format!("`{text}`"))),
        }
    }

    pub(super) fn word(&mut self) -> Parsed<Token<'a>> {
        match self.peek().class {
            Class::Word => Ok(self.advance()),
            _ => Err(self.unexpected("a name")),
        }
    }

    pub(super) fn unexpected(&self, wanted: &str) -> Diagnostic {
        let token = self.peek();
        let found = match token.text {
            "" => "the end".to_owned(),
            "=" => "`=`; compare with ==".to_owned(),
            "and" | "or" => format!("`{}`; write && for and, || for or", token.text),
            text => format!("`{text}`"),
        };
        let message = format!("expected {wanted}, found {found}");
        self.string.at_part(token.span()).error(message)
    }

    /// A typing error in what has been read since `first`.
    pub(super) fn mistake(&self, first: Token, message: impl Into<String>) -> Diagnostic {
        let end = self.tokens[self.position.saturating_sub(1)].span().end;
        let at = self.string.at_part(first.start..end.max(first.start));
        Rule::TYPED.error(&at, message)
    }

    /// `expr`, which has been read since `first`, as a value of type `ty`.
    pub(super) fn coerce(&self, first: Token, expr: Expr, ty: &Type) -> Parsed<Expr> {
        typing::coerce(expr, ty, self.scope.library).map_err(|why| self.mistake(first, why))
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth <= MAX_DEPTH {
            return Ok(());
        }
        let message = format!("more than {MAX_DEPTH} nested operations; split them up with `let`");
        Err(self.string.at_part(self.peek().span()).error(message))
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.descend()?;
        let parsed = parse(self);
        self.depth = depth;
        parsed
    }

    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| parser.operators_above(0))
    }

    pub(super) fn expression_of(&mut self, ty: &Type) -> Parsed<Expr> {
        let first = self.peek();
        let expr = self.expression()?;
        self.coerce(first, expr, ty)
    }

    fn operators_above(&mut self, precedence: u8) -> Parsed<Expr> {
        let first = self.peek();
        let mut left = self.unary()?;
        while let Some(operator) = Operator::from_symbol(self.peek().text)
            && operator.precedence() > precedence
        {
            self.advance();
            self.descend()?;
            let right = self.nested(|parser| parser.operators_above(operator.precedence()))?;
            left = typing::binary(operator, left, right, self.scope.library)
                .map_err(|why| self.mistake(first, why))?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let (first, library) = (self.peek(), self.scope.library);
        let typed = if self.eat("-") {
            typing::negate(self.nested(Self::unary)?, library)
        } else if self.eat("!") {
            typing::coerce(self.nested(Self::unary)?, &Type::Bool, library)
                .map(|operand| Expr::new(Kind::Not(Box::new(operand)), Type::Bool))
        } else {
            return self.postfix();
        };
        typed.map_err(|why| self.mistake(first, why))
    }

    pub(super) fn postfix(&mut self) -> Parsed<Expr> {
        let first = self.peek();
        let mut expr = self.primary()?;
        loop {
            if self.eat("[") {
                let position = self.expression_of(&Type::Int)?;
                self.expect("]")?;
                let (queue, item) = self.queue(first, &expr)?;
                expr = Expr::new(Kind::Item(queue, Box::new(position)), item);
            } else if self.eat(".") {
                self.descend()?;
                let name = self.word()?;
                expr = match self.eat("(") {
                    true => self.call(name, vec![expr])?,
                    false => {
                        let (field, ty) = self.field(&expr.ty, name)?;
                        Expr::new(Kind::Field(Box::new(expr), field), ty)
                    }
                };
            } else {
                return Ok(expr);
            }
        }
    }

    /// The next tokens, without reading them.
    pub(super) fn ahead(&self) -> impl Iterator<Item = &'a str> {
        self.tokens[self.position..].iter().map(|token| token.text)
    }

    /// The variable and the item type of a queue.
    pub(super) fn queue(&self, first: Token, expr: &Expr) -> Parsed<(usize, Type)> {
        match (&expr.kind, &expr.ty) {
            (Kind::Variable(index), Type::Queue(item)) => Ok((*index, (**item).clone())),
            _ => Err(self.mistake(first, "this needs the name of a queue")),
        }
    }

    fn field(&self, ty: &Type, name: Token) -> Parsed<(usize, Type)> {
        let owner = self.scope.library.type_name(ty);
        let Type::Message(index) = ty else {
            return Err(self.mistake(name, format!("wrong type: {owner} has no fields")));
        };
        let fields = &self.scope.library.messages[*index].fields;
        let position = fields.iter().position(|field| field.name == name.text);
        let found = position.map(|at| (at, fields[at].start.ty.clone()));
        found.ok_or_else(|| {
            let names = fields.iter().map(|field| field.name.as_str());
            self.mistake(name, unknown(&format!("{owner} field"), name.text, names))
        })
    }

    pub(super) fn primary(&mut self) -> Parsed<Expr> {
        if self.eat("(") {
            let expr = self.expression()?;
            return self.expect(")").map(|()| expr);
        }
        match self.peek().class {
            Class::Number => number(self.string, self.advance()),
            Class::Word if self.peek().text == "if" => self.conditional(),
            Class::Word => {
                let name = self.advance();
                match self.eat("(") {
                    true => self.call(name, Vec::new()),
                    false => self.name(name),
                }
            }
            _ => Err(self.unexpected("a value")),
        }
    }

    fn conditional(&mut self) -> Parsed<Expr> {
        let first = self.advance();
        let braced = |parser: &mut Self| {
            parser.expect("{")?;
            let expr = parser.expression()?;
            parser.expect("}").map(|()| expr)
        };
        let condition = self.expression_of(&Type::Bool)?;
        let then = braced(self)?;
        self.expect("else")?;
        let otherwise = match self.peek().text {
            "if" => self.nested(Self::conditional)?,
            _ => braced(self)?,
        };
        let [then, otherwise] = typing::unify(then, otherwise, self.scope.library)
            .map_err(|why| self.mistake(first, why))?;
        let ty = then.ty.clone();
        let parts = Box::new([condition, then, otherwise]);
        Ok(Expr::new(Kind::If(parts), ty))
    }

    fn name(&mut self, name: Token<'a>) -> Parsed<Expr> {
        let (library, variables) = (self.scope.library, self.scope.variables);
        if self.eat("::") {
            let variant = self.word()?;
            return self.variant(Some(name), variant);
        }
        if let Some((_, ty)) = self.locals.iter().rfind(|local| local.0 == name.text) {
            return Ok(Expr::new(Kind::Local(name.text.into()), ty.clone()));
        }
        if let Some(index) = variables.iter().position(|v| v.name == name.text) {
            let expr = Expr::new(Kind::Variable(index), variables[index].ty().clone());
            return match variables[index].role {
                Role::Signal | Role::Formula => self.changing(name, expr),
                Role::Parameter | Role::State => Ok(expr),
            };
        }
        if let Some(index) = library.messages.iter().position(|m| m.name == name.text) {
            return self.message(Type::Message(index));
        }
        match (name.text, self.scope.message) {
            ("true", _) => Ok(Expr::bool(true)),
            ("false", _) => Ok(Expr::bool(false)),
            ("inf", _) => Ok(Expr::real(f64::INFINITY)),
            ("pi", _) => Ok(Expr::real(std::f64::consts::PI)),
            ("index", _) => Ok(Expr::new(Kind::Index, Type::Int)),
            ("now", _) => self.changing(name, Expr::new(Kind::Now, Type::Real)),
            ("elapsed", _) => self.changing(name, Expr::new(Kind::Elapsed, Type::Real)),
            ("msg", None) => Err(self.mistake(name, "only an external transition has a `msg`")),
            ("msg", Some(Type::Event)) => {
                Err(self.mistake(name, "a port of type event carries no `msg`"))
            }
            ("msg", Some(ty)) => Ok(Expr::new(Kind::Msg, ty.clone())),
            _ => self.variant(None, name),
        }
    }

    /// Admits a value that changes between transitions.
    fn changing(&self, name: Token, expr: Expr) -> Parsed<Expr> {
        let place = match self.scope.usage {
            Usage::Start => "a start value",
            Usage::Invariant => "an invariant",
            _ => return Ok(expr),
        };
        let read = name.text;
        let why = format!("{place} reads parameters and state only, not `{read}`");
        Err(self.mistake(name, why))
    }

    fn variant(&self, owner: Option<Token>, name: Token) -> Parsed<Expr> {
        let enums = (self.scope.library.enums.iter().enumerate())
            .filter(|(_, e)| owner.is_none_or(|owner| owner.text == e.name));
        let mut found = enums.clone().filter_map(|(index, e)| {
            let position = e.variants.iter().position(|v| v == name.text)?;
            Some(Expr::new(Kind::Int(position as i64), Type::Enum(index)))
        });
        let why = match (found.next(), found.next()) {
            (Some(expr), None) => return Ok(expr),
            (Some(_), Some(_)) => format!("several enums have `{0}`; write Enum::{0}", name.text),
            _ => self.unknown_name(name.text, enums.flat_map(|(_, e)| &e.variants)),
        };
        Err(self.mistake(owner.unwrap_or(name), why))
    }

    fn unknown_name(&self, name: &str, variants: impl Iterator<Item = &'a String>) -> String {
        let is_start = self.scope.usage == Usage::Start;
        let clocks = ["now", "elapsed"].into_iter().filter(|_| !is_start);
        let declared = (self.scope.variables.iter().map(|v| &v.name)).chain(variants);
        let known = declared
            .map(String::as_str)
            .chain(clocks)
            .chain(["true", "false", "inf"]);
        match name {
            "not" => "write ! for not".into(),
            "phase" => "an expression cannot read the phase; `from` chooses by it".into(),
            "int" | "real" | "bool" | "queue" if is_start => {
                format!("`{name}` is a type; give a start value, or {{ type = \"...\" }}")
            }
            _ if is_start => unknown("name", name, known) + " (named values are listed in [enums])",
            _ => unknown("name", name, known),
        }
    }

    /// `{ id: 1, born }`, in which fields that are left out have their start values.
    fn message(&mut self, ty: Type) -> Parsed<Expr> {
        let library = self.scope.library;
        let mut fields = Expr::default_of(&ty, library).operands().to_vec();
        let mut given = Vec::new();
        self.expect("{")?;
        while !self.eat("}") {
            let name = self.word()?;
            let (field, field_type) = self.field(&ty, name)?;
            if given.contains(&field) {
                return Err(self.mistake(name, format!("`{}` is given twice", name.text)));
            }
            if self.peek().text == "=" {
                return Err(self.mistake(name, format!("write a field as {}: value", name.text)));
            }
            given.push(field);
            fields[field] = match self.eat(":") {
                true => self.expression_of(&field_type)?,
                false => typing::coerce(self.nested(|p| p.name(name))?, &field_type, library)
                    .map_err(|why| self.mistake(name, why))?,
            };
            if self.peek().text != "}" {
                self.expect(",")?;
            }
        }
        Ok(Expr::new(Kind::Compound(fields), ty))
    }
}

fn number(string: Field, token: Token) -> Parsed<Expr> {
    let digits = token.text.replace('_', "");
    let expr = match digits.contains(['.', 'e', 'E']) {
        true => (digits.parse().ok().filter(|x: &f64| x.is_finite())).map(Expr::real),
        false => digits.parse().ok().map(Expr::int),
    };
    let message = || format!("`{}` is not a number, or is too large", token.text);
    expr.ok_or_else(|| string.at_part(token.span()).error(message()))
}
