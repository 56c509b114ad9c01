//! Evaluates guards and runs actions on unknowns instead of numbers.

use std::collections::BTreeMap;
use std::ops::Range;

use super::prover::{Prover, Verdict, anything, decimal, not_negative};
use crate::language::{Expr, Kind, Library, Operator, Role, Statement, Type, Written};
use crate::model::{Interface, Settings, start_of};
use crate::solver::{Formula, Linear};

/// A value as its scalars: one, or a message's fields. A queue is its length and then a
/// version, which is zero until an action changes it.
type Value = Vec<Linear>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Variable(usize),
    Local(String),
}

/// What has been assigned so far; any other variable still has its unknown value.
type Changes = BTreeMap<Place, (Value, Type)>;

/// An instance in any state at all, with the parameter values that the file gives it.
#[derive(Clone)]
pub struct Machine<'a> {
    library: &'a Library,
    model: &'a Interface,
    settings: &'a Settings,
    indices: Range<usize>,
    /// Marks the message, signals and clocks of a second transition, which are not the first's.
    moment: &'static str,
    prover: Prover<'a>,
    changes: Changes,
}

impl<'a> Machine<'a> {
    pub fn new(
        library: &'a Library,
        model: &'a Interface,
        settings: &'a Settings,
        indices: Range<usize>,
    ) -> Self {
        Self {
            library,
            model,
            settings,
            indices,
            moment: "",
            prover: Prover::new(library),
            changes: Changes::new(),
        }
    }

    pub fn decide(&self, goal: Formula) -> Verdict {
        self.prover.decide(goal)
    }

    /// Moves on to the next transition, with the state as it is.
    pub fn wait(&mut self) {
        self.moment = " (later)";
    }

    /// Gives the state variables their start values.
    pub fn start(&mut self) {
        for (index, variable) in self.model.variables.iter().enumerate() {
            if variable.role == Role::State {
                let value = self.value(start_of(self.model, self.settings, index));
                self.changes
                    .insert(Place::Variable(index), (value, variable.ty().clone()));
            }
        }
    }

    /// A condition that may be left out, and then holds.
    pub fn optional(&mut self, condition: &Option<Written<Expr>>) -> Formula {
        match condition {
            Some(condition) => self.condition(&condition.tree),
            None => Formula::constant(true),
        }
    }

    pub fn condition(&mut self, expr: &Expr) -> Formula {
        match &expr.kind {
            Kind::Not(operand) => !self.condition(operand),
            Kind::Binary(Operator::And, both) => {
                let first = self.condition(&both[0]);
                first.clone() & self.condition_if(&first, &both[1])
            }
            Kind::Binary(Operator::Or, both) => {
                let first = self.condition(&both[0]);
                first.clone() | self.condition_if(&!first, &both[1])
            }
            Kind::Binary(operator, both) => {
                let (a, b) = (self.scalar(&both[0]), self.scalar(&both[1]));
                match operator {
                    Operator::Less => Formula::below(&a, &b),
                    Operator::LessOrEqual => Formula::at_most(&a, &b),
                    Operator::Greater => Formula::below(&b, &a),
                    Operator::GreaterOrEqual => Formula::at_most(&b, &a),
                    Operator::Equal => Formula::equal(&a, &b),
                    _ => !Formula::equal(&a, &b),
                }
            }
            _ => Formula::below(&Linear::default(), &self.scalar(expr)),
        }
    }

    /// The second operand of `&&` or `||`, which may pop, and is not always reached.
    fn condition_if(&mut self, is_reached: &Formula, expr: &Expr) -> Formula {
        let before = self.changes.clone();
        let condition = self.condition(expr);
        self.merge(is_reached, before);
        condition
    }

    fn scalar(&mut self, expr: &Expr) -> Linear {
        self.value(expr).swap_remove(0)
    }

    fn scalars(&mut self, exprs: &[Expr]) -> Vec<Linear> {
        exprs.iter().map(|expr| self.scalar(expr)).collect()
    }

    fn value(&mut self, expr: &Expr) -> Value {
        let (ty, moment) = (&expr.ty, self.moment);
        let scalar = match &expr.kind {
            Kind::Variable(index) => return self.variable(*index),
            Kind::Local(name) => return self.changes[&Place::Local(name.clone())].0.clone(),
            Kind::Msg => return self.named(&format!("msg{moment}"), ty),
            Kind::Item(queue, position) => {
                let position = self.scalar(position);
                return self.item(*queue, position, ty);
            }
            Kind::Pop(queue) => {
                let front = self.item(*queue, Linear::default(), ty);
                self.resize(*queue, |length| length - Linear::integer(1));
                return front;
            }
            Kind::Compound(items) if matches!(ty, Type::Queue(_)) => {
                return vec![Linear::integer(items.len() as i64), self.prover.serial()];
            }
            Kind::Compound(fields) => return self.scalars(fields),
            Kind::If(parts) => {
                let condition = self.condition(&parts[0]);
                let [then, otherwise] =
                    self.branch(&condition, [&parts[1], &parts[2]], Self::value);
                return self.choose(&condition, then, otherwise, ty);
            }
            Kind::Bool(value) => Linear::integer(i64::from(*value)),
            Kind::Int(value) => Linear::integer(*value),
            Kind::Real(value) => match decimal(*value) {
                Some(number) => number.into(),
                None => self.prover.opaque(&value.to_string(), &[], ty, anything),
            },
            Kind::Now => self.prover.named(&format!("now{moment}"), ty, anything),
            Kind::Elapsed => self
                .prover
                .named(&format!("elapsed{moment}"), ty, not_negative),
            Kind::Index => self.prover.named("index", ty, |index| {
                let first = Linear::integer(self.indices.start as i64);
                let end = Linear::integer(self.indices.end as i64);
                Formula::at_most(&first, index) & Formula::below(index, &end)
            }),
            Kind::Field(message, field) => self.value(message).swap_remove(*field),
            Kind::Length(queue) => self.variable(*queue).swap_remove(0),
            Kind::Negate(operand) => -self.scalar(operand),
            Kind::Binary(operator, both) if *ty != Type::Bool => {
                let (a, b) = (self.scalar(&both[0]), self.scalar(&both[1]));
                self.prover.arithmetic(*operator, a, b, ty)
            }
            Kind::Not(_) | Kind::Binary(..) => {
                let condition = self.condition(expr);
                self.prover
                    .choose(&condition, Linear::integer(1), Linear::default(), ty)
            }
            Kind::Call(function, operands) => {
                let operands = self.scalars(operands);
                self.prover.call(*function, &operands, ty)
            }
            Kind::Lookup(table, operands) => {
                let operands = self.scalars(operands);
                let operation = format!("the table `{}`", self.library.tables[*table].name);
                self.prover.opaque(&operation, &operands, ty, anything)
            }
        };
        vec![scalar]
    }

    fn named(&mut self, name: &str, ty: &Type) -> Value {
        if let Type::Queue(_) = ty {
            let name = format!("{name}.len()");
            let length = self.prover.named(&name, &Type::Int, not_negative);
            return vec![length, Linear::default()];
        }
        let scalars = self.library.scalars(name, ty).into_iter();
        scalars
            .map(|(name, start)| self.prover.named(&name, &start.ty, anything))
            .collect()
    }

    /// A value about which nothing is known, except that it follows from `operands`.
    fn opaque(&mut self, operation: &str, operands: &[Linear], ty: &Type) -> Value {
        if let Type::Queue(_) = ty {
            let length = self
                .prover
                .opaque(operation, operands, &Type::Int, not_negative);
            return vec![length, self.prover.serial()];
        }
        let scalars = self.library.scalars(operation, ty).into_iter();
        scalars
            .map(|(name, start)| self.prover.opaque(&name, operands, &start.ty, anything))
            .collect()
    }

    fn variable(&mut self, index: usize) -> Value {
        match self.changes.get(&Place::Variable(index)) {
            Some((value, _)) => value.clone(),
            None => self.unchanged(index),
        }
    }

    fn unchanged(&mut self, index: usize) -> Value {
        let variable = &self.model.variables[index];
        let start = start_of(self.model, self.settings, index);
        match (variable.role, variable.ty()) {
            (Role::Parameter, Type::Queue(_)) => {
                let length = start.operands().len() as i64;
                vec![Linear::integer(length), Linear::integer(1)]
            }
            (Role::Parameter | Role::Formula, _) => self.value(start),
            (Role::Signal, ty) => self.named(&format!("{}{}", variable.name, self.moment), ty),
            (Role::State, ty) => self.named(&variable.name, ty),
        }
    }

    fn item(&mut self, queue: usize, position: Linear, ty: &Type) -> Value {
        let name = &self.model.variables[queue].name;
        let version = self.variable(queue).swap_remove(1);
        match position.as_constant() {
            Some(at) if version == Linear::default() => self.named(&format!("{name}[{at}]"), ty),
            _ => self.opaque(&format!("{name}[..]"), &[version, position], ty),
        }
    }

    fn resize(&mut self, queue: usize, length: impl FnOnce(Linear) -> Linear) {
        let length = length(self.variable(queue).swap_remove(0));
        let value = vec![length, self.prover.serial()];
        let ty = self.model.variables[queue].ty().clone();
        self.changes.insert(Place::Variable(queue), (value, ty));
    }

    fn choose(&mut self, condition: &Formula, then: Value, otherwise: Value, ty: &Type) -> Value {
        let types = match ty {
            Type::Queue(_) => vec![Type::Int; 2],
            _ => (self.library.scalars("", ty).into_iter())
                .map(|(_, start)| start.ty)
                .collect(),
        };
        (then.into_iter().zip(otherwise).zip(types))
            .map(|((a, b), ty)| self.prover.choose(condition, a, b, &ty))
            .collect()
    }

    /// Follows both ways of an `if`, and joins their changes.
    fn branch<W, T>(
        &mut self,
        condition: &Formula,
        [then, otherwise]: [W; 2],
        mut follow: impl FnMut(&mut Self, W) -> T,
    ) -> [T; 2] {
        let before = self.changes.clone();
        let second = follow(self, otherwise);
        let after_second = std::mem::replace(&mut self.changes, before);
        let first = follow(self, then);
        self.merge(condition, after_second);
        [first, second]
    }

    /// Keeps the present changes where `condition` holds, and takes `otherwise` elsewhere.
    fn merge(&mut self, condition: &Formula, mut otherwise: Changes) {
        let mut then = std::mem::take(&mut self.changes);
        let places: BTreeMap<Place, Type> = (then.iter().chain(&otherwise))
            .map(|(place, (_, ty))| (place.clone(), ty.clone()))
            .collect();
        for (place, ty) in places {
            let sides =
                [then.remove(&place), otherwise.remove(&place)].map(|side| match (side, &place) {
                    (Some((value, _)), _) => Some(value),
                    (None, Place::Variable(index)) => Some(self.unchanged(*index)),
                    (None, Place::Local(_)) => None,
                });
            if let [Some(a), Some(b)] = sides {
                let value = self.choose(condition, a, b, &ty);
                self.changes.insert(place, (value, ty));
            }
        }
    }

    /// Runs a block, whose own locals end with it.
    pub fn run(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Let(name, expr) => {
                    let value = self.value(expr);
                    self.changes
                        .insert(Place::Local(name.clone()), (value, expr.ty.clone()));
                }
                Statement::Assign(place, expr) => {
                    let value = self.value(expr);
                    self.assign(place, value);
                }
                Statement::Push(queue, item) => {
                    self.value(item);
                    self.resize(*queue, |length| length + Linear::integer(1));
                }
                Statement::Clear(queue) => self.resize(*queue, |_| Linear::default()),
                Statement::Discard(expr) => drop(self.value(expr)),
                Statement::If(condition, then, otherwise) => {
                    let condition = self.condition(condition);
                    self.branch(&condition, [then, otherwise], |machine, way| {
                        machine.run(way)
                    });
                }
                Statement::For(counter, range, body) => self.repeat(counter, range, body),
            }
        }
        for statement in statements {
            if let Statement::Let(name, _) = statement {
                self.changes.remove(&Place::Local(name.clone()));
            }
        }
    }

    fn assign(&mut self, place: &Expr, mut value: Value) {
        let key = match &place.kind {
            Kind::Variable(index) => Place::Variable(*index),
            Kind::Local(name) => Place::Local(name.clone()),
            Kind::Item(queue, _) => return self.resize(*queue, |length| length),
            Kind::Field(message, field) => {
                let mut fields = self.value(message);
                fields[*field] = value.swap_remove(0);
                return self.assign(message, fields);
            }
            _ => unreachable!("the parser admits no other place"),
        };
        if let Type::Queue(_) = place.ty {
            value[1] = self.prover.serial();
        }
        self.changes.insert(key, (value, place.ty.clone()));
    }

    /// Forgets whatever the body can change. It is run from a state in which every variable is
    /// new, so that a branch which only a later round takes is seen too.
    fn repeat(&mut self, counter: &str, range: &[Expr; 2], body: &[Statement]) {
        self.scalars(range);
        let before = self.changes.clone();
        let state = (self.model.variables.iter().enumerate())
            .filter(|(_, variable)| variable.role == Role::State)
            .map(|(index, variable)| (Place::Variable(index), variable.ty().clone()));
        let locals = before
            .iter()
            .map(|(place, (_, ty))| (place.clone(), ty.clone()));
        let counter = (Place::Local(counter.into()), Type::Int);
        for (place, ty) in state.chain(locals).chain([counter.clone()]) {
            let serial = [self.prover.serial()];
            let value = self.opaque("a loop's result", &serial, &ty);
            self.changes.insert(place, (value, ty));
        }
        let forgotten = self.changes.clone();
        self.run(body);
        let after = std::mem::replace(&mut self.changes, before);
        let changed =
            |(place, value): &(Place, _)| *place != counter.0 && after.get(place) != Some(value);
        self.changes.extend(forgotten.into_iter().filter(changed));
    }
}
