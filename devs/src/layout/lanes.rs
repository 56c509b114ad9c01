//! The gap between two layers, in which wires change their place across the graph.

use std::collections::BTreeMap;

use super::blocks::PITCH;

/// What shares a lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Net {
    /// The wires of one port, by its node and its place.
    Output(usize, i64),
    Input(usize, i64),
    /// One edge, between its ends.
    Edge(usize),
}

#[derive(Default)]
struct Lane {
    /// The places at which it is joined from the layer before, and from the one after.
    taps: [Vec<f64>; 2],
    index: usize,
}

impl Lane {
    fn extent(&self) -> [f64; 2] {
        let taps = self.taps.iter().flatten();
        taps.fold([f64::MAX, f64::MIN], |[low, high], &tap| {
            [low.min(tap), high.max(tap)]
        })
    }

    /// In this order, wires that turn the same way do not cross.
    fn order(&self) -> (u8, f64) {
        let [low, high] = self.extent();
        match [self.taps[0].first(), self.taps[1].first()] {
            [Some(from), Some(to)] if from < to => (1, -from),
            [Some(from), Some(_)] => (2, *from),
            [_, None] => (0, high - low),
            [None, _] => (3, low - high),
        }
    }
}

#[derive(Default)]
pub struct Gap {
    lanes: BTreeMap<Net, Lane>,
    /// How far across the most slanted edge without ports goes.
    slant: Option<f64>,
}

impl Gap {
    pub fn tap(&mut self, net: Net, is_after: bool, across: f64) {
        self.lanes.entry(net).or_default().taps[usize::from(is_after)].push(across);
    }

    pub fn cross(&mut self, distance: f64) {
        self.slant = Some(distance.abs().max(self.slant.unwrap_or(0.0)));
    }

    /// Gives each net its lane, and returns the length of the gap.
    pub fn settle(&mut self) -> f64 {
        let mut lanes = Vec::from_iter(self.lanes.values_mut());
        lanes.sort_by(|a, b| a.order().partial_cmp(&b.order()).expect("they are finite"));
        let mut placed: Vec<([f64; 2], usize)> = Vec::new();
        for lane in lanes {
            let [low, high] = lane.extent();
            let is_near = |other: &[f64; 2]| low < other[1] + PITCH && other[0] < high + PITCH;
            let near = placed.iter().filter(|(other, _)| is_near(other));
            lane.index = near.map(|(_, index)| index + 1).max().unwrap_or(0);
            placed.extend((low < high).then_some(([low, high], lane.index)));
        }
        let count = placed.iter().map(|(_, index)| index + 1).max().unwrap_or(0);
        let curves = self
            .slant
            .map_or(0.0, |slant| 22.0 + (slant / 6.0).min(50.0));
        (PITCH * (count + 1) as f64 + 4.0).max(curves.round())
    }

    /// How far a net's lane is from the start of the gap.
    pub fn offset(&self, net: Net) -> f64 {
        PITCH * (self.lanes[&net].index + 1) as f64
    }

    /// The points at which three or four lines of a net meet, as `[across, offset]`.
    pub fn junctions(&self) -> Vec<[f64; 2]> {
        let mut found = Vec::new();
        for (net, lane) in &self.lanes {
            let ([low, high], mut taps) = (lane.extent(), lane.taps.concat());
            taps.sort_by(f64::total_cmp);
            taps.dedup();
            for tap in taps {
                let [before, after] = lane.taps.each_ref().map(|side| side.contains(&tap));
                let lines = [before, after, low < tap, tap < high];
                if lines.into_iter().filter(|is_there| *is_there).count() > 2 {
                    found.push([tap, self.offset(*net)]);
                }
            }
        }
        found
    }
}
