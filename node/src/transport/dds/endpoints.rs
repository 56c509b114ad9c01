//! Typed readers and writers. A reader calls back on rustdds's receiving thread.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::task::Wake;

use rustdds::no_key::{DataWriterCdr, SimpleDataReaderCdr};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::waiting::{Errand, before_waiting};
use crate::transport::Notify;

pub struct Writer<T: Serialize>(pub(super) DataWriterCdr<T>);

impl<T: Serialize> Writer<T> {
    pub fn write(&self, sample: T) -> io::Result<()> {
        self.0
            .write(sample, None)
            .map_err(|error| io::Error::other(error.forget_data().to_string()))
    }
}

struct Inbound<T: DeserializeOwned> {
    reader: SimpleDataReaderCdr<T>,
    has_news: AtomicBool,
    notify: Notify,
}

/// rustdds calls a reader's waker once, and holds its lock meanwhile, so the waker cannot renew
/// itself. It leaves that, and the news, until rustdds has dealt with all that has arrived.
struct Alarm<T: DeserializeOwned>(Weak<Inbound<T>>);

impl<T: DeserializeOwned + Send + Sync + 'static> Wake for Alarm<T> {
    fn wake(self: Arc<Self>) {
        before_waiting(self);
    }
}

impl<T: DeserializeOwned + Send + Sync + 'static> Errand for Alarm<T> {
    fn run(self: Arc<Self>) {
        if let Some(inbound) = self.0.upgrade() {
            inbound.reader.set_waker(Some(self.into()));
            inbound.has_news.store(true, SeqCst);
            (inbound.notify)();
        }
    }
}

pub struct Reader<T: DeserializeOwned>(Arc<Inbound<T>>);

impl<T: DeserializeOwned + Send + Sync + 'static> Reader<T> {
    pub(super) fn new(reader: SimpleDataReaderCdr<T>, notify: &Notify) -> Reader<T> {
        let inbound = Arc::new(Inbound {
            reader,
            has_news: AtomicBool::new(true),
            notify: notify.clone(),
        });
        let alarm = Arc::new(Alarm(Arc::downgrade(&inbound)));
        inbound.reader.set_waker(Some(alarm.into()));
        Reader(inbound)
    }

    /// Hands over every sample that has arrived, and counts those that are malformed or that
    /// `accept` turns down.
    pub fn take(&self, mut accept: impl FnMut(T) -> bool) -> u64 {
        let mut dropped = 0;
        if self.0.has_news.swap(false, SeqCst) {
            while let Some(sample) = self.0.reader.try_take_one().transpose() {
                dropped += u64::from(!sample.is_ok_and(|sample| accept(sample.into_value())));
            }
        }
        dropped
    }
}
