//! Puts a simulated fabric behind the adapter of `make test-kernel`: `kernel_fabric fat-tree:48:12 loss=0.01`.
//!
//! It prints a line once the adapter is there, and the adapter goes when it is killed.
//! `tests/kernel/adapter/soft_adapter.c` describes the device, and `docs/kernel-test.md` the ailments.

use std::collections::HashMap;
use std::error::Error;
use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use ibnetdisc::port::Destination;
use ibnetdisc::{Attribute, Packet, Received, Transport};
use ibnetdisc_sim::{Topology, Wire, performance, shapes};

const CABLE: &str = "/dev/soft_adapter";
const PERMISSIVE_LID: u16 = 0xFFFF;
const DIRECTED: u8 = 0x81;
const ADDRESS_LEN: usize = 12;

/// Longer than any answer takes, so that it is the real kernel that gives up on a request.
const LISTENING: Duration = Duration::from_secs(30);

/// The far end's queue pair, Q_Key, LID and service level, and then a MAD.
type Frame = [u8; ADDRESS_LEN + size_of::<Packet>()];

/// The adapter sends nothing for `length`, once it has sent `after` packets.
#[derive(Clone, Copy, Default)]
struct Stall {
    after: usize,
    length: Duration,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let shape = arguments.next().ok_or("usage: kernel_fabric SHAPE [AILMENT=VALUE]...")?;
    let topology = shapes::parse(&shape)?.routed();
    let identity = identity(&topology)?;
    let mut wire = Wire::new(topology);
    // The adapter's send queue is the real kernel's, which drops nothing.
    wire.model.port_queue = 1 << 16;
    let mut stall = Stall::default();
    for ailment in arguments {
        afflict(&mut wire, &mut stall, &ailment).map_err(|error| format!("{ailment}: {error}"))?;
    }

    let mut cable = File::options().read(true).write(true).open(CABLE)?;
    cable.write_all(&identity)?;
    println!("plugged in");
    let (sender, requests) = mpsc::channel();
    let reading_end = cable.try_clone()?;
    thread::spawn(move || read_requests(reading_end, stall, &sender).expect("the cable is readable"));
    serve(&mut wire, &requests, &mut cable)
}

fn afflict(wire: &mut Wire, stall: &mut Stall, ailment: &str) -> Result<(), Box<dyn Error>> {
    let topology = wire.topology.clone();
    let last = |count: usize, is_switch: bool| {
        let nodes = &topology.nodes;
        (1..nodes.len()).rev().filter(move |&node| nodes[node].is_switch() == is_switch).take(count)
    };
    let millis = |text: &str| text.parse().map(Duration::from_millis);
    match ailment.split(['=', ':']).collect::<Vec<_>>()[..] {
        ["loss", share] => wire.faults.loss = share.parse()?,
        ["hop", time] => wire.model.hop_time = millis(time)?,
        ["silent", hosts] => last(hosts.parse()?, false).for_each(|host| wire.faults.mute(host)),
        ["slow", switches, time] => {
            let time = millis(time)?;
            wire.faults.slow_agents.extend(last(switches.parse()?, true).map(|switch| (switch, time)));
        }
        ["stall", after, length] => *stall = Stall { after: after.parse()?, length: millis(length)? },
        ["counters", ..] => performance::configure(wire, ailment.trim_start_matches("counters="))?,
        _ => return Err("no such ailment".into()),
    }
    Ok(())
}

/// What the scanning host's own agent answers, in the order of the module's `struct identity`.
fn identity(topology: &Topology) -> io::Result<Vec<u8>> {
    let mut wire = Wire::new(topology.clone());
    let mut identity = Vec::new();
    for attribute in
        [Attribute::NODE_DESCRIPTION, Attribute::NODE_INFO, Attribute::PORT_INFO, Attribute::EXTENDED_PORT_INFO]
    {
        let mut packet = [0; size_of::<Packet>()];
        packet[..4].copy_from_slice(&[1, DIRECTED, 1, 1]);
        packet[16..18].copy_from_slice(&attribute.0.to_be_bytes());
        packet[32..36].fill(0xFF);
        wire.send(PERMISSIVE_LID, &packet, LISTENING)?;
        assert_eq!(wire.receive(&mut packet, LISTENING)?, Received::Answer(packet.len()));
        identity.extend_from_slice(&packet[64..128]);
    }
    Ok(identity)
}

fn read_requests(mut cable: File, stall: Stall, requests: &Sender<Frame>) -> Result<(), Box<dyn Error>> {
    for sent in 0.. {
        if sent == stall.after {
            thread::sleep(stall.length);
        }
        let mut frame = [0; size_of::<Frame>()];
        cable.read_exact(&mut frame)?;
        requests.send(frame)?;
    }
    Ok(())
}

/// Keeps the wire's clock in step with the guest's.
fn serve(wire: &mut Wire, requests: &Receiver<Frame>, cable: &mut File) -> Result<(), Box<dyn Error>> {
    let start = Instant::now();
    // The wire takes each transaction id once, but the kernel resends under the same id, and scanners share ids.
    let mut by_serial = HashMap::new();
    let mut serial = 0_u32;
    loop {
        let due = wire.next_event().unwrap_or(wire.now() + LISTENING);
        let request = requests.recv_timeout(due.saturating_sub(start.elapsed()));
        wire.advance_to(start.elapsed());
        match request {
            Ok(frame) => {
                serial += 1;
                let mut packet: Packet = frame[ADDRESS_LEN..].try_into()?;
                packet[12..16].copy_from_slice(&serial.to_be_bytes());
                wire.send_to(destination(&frame), &packet, LISTENING)?;
                by_serial.insert(serial.to_be_bytes(), frame);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(error) => return Err(error.into()),
        }
        let mut packet = [0; size_of::<Packet>()];
        while let received @ (Received::Answer(_) | Received::TimedOut) = wire.receive(&mut packet, Duration::ZERO)? {
            let request = by_serial.remove(&packet[12..16]).ok_or("an answer to no request")?;
            if received != Received::TimedOut {
                cable.write_all(&answer_frame(request, packet))?;
            }
        }
    }
}

fn destination(frame: &Frame) -> Destination {
    let word = |at: usize| u32::from_be_bytes(std::array::from_fn(|i| frame[at + i]));
    Destination { qp: word(0), qkey: word(4), lid: u16::from_be_bytes([frame[8], frame[9]]), sl: frame[11] }
}

fn answer_frame(mut frame: Frame, mut answer: Packet) -> Frame {
    answer[8..16].copy_from_slice(&frame[ADDRESS_LEN..][8..16]);
    if answer[1] == DIRECTED {
        // The hop pointer as the last switch leaves it. The kernel drops an answer with any other.
        answer[6] = u8::from(destination(&frame).lid == PERMISSIVE_LID);
    }
    frame[ADDRESS_LEN..].copy_from_slice(&answer);
    frame
}
