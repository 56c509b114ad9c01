//! Typed readers and writers of rustdds.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::Wake;

use rustdds::RTPSEntity;
use rustdds::no_key::{DataWriterCdr, SimpleDataReaderCdr};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::rtps::Guid;
use crate::transport::interface::Notify;

pub struct Writer<T: Serialize>(pub(super) DataWriterCdr<T>);

impl<T: Serialize> Writer<T> {
    pub fn guid(&self) -> Guid {
        self.0.guid().into()
    }

    /// A sample that cannot be sent is lost, as any may be.
    pub fn write(&self, sample: T) {
        let _ = self.0.write(sample, None);
    }
}

struct Alarm {
    has_news: AtomicBool,
    notify: Notify,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.has_news.store(true, SeqCst);
        (self.notify)();
    }
}

/// It notifies once, on a thread of rustdds, of samples that arrive after a [`Reader::take`].
pub struct Reader<T: DeserializeOwned> {
    reader: SimpleDataReaderCdr<T>,
    alarm: Arc<Alarm>,
}

impl<T: DeserializeOwned + 'static> Reader<T> {
    pub(super) fn new(reader: SimpleDataReaderCdr<T>, notify: &Notify) -> Reader<T> {
        let alarm = Arc::new(Alarm {
            has_news: AtomicBool::new(true),
            notify: notify.clone(),
        });
        Reader { reader, alarm }
    }

    pub fn guid(&self) -> Guid {
        self.reader.guid().into()
    }

    /// Hands over every sample that has arrived, with its writer. Returns how many were malformed.
    pub fn take(&self, mut accept: impl FnMut(T, Guid)) -> u64 {
        let mut malformed = 0;
        if self.alarm.has_news.swap(false, SeqCst) {
            self.reader.set_waker(Some(self.alarm.clone().into()));
            while let Some(taken) = self.reader.try_take_one().transpose() {
                match taken {
                    Ok(change) => accept(change.sample, change.writer_guid.into()),
                    Err(_) => malformed += 1,
                }
            }
        }
        malformed
    }
}
