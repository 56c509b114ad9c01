//! The unknowns of one question about a model, what each stands for, and the answer.

use std::collections::{BTreeSet, HashMap};

use num_bigint::BigInt;
use num_traits::{Pow, ToPrimitive, Zero};

use crate::language::{Library, Type};
use crate::solver::{Formula, Linear, Number, Unknown};

pub enum Verdict {
    Impossible,
    /// With values for which it happens, as in " for v = 4", unless it always does.
    Possible(String),
    /// With the reason.
    Undecided(String),
}

#[derive(Clone)]
struct Meaning {
    ty: Type,
    label: Option<Label>,
    /// What is known about it, in terms of earlier unknowns.
    facts: Vec<Formula>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Label {
    /// Its name in a witness.
    Name(String),
    /// The operation that it stands for, of which the facts say less than the truth.
    Opaque(String, Vec<Linear>),
}

/// Booleans and enums are integers here, within their range.
#[derive(Clone)]
pub struct Prover<'a> {
    library: &'a Library,
    meanings: Vec<Meaning>,
    /// Equal operations on equal operands share an unknown.
    labelled: HashMap<Label, Linear>,
}

impl<'a> Prover<'a> {
    pub fn new(library: &'a Library) -> Self {
        Self {
            library,
            meanings: Vec::new(),
            labelled: HashMap::new(),
        }
    }

    /// A new unknown, of which `fact` holds.
    pub fn define(&mut self, ty: &Type, fact: impl FnOnce(&Linear) -> Formula) -> Linear {
        let x = Linear::from(Unknown {
            index: self.meanings.len(),
            is_integer: *ty != Type::Real,
        });
        let variants = match ty {
            Type::Bool => Some(2),
            Type::Enum(index) => Some(self.library.enums[*index].variants.len() as i64),
            _ => None,
        };
        let range =
            variants.map(|count| not_negative(&x) & Formula::below(&x, &Linear::integer(count)));
        self.meanings.push(Meaning {
            ty: ty.clone(),
            label: None,
            facts: range.into_iter().chain([fact(&x)]).collect(),
        });
        x
    }

    /// The unknown that is shown as `name` in a witness.
    pub fn named(
        &mut self,
        name: &str,
        ty: &Type,
        fact: impl FnOnce(&Linear) -> Formula,
    ) -> Linear {
        self.shared(Label::Name(name.into()), ty, fact)
    }

    /// The result of an operation that is beyond linear arithmetic.
    pub fn opaque(
        &mut self,
        operation: &str,
        operands: &[Linear],
        ty: &Type,
        fact: impl FnOnce(&Linear) -> Formula,
    ) -> Linear {
        self.shared(Label::Opaque(operation.into(), operands.to_vec()), ty, fact)
    }

    /// A number that no other call returns, to keep unrelated unknowns apart.
    pub fn serial(&mut self) -> Linear {
        self.define(&Type::Int, anything)
    }

    fn shared(&mut self, label: Label, ty: &Type, fact: impl FnOnce(&Linear) -> Formula) -> Linear {
        if let Some(x) = self.labelled.get(&label) {
            return x.clone();
        }
        let (index, x) = (self.meanings.len(), self.define(ty, fact));
        self.meanings[index].label = Some(label.clone());
        self.labelled.insert(label, x.clone());
        x
    }

    pub fn choose(
        &mut self,
        condition: &Formula,
        then: Linear,
        otherwise: Linear,
        ty: &Type,
    ) -> Linear {
        if then == otherwise || *condition == Formula::constant(true) {
            return then;
        }
        if *condition == Formula::constant(false) {
            return otherwise;
        }
        self.define(ty, |x| {
            (condition.clone() & Formula::equal(x, &then))
                | (!condition.clone() & Formula::equal(x, &otherwise))
        })
    }

    /// Whether `goal` can hold.
    pub fn decide(&self, goal: Formula) -> Verdict {
        let (mut pending, mut relevant) = (Vec::new(), BTreeSet::new());
        goal.unknowns(&mut pending);
        let mut all = vec![goal];
        while let Some(x) = pending.pop() {
            if relevant.insert(x) {
                for fact in &self.meanings[x.index].facts {
                    fact.unknowns(&mut pending);
                    all.push(fact.clone());
                }
            }
        }
        let values = match Formula::All(all).solve() {
            Ok(Some(values)) => values,
            Ok(None) => return Verdict::Impossible,
            Err(_) => return Verdict::Undecided("there are too many cases".into()),
        };
        let mut witness = Vec::new();
        for x in relevant {
            let meaning = &self.meanings[x.index];
            if let Some(Label::Opaque(operation, _)) = &meaning.label {
                return Verdict::Undecided(format!("{operation} is beyond linear arithmetic"));
            }
            if let Some(Label::Name(name)) = &meaning.label {
                let value = values.get(&x).cloned().unwrap_or_default();
                witness.push(format!("{name} = {}", self.show(&value, &meaning.ty)));
            }
        }
        Verdict::Possible(match witness.is_empty() {
            true => String::new(),
            false => format!(" for {}", witness.join(", ")),
        })
    }

    fn show(&self, value: &Number, ty: &Type) -> String {
        match (ty, value.to_usize(), value.to_f64()) {
            (Type::Bool, ..) => (!value.is_zero()).to_string(),
            (Type::Enum(index), Some(at), _) => self.library.enums[*index].variants[at].clone(),
            (Type::Real, _, Some(real)) if decimal(real).as_ref() == Some(value) => {
                real.to_string()
            }
            _ => value.to_string(),
        }
    }
}

pub fn anything(_: &Linear) -> Formula {
    Formula::constant(true)
}

pub fn not_negative(x: &Linear) -> Formula {
    Formula::at_most(&Linear::default(), x)
}

/// The number as its author wrote it: 0.1 is a tenth. An infinity has none.
pub fn decimal(value: f64) -> Option<Number> {
    let text = value.to_string();
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let digits: BigInt = format!("{whole}{fraction}").parse().ok()?;
    Some(Number::new(digits, BigInt::from(10).pow(fraction.len())))
}
