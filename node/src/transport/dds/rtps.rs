//! RTPS messages that carry one sample each, as section 9.4 of the specification lays them out.
//! No I/O.

use byteorder::{BigEndian, ByteOrder, LittleEndian};
use rustdds::cdr_encoding;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use crate::transport::addresses::{EntityId, Guid, Prefix};
use crate::transport::link::Frame;

impl From<rustdds::GUID> for Guid {
    fn from(guid: rustdds::GUID) -> Guid {
        let [prefix @ .., a, b, c, d] = guid.to_bytes();
        let entity = [a, b, c, d];
        Guid { prefix, entity }
    }
}

/// Addresses every reader that matches the writer.
pub const ANY_READER: EntityId = [0; 4];
pub const VERSION: [u8; 2] = [2, 4];
/// That of rustdds, whose participant the writers belong to.
const VENDOR: [u8; 2] = [1, 0x12];
const MAGIC: &[u8; 4] = b"RTPS";

const PAD: u8 = 0x01;
const INFO_TIMESTAMP: u8 = 0x09;
const DATA: u8 = 0x15;
const LITTLE_ENDIAN: u8 = 1;
const HAS_INLINE_QOS: u8 = 2;
const HAS_DATA: u8 = 4;
const HAS_KEY: u8 = 8;
/// From the field that gives this distance to the end of the sequence number.
const TO_INLINE_QOS: u8 = 16;
const PID_SENTINEL: u16 = 1;
const PID_STATUS_INFO: u16 = 0x71;
const DISPOSED: [u8; 4] = [0, 0, 0, 1];

const CDR_BE: [u8; 2] = [0, 0];
const CDR_LE: [u8; 2] = [0, 1];
const PARAMETER_LIST_LE: [u8; 2] = [0, 3];

/// The bytes of a message that come before the sample's own.
pub const OVERHEAD: usize = 48;

/// Appends the start of a message. By itself it is a valid one that says nothing.
pub fn write_header(out: &mut Vec<u8>, prefix: &Prefix) {
    out.extend_from_slice(MAGIC);
    out.extend_from_slice([VERSION, VENDOR].as_flattened());
    out.extend_from_slice(prefix);
}

/// Who wrote a sample, and for whom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Envelope {
    pub writer: Guid,
    pub reader: EntityId,
    /// Counts what the writer has written, from 1.
    pub number: u64,
}

impl Envelope {
    /// That of a writer which has written nothing yet.
    pub(super) fn before_first(writer: Guid, reader: EntityId) -> Envelope {
        Envelope {
            writer,
            reader,
            number: 0,
        }
    }

    /// Appends a message with this sample.
    pub fn write(&self, out: &mut Vec<u8>, sample: &impl Serialize) {
        self.write_with(out, HAS_DATA, &[], CDR_LE, |out| {
            cdr_encoding::to_writer::<_, LittleEndian, _>(out, sample)
                .expect("sequences have known lengths, and a vector takes any");
        });
    }

    /// As [`Envelope::write`], but it copies the values in one go.
    #[inline]
    pub fn write_frame(&self, out: &mut Vec<u8>, frame: &Frame) {
        self.write_with(out, HAS_DATA, &[], CDR_LE, |out| {
            let head = [
                frame.run,
                frame.sequence,
                frame.step,
                frame.values.len() as u64,
            ];
            // The upper half of the count is the padding that only a value needs.
            let head_bytes = if frame.values.is_empty() { 28 } else { 32 };
            out.extend_from_slice(&head.map(u64::to_le_bytes).as_flattened()[..head_bytes]);
            let start = out.len();
            out.resize(start + size_of_val(frame.values.as_slice()), 0);
            LittleEndian::write_f64_into(&frame.values, &mut out[start..]);
            out.extend((frame.text.len() as u32).to_le_bytes());
            out.extend_from_slice(&frame.text);
        });
    }

    /// Appends a message of the discovery protocol.
    pub fn write_parameters(&self, out: &mut Vec<u8>, parameters: &[(u16, &[u8])]) {
        self.write_with(out, HAS_DATA, &[], PARAMETER_LIST_LE, |out| {
            write_list(out, parameters)
        });
    }

    /// Appends a message of the discovery protocol which says that what has this key is gone.
    pub fn write_disposal(&self, out: &mut Vec<u8>, key: (u16, &[u8])) {
        let mut qos = Vec::new();
        write_list(&mut qos, &[(PID_STATUS_INFO, &DISPOSED)]);
        let flags = HAS_INLINE_QOS | HAS_KEY;
        self.write_with(out, flags, &qos, PARAMETER_LIST_LE, |out| {
            write_list(out, &[key])
        });
    }

    #[inline]
    fn write_with(
        &self,
        out: &mut Vec<u8>,
        flags: u8,
        qos: &[u8],
        encoding: [u8; 2],
        payload: impl FnOnce(&mut Vec<u8>),
    ) {
        write_header(out, &self.writer.prefix);
        let start = out.len();
        let words = [
            [DATA, flags | LITTLE_ENDIAN, 0, 0],
            [0, 0, TO_INLINE_QOS, 0],
            self.reader,
            self.writer.entity,
            ((self.number >> 32) as u32).to_le_bytes(),
            (self.number as u32).to_le_bytes(),
        ];
        out.extend_from_slice(words.as_flattened());
        out.extend_from_slice(qos);
        out.extend_from_slice([encoding, [0, 0]].as_flattened());
        let payload_start = out.len();
        payload(out);
        let padding = (out.len() - start).wrapping_neg() % 4;
        out.resize(out.len() + padding, 0);
        out[payload_start - 1] = padding as u8;
        // 0 stands for all that follows.
        let length = u16::try_from(out.len() - start - 4).unwrap_or(0);
        out[start + 2..start + 4].copy_from_slice(&length.to_le_bytes());
    }
}

fn write_list(out: &mut Vec<u8>, parameters: &[(u16, &[u8])]) {
    for &(id, value) in parameters.iter().chain(&[(PID_SENTINEL, &[][..])]) {
        let padded = value.len().next_multiple_of(4);
        out.extend([id, padded as u16].map(u16::to_le_bytes).as_flattened());
        out.extend(value);
        out.resize(out.len() + padded - value.len(), 0);
    }
}

/// A DATA submessage.
#[derive(Debug)]
pub struct Data<'a> {
    pub envelope: Envelope,
    payload: &'a [u8],
}

impl Data<'_> {
    /// As [`Data::sample`], but it copies the values in one go.
    #[inline]
    pub fn frame(&self) -> Option<Frame> {
        let mut rest = self.payload;
        if take::<4>(&mut rest)?[..2] != CDR_LE {
            return self.sample();
        }
        let mut number = || take(&mut rest).map(u64::from_le_bytes);
        let (run, sequence, step) = (number()?, number()?, number()?);
        let count = u32::from_le_bytes(take(&mut rest)?) as usize;
        rest.split_off(..if count == 0 { 0 } else { 4 })?;
        let (values, _) = rest.split_off(..count.checked_mul(8)?)?.as_chunks();
        let length = u32::from_le_bytes(take(&mut rest)?) as usize;
        Some(Frame {
            run,
            sequence,
            step,
            values: values.iter().copied().map(f64::from_le_bytes).collect(),
            text: rest.get(..length)?.to_vec(),
        })
    }

    pub fn sample<T: DeserializeOwned>(&self) -> Option<T> {
        let (&[high, low, _, _], bytes) = self.payload.split_first_chunk()?;
        let decoded = match [high, low] {
            CDR_LE => cdr_encoding::from_bytes::<T, LittleEndian>(bytes),
            CDR_BE => cdr_encoding::from_bytes::<T, BigEndian>(bytes),
            _ => return None,
        };
        decoded.ok().map(|(sample, _)| sample)
    }
}

#[derive(Debug, PartialEq)]
pub struct Malformed;

/// The DATA submessages of a datagram, up to its first flaw. Several messages may follow each
/// other, since the kernel joins datagrams that arrive together.
pub fn parse(datagram: &[u8]) -> impl Iterator<Item = Result<Data<'_>, Malformed>> {
    let mut parser = Parser {
        rest: datagram,
        source: None,
    };
    std::iter::from_fn(move || {
        while !parser.rest.is_empty() {
            match parser.next_part() {
                Some(Some(data)) => return Some(Ok(data)),
                Some(None) => {}
                None => {
                    parser.rest = &[];
                    return Some(Err(Malformed));
                }
            }
        }
        None
    })
}

struct Parser<'a> {
    rest: &'a [u8],
    source: Option<Prefix>,
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}

impl<'a> Parser<'a> {
    /// Reads a header or a submessage. Returns `None` for a flaw.
    fn next_part(&mut self) -> Option<Option<Data<'a>>> {
        let word = take(&mut self.rest)?;
        if &word == MAGIC {
            let [major, _, _, _] = take(&mut self.rest)?;
            self.source = Some(take(&mut self.rest)?);
            return (major == VERSION[0]).then_some(None);
        }
        match word[1] & LITTLE_ENDIAN {
            0 => self.submessage::<BigEndian>(word),
            _ => self.submessage::<LittleEndian>(word),
        }
    }

    fn submessage<Order: ByteOrder>(&mut self, head: [u8; 4]) -> Option<Option<Data<'a>>> {
        let ([kind, flags, length @ ..], prefix) = (head, self.source?);
        let length = match Order::read_u16(&length) {
            0 if kind != PAD && kind != INFO_TIMESTAMP => self.rest.len(),
            length => length.into(),
        };
        let mut body = self.rest.split_off(..length)?;
        if kind != DATA {
            return Some(None);
        }
        let [_, _, distance @ ..] = take::<4>(&mut body)?;
        let (reader, entity) = (take(&mut body)?, take(&mut body)?);
        let mut half = || take::<4>(&mut body).map(|half| u64::from(Order::read_u32(&half)));
        let number = half()? << 32 | half()?;
        let extension = Order::read_u16(&distance).checked_sub(TO_INLINE_QOS.into())?;
        body.split_off(..usize::from(extension))?;
        let mut has_parameters = flags & HAS_INLINE_QOS != 0;
        while has_parameters {
            let (id, length) = (take::<2>(&mut body)?, take::<2>(&mut body)?);
            has_parameters = Order::read_u16(&id) != PID_SENTINEL;
            if has_parameters {
                body.split_off(..usize::from(Order::read_u16(&length)))?;
            }
        }
        let envelope = Envelope {
            writer: Guid { prefix, entity },
            reader,
            number,
        };
        let payload = if flags & HAS_DATA == 0 { &[] } else { body };
        Some(Some(Data { envelope, payload }))
    }
}
