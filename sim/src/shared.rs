//! Several scanners on one local port, each on a thread of its own, and all on one virtual clock.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use ibnetdisc::port::Destination;
use ibnetdisc::{Packet, Received, Transport};

use crate::Wire;

#[derive(Default)]
struct Scanner {
    inbox: VecDeque<(Packet, Received)>,
    /// When its wait ends, or `None` once it has finished.
    wakes_at: Option<Duration>,
}

struct State<'a> {
    wire: &'a mut Wire,
    scanners: Vec<Scanner>,
    senders: HashMap<Vec<u8>, usize>,
    /// Only one scanner runs at a time, so every run is alike.
    running: usize,
}

impl State<'_> {
    /// Lets time pass until a scanner can go on, and gives it the turn.
    fn pass_turn(&mut self) {
        loop {
            let due = self.scanners.iter().enumerate().filter_map(|(position, scanner)| {
                Some((
                    if scanner.inbox.is_empty() {
                        scanner.wakes_at?
                    } else {
                        scanner.wakes_at.and(Some(Duration::ZERO))?
                    },
                    position,
                ))
            });
            let Some((due, next)) = due.min() else { return };
            let mut packet = [0; 256];
            match self.wire.receive(&mut packet, due.saturating_sub(self.wire.now())).expect("the wire never fails") {
                Received::Nothing => return self.running = next,
                received => self.scanners[self.senders[&packet[12..16]]].inbox.push_back((packet, received)),
            }
        }
    }
}

/// One scanner's view of the port.
pub struct SharedPort<'a, 'wire> {
    position: usize,
    state: &'a Mutex<State<'wire>>,
    turns: &'a [Condvar],
}

impl<'a, 'wire> SharedPort<'a, 'wire> {
    fn lock(&self) -> MutexGuard<'a, State<'wire>> {
        let state = self.state.lock().expect("no scanner panics");
        self.turns[self.position].wait_while(state, |state| state.running != self.position).expect("no scanner panics")
    }

    fn sleep_until(&self, wakes_at: Option<Duration>) {
        let mut state = self.lock();
        state.scanners[self.position].wakes_at = wakes_at;
        state.pass_turn();
        self.turns[state.running].notify_one();
    }
}

impl Drop for SharedPort<'_, '_> {
    fn drop(&mut self) {
        self.sleep_until(None);
    }
}

impl Transport for SharedPort<'_, '_> {
    fn local_lid(&self) -> u16 {
        self.lock().wire.local_lid()
    }

    fn now(&self) -> Duration {
        self.lock().wire.now()
    }

    fn send(&mut self, lid: u16, packet: &Packet, timeout: Duration) -> io::Result<()> {
        self.send_with_retries(Destination::subnet_agent(lid), packet, timeout, 0)
    }

    fn send_with_retries(
        &mut self,
        destination: Destination,
        packet: &Packet,
        timeout: Duration,
        retries: u32,
    ) -> io::Result<()> {
        let mut state = self.lock();
        state.senders.insert(packet[12..16].to_vec(), self.position);
        state.wire.submit(destination, packet, timeout, retries)
    }

    fn receive(&mut self, packet: &mut Packet, wait: Duration) -> io::Result<Received> {
        self.sleep_until(Some(self.now() + wait));
        let Some((delivered, received)) = self.lock().scanners[self.position].inbox.pop_front() else {
            return Ok(Received::Nothing);
        };
        *packet = delivered;
        Ok(received)
    }
}

/// Runs `scanner` `count` times at once on `wire`.
pub fn share<T: Send>(wire: &mut Wire, count: usize, scanner: impl Fn(SharedPort<'_, '_>) -> T + Sync) -> Vec<T> {
    let scanners = (0..count).map(|_| Scanner { wakes_at: Some(Duration::ZERO), ..Scanner::default() }).collect();
    let state = &Mutex::new(State { wire, scanners, senders: HashMap::new(), running: 0 });
    let (turns, scanner) = (&(0..count).map(|_| Condvar::new()).collect::<Vec<_>>(), &scanner);
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..count).map(|position| scope.spawn(move || scanner(SharedPort { position, state, turns }))).collect();
        threads.into_iter().map(|thread| thread.join().expect("no scanner panics")).collect()
    })
}
