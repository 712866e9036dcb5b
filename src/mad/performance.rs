//! Performance management packets: what an agent can do, and the counters of its ports.

use std::fmt;

use zerocopy::big_endian::{U16, U32};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::header::Header;
use super::{Attribute, Packet, Reply, Request};
use crate::port::Destination;

const PERFORMANCE_CLASS: u8 = 0x04;
const REDIRECT_BIT: u16 = 0x0002;
const CLASS_PORT_INFO: Attribute = Attribute(0x01);
const PORT_COUNTERS: Attribute = Attribute(0x12);
const PORT_COUNTERS_EXTENDED: Attribute = Attribute(0x1D);

/// The data counters count units of this many bytes.
const DATA_UNIT: u64 = 4;

/// Each row has a counter's name, its byte in PortCountersExtended, and its first bit and width in PortCounters.
macro_rules! counters {
    ($(#[doc = $meaning:literal] $counter:ident: $name:literal, $wide:literal, $narrow:expr;)*) => {
        /// One of a port's counters.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Counter {
            $(#[doc = $meaning] $counter,)*
        }

        impl Counter {
            /// Every counter: the errors first, then congestion and traffic.
            pub const ALL: &[Self] = &[$(Self::$counter),*];

            /// Its stable name in snake case, such as `symbol_errors`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$counter => $name,)* }
            }

            /// A sentence that says what it counts.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$counter => $meaning.trim_ascii(),)* }
            }

            fn wide_byte(self) -> usize {
                match self { $(Self::$counter => $wide,)* }
            }

            fn narrow_bits(self) -> Option<(usize, usize)> {
                match self { $(Self::$counter => $narrow,)* }
            }
        }
    };
}

counters! {
    /// Minor errors on a lane of the link.
    SymbolErrors: "symbol_errors", 72, Some((4 * 8, 16));
    /// Times that the link retrained without going down.
    LinkErrorRecoveries: "link_error_recoveries", 80, Some((6 * 8, 8));
    /// Times that the link went down.
    LinkDowned: "link_downed", 88, Some((7 * 8, 8));
    /// Packets that arrived damaged.
    RcvErrors: "rcv_errors", 96, Some((8 * 8, 16));
    /// Packets that arrived marked as damaged on an earlier link.
    RcvRemotePhysicalErrors: "rcv_remote_physical_errors", 104, Some((10 * 8, 16));
    /// Packets that the switch could not forward.
    RcvSwitchRelayErrors: "rcv_switch_relay_errors", 112, Some((12 * 8, 16));
    /// Packets not sent because the port was down or congested.
    XmitDiscards: "xmit_discards", 120, Some((14 * 8, 16));
    /// Packets not sent because of a partition or a filter.
    XmitConstraintErrors: "xmit_constraint_errors", 128, Some((16 * 8, 8));
    /// Packets refused on arrival because of a partition or a filter.
    RcvConstraintErrors: "rcv_constraint_errors", 136, Some((17 * 8, 8));
    /// Times that the link's errors passed their threshold.
    LocalLinkIntegrityErrors: "local_link_integrity_errors", 144, Some((19 * 8, 4));
    /// Times that the receive buffer kept overflowing.
    ExcessiveBufferOverrunErrors: "excessive_buffer_overrun_errors", 152, Some((19 * 8 + 4, 4));
    /// General management packets dropped for lack of room.
    Qp1Dropped: "qp1_dropped", 176, Some((20 * 8, 16));
    /// Subnet management packets dropped for lack of room.
    Vl15Dropped: "vl15_dropped", 160, Some((22 * 8, 16));
    /// Ticks in which the port had data to send, and could not.
    XmitWait: "xmit_wait", 168, Some((40 * 8, 32));
    /// Bytes sent.
    XmitBytes: "xmit_bytes", 8, Some((24 * 8, 32));
    /// Bytes received.
    RcvBytes: "rcv_bytes", 16, Some((28 * 8, 32));
    /// Packets sent.
    XmitPackets: "xmit_packets", 24, Some((32 * 8, 32));
    /// Packets received.
    RcvPackets: "rcv_packets", 32, Some((36 * 8, 32));
    /// Unicast packets sent.
    UnicastXmitPackets: "unicast_xmit_packets", 40, None;
    /// Unicast packets received.
    UnicastRcvPackets: "unicast_rcv_packets", 48, None;
    /// Multicast packets sent.
    MulticastXmitPackets: "multicast_xmit_packets", 56, None;
    /// Multicast packets received.
    MulticastRcvPackets: "multicast_rcv_packets", 64, None;
}

impl Counter {
    /// Whether it counts errors or lost packets, and not congestion or traffic.
    pub fn is_error(self) -> bool {
        self < Self::XmitWait
    }

    fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// What a port's counters held at one moment.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Counters {
    values: [u64; Counter::ALL.len()],
    /// Each of these has a bit for each counter.
    present: u32,
    stuck: u32,
    wide: u32,
}

impl Counters {
    /// The value of `counter`, if the port has it.
    #[inline]
    pub fn get(&self, counter: Counter) -> Option<u64> {
        (self.present & counter.bit() != 0).then(|| self.values[counter as usize])
    }

    /// Each counter that the port has, with its value.
    pub fn iter(&self) -> impl Iterator<Item = (Counter, u64)> + Clone {
        Counter::ALL.iter().filter_map(|&counter| Some((counter, self.get(counter)?)))
    }

    /// Whether `counter` is full. Its value then means "at least", and it shows no rise until it is cleared.
    pub fn is_stuck(&self, counter: Counter) -> bool {
        self.stuck & counter.bit() != 0
    }

    /// The counters that [are stuck](Self::is_stuck).
    pub fn stuck(&self) -> impl Iterator<Item = Counter> + Clone {
        let candidates = if self.stuck == 0 { &[] } else { Counter::ALL };
        candidates.iter().copied().filter(|&counter| self.is_stuck(counter))
    }

    /// How far `counter` has risen since `earlier`. One that fell was cleared, and has not risen.
    pub fn rise(&self, counter: Counter, earlier: &Self) -> u64 {
        self.get(counter).zip(earlier.get(counter)).map_or(0, |(now, then)| now.saturating_sub(then))
    }

    /// Whether any counter is lower than in `earlier`.
    pub fn has_fallen(&self, earlier: &Self) -> bool {
        Counter::ALL.iter().any(|&counter| earlier.rise(counter, self) > 0)
    }

    /// Whether `counter` has 64 bits.
    pub(crate) fn is_wide(&self, counter: Counter) -> bool {
        self.wide & counter.bit() != 0
    }

    fn set(&mut self, counter: Counter, raw: u64, bits: usize) {
        let unit = if matches!(counter, Counter::XmitBytes | Counter::RcvBytes) { DATA_UNIT } else { 1 };
        let bit_if = |condition: bool| if condition { counter.bit() } else { 0 };
        self.values[counter as usize] = raw.saturating_mul(unit);
        self.present |= counter.bit();
        self.stuck = self.stuck & !counter.bit() | bit_if(raw == u64::MAX >> (64 - bits));
        self.wide |= bit_if(bits == 64);
    }
}

impl fmt::Debug for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// What an agent says that it can do. The default is what every agent can: PortCounters, less its optional fields.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Capabilities {
    mask: u16,
    mask2: u32,
}

impl Capabilities {
    const EXTENDED: u16 = 1 << 9;
    const EXTENDED_WITHOUT_CASTS: u16 = 1 << 10;
    const XMIT_WAIT: u16 = 1 << 12;
    const QP1_DROPPED: u16 = 1 << 15;
    const EXTENDED_ERRORS: u32 = 1 << 1;

    pub fn has_extended(self) -> bool {
        self.mask & (Self::EXTENDED | Self::EXTENDED_WITHOUT_CASTS) != 0
    }

    /// Whether PortCountersExtended has the errors too, so that one packet reads a port.
    pub fn has_extended_errors(self) -> bool {
        self.has_extended() && self.mask2 & Self::EXTENDED_ERRORS != 0
    }

    pub fn without_extended(self) -> Self {
        Self { mask: self.mask & !(Self::EXTENDED | Self::EXTENDED_WITHOUT_CASTS), ..self }
    }

    fn has(self, counter: Counter) -> bool {
        match counter {
            Counter::XmitWait => self.mask & Self::XMIT_WAIT != 0,
            Counter::Qp1Dropped => self.mask & Self::QP1_DROPPED != 0,
            _ => counter < Counter::UnicastXmitPackets || self.mask & Self::EXTENDED != 0,
        }
    }
}

/// What can be asked of a performance management agent (PMA).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Question {
    /// ClassPortInfo.
    Capabilities,
    /// PortCounters of the port with this number.
    Narrow(u8),
    /// PortCountersExtended of the port with this number.
    Extended(u8),
}

impl Question {
    pub fn port(self) -> Option<u8> {
        match self {
            Self::Capabilities => None,
            Self::Narrow(port) | Self::Extended(port) => Some(port),
        }
    }

    fn attribute(self) -> Attribute {
        match self {
            Self::Capabilities => CLASS_PORT_INFO,
            Self::Narrow(_) => PORT_COUNTERS,
            Self::Extended(_) => PORT_COUNTERS_EXTENDED,
        }
    }
}

#[derive(FromBytes, IntoBytes, KnownLayout, Immutable, Unaligned)]
#[repr(C)]
struct ClassPortInfo {
    versions: [u8; 2],
    mask: U16,
    mask2_and_response_time: U32,
    redirect_gid: [u8; 16],
    redirect_class_sl_and_flow: U32,
    redirect_lid: U16,
    redirect_pkey: U16,
    redirect_qp: U32,
    redirect_qkey: U32,
    rest: [u8; 152],
}

/// A packet of the performance class.
#[derive(FromBytes, IntoBytes, KnownLayout, Immutable, Unaligned)]
#[repr(C)]
pub(crate) struct PerformanceMad {
    header: Header,
    reserved: [u8; 40],
    data: [u8; 192],
}

impl PerformanceMad {
    const PORT_SELECT: usize = 1;

    fn class_port_info(&self) -> &ClassPortInfo {
        zerocopy::transmute_ref!(&self.data)
    }

    /// Where to ask instead, if this is a redirect. One by GID alone has LID 0.
    pub fn redirect(&self) -> Option<Destination> {
        let info = self.class_port_info();
        (self.header.status.get() & REDIRECT_BIT != 0).then(|| Destination {
            lid: info.redirect_lid.get(),
            qp: info.redirect_qp.get() & 0x00FF_FFFF,
            qkey: info.redirect_qkey.get(),
            sl: (info.redirect_class_sl_and_flow.get() >> 20 & 0x0F) as u8,
        })
    }

    /// Whether it holds the counters of another port than `port`. Some agents leave that field zero.
    pub fn is_for_other_than(&self, port: u8) -> bool {
        self.redirect().is_none() && ![0, port].contains(&self.data[Self::PORT_SELECT])
    }

    pub fn capabilities(&self) -> Capabilities {
        let info = self.class_port_info();
        Capabilities { mask: info.mask.get(), mask2: info.mask2_and_response_time.get() >> 5 }
    }

    /// Reads it as PortCounters.
    pub fn narrow_counters(&self, capabilities: Capabilities) -> Counters {
        let mut counters = Counters::default();
        for &counter in Counter::ALL.iter().filter(|&&counter| capabilities.has(counter)) {
            if let Some((first, bits)) = counter.narrow_bits() {
                counters.set(counter, self.word(first / 8) << (first % 8) >> (64 - bits), bits);
            }
        }
        counters
    }

    /// Reads it as PortCountersExtended, over what `counters` has.
    pub fn add_extended_counters(&self, capabilities: Capabilities, counters: &mut Counters) {
        let first = if capabilities.has_extended_errors() { 0 } else { Counter::XmitBytes as usize };
        for &counter in Counter::ALL[first..].iter().filter(|&&counter| capabilities.has(counter)) {
            counters.set(counter, self.word(counter.wide_byte()), 64);
        }
    }

    fn word(&self, byte: usize) -> u64 {
        u64::from_be_bytes(*self.data[byte..].first_chunk().expect("every counter lies within the attribute"))
    }
}

/// A Get from a performance management agent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PerformanceRequest {
    pub destination: Destination,
    pub question: Question,
}

impl Request for PerformanceRequest {
    type Payload = PerformanceMad;

    fn destination(&self) -> Destination {
        self.destination
    }

    fn encode(&self, transaction: u32, _mkey: u64) -> Packet {
        let header = Header::get(PERFORMANCE_CLASS, self.question.attribute(), 0, transaction);
        let mut mad = PerformanceMad { header, ..PerformanceMad::new_zeroed() };
        mad.data[PerformanceMad::PORT_SELECT] = self.question.port().unwrap_or(0);
        zerocopy::transmute!(mad)
    }

    fn decode<'a>(&self, packet: &'a [u8]) -> Reply<&'a PerformanceMad> {
        let Ok((mad, _)) = PerformanceMad::ref_from_prefix(packet) else {
            return Reply::Malformed;
        };
        let reply_to =
            |attribute| mad.header.reply(&Header::get(PERFORMANCE_CLASS, attribute, 0, 0), REDIRECT_BIT, mad);
        match reply_to(self.question.attribute()) {
            // A redirect may be labelled with what it holds, and not with what was asked.
            Reply::Malformed if mad.redirect().is_some() => reply_to(CLASS_PORT_INFO),
            reply => reply,
        }
    }
}
