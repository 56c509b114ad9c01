//! What the run has given lately: rows and messages.

use std::collections::{HashMap, VecDeque};

use fmi_system::Port;

use fmi_sim::plan::Plan;

/// Only so many of the first numeric columns have traces.
pub const TRACED: usize = 256;
/// Seconds on the wall clock that the traces of a paced run cover.
const PACED_WINDOW: f64 = 10.0;
/// Rows that are kept across the window: more than a terminal has dots.
const KEPT_ROWS: usize = 600;
const KEPT_LINES: usize = 10_000;

/// For each recorded variable, its position among a row's numbers, or among its texts.
pub fn positions(plan: &Plan) -> HashMap<Port, usize> {
    let (mut numbers, mut texts) = (0.., 0..);
    let placed = plan.columns.iter().filter_map(|column| {
        let position = match column.base.is_text() {
            true => texts.next()?,
            false => numbers.next()?,
        };
        Some((column.port?, position))
    });
    placed.collect()
}

#[derive(Default)]
pub struct Feed {
    /// The simulated seconds that traces cover.
    pub window: f64,
    /// The latest row.
    pub time: Option<f64>,
    pub numbers: Vec<f64>,
    pub texts: Vec<String>,
    earlier: VecDeque<(f64, Vec<f64>)>,
    /// For each number, the lowest and highest that it has been.
    pub extents: Vec<[f64; 2]>,
}

impl Feed {
    pub fn new(plan: &Plan) -> Feed {
        let whole = plan.timing.grid.stop - plan.timing.grid.start;
        let paced = plan.timing.pacing.map(|it| PACED_WINDOW * it.factor);
        let window = paced.map_or(whole, |paced| whole.min(paced));
        Feed {
            window,
            ..Feed::default()
        }
    }

    pub fn push(&mut self, time: f64, numbers: &[f64], texts: &[String]) {
        self.time = Some(time);
        numbers.clone_into(&mut self.numbers);
        texts.clone_into(&mut self.texts);
        self.extents
            .resize(numbers.len(), [f64::INFINITY, f64::NEG_INFINITY]);
        for ([low, high], &number) in self.extents.iter_mut().zip(numbers) {
            if number.is_finite() {
                (*low, *high) = (low.min(number), high.max(number));
            }
        }
        let (earlier, window) = (&mut self.earlier, self.window);
        let spacing = window / KEPT_ROWS as f64;
        if earlier.back().is_none_or(|row| time >= row.0 + spacing) {
            earlier.push_back((time, numbers[..numbers.len().min(TRACED)].into()));
            while earlier.front().is_some_and(|row| row.0 < time - window) {
                earlier.pop_front();
            }
        }
    }

    /// The finite points of the number at this position.
    pub fn trace(&self, position: usize) -> Vec<(f64, f64)> {
        let earlier = self.earlier.iter().map(|(time, numbers)| (*time, numbers));
        let rows = earlier.chain(self.time.map(|time| (time, &self.numbers)));
        rows.filter_map(|(time, numbers)| Some((time, *numbers.get(position)?)))
            .filter(|(_, value)| value.is_finite())
            .collect()
    }
}

/// What would have gone to standard error.
#[derive(Default)]
pub struct Messages {
    pub lines: VecDeque<String>,
    dropped: u64,
}

impl Messages {
    pub fn push(&mut self, text: &str) {
        self.lines.extend(text.lines().map(String::from));
        let excess = self.lines.len().saturating_sub(KEPT_LINES);
        self.lines.drain(..excess);
        self.dropped += excess as u64;
    }

    /// For the terminal, once the view has gone.
    pub fn transcript(&self) -> String {
        let gap =
            (self.dropped > 0).then(|| format!("({} earlier lines are left out)", self.dropped));
        gap.iter()
            .chain(&self.lines)
            .flat_map(|line| [line, "\n"])
            .collect()
    }
}
