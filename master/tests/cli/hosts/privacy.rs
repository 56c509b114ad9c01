//! Who can see a run.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpStream, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{AddressFamily, SocketType, eth};

use super::Lab;
use super::network::address;
use crate::by_hand::{ENDLESS, TRANSPORTS, await_rows, await_words, joined};
use crate::common::{Folder, MASTER, NODE};

impl Lab {
    /// Of the ports that are open on the first host, those that the second is not refused at.
    fn reachable_ports(&self) -> Vec<String> {
        let sockets =
            self.network.hosts[0].shell("ss --no-header --listening --numeric --tcp --udp");
        let is_refused = |socket: &str| {
            let port = socket
                .split_whitespace()
                .nth(4)
                .unwrap()
                .rsplit(':')
                .next()
                .unwrap();
            let target = format!("{}:{port}", address(0));
            let answer = if socket.starts_with("tcp") {
                TcpStream::connect(target).map(drop)
            } else {
                let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).unwrap();
                socket
                    .set_read_timeout(Some(Duration::from_secs(2)))
                    .unwrap();
                socket
                    .connect(target)
                    .and_then(|()| socket.send(b"?"))
                    .unwrap();
                socket.recv(&mut [0]).map(drop)
            };
            answer.is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused)
        };
        self.network.hosts[1].within(|| {
            sockets
                .lines()
                .filter(|socket| !is_refused(socket))
                .take(1)
                .map(String::from)
                .collect()
        })
    }

    /// Every UDP packet that crosses the switch while `work` is done, with its IPv4 header.
    pub fn overhear(&self, work: impl FnOnce()) -> Vec<Vec<u8>> {
        let tap = self.network.switch.within(|| {
            rustix::net::socket(AddressFamily::PACKET, SocketType::DGRAM, Some(eth::ALL)).unwrap()
        });
        set_socket_timeout(&tap, Timeout::Recv, Some(Duration::from_millis(10))).unwrap();
        let (done, is_done) = std::sync::mpsc::channel::<()>();
        let listener = std::thread::spawn(move || {
            let (mut heard, mut packet) = (Vec::new(), vec![0; 1 << 16]);
            while is_done.try_recv() == Err(std::sync::mpsc::TryRecvError::Empty) {
                while let Ok(length) = rustix::io::read(&tap, &mut packet[..]) {
                    heard.push(packet[..length].to_vec());
                }
            }
            heard
        });
        work();
        drop(done);
        let mut heard = listener.join().unwrap();
        heard.retain(|packet| packet[0] >> 4 == 4 && packet[9] == 17);
        heard
    }

    /// Whether an onlooker finds a height, and the name of a topic or node, in a ring's traffic.
    fn ring_is_readable(&self) -> [bool; 2] {
        let mut result = String::new();
        let heard = self.overhear(|| result = joined(self.ring(3, ""))).concat();
        assert!(heard.len() > 10_000);
        let has = |bytes: &[u8]| heard.windows(bytes.len()).any(|window| window == bytes);
        let heights = crate::common::column(&result, "node2.h");
        [
            heights[1..4]
                .iter()
                .any(|height| has(&height.to_le_bytes())),
            has(b"node2") || has(b"fmi_2"),
        ]
    }
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn a_default_run_can_be_neither_discovered_nor_reached() {
    let lab = Lab::new(2);
    lab.network.hosts[0].shell("ip route add default dev eth0");
    let heard = lab.overhear(|| {
        for transport in TRANSPORTS {
            let flags = format!("--transport {transport} --domain 0 {ENDLESS}");
            let master = lab.start_with(0, MASTER, &format!("ring {flags}"));
            let node = lab.start_with(
                0,
                NODE,
                &format!("--fmu bouncingBall.fmu --rank 1 --nodes 2 {flags}"),
            );
            await_rows(&master, 2);
            await_words(&node, "is waiting");
            assert_eq!(lab.reachable_ports(), [""; 0]);
        }
    });
    // The second host's own probes are all that there is.
    let prober = address(1).parse::<Ipv4Addr>().unwrap().octets();
    assert!(!heard.is_empty() && heard.iter().all(|packet| packet[12..16] == prober));

    let default = lab.start_with(0, NODE, "--fmu bouncingBall.fmu --rank 1 --nodes 2");
    let stranger = lab.start(1, NODE, "--fmu bouncingBall.fmu --rank 2 --timeout 2");
    stranger
        .wait()
        .expect(1, &["waiting for node1 (rank 1), and the size of the ring"]);
    drop(default);

    let open = lab.start(0, MASTER, &format!("ring {ENDLESS}"));
    await_rows(&open, 2);
    assert_ne!(
        lab.reachable_ports(),
        [""; 0],
        "with --insecure, this test is to find a port"
    );
}

#[test]
fn an_interface_needs_credentials_or_an_explicit_insecure() {
    let folder = Folder::with(&["bouncingBall"]);
    let node = |flags: &str| {
        folder
            .start(NODE, &format!("--fmu bouncingBall.fmu --rank 1 {flags}"))
            .wait()
    };
    node("--interface lo").expect(2, &["--credentials", "--insecure"]);
    node("--interface none0 --insecure")
        .expect(2, &["no interface \"none0\"", "choose one of: lo"]);
    node("--interface lo --insecure --transport shm").expect(2, &["only DDS crosses hosts"]);
    node("--peer 127.0.0.1").expect(2, &["--interface"]);
    node("--interface lo --insecure --peer 239.255.0.1").expect(2, &["one host's name"]);
    let remedy = if cfg!(feature = "security") {
        "fmi-master credentials"
    } else {
        "--features security"
    };
    node("--interface lo --credentials tmp").expect(2, &[remedy]);
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn an_insecure_run_can_be_read() {
    let lab = Lab::new(3);
    assert_eq!(lab.ring_is_readable(), [true, true]);
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn samples_go_only_to_the_host_that_needs_them() {
    let lab = Lab::new(3);
    let mut result = String::new();
    let heard = lab.overhear(|| result = joined(lab.ring(3, "")));
    let height = crate::common::column(&result, "node2.h")[1].to_le_bytes();
    let with_height = heard
        .iter()
        .filter(|packet| packet.windows(8).any(|bytes| bytes == height));
    let destination = |packet: &Vec<u8>| {
        Ipv4Addr::new(packet[16], packet[17], packet[18], packet[19]).to_string()
    };
    assert_eq!(
        BTreeSet::from_iter(with_height.map(destination)),
        [address(2)].into()
    );
}

#[test]
#[cfg(feature = "security")]
#[ignore = "needs root, iproute2, nftables and openssl"]
fn a_run_with_credentials_cannot_be_read() {
    let lab = Lab::with_credentials(3);
    assert_eq!(lab.ring_is_readable(), [false, false]);
}

#[test]
#[cfg(feature = "security")]
#[ignore = "needs root, iproute2, nftables and openssl"]
fn a_node_without_our_credentials_cannot_join() {
    let lab = Lab::with_credentials(3);
    lab.make_credentials("others host1");
    let coordinator = lab.ball(1, "--nodes 2");
    let strangers = [
        super::INSECURE,
        "--interface eth0 --credentials others/host1",
    ]
    .map(|access| {
        lab.start_with(
            2,
            NODE,
            &format!("--fmu bouncingBall.fmu --rank 2 --timeout 8 {access}"),
        )
    });
    for stranger in strangers {
        stranger
            .wait()
            .expect(1, &["waiting for node1 (rank 1), and the size of the ring"]);
    }
    assert_eq!(
        joined([coordinator, lab.ball(2, "")]),
        lab.ring_in_one_process(2, "")
    );
}

#[test]
#[cfg(feature = "security")]
#[ignore = "needs root, iproute2, nftables and openssl"]
fn damaged_credentials_are_bad_input() {
    let lab = Lab::with_credentials(1);
    for file in ["permissions.p7s", "key.pem"] {
        lab.folder.write(&format!("keys/host0/{file}"), "damaged");
        lab.ball(1, "")
            .wait()
            .expect(2, &["keys/host0", "fmi-master credentials"]);
        lab.start(0, MASTER, "ring")
            .wait()
            .expect(2, &["keys/host0", "fmi-master credentials"]);
    }
}

#[test]
#[ignore = "needs root"]
fn shared_memory_is_closed_to_other_users() {
    let folder = Folder::with(&[]);
    let master = folder.start(MASTER, &format!("ring --transport shm {ENDLESS}"));
    await_rows(&master, 2);
    let descriptors = std::fs::read_dir(format!("/proc/{}/fd", master.child.id())).unwrap();
    let is_segment = |path: &std::path::PathBuf| {
        path.read_link()
            .is_ok_and(|to| to.to_string_lossy().starts_with("/memfd:"))
    };
    let segment = descriptors
        .map(|entry| entry.unwrap().path())
        .find(is_segment)
        .unwrap();
    let can_read = |user| {
        Command::new("head")
            .arg("-c1")
            .arg(&segment)
            .uid(user)
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(can_read(0) && !can_read(65534));
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn another_user_neither_joins_nor_blocks_a_default_ring() {
    let lab = Lab::new(1);
    std::fs::copy(NODE, lab.folder.path("fmi-node")).unwrap();
    lab.folder.start("chmod", "-R a+rwX .").wait().ok();
    let ball = |rank: usize| format!("--fmu bouncingBall.fmu --nodes 2 --rank {rank}");
    let as_nobody = |flags: String| {
        let user = "--reuid 65534 --regid 65534 --clear-groups";
        lab.start_with(0, "setpriv", &format!("{user} ./fmi-node {flags}"))
    };
    let (ours, theirs) = (lab.start_with(0, NODE, &ball(1)), as_nobody(ball(2)));
    await_words(&ours, "is waiting for node2");
    await_words(&theirs, "is waiting for node1");
    let expected = lab.ring_in_one_process(2, "");
    assert_eq!(joined([ours, lab.start_with(0, NODE, &ball(2))]), expected);
    assert_eq!(joined([as_nobody(ball(1)), theirs]), expected);

    let in_a_domain = |rank| format!("{} --domain 0", ball(rank));
    let shared = [
        lab.start_with(0, NODE, &in_a_domain(1)),
        as_nobody(in_a_domain(2)),
    ];
    assert_eq!(joined(shared), expected);
}

#[test]
#[ignore = "needs openssl"]
fn credentials_are_never_replaced_or_made_for_a_name_that_is_a_path() {
    let folder = Folder::with(&[]);
    folder.master("credentials keys desk").ok();
    for key in ["keys/authority/key.pem", "keys/desk/key.pem"] {
        assert_eq!(
            folder.path(key).metadata().unwrap().permissions().mode() & 0o077,
            0
        );
    }
    let key = folder.read("keys/desk/key.pem");
    for (hosts, cause) in [
        ("rig desk", "keys/desk exists"),
        ("../rig", "cannot name a host"),
        ("authority", "cannot name a host"),
        ("rig rig", "named twice"),
    ] {
        folder
            .master(&format!("credentials keys {hosts}"))
            .expect(2, &[cause]);
    }
    assert!(key == folder.read("keys/desk/key.pem") && !folder.path("keys/rig").exists());
    folder.master("credentials keys rig").ok();
    let verify = "verify -CAfile keys/desk/identity_ca.cert.pem keys/rig/cert.pem";
    folder.start("openssl", verify).wait().ok();
    std::fs::remove_file(folder.path("keys/authority/key.pem")).unwrap();
    folder
        .master("credentials keys lab")
        .expect(2, &["adding hosts needs key.pem"]);
}
