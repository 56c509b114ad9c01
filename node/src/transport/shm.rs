//! Channels between processes on one host: a pipe in shared memory for each.

use std::io;

use super::interface::{Route, Routes, Transport};
use crate::shm::{Lane, Party, PipeReader, PipeWriter, Segment};
use fmi_sim::samples::Samples;

pub struct Shm {
    inlets: Vec<(usize, PipeReader)>,
    outlets: Vec<PipeWriter>,
    received: Samples,
}

impl Shm {
    pub fn new(routes: &Routes, segment: &Segment) -> Shm {
        let lane = |route: &Route| Lane::Channel(route.channel);
        let reader = |route| PipeReader::new(segment, lane(route), Party::Node(route.peer));
        let writer = |route| PipeWriter::new(segment, lane(route), Party::Node(route.peer));
        let inlets = routes.inlets.iter().map(|route| (route.end, reader(route)));
        Shm {
            inlets: inlets.collect(),
            outlets: routes.outlets.iter().map(writer).collect(),
            received: Samples::default(),
        }
    }
}

impl Transport for Shm {
    fn send(&mut self, outlet: usize, samples: &Samples) -> io::Result<()> {
        self.outlets[outlet].send(|out| samples.encode(out));
        Ok(())
    }

    /// What is in the pipe outlives a crash, so the reader can still finish those steps.
    fn deposit(&mut self, outlet: usize, samples: &Samples) -> bool {
        self.outlets[outlet].post(|out| samples.encode(out));
        true
    }

    fn poll(&mut self, deliver: &mut dyn FnMut(usize, &Samples)) -> io::Result<()> {
        for (inlet, pipe) in &mut self.inlets {
            while let Some(bytes) = pipe.receive() {
                self.received
                    .decode(bytes)
                    .ok_or_else(|| io::Error::other("the shared memory is damaged"))?;
                deliver(*inlet, &self.received);
            }
        }
        for pipe in &mut self.outlets {
            pipe.flush();
        }
        Ok(())
    }

    fn is_congested(&mut self, outlet: usize) -> bool {
        !self.outlets[outlet].flush()
    }
}
