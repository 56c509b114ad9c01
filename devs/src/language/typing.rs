//! The types of operators, and the one implicit conversion: from integer to real.

use super::tree::{Expr, Function, Kind, Library, Operator, Type};

/// Whether a value of type `from` serves where `to` is expected.
pub fn fits(from: &Type, to: &Type) -> bool {
    from == to || (*from == Type::Int && *to == Type::Real)
}

pub fn coerce(expr: Expr, to: &Type, library: &Library) -> Result<Expr, String> {
    if expr.ty == *to {
        return Ok(expr);
    }
    if fits(&expr.ty, to) {
        if let Kind::Binary(Operator::Divide, both) = &expr.kind
            && let Kind::Int(dividend) = both[0].kind
        {
            return Err(format!(
                "a quotient of integers drops its fraction; for a real, write {dividend}.0"
            ));
        }
        return Ok(match expr.kind {
            Kind::Int(value) => Expr::real(value as f64),
            _ => Expr::new(Kind::Call(Function::ToReal, vec![expr]), Type::Real),
        });
    }
    let hint = match (&expr.ty, to) {
        (Type::Real, Type::Int) => {
            "; start the variable at 0.0 to make it real, or use floor, ceil or round"
        }
        _ => "",
    };
    let [found, expected] = [&expr.ty, to].map(|ty| library.type_name(ty));
    Err(format!(
        "wrong type: expected {expected}, found {found}{hint}"
    ))
}

/// Gives two values one type.
pub fn unify(a: Expr, b: Expr, library: &Library) -> Result<[Expr; 2], String> {
    let ty = if fits(&a.ty, &b.ty) { &b.ty } else { &a.ty }.clone();
    Ok([coerce(a, &ty, library)?, coerce(b, &ty, library)?])
}

pub fn binary(operator: Operator, a: Expr, b: Expr, library: &Library) -> Result<Expr, String> {
    let (accepts, wanted): (fn(&Type) -> bool, _) = match operator {
        Operator::And | Operator::Or => (|ty| *ty == Type::Bool, "booleans"),
        Operator::Equal | Operator::NotEqual => (Type::is_scalar, "scalars"),
        _ => (Type::is_number, "numbers"),
    };
    let is_chain = matches!(a.kind, Kind::Binary(first, _) if first.is_comparison());
    if is_chain && operator.is_comparison() && b.ty.is_number() {
        return Err("comparisons do not chain; write a < b && b < c".into());
    }
    if let Some(wrong) = [&a.ty, &b.ty].into_iter().find(|ty| !accepts(ty)) {
        let (symbol, found) = (operator.symbol(), library.type_name(wrong));
        return Err(format!(
            "wrong type: `{symbol}` takes {wanted}, not {found}"
        ));
    }
    let both = unify(a, b, library)?;
    let ty = match operator.is_comparison() {
        true => Type::Bool,
        false => both[0].ty.clone(),
    };
    Ok(Expr::new(Kind::Binary(operator, Box::new(both)), ty))
}

pub fn negate(expr: Expr, library: &Library) -> Result<Expr, String> {
    let ty = expr.ty.clone();
    match expr.kind {
        _ if !ty.is_number() => coerce(expr, &Type::Real, library),
        Kind::Int(value) => Ok(Expr::int(-value)),
        Kind::Real(value) => Ok(Expr::real(-value)),
        _ => Ok(Expr::new(Kind::Negate(Box::new(expr)), ty)),
    }
}
