//! The mapping itself. It is anonymous, so nothing is left behind, and only its user can open it.
#![allow(unsafe_code)]

use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{
    AtomicBool, AtomicI32, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed,
};

use fmi_os::memory::SharedMemory;
use serde::{Deserialize, Serialize};

use super::Bell;

const CONTROL_BYTES: usize = 64 << 10;

/// What a segment holds. Every process of a run derives the same places from it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    pub nodes: usize,
    pub models: usize,
    /// The size of each channel's pipe, a power of two; 0 for a channel that travels another way.
    pub channel_bytes: Vec<usize>,
}

/// A pipe of the segment. Each has one writer and one reader.
#[derive(Clone, Copy)]
pub enum Lane {
    Orders(usize),
    Notices(usize),
    Rows(usize),
    Channel(usize),
}

/// A thread that waits. A supervisor and its recorder use the bells of their first node.
#[derive(Clone, Copy)]
pub enum Party {
    Node(usize),
    Supervisor(usize),
    Recorder(usize),
}

#[repr(transparent)]
pub struct SharedF64(AtomicU64);

impl SharedF64 {
    pub fn get(&self) -> f64 {
        f64::from_bits(self.0.load(Relaxed))
    }

    #[inline]
    pub fn set(&self, value: f64) {
        self.0.store(value.to_bits(), Relaxed);
    }
}

/// Where a node is. It can be read after the node has died.
#[repr(C)]
pub struct NodeBoard {
    bells: [Bell; 3],
    /// A bell has one sleeper. While that is a thread which watches the node's bell for a transport,
    /// that thread rings this one after it.
    pub echo: Bell,
    pub has_echo: AtomicBool,
    pub steps: AtomicU64,
    pub point: AtomicU64,
    pub time: SharedF64,
    pub step_size: SharedF64,
    /// In simulated seconds.
    pub lag: SharedF64,
    pub worst_lag: SharedF64,
    /// One more than the position of the model whose thread crashed, or 0.
    pub culprit: AtomicU32,
    /// The status of the Windows exception that has ended it, or 0.
    pub exception: AtomicI32,
    /// The port that it receives DDS samples on, or 0.
    pub dds_port: AtomicU16,
    /// Whether its supervisor's DDS gateway has readers for what it sends.
    pub uses_gateway: AtomicBool,
}

#[repr(C)]
pub struct ModelBoard {
    /// One more than the FMI call that is under way, or 0.
    pub call: AtomicU32,
    /// Seconds that its longest timed step took, with what its earlier steps had overrun.
    pub worst_cost: SharedF64,
}

/// One model's board, which is written at every FMI call and so is not looked up each time.
pub struct OwnModelBoard {
    board: NonNull<ModelBoard>,
    _segment: Segment,
}

// SAFETY: it stands for a shared reference to atomics.
unsafe impl Send for OwnModelBoard {}

impl Deref for OwnModelBoard {
    type Target = ModelBoard;

    #[inline(always)]
    fn deref(&self) -> &ModelBoard {
        // SAFETY: it lies in the segment, which is kept mapped.
        unsafe { self.board.as_ref() }
    }
}

#[repr(C, align(64))]
pub(super) struct Counter(pub AtomicU64);

#[repr(C)]
pub(super) struct PipeHead {
    pub written: Counter,
    pub read: Counter,
    pub wants_room: Counter,
}

/// A pipe's place in the segment.
#[derive(Clone, Copy)]
pub(super) struct Place {
    head: usize,
    data: usize,
    pub capacity: usize,
}

struct Mapping {
    memory: SharedMemory,
    layout: Layout,
    places: Vec<Place>,
}

#[derive(Clone)]
pub struct Segment(Arc<Mapping>);

impl Layout {
    /// The place of every pipe, and the size of the whole. Boards and heads come first, so that a
    /// short run touches few pages.
    fn places(&self) -> (Vec<Place>, usize) {
        let row_bytes = ((4 << 20) / self.nodes)
            .next_power_of_two()
            .clamp(32 << 10, 1 << 20);
        let of_nodes = (0..self.nodes).flat_map(|_| [CONTROL_BYTES, CONTROL_BYTES, row_bytes]);
        let capacities: Vec<usize> = of_nodes.chain(self.channel_bytes.iter().copied()).collect();
        let boards = self.nodes * size_of::<NodeBoard>() + self.models * size_of::<ModelBoard>();
        let heads = boards.next_multiple_of(align_of::<PipeHead>());
        let mut end = heads + capacities.len() * size_of::<PipeHead>();
        let place = |(index, &capacity): (usize, &usize)| {
            end += capacity;
            Place {
                head: heads + index * size_of::<PipeHead>(),
                data: end - capacity,
                capacity,
            }
        };
        (capacities.iter().enumerate().map(place).collect(), end)
    }
}

impl Segment {
    pub fn create(layout: Layout) -> io::Result<Segment> {
        Segment::map(layout, SharedMemory::create)
    }

    /// Opens another process's segment by its [`Segment::path`].
    pub fn open(path: &Path, layout: Layout) -> io::Result<Segment> {
        Segment::map(layout, |bytes| SharedMemory::open(path, bytes))
    }

    fn map(
        layout: Layout,
        memory: impl Fn(usize) -> io::Result<SharedMemory>,
    ) -> io::Result<Segment> {
        let (places, bytes) = layout.places();
        Ok(Segment(Arc::new(Mapping {
            memory: memory(bytes)?,
            layout,
            places,
        })))
    }

    pub fn layout(&self) -> &Layout {
        &self.0.layout
    }

    /// Valid while this process lives.
    pub fn path(&self) -> PathBuf {
        self.0.memory.path()
    }

    /// # Safety
    /// A `T` lies at `offset` by the layout, and consists of atomics alone.
    #[inline]
    unsafe fn at<T>(&self, offset: usize) -> &T {
        // SAFETY: the mapping has the layout's size and lives as long as `self`; any bytes are
        // valid atomics, and other processes may write them meanwhile.
        unsafe { &*self.0.memory.start().add(offset).cast() }
    }

    #[inline]
    pub fn node(&self, node: usize) -> &NodeBoard {
        assert!(node < self.0.layout.nodes);
        // SAFETY: the node boards come first.
        unsafe { self.at(node * size_of::<NodeBoard>()) }
    }

    #[inline]
    pub fn model(&self, model: usize) -> &ModelBoard {
        let layout = &self.0.layout;
        assert!(model < layout.models);
        // SAFETY: the model boards follow the node boards.
        unsafe { self.at(layout.nodes * size_of::<NodeBoard>() + model * size_of::<ModelBoard>()) }
    }

    pub fn into_model(self, model: usize) -> OwnModelBoard {
        OwnModelBoard {
            board: self.model(model).into(),
            _segment: self,
        }
    }

    #[inline]
    pub fn bell(&self, party: Party) -> &Bell {
        match party {
            Party::Node(node) => &self.node(node).bells[0],
            Party::Supervisor(node) => &self.node(node).bells[1],
            Party::Recorder(node) => &self.node(node).bells[2],
        }
    }

    /// Has the kernel map a pipe's pages now, not at their first use. A failure only costs time.
    pub fn populate(&self, lane: Lane) {
        let Place { data, capacity, .. } = self.place(lane);
        self.0.memory.populate(data..data + capacity);
    }

    pub(super) fn place(&self, lane: Lane) -> Place {
        self.0.places[match lane {
            Lane::Orders(node) => 3 * node,
            Lane::Notices(node) => 3 * node + 1,
            Lane::Rows(node) => 3 * node + 2,
            Lane::Channel(channel) => 3 * self.0.layout.nodes + channel,
        }]
    }

    #[inline]
    pub(super) fn head(&self, place: Place) -> &PipeHead {
        // SAFETY: places come from this segment's layout.
        unsafe { self.at(place.head) }
    }

    /// Copies into a pipe at a position of its stream, wrapping round its end.
    #[inline]
    pub(super) fn copy_in(&self, place: Place, position: u64, bytes: &[u8]) {
        assert!(bytes.len() <= place.capacity);
        let offset = position as usize & (place.capacity - 1);
        let (first, second) = bytes.split_at(bytes.len().min(place.capacity - offset));
        // SAFETY: both parts lie within the pipe, in the stretch that its reader has given back.
        unsafe {
            let data = self.0.memory.start().add(place.data);
            data.add(offset)
                .copy_from_nonoverlapping(first.as_ptr(), first.len());
            if !second.is_empty() {
                data.copy_from_nonoverlapping(second.as_ptr(), second.len());
            }
        }
    }

    /// Appends `length` bytes from a position of a pipe's stream.
    #[inline]
    pub(super) fn copy_out(&self, place: Place, position: u64, length: usize, out: &mut Vec<u8>) {
        assert!(length <= place.capacity);
        let offset = position as usize & (place.capacity - 1);
        let first = length.min(place.capacity - offset);
        // SAFETY: both parts lie within the pipe, in the stretch that its writer has finished.
        unsafe {
            let data = self.0.memory.start().add(place.data);
            out.extend_from_slice(std::slice::from_raw_parts(data.add(offset), first));
            out.extend_from_slice(std::slice::from_raw_parts(data, length - first));
        }
    }
}
