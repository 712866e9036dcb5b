//! The simulated fabric in place of libibumad, for `LD_PRELOAD`. Each open port has a wire of its own.
//!
//! It serves what ibsim can't: starts by LID, threads, signals and timing. `settings` lists its variables.
//!
//! # Safety
//!
//! Every export takes what the libibumad function of its name takes.

#![allow(unsafe_code, reason = "this is a C edge")]
#![allow(missing_docs, clippy::missing_safety_doc, reason = "the exports are libibumad's")]

mod clock;
mod settings;

use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, c_long, c_uint, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::time::Duration;

use ibnetdisc::port::Destination;
use ibnetdisc::{Packet, Received, Transport};
use ibnetdisc_sim::Wire;
use parking_lot::Mutex;

/// `struct ib_user_mad`.
#[repr(C)]
pub struct Envelope {
    agent: u32,
    status: u32,
    unused: [u32; 3],
    qp: [u8; 4],
    qkey: [u8; 4],
    lid: [u8; 2],
    sl: u8,
    rest_of_address: [u8; 33],
    packet: Packet,
}

/// The start of `umad_port_t`, and the rest of it as far as its link layer.
#[repr(C)]
pub struct PortFacts {
    device: [u8; 20],
    number: c_int,
    lid: c_uint,
    sm: [c_uint; 3],
    states: [c_uint; 2],
    rate_and_capabilities: [c_uint; 2],
    gid: [u64; 2],
    pkey_count: c_uint,
    pkeys: *mut u16,
    link_layer: [u8; 20],
}

/// Half of a `struct umad_ca_pair`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PreferredPort {
    device: [u8; 20],
    number: u32,
}

struct Port {
    wire: Wire,
    opened: Duration,
    /// How many more calls succeed before the adapter is removed.
    calls_left: u64,
    /// A port takes a real descriptor, so that one left open shows.
    _file: File,
}

static PORTS: Mutex<BTreeMap<c_int, Arc<Mutex<Port>>>> = Mutex::new(BTreeMap::new());

const DEVICE: &[u8] = b"sim0";

fn name(text: &[u8]) -> [u8; 20] {
    std::array::from_fn(|i| text.get(i).copied().unwrap_or(0))
}

/// Fails as libibumad does: `errno` has the cause, and `result` may be vaguer.
fn fail(errno: c_int, result: c_int) -> c_int {
    // SAFETY: each thread has an `errno` of its own, at this address.
    unsafe { *libc::__errno_location() = errno };
    -result
}

/// Runs `call` on an open port, with its wire at the caller's time. The call's own time is not charged.
fn with_port(descriptor: c_int, call: impl FnOnce(&mut Port) -> c_int) -> c_int {
    let now = clock::enter();
    let Some(port) = PORTS.lock().get(&descriptor).cloned() else { return fail(libc::EBADF, libc::EIO) };
    let port = &mut *port.lock();
    port.wire.advance_to(now - port.opened);
    let is_removed = port.calls_left == 0 || settings::is_gone();
    let result = if is_removed { fail(libc::EIO, libc::EIO) } else { call(port) };
    port.calls_left = port.calls_left.saturating_sub(1);
    clock::leave(port.opened + port.wire.now());
    result
}

impl Port {
    /// Returns 0 once a packet can be received. A signal cuts the wait short.
    fn wait(&mut self, timeout_ms: c_int) -> c_int {
        let limit =
            self.wire.now() + u64::try_from(timeout_ms).map_or(Duration::from_secs(3600), Duration::from_millis);
        let due = self.wire.next_delivery(limit);
        if !clock::sleep_until(self.opened + due.unwrap_or(limit)) {
            return fail(libc::EINTR, libc::EIO);
        }
        self.wire.advance_to(due.unwrap_or(limit));
        if due.is_some() { 0 } else { fail(libc::ETIMEDOUT, libc::ETIMEDOUT) }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn umad_open_port(_device: *const c_char, _number: c_int) -> c_int {
    let now = clock::enter();
    if let Some(errno) = settings::number("SIM_OPEN_ERRNO").or(settings::is_gone().then_some(libc::ENODEV)) {
        return fail(errno, libc::EIO);
    }
    let file = File::open("/dev/null").expect("a free descriptor");
    let descriptor = file.as_raw_fd();
    let calls_left = settings::number("SIM_REMOVED_AFTER").unwrap_or(u64::MAX);
    let port = Port { wire: settings::wire(), opened: now, calls_left, _file: file };
    PORTS.lock().insert(descriptor, Arc::new(Mutex::new(port)));
    clock::leave(now);
    descriptor
}

#[unsafe(no_mangle)]
pub extern "C" fn umad_close_port(descriptor: c_int) -> c_int {
    let now = clock::enter();
    let Some(port) = PORTS.lock().remove(&descriptor) else { return fail(libc::EBADF, libc::EIO) };
    settings::report(&port.lock().wire.stats);
    drop(port);
    clock::leave(now);
    0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_get_port(_device: *const c_char, _number: c_int, facts: *mut PortFacts) -> c_int {
    let now = clock::enter();
    let topology = settings::topology();
    let (node, number) = topology.home();
    // SAFETY: the caller gives a `umad_port_t` to fill.
    unsafe {
        facts.write(PortFacts {
            device: name(DEVICE),
            number: number.into(),
            lid: topology.nodes[node].ports[usize::from(number)].lid.into(),
            sm: [0; 3],
            states: [4, 5],
            rate_and_capabilities: [0; 2],
            gid: [0; 2],
            pkey_count: 0,
            pkeys: std::ptr::null_mut(),
            link_layer: name(b"InfiniBand"),
        });
    }
    clock::leave(now);
    0
}

/// A newer libibumad's own would look at this machine's devices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_get_smi_gsi_pair_by_ca_name(
    _device: *const c_char,
    _number: u8,
    pair: *mut [PreferredPort; 2],
    _needs_smi: c_uint,
) -> c_int {
    let now = clock::enter();
    let port = PreferredPort { device: name(DEVICE), number: settings::topology().home().1.into() };
    // SAFETY: the caller gives a `struct umad_ca_pair` to fill.
    unsafe { pair.write([port; 2]) };
    clock::leave(now);
    0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_send(
    descriptor: c_int,
    agent: c_int,
    envelope: *mut Envelope,
    _len: c_int,
    timeout_ms: c_int,
    retries: c_int,
) -> c_int {
    // SAFETY: the caller gives a header and a packet, perhaps in a byte array.
    let Envelope { lid, qp, qkey, sl, packet, .. } = unsafe { envelope.read_unaligned() };
    let (lid, qp, qkey) = (u16::from_be_bytes(lid), u32::from_be_bytes(qp), u32::from_be_bytes(qkey));
    let timeout = Duration::from_millis(timeout_ms.unsigned_abs().into());
    with_port(descriptor, |port| {
        if agent != agent_of(packet[1].into()) || leaves_by_another_port(&packet) {
            return fail(libc::EINVAL, libc::EIO);
        }
        match port.wire.submit(Destination { lid, qp, qkey, sl }, &packet, timeout, retries.unsigned_abs()) {
            Ok(()) => 0,
            Err(error) => fail(error.raw_os_error().unwrap_or(libc::EINVAL), libc::EIO),
        }
    })
}

/// The kernel lets a directed route leave an adapter only by the port that is open.
fn leaves_by_another_port(packet: &Packet) -> bool {
    let (_, open) = settings::topology().home();
    let is_directed_from_here = packet[1] == 0x81 && packet[32..34] == [0xFF; 2];
    is_directed_from_here && open != 0 && packet[7] > 0 && packet[129] != open
}

#[unsafe(no_mangle)]
pub extern "C" fn umad_poll(descriptor: c_int, timeout_ms: c_int) -> c_int {
    with_port(descriptor, |port| port.wait(timeout_ms))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn umad_recv(
    descriptor: c_int,
    envelope: *mut Envelope,
    len: *mut c_int,
    timeout_ms: c_int,
) -> c_int {
    with_port(descriptor, |port| {
        let waited = port.wait(timeout_ms);
        if waited != 0 {
            return waited;
        }
        let mut packet = [0; 256];
        let (status, received) = match port.wire.receive(&mut packet, Duration::ZERO) {
            Ok(Received::Answer(received)) => (0, received),
            _ => (libc::ETIMEDOUT as u32, 24),
        };
        let agent = agent_of(packet[1].into());
        // SAFETY: the caller gives room for a header and a packet, and a length to set.
        unsafe {
            envelope.write_unaligned(Envelope {
                agent: agent as u32,
                status,
                unused: [0; 3],
                qp: [0; 4],
                qkey: [0; 4],
                lid: [0; 2],
                sl: 0,
                rest_of_address: [0; 33],
                packet,
            });
            *len = received as c_int;
        }
        agent
    })
}

fn agent_of(class: c_int) -> c_int {
    match class {
        0x01 => 0,
        0x81 => 1,
        _ => 2,
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn umad_register(
    _descriptor: c_int,
    class: c_int,
    _version: c_int,
    _rmpp: u8,
    _methods: *mut c_long,
) -> c_int {
    agent_of(class)
}

#[unsafe(no_mangle)]
pub extern "C" fn umad_unregister(_descriptor: c_int, _agent: c_int) -> c_int {
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn umad_init() -> c_int {
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn umad_release_port(_facts: *mut PortFacts) -> c_int {
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn umad_size() -> usize {
    std::mem::offset_of!(Envelope, packet)
}

#[unsafe(no_mangle)]
pub extern "C" fn umad_get_mad(envelope: *mut c_void) -> *mut c_void {
    envelope.wrapping_byte_add(umad_size())
}
