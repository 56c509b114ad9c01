//! The memory that the processes of a run share on one host: pipes, bells and a status board.

mod bell;
mod frames;
mod pipe;
mod segment;

pub use bell::{Bell, Waiter};
pub use frames::{Frames, frame};
pub use pipe::{PipeReader, PipeWriter};
pub use segment::{Lane, Layout, ModelBoard, NodeBoard, OwnModelBoard, Party, Segment, SharedF64};
