//! Typed trees of expressions and actions, and the declarations that they refer to.

use fmi_system::Location;

/// What all the models of a file share.
#[derive(Debug, Default)]
pub struct Library {
    pub enums: Vec<Enum>,
    pub messages: Vec<Message>,
    pub tables: Vec<Table>,
}

impl Library {
    pub fn type_name(&self, ty: &Type) -> String {
        match ty {
            Type::Event => "event".into(),
            Type::Bool => "bool".into(),
            Type::Int => "int".into(),
            Type::Real => "real".into(),
            Type::Enum(index) => self.enums[*index].name.clone(),
            Type::Message(index) => self.messages[*index].name.clone(),
            Type::Queue(item) => format!("queue<{}>", self.type_name(item)),
        }
    }

    /// The scalars of a value called `name`: itself, or the fields of a message.
    pub fn scalars(&self, name: &str, ty: &Type) -> Vec<(String, Expr)> {
        match ty {
            Type::Event => Vec::new(),
            Type::Message(index) => (self.messages[*index].fields.iter())
                .map(|field| (format!("{name}.{}", field.name), field.start.clone()))
                .collect(),
            _ => vec![(name.to_owned(), Expr::default_of(ty, self))],
        }
    }
}

#[derive(Debug)]
pub struct Enum {
    pub name: String,
    pub variants: Vec<String>,
}

#[derive(Debug)]
pub struct Message {
    pub name: String,
    pub fields: Vec<MessageField>,
}

#[derive(Debug)]
pub struct MessageField {
    pub name: String,
    pub start: Expr,
}

#[derive(Debug)]
pub struct Table {
    pub id: String,
    pub name: String,
    pub x: Vec<f64>,
    /// Empty in a table of one dimension.
    pub y: Vec<f64>,
    /// One row for each `y`, laid end to end.
    pub values: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Parameter,
    /// A continuous input.
    Signal,
    State,
    /// A continuous output, computed from the other variables.
    Formula,
}

#[derive(Debug)]
pub struct Variable {
    pub id: String,
    pub name: String,
    pub role: Role,
    /// The start value, or the formula.
    pub value: Written<Expr>,
    pub description: String,
}

impl Variable {
    pub fn ty(&self) -> &Type {
        &self.value.tree.ty
    }

    pub fn is_changing_queue(&self) -> bool {
        self.role == Role::State && matches!(self.ty(), Type::Queue(_))
    }

    /// Whether the value follows from other variables, so that it cannot be set.
    pub fn is_computed(&self) -> bool {
        self.role == Role::Formula || !self.value.tree.is_constant()
    }
}

/// A piece of the expression language, with the text that it came from on one line.
#[derive(Clone, Debug)]
pub struct Written<T> {
    pub tree: T,
    pub text: String,
    pub at: Location,
}

/// Two are equal if they mean the same, however and wherever they are written.
impl<T: PartialEq> PartialEq for Written<T> {
    fn eq(&self, other: &Self) -> bool {
        self.tree == other.tree
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// The type of a port whose events carry nothing.
    Event,
    Bool,
    Int,
    Real,
    Enum(usize),
    Message(usize),
    Queue(Box<Type>),
}

impl Type {
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int | Self::Real)
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Bool | Self::Int | Self::Real | Self::Enum(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: Kind,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Bool(bool),
    /// An integer, or the position of an enum's variant.
    Int(i64),
    Real(f64),
    Variable(usize),
    Local(String),
    Msg,
    Now,
    Elapsed,
    Index,
    Field(Box<Expr>, usize),
    /// The item of a queue variable at a position.
    Item(usize, Box<Expr>),
    Length(usize),
    Pop(usize),
    /// The fields of a message, or the items of a queue.
    Compound(Vec<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    /// Both operands have one type.
    Binary(Operator, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Call(Function, Vec<Expr>),
    Lookup(usize, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Operator {
    const COMPARISON: u8 = 3;
    /// Each operator with its symbol and precedence.
    const ALL: [(Self, &str, u8); 13] = [
        (Self::Or, "||", 1),
        (Self::And, "&&", 2),
        (Self::Equal, "==", Self::COMPARISON),
        (Self::NotEqual, "!=", Self::COMPARISON),
        (Self::Less, "<", Self::COMPARISON),
        (Self::LessOrEqual, "<=", Self::COMPARISON),
        (Self::Greater, ">", Self::COMPARISON),
        (Self::GreaterOrEqual, ">=", Self::COMPARISON),
        (Self::Add, "+", 4),
        (Self::Subtract, "-", 4),
        (Self::Multiply, "*", 5),
        (Self::Divide, "/", 5),
        (Self::Remainder, "%", 5),
    ];

    pub fn from_symbol(symbol: &str) -> Option<Self> {
        Self::ALL.iter().find(|o| o.1 == symbol).map(|o| o.0)
    }

    pub fn symbol(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn precedence(self) -> u8 {
        Self::ALL[self as usize].2
    }

    pub fn is_comparison(self) -> bool {
        self.precedence() == Self::COMPARISON
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    ToReal,
    Abs,
    Min,
    Max,
    Floor,
    Ceil,
    Round,
    /// The method of `f64` with this name.
    Math(&'static str),
    /// The random distribution with this name.
    Draw(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Let(String, Expr),
    /// The place, then the value.
    Assign(Expr, Expr),
    Push(usize, Expr),
    Clear(usize),
    /// A `pop` whose item is not wanted.
    Discard(Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    For(String, [Expr; 2], Vec<Statement>),
}

impl Expr {
    pub fn new(kind: Kind, ty: Type) -> Self {
        Self { kind, ty }
    }

    pub fn bool(value: bool) -> Self {
        Self::new(Kind::Bool(value), Type::Bool)
    }

    pub fn int(value: i64) -> Self {
        Self::new(Kind::Int(value), Type::Int)
    }

    pub fn real(value: f64) -> Self {
        Self::new(Kind::Real(value), Type::Real)
    }

    pub fn default_of(ty: &Type, library: &Library) -> Self {
        let kind = match ty {
            Type::Bool => Kind::Bool(false),
            Type::Int | Type::Enum(_) => Kind::Int(0),
            Type::Real => Kind::Real(0.0),
            Type::Message(index) => {
                let fields = &library.messages[*index].fields;
                Kind::Compound(fields.iter().map(|field| field.start.clone()).collect())
            }
            Type::Event | Type::Queue(_) => Kind::Compound(Vec::new()),
        };
        Self::new(kind, ty.clone())
    }

    pub fn is_constant(&self) -> bool {
        match &self.kind {
            Kind::Bool(_) | Kind::Int(_) | Kind::Real(_) => true,
            Kind::Compound(items) => items.iter().all(Self::is_constant),
            _ => false,
        }
    }

    pub fn is_infinite(&self) -> bool {
        self.kind == Kind::Real(f64::INFINITY)
    }

    pub fn operands(&self) -> &[Self] {
        match &self.kind {
            Kind::Field(one, _) | Kind::Item(_, one) | Kind::Not(one) | Kind::Negate(one) => {
                std::slice::from_ref(one)
            }
            Kind::Binary(_, two) => &two[..],
            Kind::If(three) => &three[..],
            Kind::Compound(many) | Kind::Call(_, many) | Kind::Lookup(_, many) => many,
            _ => &[],
        }
    }

    /// Visits every node, and those of the formulas that it names.
    pub fn walk<'a>(&'a self, variables: &'a [Variable], visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        if let Kind::Variable(index) = self.kind
            && variables[index].role == Role::Formula
        {
            variables[index].value.tree.walk(variables, visit);
        }
        for operand in self.operands() {
            operand.walk(variables, visit);
        }
    }

    /// Whether `test` holds of a node that [`Self::walk`] visits.
    pub fn any(&self, variables: &[Variable], test: impl Fn(&Self) -> bool) -> bool {
        let mut found = false;
        self.walk(variables, &mut |node| found |= test(node));
        found
    }

    /// The operands of the `&&` operators at its top.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match &self.kind {
            Kind::Binary(Operator::And, both) => both.iter().flat_map(Self::conjuncts).collect(),
            _ => vec![self],
        }
    }
}
