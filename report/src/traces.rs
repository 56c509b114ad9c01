//! A result's columns, collected row by row in bounded memory.

use std::collections::HashMap;

use serde::Serialize;

use crate::series::{FEWEST_POINTS, Point, Series};

/// Points on a page of ordinary width. One takes at most 22 bytes, so the page stays under 5 MB.
const PAGE_POINTS: usize = 210_000;
/// Points on a page of so many series that `PAGE_POINTS` would leave each too coarse to read.
pub(crate) const WIDE_PAGE_POINTS: usize = 640_000;
/// Points that are kept for a page which asks for them as it zooms. Twice as many take 128 MB.
const DETAIL_POINTS: usize = 4_000_000;
const READABLE_POINTS: usize = 1024;
/// A text costs several times what a number does.
const POINTS_PER_TEXT: usize = 8;
const LONGEST_TEXT: usize = 120;

/// How a column's values are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Joined by straight lines.
    #[default]
    Continuous,
    /// Held until they change.
    Discrete,
    /// Held until they change, and drawn as labelled bands.
    Text,
}

/// A recorded variable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Column {
    pub name: String,
    pub unit: Option<String>,
    pub kind: Kind,
}

/// The rows of one run, thinned so that peaks, NaN and infinities survive.
#[derive(Clone, Debug)]
pub struct Traces {
    pub(crate) tracks: Vec<Track>,
    pub(crate) rows: u64,
    /// The time of every `stride`-th row, on which the page's cursor can stand.
    pub(crate) times: Vec<f64>,
    stride: u64,
    /// The times of the first and last row.
    pub(crate) span: Option<(f64, f64)>,
    /// The most points that one track puts on the page.
    pub(crate) budget: usize,
    /// What the page should say about how the rows were read.
    pub(crate) warnings: Vec<String>,
}

impl Traces {
    /// An empty collection. `columns` leaves out time.
    pub fn new(columns: Vec<Column>) -> Self {
        Self {
            budget: points_each(columns.len()),
            tracks: columns.into_iter().map(Track::new).collect(),
            rows: 0,
            times: Vec::new(),
            stride: 1,
            span: None,
            warnings: Vec::new(),
        }
    }

    /// Keeps only the share of a page that one of `cases` runs gets, so that a whole sweep fits in
    /// memory. It can be called before or after the rows are pushed.
    #[must_use]
    pub fn one_of(mut self, cases: usize) -> Self {
        self.budget = points_each(self.tracks.len().saturating_mul(cases));
        for track in &mut self.tracks {
            track.thin(self.budget);
            track.series.points.shrink_to_fit();
        }
        self.thin_times();
        self
    }

    /// Keeps far more than a page holds, for [`Traces::excerpt`].
    #[must_use]
    pub fn in_detail(mut self) -> Self {
        self.budget = self.budget.max(DETAIL_POINTS / self.tracks.len().max(1));
        self
    }

    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.tracks.iter().map(|track| &track.column)
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Adds a row: the numeric columns in their order, and the text columns in theirs.
    ///
    /// Time must be finite and must not decrease; a row that breaks this has no place on a time
    /// axis and is left out.
    pub fn push(&mut self, time: f64, numbers: &[f64], texts: &[String]) {
        if !time.is_finite() || self.span.is_some_and(|(_, latest)| time < latest) {
            return;
        }
        self.count_row(time);
        let (mut numbers, mut texts) = (numbers.iter(), texts.iter());
        for track in &mut self.tracks {
            let value = match track.column.kind {
                Kind::Text => track.number_of(texts.next().map_or("", String::as_str)),
                _ => numbers.next().copied().unwrap_or(f64::NAN),
            };
            track.push(Point { time, value }, self.budget);
        }
    }

    #[inline]
    pub(crate) fn count_row(&mut self, time: f64) {
        self.span = Some((self.span.map_or(time, |(start, _)| start), time));
        if self.rows & (self.stride - 1) == 0 {
            self.times.push(time);
            self.thin_times();
        }
        self.rows += 1;
    }

    #[inline]
    fn thin_times(&mut self) {
        // All rows share their array with the curves. Once some are left out, few will do.
        while self.times.len() > self.budget / if self.stride == 1 { 1 } else { 8 } {
            self.times = self.times.drain(..).step_by(2).collect();
            self.stride *= 2;
        }
    }

    pub(crate) fn row_times(&self) -> impl Iterator<Item = f64> {
        let last = self.span.map(|(_, end)| end);
        let last = last.filter(|end| Some(end) != self.times.last());
        self.times.iter().copied().chain(last)
    }
}

/// The points that each of `series` series may put on one page.
pub(crate) fn points_each(series: usize) -> usize {
    let series = series.max(2);
    let readable = (WIDE_PAGE_POINTS / series).clamp(FEWEST_POINTS, READABLE_POINTS);
    (PAGE_POINTS / series).max(readable)
}

/// One column and its points. A text column's values number its texts, in order of appearance,
/// which makes a new text a peak that thinning keeps.
#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub column: Column,
    pub series: Series,
    pub texts: Vec<String>,
    text_numbers: HashMap<String, usize>,
}

impl Track {
    pub fn new(column: Column) -> Self {
        Self {
            column,
            series: Series::default(),
            texts: Vec::new(),
            text_numbers: HashMap::new(),
        }
    }

    #[inline]
    pub fn push(&mut self, point: Point, budget: usize) {
        let points = &mut self.series.points;
        let repeats = |last: &Point| last.value.to_bits() == point.value.to_bits();
        if self.column.kind != Kind::Continuous && points.last().is_some_and(repeats) {
            return;
        }
        points.push(point);
        if points.len() >= 2 * budget {
            self.thin(budget);
        }
    }

    pub fn thin(&mut self, budget: usize) {
        if self.column.kind != Kind::Text {
            return self.series.thin(budget);
        }
        if self.texts.len() > budget / POINTS_PER_TEXT {
            self.series.thin(budget / POINTS_PER_TEXT);
        } else {
            self.series.thin(budget / 2);
        }
        self.forget_unused_texts();
    }

    pub fn number_of(&mut self, text: &str) -> f64 {
        let shortened;
        let text = match text.char_indices().nth(LONGEST_TEXT) {
            Some((end, _)) => {
                shortened = format!("{}…", &text[..end]);
                &shortened
            }
            None => text,
        };
        if let Some(&number) = self.text_numbers.get(text) {
            return number as f64;
        }
        self.text_numbers.insert(text.to_owned(), self.texts.len());
        self.texts.push(text.to_owned());
        (self.texts.len() - 1) as f64
    }

    fn forget_unused_texts(&mut self) {
        let texts = std::mem::take(&mut self.texts);
        self.text_numbers = HashMap::new();
        let mut points = std::mem::take(&mut self.series.points);
        for point in &mut points {
            point.value = self.number_of(&texts[point.value as usize]);
        }
        self.series.points = points;
    }
}
