//! The routes of one table as they are listed, and what their listing shows to be lost.

use super::Ending;
use super::line::{Heading, Route};
use crate::fabric::table::{Damage, PartialTable, Table, UNICAST_LIDS};

/// The LIDs in one LinearForwardingTable attribute.
const BLOCK_LEN: usize = 64;

pub(super) struct Listing {
    heading: Heading,
    /// By LID. Both are reset up to `len` for each table.
    ports: Box<[u8]>,
    is_listed: Box<[bool]>,
    /// One more than the highest LID that is listed.
    len: usize,
    listed: u32,
    /// The first LID that has two routes.
    contradicted: Option<u16>,
    owners: Vec<(u16, u64)>,
    /// By LID: whether a sound table has named its owner. Every table names the same, so once is enough.
    is_named: Box<[bool]>,
    /// The length of the table before this one.
    last_len: usize,
}

impl Default for Listing {
    fn default() -> Self {
        Self {
            heading: Heading::default(),
            ports: vec![Table::NO_ROUTE; UNICAST_LIDS].into(),
            is_listed: vec![false; UNICAST_LIDS].into(),
            len: 0,
            listed: 0,
            contradicted: None,
            owners: Vec::new(),
            is_named: vec![false; UNICAST_LIDS].into(),
            last_len: 0,
        }
    }
}

impl Listing {
    pub fn start(&mut self, heading: Heading) {
        self.ports[..self.len].fill(Table::NO_ROUTE);
        self.is_listed[..self.len].fill(false);
        for (lid, _) in self.owners.drain(..) {
            self.is_named[usize::from(lid)] = true;
        }
        (self.heading, self.last_len) = (heading, self.len);
        (self.len, self.listed, self.contradicted) = (0, 0, None);
    }

    #[inline]
    pub fn add(&mut self, route: Route<'_>) {
        let lid = usize::from(route.lid);
        if std::mem::replace(&mut self.is_listed[lid], true) {
            if self.ports[lid] != route.port {
                self.ports[lid] = Table::NO_ROUTE;
                self.contradicted.get_or_insert(route.lid);
            }
            return;
        }
        self.ports[lid] = route.port;
        self.len = self.len.max(lid + 1);
        self.listed += 1;
        if self.heading.lids.is_some() && !self.is_named[lid] {
            self.owners.extend(route.owner().map(|guid| (route.lid, guid)));
        }
    }

    pub fn finish(&mut self, ending: Ending) -> PartialTable<'_> {
        let damage = self.damage(ending);
        if matches!(damage, Some(Damage::TwoRoutes { .. })) {
            self.owners.clear();
        }
        let span = self.heading.lids.clone().unwrap_or_default();
        let covered = match damage {
            Some(Damage::TwoRoutes { .. } | Damage::WrongCount { .. }) => 0..0,
            Some(Damage::CutShort { .. }) => span.start..self.len,
            // Nothing marks the end of an `.fdbs` file.
            None if self.heading.lids.is_none() && ending == Ending::EndOfFile => 0..self.len,
            None if self.skips_top() => span.start..span.end - 1,
            // The tool was asked for these LIDs only.
            None if span.start > 0 => span,
            None => 0..UNICAST_LIDS,
        };
        let ports = &self.ports[..self.len];
        let is_high = |port: &u8| (PartialTable::HIGHEST_LOW_PORT + 1..Table::NO_ROUTE).contains(port);
        PartialTable {
            table: Table { guid: self.heading.guid, ports },
            damage,
            covered,
            may_lack_high_ports: self.heading.is_from_diags && !ports.iter().any(is_high),
            switch_lid: self.heading.switch_lid,
            owners: &self.owners,
        }
    }

    /// `dump_fts` and `ibroute` do not read a block that holds only the highest LID.
    fn skips_top(&self) -> bool {
        let is_alone = |end: usize| end > BLOCK_LEN && end % BLOCK_LEN == 1 && self.len < end;
        self.heading.is_from_diags && self.heading.lids.as_ref().is_some_and(|lids| is_alone(lids.end))
    }

    fn damage(&self, ending: Ending) -> Option<Damage> {
        let whole_len = match (ending, &self.heading.lids) {
            (Ending::Count { .. }, _) | (Ending::NextTable, None) => 0,
            (_, Some(lids)) => lids.end - usize::from(self.skips_top()),
            (Ending::EndOfFile, None) => self.last_len.max(1),
        };
        match (self.contradicted, ending) {
            (Some(lid), _) => Some(Damage::TwoRoutes { lid }),
            (_, Ending::Count { routes: Some(stated) }) if stated != self.listed => {
                Some(Damage::WrongCount { listed: self.listed, stated })
            }
            _ => (self.len < whole_len).then_some(Damage::CutShort { lid: self.len as u16 }),
        }
    }
}
