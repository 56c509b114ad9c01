//! Parses actions.

use super::lexer::{Class, RESERVED, Token};
use super::parser::{Parsed, Parser};
use super::tree::{Expr, Function, Kind, Operator, Role, Statement, Type};
use super::typing;

impl<'a> Parser<'a> {
    pub fn whole_action(mut self) -> Parsed<Vec<Statement>> {
        let statements = self.statements()?;
        match self.peek().class {
            Class::End => Ok(statements),
            _ => Err(self.unexpected("a statement")),
        }
    }

    fn statements(&mut self) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        let at_end = |parser: &Self| matches!(parser.peek().text, "" | "}");
        while !at_end(self) {
            if self.eat(";") {
                continue;
            }
            let statement = self.nested(Self::statement)?;
            if !at_end(self) && !matches!(statement, Statement::If(..) | Statement::For(..)) {
                self.expect(";")?;
            }
            statements.push(statement);
        }
        Ok(statements)
    }

    fn block(&mut self, counter: Option<&'a str>) -> Parsed<Vec<Statement>> {
        let outer = self.locals.len();
        self.locals.extend(counter.map(|name| (name, Type::Int)));
        self.expect("{")?;
        let statements = self.statements()?;
        self.expect("}")?;
        self.locals.truncate(outer);
        Ok(statements)
    }

    fn statement(&mut self) -> Parsed<Statement> {
        if self.eat("let") {
            self.eat("mut");
            let name = self.new_local()?;
            self.expect("=")?;
            let value = self.expression()?;
            if let Type::Queue(_) = value.ty {
                return Err(self.mistake(name, "a queue cannot be a local variable"));
            }
            self.locals.push((name.text, value.ty.clone()));
            Ok(Statement::Let(name.text.into(), value))
        } else if self.eat("if") {
            let condition = self.expression_of(&Type::Bool)?;
            let then = self.block(None)?;
            let otherwise = match self.eat("else") {
                true if self.peek().text == "if" => vec![self.nested(Self::statement)?],
                true => self.block(None)?,
                false => Vec::new(),
            };
            Ok(Statement::If(condition, then, otherwise))
        } else if self.eat("for") {
            let name = self.new_local()?;
            self.expect("in")?;
            let from = self.expression_of(&Type::Int)?;
            self.expect("..")?;
            let range = [from, self.expression_of(&Type::Int)?];
            let body = self.block(Some(name.text))?;
            Ok(Statement::For(name.text.into(), range, body))
        } else if let [_, ".", "push" | "clear", "("] = self.ahead().take(4).collect::<Vec<_>>()[..]
        {
            self.queue_statement()
        } else {
            self.assignment()
        }
    }

    /// Shadowing is refused, because it would hide a missed assignment.
    fn new_local(&mut self) -> Parsed<Token<'a>> {
        let name = self.word()?;
        let taken = RESERVED.contains(&name.text)
            || self.locals.iter().any(|local| local.0 == name.text)
            || self.scope.variables.iter().any(|v| v.name == name.text);
        match taken {
            true => Err(self.mistake(name, format!("the name `{}` is taken", name.text))),
            false => Ok(name),
        }
    }

    fn queue_statement(&mut self) -> Parsed<Statement> {
        let first = self.peek();
        let receiver = self.primary()?;
        let (queue, item) = self.queue(first, &receiver)?;
        self.require_place(first, &receiver)?;
        self.expect(".")?;
        let method = self.word()?;
        self.expect("(")?;
        let statement = match method.text {
            "push" => Statement::Push(queue, self.expression_of(&item)?),
            _ => Statement::Clear(queue),
        };
        self.expect(")").map(|()| statement)
    }

    fn assignment(&mut self) -> Parsed<Statement> {
        let first = self.peek();
        let place = self.postfix()?;
        if let Kind::Pop(_) = place.kind {
            return Ok(Statement::Discard(place));
        }
        self.require_place(first, &place)?;
        let operator = match self.peek().text {
            "=" => None,
            text @ ("+=" | "-=" | "*=" | "/=" | "%=") => Operator::from_symbol(&text[..1]),
            _ => return Err(self.unexpected("`=`, `+=` or `-=`")),
        };
        self.advance();
        let mut value = self.expression()?;
        if let Some(operator) = operator {
            value = typing::binary(operator, place.clone(), value, self.scope.library)
                .map_err(|why| self.mistake(first, why))?;
        }
        let value = self.coerce(first, value, &place.ty)?;
        Ok(Statement::Assign(place, value))
    }

    pub(super) fn require_place(&self, first: Token, expr: &Expr) -> Parsed<()> {
        let variables = self.scope.variables;
        // `q[i] += 1` evaluates `i` twice.
        let has_effect = expr.any(variables, |node| {
            matches!(node.kind, Kind::Pop(_) | Kind::Call(Function::Draw(_), _))
        });
        match &expr.kind {
            _ if has_effect => Err(self.mistake(first, "pop or draw in a `let` beforehand")),
            Kind::Local(_) => Ok(()),
            Kind::Field(message, _) => self.require_place(first, message),
            Kind::Variable(index) | Kind::Item(index, _)
                if variables[*index].role == Role::State =>
            {
                Ok(())
            }
            _ => Err(self.mistake(first, "only state and local variables can be changed")),
        }
    }
}
