//! Which readings could have come from another port.
//!
//! A performance answer names no GUID, and to ask every LID whose it is would cost a packet for each node in each
//! round. But counters only grow. If some ports have traded LIDs, the one that had carried most now answers for
//! another, whose traffic so seems to have reached that port's last count. It is enough to ask where that happened.

use super::{Counter, Counters, Readings};

/// By port, whether its LID must be confirmed. Both readings are of one fabric.
pub(super) fn doubtful_ports(now: &Readings, earlier: &Readings) -> Vec<bool> {
    let mut is_doubtful = vec![false; now.fabric().ports().len()];
    for (port, counters) in now.read() {
        // What could raise an alarm is always confirmed.
        is_doubtful[port.id().index()] = earlier.at(port).and_then(Result::ok).is_none_or(|then| {
            counters.has_fallen(then) || Counter::ALL.iter().any(|&it| it.is_error() && counters.rise(it, then) > 0)
        });
    }

    // A request names its port by number, so only ports of one number can be taken for each other.
    let mut marks: Vec<_> = earlier.read().map(|(port, then)| ((port.number(), traffic(then)), port.id())).collect();
    marks.sort_unstable_by_key(|&(mark, _)| mark);
    for (position, &(mark, id)) in marks.iter().enumerate() {
        let port = now.fabric().port(id);
        if let Some(Ok(counters)) = now.at(port).filter(|&reading| Some(reading) != earlier.at(port)) {
            let was_tied = marks[..position].last().is_some_and(|below| below.0 == mark);
            let has_caught_up = marks.get(position + 1).is_some_and(|above| above.0 <= (mark.0, traffic(counters)));
            is_doubtful[id.index()] |= was_tied || has_caught_up;
        }
    }
    is_doubtful
}

fn traffic(counters: &Counters) -> u64 {
    let bytes = |counter| counters.get(counter).unwrap_or(0);
    bytes(Counter::XmitBytes).saturating_add(bytes(Counter::RcvBytes))
}
