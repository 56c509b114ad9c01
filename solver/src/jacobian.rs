//! The sparse Jacobian. States that no derivative shares are varied together, so a banded system
//! of any size costs a few evaluations.

use crate::equations::{Equations, Evaluated, Refusal};

/// The square root of the precision of a double, which balances truncation against rounding.
pub(crate) const INCREMENT: f64 = 1.5e-8;
/// A state is varied as if it were at least this share of its nominal value.
const LEAST_SIZE: f64 = 1e-3;
/// Larger entries could overflow in the factorization.
const LARGEST: f64 = 1e100;
/// With so few states, nothing is gained by looking for zeros.
const FEW: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Directional {
    Untried,
    /// They have agreed with differences once. Wrong ones could hide a step's error.
    Trusted,
    Unused,
}

/// Where the Jacobian is taken.
#[derive(Clone, Copy)]
pub struct Point<'a> {
    pub time: f64,
    pub states: &'a [f64],
    pub nominals: &'a [f64],
}

impl Point<'_> {
    fn size(&self, state: usize) -> f64 {
        self.states[state]
            .abs()
            .max(LEAST_SIZE * self.nominals[state])
    }
}

pub struct Jacobian {
    /// For each state, the derivatives that depend on it, ascending.
    columns: Vec<Vec<usize>>,
    /// For each column, its position in `values`.
    starts: Vec<usize>,
    /// The columns that are found together.
    colours: Vec<Vec<usize>>,
    pub values: Vec<f64>,
    /// No eigenvalue of the latest Jacobian is larger than this.
    pub bound: f64,
    /// Whether the entries are known without a survey.
    pub is_known: bool,
    directional: Directional,
}

impl Jacobian {
    pub fn new(states: usize, dependencies: Option<&[Vec<usize>]>) -> Jacobian {
        let mut columns = Vec::from_iter((0..states).map(|state| match states <= FEW {
            true => (0..states).collect(),
            false => vec![state],
        }));
        for (row, states) in dependencies.into_iter().flatten().enumerate() {
            states.iter().for_each(|&state| columns[state].push(row));
        }
        let mut jacobian = Jacobian {
            columns,
            starts: Vec::new(),
            colours: Vec::new(),
            values: Vec::new(),
            bound: f64::INFINITY,
            is_known: dependencies.is_some() || states <= FEW,
            directional: Directional::Untried,
        };
        jacobian.arrange();
        jacobian
    }

    /// Each entry's row and column, in the order of `values`.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize)> {
        let columns = self.columns.iter().enumerate();
        columns.flat_map(|(column, rows)| rows.iter().map(move |&row| (row, column)))
    }

    fn arrange(&mut self) {
        let mut count = 0;
        self.starts.clear();
        for rows in &mut self.columns {
            rows.sort_unstable();
            rows.dedup();
            self.starts.push(count);
            count += rows.len();
        }
        self.values = vec![0.0; count];
        self.colours = colour(&self.columns, count);
    }

    /// Varies each state alone, and adds the entries that turn out not to be zero.
    pub fn survey(&mut self, equations: &mut dyn Equations, point: Point) -> Evaluated {
        let mut differences = Differences::new(equations, point)?;
        for (column, rows) in self.columns.iter_mut().enumerate() {
            let changes = differences.along(equations, &[column])?.iter().enumerate();
            rows.extend(changes.filter_map(|(row, &change)| (change != 0.0).then_some(row)));
        }
        self.is_known = true;
        self.arrange();
        Ok(())
    }

    pub fn evaluate(&mut self, equations: &mut dyn Equations, point: Point) -> Evaluated {
        if self.directional != Directional::Trusted {
            self.take_differences(equations, point)?;
        }
        if self.directional != Directional::Unused {
            self.take_directional(equations, point)?;
        }
        // Scaling the states changes no eigenvalue, and tightens the bound.
        let mut sums = vec![0.0; self.columns.len()];
        for ((row, column), value) in self.entries().zip(&self.values) {
            sums[row] += value.abs() * point.size(column) / point.size(row);
        }
        self.bound = sums.into_iter().fold(0.0, f64::max);
        Ok(())
    }

    fn take_differences(&mut self, equations: &mut dyn Equations, point: Point) -> Evaluated {
        let mut differences = Differences::new(equations, point)?;
        for colour in &self.colours {
            let changes = differences.along(equations, colour)?;
            for &column in colour {
                let (values, size) = (&mut self.values[self.starts[column]..], point.size(column));
                for (value, &row) in values.iter_mut().zip(&self.columns[column]) {
                    *value = tamed(changes[row] / size);
                }
            }
        }
        Ok(())
    }

    fn take_directional(&mut self, equations: &mut dyn Equations, point: Point) -> Evaluated {
        let states = self.columns.len();
        let (mut seed, mut product) = (vec![0.0; states], vec![0.0; states]);
        let mut values = self.values.clone();
        for colour in &self.colours {
            colour.iter().for_each(|&column| seed[column] = 1.0);
            if !equations.directional_derivatives(point.time, point.states, &seed, &mut product)? {
                self.directional = Directional::Unused;
                return Ok(());
            }
            for &column in colour {
                seed[column] = 0.0;
                let values = &mut values[self.starts[column]..];
                for (value, &row) in values.iter_mut().zip(&self.columns[column]) {
                    *value = tamed(product[row]);
                }
            }
        }
        if self.directional == Directional::Untried && !self.agrees_with(&values, point) {
            self.directional = Directional::Unused;
        } else {
            (self.directional, self.values) = (Directional::Trusted, values);
        }
        Ok(())
    }

    fn agrees_with(&self, others: &[f64], point: Point) -> bool {
        let mut rows = vec![(0.0, 0.0); self.columns.len()];
        for ((row, column), (own, other)) in self.entries().zip(self.values.iter().zip(others)) {
            rows[row].0 += (own - other).abs() * point.size(column);
            rows[row].1 += own.abs() * point.size(column);
        }
        rows.into_iter().all(|(gap, size)| gap <= 0.01 * size)
    }
}

fn tamed(entry: f64) -> f64 {
    if entry.is_finite() {
        entry.clamp(-LARGEST, LARGEST)
    } else {
        0.0
    }
}

/// Gives each column the first colour that none of its rows has yet.
fn colour(columns: &[Vec<usize>], entries: usize) -> Vec<Vec<usize>> {
    let states = columns.len();
    if entries > states * states / 4 && states > FEW * FEW {
        return (0..states).map(|column| vec![column]).collect();
    }
    let mut colours: Vec<Vec<usize>> = Vec::new();
    let mut in_row: Vec<Vec<usize>> = vec![Vec::new(); states];
    let mut barred_for = vec![usize::MAX; states];
    for (column, rows) in columns.iter().enumerate() {
        for &colour in rows.iter().flat_map(|&row| &in_row[row]) {
            barred_for[colour] = column;
        }
        let free = barred_for.iter().position(|&barred| barred != column);
        let colour = free.expect("there are as many colours as columns");
        colours.resize_with(colours.len().max(colour + 1), Vec::new);
        colours[colour].push(column);
        rows.iter().for_each(|&row| in_row[row].push(colour));
    }
    colours
}

struct Differences<'a> {
    point: Point<'a>,
    base: Vec<f64>,
    varied: Vec<f64>,
    changes: Vec<f64>,
}

impl<'a> Differences<'a> {
    fn new(equations: &mut dyn Equations, point: Point<'a>) -> Evaluated<Differences<'a>> {
        let mut base = vec![0.0; point.states.len()];
        equations.derivatives(point.time, point.states, &mut base)?;
        Ok(Differences {
            point,
            changes: base.clone(),
            base,
            varied: point.states.to_vec(),
        })
    }

    /// How fast the derivatives change as these states grow, each at the rate of its size. At the
    /// edge of the equations' domain, it looks the other way.
    fn along(&mut self, equations: &mut dyn Equations, columns: &[usize]) -> Evaluated<&[f64]> {
        let point = self.point;
        for increment in [INCREMENT, -INCREMENT] {
            for &column in columns {
                self.varied[column] += increment * point.size(column);
            }
            let result = equations.derivatives(point.time, &self.varied, &mut self.changes);
            for &column in columns {
                self.varied[column] = point.states[column];
            }
            match result {
                Err(Refusal::Failed) => return Err(Refusal::Failed),
                Ok(()) if self.changes.iter().all(|change| change.is_finite()) => {
                    for (change, base) in self.changes.iter_mut().zip(&self.base) {
                        *change = (*change - base) / increment;
                    }
                    return Ok(&self.changes);
                }
                _ => {}
            }
        }
        self.changes.fill(0.0);
        Ok(&self.changes)
    }
}
