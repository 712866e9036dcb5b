//! A port opened through libibumad.

use std::ffi::{CString, c_int};
use std::io;
use std::time::{Duration, Instant};

use super::call::{self, Exclusive, checked};
use super::choice::{self, Address};
use super::device::Device;
use super::{Destination, Received, Transport, bindings as c};
use crate::Error;
use crate::mad::{DIRECTED_CLASS, LID_ROUTED_CLASS, Packet, Route};

const SUBNET_CLASSES: [u8; 2] = [LID_ROUTED_CLASS, DIRECTED_CLASS];

/// A port of a local adapter, open for management packets. Opening one usually takes root.
#[derive(Debug)]
pub struct LocalPort {
    smi: Device,
    /// A multi-plane adapter has a second device for all but subnet management. It opens on first use.
    gsi_address: Option<Address>,
    gsi: Option<Device>,
    lid: u16,
    opened: Instant,
}

impl LocalPort {
    /// Opens `port` of `device`, such as `mlx5_0`. What is left out is chosen as infiniband-diags does, except that
    /// with no `device`, Ethernet ports and virtual functions are passed over.
    pub fn open(device: Option<&str>, port: Option<u8>) -> Result<Self, Error> {
        let device = device.map(CString::new).transpose();
        let device = device.map_err(|cause| Error::OpenPort { port: "that device".into(), cause: cause.into() })?;
        Self::open_named(device, port.unwrap_or(0).into())
    }

    pub(crate) fn open_named(device: Option<CString>, port: c_int) -> Result<Self, Error> {
        let wanted = Address { device: device.filter(|name| !name.is_empty()), port };
        let opening = Exclusive::acquire();
        // SAFETY: it takes nothing, and the lock is held.
        checked(|| unsafe { c::umad_init() }).map_err(|cause| wanted.cannot_open(cause))?;
        let chosen = choice::choose(&wanted, &opening)?;
        let mut smi = Device::open(chosen.smi.clone(), opening).map_err(|cause| chosen.cannot_open(cause))?;
        for class in SUBNET_CLASSES {
            smi.agent(class).map_err(|cause| chosen.cannot_open(cause))?;
        }
        Ok(Self { smi, gsi_address: chosen.gsi, gsi: None, lid: chosen.lid, opened: Instant::now() })
    }

    /// The device and port that were opened. Given to [`open`](Self::open), they open the same port again.
    pub fn address(&self) -> (String, u8) {
        let Address { device, port } = &self.smi.address;
        (device.as_deref().unwrap_or_default().to_string_lossy().into_owned(), *port as u8)
    }

    fn device_for(&mut self, class: u8) -> io::Result<&mut Device> {
        let Some(address) = self.gsi_address.as_ref().filter(|_| !SUBNET_CLASSES.contains(&class)) else {
            return Ok(&mut self.smi);
        };
        let gsi = self.gsi.take().map_or_else(|| Device::open(address.clone(), Exclusive::acquire()), Ok);
        Ok(self.gsi.insert(gsi.map_err(|cause| io::Error::new(cause.kind(), address.cannot_open(cause)))?))
    }

    /// The kernel says only EINVAL of a route that leaves an adapter by another port than the open one.
    fn explain(&self, error: io::Error, packet: &Packet) -> io::Error {
        let local @ Address { port, .. } = &self.smi.address;
        let is_wrong = |route: &Route| *port != 0 && route.hops().first().is_some_and(|&hop| c_int::from(hop) != *port);
        match directed_route(packet).filter(is_wrong) {
            Some(route) if error.raw_os_error() == Some(libc::EINVAL) => call::explained(
                error,
                format!("the route ({route}) does not leave by {local}; start it with 0,{port} or choose another port"),
            ),
            _ => error,
        }
    }
}

impl Transport for LocalPort {
    fn local_lid(&self) -> u16 {
        self.lid
    }

    fn now(&self) -> Duration {
        self.opened.elapsed()
    }

    fn send(&mut self, lid: u16, packet: &Packet, timeout: Duration) -> io::Result<()> {
        self.send_to(Destination::subnet_agent(lid), packet, timeout)
    }

    fn send_to(&mut self, destination: Destination, packet: &Packet, timeout: Duration) -> io::Result<()> {
        self.send_with_retries(destination, packet, timeout, 0)
    }

    fn send_with_retries(
        &mut self,
        to: Destination,
        packet: &Packet,
        timeout: Duration,
        retries: u32,
    ) -> io::Result<()> {
        self.device_for(packet[1])?.send(to, packet, timeout, retries).map_err(|error| self.explain(error, packet))
    }

    fn receive(&mut self, packet: &mut Packet, wait: Duration) -> io::Result<Received> {
        match &self.gsi {
            Some(gsi) => Device::receive_either([&self.smi, gsi], packet, wait),
            None => self.smi.receive(packet, wait),
        }
    }
}

/// The route of an SMP that is directed from here: its DrSLID is the permissive LID.
fn directed_route(packet: &Packet) -> Option<Route> {
    let (class, hop_count, dr_slid, initial_path) = (packet[1], packet[7], &packet[32..34], &packet[129..]);
    Route::directed(initial_path.get(..hop_count.into())?).filter(|_| class == DIRECTED_CLASS && dr_slid == [0xFF; 2])
}
