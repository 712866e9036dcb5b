//! Cabling plans: which port goes to which, by name, since a new cluster's GUIDs are not known.

mod directory;
mod port;
mod spreadsheet;
mod topo;

use std::io::{self, Read};

pub use directory::Directory;
pub(crate) use port::Part;
use port::PortName;

use crate::Printable;
use crate::grow::Map;

/// Over a hundred bytes for each end of each cable in the largest subnet.
const MOST_BYTES: u64 = 64 << 20;

/// Why a plan was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlanFault {
    /// It could not be read.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// It is larger than any subnet's plan.
    #[error("it is larger than the limit of {} MiB", MOST_BYTES >> 20)]
    TooLarge,
    /// A line is wrong.
    #[error("line {number}: {}", Printable(.reason))]
    Line {
        /// The line's number, from 1.
        number: u64,
        /// What is wrong with it.
        reason: String,
    },
    /// Nothing in it reads as a cable.
    #[error("it holds no cable: a plan is UTF-8 CSV with the columns device, port, device, port, or a .topo file")]
    NoCable,
    /// A name fits two nodes of the fabric.
    #[error("the plan's \"{}\" fits both {} and {}; {advice}", Printable(.name), .nodes[0], .nodes[1])]
    Ambiguous {
        /// The name, as the plan has it.
        name: String,
        /// The name and GUID of each node.
        nodes: [String; 2],
        /// How to tell them apart.
        advice: &'static str,
    },
    /// A switch is given an adapter's name for a port.
    #[error("the plan's \"{}\" is a switch, so \"{}\" is not one of its ports; the columns must be device, port, device, port", Printable(.name), Printable(.port))]
    NotAPort {
        /// The switch, as the plan has it.
        name: String,
        /// What stands for the port.
        port: String,
    },
    /// One port has two cables.
    #[error("the plan has two cables in {port}: one to {}, and one to {}", .far[0], .far[1])]
    TwoCables {
        /// The device and its port.
        port: String,
        /// The other end of each cable.
        far: [String; 2],
    },
}

/// The cables that a fabric should have. See [`Fabric::compare_with_plan`](crate::Fabric::compare_with_plan).
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub(crate) devices: Vec<PlannedDevice>,
    /// As they were listed, so some are here twice. Each end is a position in `devices`, and a port.
    pub(crate) cables: Vec<[(usize, Option<u8>); 2]>,
    by_label: Map<String, usize>,
}

/// One node, as a plan names it.
#[derive(Clone, Debug)]
pub(crate) struct PlannedDevice {
    /// The switch, director or server.
    pub name: String,
    pub part: Part,
    /// Both in one.
    pub label: String,
}

impl Plan {
    /// Reads a plan: CSV with commas, semicolons or tabs, or the `.topo` format of ibutils.
    pub fn read(reader: impl Read) -> Result<Self, PlanFault> {
        Self::default().and(reader)
    }

    /// Adds the cables of another file.
    pub fn and(mut self, reader: impl Read) -> Result<Self, PlanFault> {
        let mut bytes = Vec::new();
        if reader.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
            return Err(PlanFault::TooLarge);
        }
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}');
        let before = self.cables.len();
        if topo::is_topo(text) {
            topo::read(text, &mut self)?;
        } else {
            spreadsheet::read(text, &mut self)?;
        }
        if self.cables.len() == before { Err(PlanFault::NoCable) } else { Ok(self) }
    }

    fn add_cable(&mut self, ends: [(&str, PortName); 2]) -> Result<(), String> {
        let ends = ends.map(|(name, port)| (self.device(name, port.part), port.number));
        if ends[0] == ends[1] && ends[0].1.is_some() {
            return Err("both ends of the cable are one port".into());
        }
        self.cables.push(ends);
        Ok(())
    }

    fn device(&mut self, name: &str, mut part: Part) -> usize {
        if let Part::Adapter(adapter) = &mut part {
            // The adapter's whole description begins with its server's name.
            match port::after_word(adapter, name) {
                Some("") => part = Part::Whole,
                Some(rest) if adapter[name.len()..].starts_with(' ') => *adapter = rest.into(),
                _ => {}
            }
        }
        let label = format!("{name}{part}");
        *self.by_label.entry(label.to_lowercase()).or_insert_with(|| {
            self.devices.push(PlannedDevice { name: name.into(), part, label });
            self.devices.len() - 1
        })
    }
}
