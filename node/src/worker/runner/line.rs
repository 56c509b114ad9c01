//! A node's pipes to and from its supervisor. A node that steps models of other nodes sends its
//! requests the same way, and the coordinator passes them on.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use fmi_sim::Fault;
use fmi_sim::proxy::{Courier, Reply, Request};

use crate::now;
use crate::protocol::{Notice, Order, decode, encode};
use crate::shm::{Lane, Party, PipeReader, PipeWriter, Segment, Waiter};
use crate::worker::process;

/// How often a node that waits for a reply looks whether its supervisor is still there.
const LOOK_EVERY: Duration = Duration::from_millis(100);
const NAP: Duration = Duration::from_micros(50);

pub struct Pipes {
    orders: PipeReader,
    pub notices: PipeWriter,
    /// Orders that came while a reply was awaited.
    deferred: VecDeque<Order>,
    /// A wait for a reply was given up, because the run is ending.
    pub is_cut_short: bool,
    /// The models that the supervisor answers for itself, and so goes on answering as the run ends.
    pub supplied: Vec<usize>,
    /// A transport may have a thread that sleeps on the node's bell, which only one thread may do.
    pub is_bell_taken: bool,
    segment: Segment,
    node: usize,
    waiter: Waiter,
}

/// Only a node with proxies pays for a lock.
pub enum Line {
    Own(Box<Pipes>),
    Shared(Arc<Mutex<Pipes>>),
}

impl Line {
    pub fn new(segment: &Segment, node: usize, supervisor: Party, has_proxies: bool) -> Line {
        let pipes = Pipes {
            orders: PipeReader::new(segment, Lane::Orders(node), supervisor),
            notices: PipeWriter::new(segment, Lane::Notices(node), supervisor),
            deferred: VecDeque::new(),
            is_cut_short: false,
            supplied: Vec::new(),
            is_bell_taken: false,
            segment: segment.clone(),
            node,
            waiter: Waiter::default(),
        };
        match has_proxies {
            true => Line::Shared(Arc::new(Mutex::new(pipes))),
            false => Line::Own(Box::new(pipes)),
        }
    }

    #[inline]
    pub fn with<T>(&mut self, work: impl FnOnce(&mut Pipes) -> T) -> T {
        match self {
            Line::Own(pipes) => work(pipes),
            Line::Shared(pipes) => work(&mut pipes.lock().unwrap_or_else(PoisonError::into_inner)),
        }
    }
}

impl Pipes {
    pub fn tell(&mut self, notice: &Notice) {
        self.notices.send(|out| encode(notice, out));
    }

    #[inline]
    pub fn next_order(&mut self) -> Option<Order> {
        (self.deferred.pop_front()).or_else(|| self.orders.receive().and_then(decode))
    }
}

impl Courier for Pipes {
    fn send(&mut self, model: usize, request: Request) {
        self.tell(&Notice::Request { model, request });
    }

    fn receive(&mut self, wanted: usize) -> Result<Reply, Fault> {
        let is_wanted = |it: &Order| matches!(it, Order::Reply { model, .. } if *model == wanted);
        let is_sure = self.supplied.contains(&wanted);
        let ends_run = |it: &Order| match it {
            Order::StopAt(_) => !is_sure,
            other => matches!(other, Order::Exit),
        };
        let board = self.segment.node(self.node);
        let bell = match board.has_echo.load(SeqCst) {
            true => &board.echo,
            false => self.segment.bell(Party::Node(self.node)),
        };
        loop {
            let seen = bell.count();
            while let Some(order) = self.orders.receive().and_then(decode) {
                self.deferred.push_back(order);
            }
            let found = self.deferred.iter().position(is_wanted);
            if let Some(Order::Reply { reply, .. }) = found.and_then(|at| self.deferred.remove(at))
            {
                return Ok(reply);
            }
            if self.deferred.iter().any(ends_run) || process::is_orphaned() {
                self.is_cut_short = true;
                return Err(Fault::new("the run is ending"));
            }
            self.notices.flush();
            if !self.is_bell_taken {
                let deadline = Some(now() + LOOK_EVERY);
                self.waiter.expect(bell, seen, deadline, false);
            } else if !self.waiter.yield_until(false, || bell.count() != seen) {
                std::thread::sleep(NAP);
            }
        }
    }
}
