//! Arrays, which are variables or connectors whose names end in indices: `y[1]`, `A[2,1]`.
//!
//! FMI 3.0 declares them, and earlier versions only name their elements so. Both count here.

use itertools::Itertools;

const MAX_RANK: usize = 8;

pub(crate) struct Array {
    pub shape: Vec<usize>,
    /// The elements' names, with the last index running fastest.
    pub elements: Vec<String>,
}

impl Array {
    /// The array of this name, unless the name itself `exists`. Some exporters count from 0.
    pub fn find(name: &str, exists: impl Fn(&str) -> bool) -> Option<Self> {
        if exists(name) {
            return None;
        }
        let mut corners = (1..=MAX_RANK).flat_map(|rank| [vec![0; rank], vec![1; rank]]);
        let first = corners.find(|corner| exists(&element_name(name, corner)))?;
        let size = |axis: usize| {
            let mut indices = first.clone();
            while exists(&element_name(name, &indices)) {
                indices[axis] += 1;
            }
            indices[axis] - first[axis]
        };
        let shape = Vec::from_iter((0..first.len()).map(size));
        let elements = element_names(name, &shape, first[0]).map(|it| exists(&it).then_some(it));
        Some(Self {
            elements: elements.collect::<Option<_>>()?,
            shape,
        })
    }
}

pub(crate) fn length(shape: &[usize]) -> usize {
    shape
        .iter()
        .fold(1, |length, &size| length.saturating_mul(size))
}

pub(crate) fn element_name(array: &str, indices: &[usize]) -> String {
    format!("{array}[{}]", indices.iter().format(","))
}

pub(crate) fn element_names(
    array: &str,
    shape: &[usize],
    first: usize,
) -> impl Iterator<Item = String> {
    (0..length(shape)).map(move |mut position| {
        let mut indices = shape.to_vec();
        for index in indices.iter_mut().rev() {
            (*index, position) = (first + position % *index, position / *index);
        }
        element_name(array, &indices)
    })
}

/// `2 by 3`.
pub(crate) fn describe(shape: &[usize]) -> String {
    shape.iter().join(" by ")
}
