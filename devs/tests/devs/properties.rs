//! The checker against brute force, on random guards and actions over small domains.

use fastrand::Rng;

use crate::check;
use crate::rules::{action, two_guards};

const BOUND: i64 = 4;
const STATE: &str = "x = 0, y = 0, z = 0, b = false";

/// The values of x, y, z and b.
type Point = [i64; 4];

/// An expression's text, and its value. A boolean is 0 or 1.
struct Term(String, Box<dyn Fn(Point) -> i64>);

fn combine(a: Term, symbol: &str, b: Term, operation: fn(i64, i64) -> i64) -> Term {
    Term(
        format!("({} {symbol} {})", a.0, b.0),
        Box::new(move |p| operation(a.1(p), b.1(p))),
    )
}

fn constant(value: i64) -> Term {
    Term(value.to_string(), Box::new(move |_| value))
}

fn number(rng: &mut Rng, depth: u32) -> Term {
    if depth == 0 {
        let at = rng.usize(..3);
        let variable = Term(["x", "y", "z"][at].into(), Box::new(move |point| point[at]));
        return combine(constant(rng.i64(-7..8)), "*", variable, |a, b| a * b);
    }
    let (a, b) = (number(rng, depth - 1), number(rng, depth - 1));
    match rng.u8(..9) {
        0 => combine(a, "/", constant([-3, 2, 5][rng.usize(..3)]), |a, b| a / b),
        1 => combine(a, "%", constant([-2, 3, 4][rng.usize(..3)]), |a, b| a % b),
        2 => Term(
            format!("min({}, abs({}))", a.0, b.0),
            Box::new(move |p| a.1(p).min(b.1(p).abs())),
        ),
        3 => Term(
            format!("round({} / 4.0)", a.0),
            Box::new(move |p| (a.1(p) as f64 / 4.0).round() as i64),
        ),
        4 | 5 => combine(a, "-", b, |a, b| a - b),
        _ => combine(a, "+", b, |a, b| a + b),
    }
}

fn condition(rng: &mut Rng, depth: u32) -> Term {
    if depth == 0 {
        let depth = rng.u32(1..3);
        let (a, b) = (number(rng, depth), constant(rng.i64(-15..16)));
        return match rng.u8(..7) {
            0 => Term("b".into(), Box::new(|point| point[3])),
            1 => combine(a, "<", b, |a, b| (a < b).into()),
            2 => combine(a, ">=", b, |a, b| (a >= b).into()),
            3 => combine(a, "!=", b, |a, b| (a != b).into()),
            _ => combine(a, "==", b, |a, b| (a == b).into()),
        };
    }
    let (a, b) = (condition(rng, depth - 1), condition(rng, depth - 1));
    match rng.u8(..5) {
        0 => Term(format!("!{}", a.0), Box::new(move |point| 1 - a.1(point))),
        1 => combine(a, "||", b, |a, b| a | b),
        _ => combine(a, "&&", b, |a, b| a & b),
    }
}

fn domain() -> String {
    ["x", "y", "z"]
        .map(|v| format!("-{BOUND} <= {v} && {v} <= {BOUND}"))
        .join(" && ")
}

fn points() -> impl Iterator<Item = Point> {
    let side = 2 * BOUND + 1;
    (0..2 * side.pow(3)).map(move |n| {
        let digit = |place: u32| n / side.pow(place) % side - BOUND;
        [digit(0), digit(1), digit(2), n / side.pow(3)]
    })
}

fn witness(text: &str) -> Point {
    let values = text
        .split_once(" for ")
        .unwrap()
        .1
        .split_once(';')
        .unwrap()
        .0;
    ["x", "y", "z", "b"].map(|name| {
        let value = values
            .split(", ")
            .find_map(|pair| pair.strip_prefix(&format!("{name} = ")));
        value.map_or(0, |value| value.parse().unwrap_or((value == "true").into()))
    })
}

/// Checks random models, each with the test of whether a point shows it to be at fault.
fn agrees_with_brute_force(case: impl Fn(&mut Rng) -> (String, Box<dyn Fn(Point) -> bool>)) {
    const CASES: usize = 80;
    let mut rng = Rng::with_seed(2018);
    let mut faulty = 0;
    for _ in 0..CASES {
        let (source, is_fault) = case(&mut rng);
        let (status, text) = check(&source);
        assert!(!text.contains("undecided"), "{source}\n{text}");
        assert_eq!(
            status,
            u8::from(points().any(&is_fault)),
            "{source}\n{text}"
        );
        if status == 1 {
            let point = witness(&text);
            assert!(is_fault(point) && points().any(|p| p == point), "{text}");
            faulty += 1;
        }
    }
    assert!(
        (CASES / 10..CASES * 9 / 10).contains(&faulty),
        "{faulty} faulty models"
    );
}

#[test]
fn overlapping_guards() {
    agrees_with_brute_force(|rng| {
        let (first, second) = (condition(rng, 1), condition(rng, 1));
        let source = two_guards(STATE, &format!("{} && {}", first.0, domain()), &second.0);
        (
            source,
            Box::new(move |point| first.1(point) & second.1(point) == 1),
        )
    });
}

#[test]
fn broken_invariants() {
    agrees_with_brute_force(|rng| {
        let (test, then, otherwise) = (condition(rng, 0), number(rng, 1), number(rng, 0));
        let outside = combine(condition(rng, 0), "&&", condition(rng, 0), |a, b| a & b);
        let statements = format!(
            "if {} {{ x = {} }} else {{ y += {}; b = !b }}",
            test.0, then.0, otherwise.0
        );
        let source = action(STATE, &domain(), &statements, &format!("!{}", outside.0));
        let after = move |p @ [x, y, z, b]: Point| match test.1(p) {
            1 => [then.1(p), y, z, b],
            _ => [x, y + otherwise.1(p), z, 1 - b],
        };
        (source, Box::new(move |point| outside.1(after(point)) == 1))
    });
}
