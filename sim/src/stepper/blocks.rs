//! Long stretches of numbers that lie side by side both in a model's lane and in the node's slots,
//! as the elements of an array do. They are copied in one go.

use std::ops::Range;

/// A shorter stretch is faster one number at a time.
const SHORTEST: usize = 16;
/// So many numbers are still in the first cache when they have been copied.
const CACHED: usize = 1024;

pub(super) struct Blocks {
    /// A stretch of the lane, and its first slot.
    blocks: Vec<(Range<usize>, usize)>,
    /// The positions in the lane that are in no block.
    pub others: Vec<usize>,
}

impl Blocks {
    /// `slots` has the slot of each number of the lane that is a plain copy of one.
    pub fn find(slots: &[Option<u32>]) -> Option<Box<Blocks>> {
        let (mut blocks, mut others, mut end) = (Vec::new(), Vec::new(), 0);
        for stretch in slots.chunk_by(|a, b| a.is_some_and(|a| Some(a + 1) == *b)) {
            let lane = end..end + stretch.len();
            end = lane.end;
            match stretch[0] {
                Some(first) if lane.len() >= SHORTEST => blocks.push((lane, first as usize)),
                _ => others.extend(lane),
            }
        }
        (!blocks.is_empty()).then(|| Box::new(Blocks { blocks, others }))
    }

    pub fn gather(&self, slots: &[f64], lane: &mut [f64]) {
        for (stretch, first) in &self.blocks {
            lane[stretch.clone()].copy_from_slice(&slots[*first..][..stretch.len()]);
        }
    }

    /// Returns whether all that it has copied is finite.
    pub fn scatter(&self, lane: &[f64], slots: &mut [f64]) -> bool {
        let mut are_finite = true;
        for (stretch, first) in &self.blocks {
            let targets = slots[*first..][..stretch.len()].chunks_mut(CACHED);
            for (from, to) in lane[stretch.clone()].chunks(CACHED).zip(targets) {
                to.copy_from_slice(from);
                are_finite &= all_finite(from);
            }
        }
        are_finite
    }
}

/// Zero times a number is NaN unless that is finite. Separate sums let the loop be vectorized.
#[inline(never)]
pub(super) fn all_finite(numbers: &[f64]) -> bool {
    let (chunks, rest) = numbers.as_chunks::<16>();
    let mut sums = [0.0; 16];
    for chunk in chunks {
        sums.iter_mut()
            .zip(chunk)
            .for_each(|(sum, it)| *sum += 0.0 * it);
    }
    let are_finite = |numbers: &[f64]| numbers.iter().all(|it| it.is_finite());
    (chunks.is_empty() || are_finite(&sums)) && are_finite(rest)
}
