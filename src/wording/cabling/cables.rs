//! Cables between switches that are missing or out of place.

use super::naming::{parallel, sockets, switch_of};
use crate::NameMap;
use crate::check::health::{CableFault, Oddity, Socket, Vacancy};
use crate::wording::Describe;
use crate::wording::phrases::{counted, listed, port_numbers};

const MOST_NAMED: usize = 3;

impl Describe for CableFault<'_> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Missing { .. } => "missing_cable",
            Self::AbsentSwitch { .. } => "absent_switch",
            Self::Moved { .. } => "moved_cable",
            Self::Extra { .. } | Self::Crossing { .. } => "stray_cable",
            Self::Detached { .. } => "detached",
            Self::Unusual { .. } => "unusual_uplinks",
        }
    }

    fn describe(&self, names: &NameMap) -> String {
        match self {
            Self::Missing { cables, usual } => missing(names, cables, *usual),
            Self::AbsentSwitch { cables } => {
                let lowers: Vec<_> = cables.iter().map(|cable| cable.lower).collect();
                let what =
                    cables[0].upper.map_or("a switch".into(), |it| format!("a line board of {}", switch_of(names, it)));
                let from = sockets(names, &lowers, MOST_NAMED);
                format!(
                    "{what} seems to be absent or cut off: it would take {}, from {from}",
                    counted(cables.len(), "cable")
                )
            }
            Self::Moved { among, targets } => {
                let which = match (targets.len(), among.len()) {
                    (1, 1) => "the cable".to_owned(),
                    (moved, all) if moved == all => "the cables".to_owned(),
                    (moved, _) => format!("{moved} of the cables"),
                };
                let target = sockets(names, targets, MOST_NAMED);
                format!(
                    "{which} from {} should go to {target}, going by the switches around it",
                    parallel(names, among)
                )
            }
            Self::Extra { among } if among.len() == 1 => {
                format!("no sibling has a cable like that from {}", parallel(names, among))
            }
            Self::Extra { among } => {
                format!("its siblings have fewer cables than those from {}", parallel(names, among))
            }
            Self::Crossing { cables, skip_a_rank } => {
                let does = match (skip_a_rank, cables.len()) {
                    (true, 1) => "a cable skips a rank".to_owned(),
                    (true, count) => format!("{count} cables skip a rank"),
                    (false, 1) => "a cable joins two switches of one rank".to_owned(),
                    (false, count) => format!("{count} cables join switches of one rank"),
                };
                format!("{does}: {}", parallel(names, cables))
            }
            Self::Detached { switches } => {
                let which = listed(switches, MOST_NAMED, ", ", |&switch| subject(names, switch));
                format!("no path joins the rest of the fabric to {which}")
            }
            Self::Unusual { switches, oddity, count, usual } => unusual(names, switches, *oddity, *count, *usual),
        }
    }
}

fn subject(names: &NameMap, socket: Socket<'_>) -> String {
    if socket.is_any_chip { switch_of(names, socket) } else { names.label(socket.switch) }
}

fn missing(names: &NameMap, cables: &[Vacancy<'_>], usual: u32) -> String {
    let first = cables[0].lower;
    let ends = |cable: &Vacancy<'_>| (cable.lower.switch.id(), cable.upper.map(|upper| upper.switch.id()));
    let groups: Vec<_> = cables.chunk_by(|a, b| ends(a) == ends(b)).collect();
    let group = |cables: &&[Vacancy<'_>]| {
        let numbers: Vec<_> = cables.iter().filter_map(|cable| cable.lower.port).collect();
        let from = match cables[0].lower {
            _ if numbers.is_empty() => counted(cables.len(), "cable"),
            lower if lower.switch == first.switch => port_numbers(numbers),
            lower => format!("{} {}", switch_of(names, lower), port_numbers(numbers)),
        };
        let uppers: Vec<_> = cables.iter().filter_map(|cable| cable.upper).collect();
        if uppers.is_empty() { from } else { format!("{from} to {}", sockets(names, &uppers, 1)) }
    };
    let is_known = cables.iter().any(|cable| cable.lower.port.is_some() || cable.upper.is_some());
    let which = if is_known { format!(": {}", listed(&groups, MOST_NAMED + 1, "; ", group)) } else { String::new() };
    format!("{} lacks {} of its {usual} uplinks{which}", subject(names, first), cables.len())
}

fn unusual(names: &NameMap, switches: &[Socket<'_>], oddity: Oddity, count: u32, usual: u32) -> String {
    let (who, [has, hangs], which) = match switches {
        &[only] => (subject(names, only), ["has", "hangs"], String::new()),
        _ => {
            let which = listed(switches, MOST_NAMED, ", ", |&switch| switch_of(names, switch));
            (format!("{} switches", switches.len()), ["each have", "each hang"], format!(": {which}"))
        }
    };
    let uplinks = counted(count, "uplink");
    match oddity {
        Oddity::Count => format!("{who} {has} {uplinks}, where {usual} is usual{which}"),
        Oddity::Spread => format!("{who} {has} the usual {uplinks}, but spread differently from the others{which}"),
        Oddity::Cascaded => format!("{who} {hangs} below the leaves, on {}{which}", counted(count, "cable")),
        Oddity::SingleCable => format!("{who} {hangs} on a single cable{which}"),
    }
}
