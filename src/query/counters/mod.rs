//! Reads the ports' counters, once or round after round. Nothing here can clear one.
//!
//! [`Session::read_counters`] reads them once. A [`Monitor`] reads them again and again, and scans only when the
//! fabric has changed. [`Readings::findings`] says what the values mean.

mod agents;
mod doubt;
mod monitor;
mod probe;
mod readings;

use std::sync::Arc;

pub use monitor::Monitor;
pub use readings::{Readings, Unread};

use self::agents::Agents;
pub use crate::mad::performance::{Counter, Counters};
use crate::port::Transport;
use crate::session::{RequestOptions, Session};
use crate::{Error, Fabric};

impl<T: Transport> Session<T> {
    /// Reads the counters of every cabled port of `fabric`.
    ///
    /// Counters are read by LID, so each LID is then asked whose it is. A port whose LID has changed since `fabric`
    /// was scanned is [unread](Unread), and never gets another's values.
    ///
    /// ```
    /// use ibnetdisc::query::counters::Counter;
    /// use ibnetdisc::session::Session;
    ///
    /// # let port = ibnetdisc_sim::Wire::new(ibnetdisc_sim::shapes::fat_tree(16, 8));
    /// // let port = ibnetdisc::LocalPort::open(None, None)?;
    /// let mut session = Session::new(port);
    /// let fabric = session.scan(&Default::default(), |_| {})?;
    /// let readings = session.read_counters(fabric, &Default::default())?;
    /// for (port, counters) in readings.read() {
    ///     println!("{port:?}: {:?} symbol errors", counters.get(Counter::SymbolErrors));
    /// }
    /// assert_eq!(readings.read().count(), 64);
    /// # Ok::<(), ibnetdisc::Error>(())
    /// ```
    pub fn read_counters(
        &mut self,
        fabric: impl Into<Arc<Fabric>>,
        options: &RequestOptions,
    ) -> Result<Readings, Error> {
        let mut readings = Readings::new(fabric.into());
        Agents::default().read(self, options, &mut readings)?;
        probe::confirm_lids(self, options, &mut readings, |_| true)?;
        Ok(readings)
    }
}
