//! The link that repairs lost datagrams, driven only as its deadlines ask.

use std::time::Duration;

use fmi_master_node::transport::link::{Receiver, Sender, Shape};

#[test]
fn a_new_link_opens_without_any_arrival_to_wake_its_sender() {
    let shape = Shape { run: 7, width: 1 };
    let (mut sender, mut receiver) = (Sender::new(shape, 64), Receiver::new(shape, 64));

    let due = sender.deadline().expect("the opening frame is due");
    assert_eq!(due, Duration::ZERO);
    let opening = sender.poll_transmit(due).unwrap().clone();
    assert!(sender.deadline() > Some(due));

    assert!(receiver.handle_frame(opening, drop));
    assert!(sender.handle_receipt(receiver.poll_receipt().unwrap(), due));
    assert!(sender.is_open());
    assert_eq!(sender.deadline(), None);
}
