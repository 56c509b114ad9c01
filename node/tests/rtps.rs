//! The messages of the direct path, against bytes laid out by hand from the RTPS specification.

use fmi_master_node::transport::dds::rtps::{Envelope, Guid, Malformed, parse};
use fmi_master_node::transport::link::{Frame, Receipt};

const ENVELOPE: Envelope = Envelope {
    writer: Guid {
        prefix: *b"participant!",
        entity: [0, 0, 1, 3],
    },
    reader: [0, 0, 2, 4],
    number: 0x1_0000_0002,
};
const RECEIPT: Receipt = Receipt {
    run: 7,
    next: 9,
    gap: true,
};

fn receipts(datagram: &[u8]) -> Vec<Result<(Envelope, Option<Receipt>), Malformed>> {
    parse(datagram)
        .map(|data| data.map(|data| (data.envelope, data.sample())))
        .collect()
}

#[test]
fn a_receipt_has_the_bytes_that_the_specification_gives() {
    let mut message = Vec::new();
    ENVELOPE.write(&mut message, &RECEIPT);
    let expected: [&[u8]; 5] = [
        b"RTPS\x02\x04\x01\x12participant!",
        &[0x15, 5, 44, 0, 0, 0, 16, 0, 0, 0, 2, 4, 0, 0, 1, 3],
        &[1, 0, 0, 0, 2, 0, 0, 0],
        &[0, 1, 0, 3],
        &[7, 0, 0, 0, 0, 0, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0],
    ];
    assert_eq!(message, expected.concat());
}

#[test]
fn big_endian_data_with_inline_qos_is_read_after_other_submessages() {
    let message: [&[u8]; 7] = [
        b"RTPS\x02\x01\x01\x10participant!",
        &[0x09, 2, 0, 0],
        &[0x15, 6, 0, 0, 0, 0, 0, 16, 0, 0, 2, 4, 0, 0, 1, 3],
        &[0, 0, 0, 1, 0, 0, 0, 2],
        &[0, 0x71, 0, 4, 0, 0, 0, 0, 0, 1, 0, 0],
        &[0, 0, 0, 0],
        &[0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0, 9, 1],
    ];
    assert_eq!(receipts(&message.concat()), [Ok((ENVELOPE, Some(RECEIPT)))]);
}

#[test]
fn joined_messages_are_read_up_to_where_they_are_cut() {
    let mut datagram = Vec::new();
    ENVELOPE.write(&mut datagram, &RECEIPT);
    let one = datagram.len();
    ENVELOPE.write(&mut datagram, &RECEIPT);
    for length in 0..=datagram.len() {
        let whole = (0..length / one).map(|_| Ok((ENVELOPE, Some(RECEIPT))));
        let flaw = (![0, 20].contains(&(length % one))).then_some(Err(Malformed));
        assert_eq!(
            receipts(&datagram[..length]),
            Vec::from_iter(whole.chain(flaw))
        );
    }
}

#[test]
fn frames_are_written_and_read_as_the_cdr_library_does_even_when_damaged() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let frame = Frame {
            run: random.u64(..),
            sequence: random.u64(..),
            step: random.u64(..),
            values: (0..random.usize(..5)).map(|_| random.f64()).collect(),
            text: (0..random.usize(..9)).map(|_| random.u8(..)).collect(),
        };
        let mut message = Vec::new();
        ENVELOPE.write(&mut message, &frame);
        let mut copied = Vec::new();
        ENVELOPE.write_frame(&mut copied, &frame);
        assert_eq!(copied, message);
        assert_eq!(
            parse(&message).next().unwrap().unwrap().frame(),
            Some(frame)
        );
        let position = random.usize(..message.len());
        message[position] = random.u8(..);
        for data in parse(&message).flatten() {
            assert_eq!(
                format!("{:?}", data.frame()),
                format!("{:?}", data.sample::<Frame>())
            );
        }
    }
}
