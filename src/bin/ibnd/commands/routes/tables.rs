//! Where the forwarding tables come from.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use ibnetdisc::fabric::table::PartialTable;
use ibnetdisc::format::FileKind;
use ibnetdisc::format::tables::read_partial_tables;
use ibnetdisc::{Fabric, Unread};

use crate::args::SourceArgs;
use crate::source::{self, Connection};

#[derive(clap::Args)]
pub struct TablesArg {
    /// Read the tables from the output of dump_fts or ibroute, opensm-lfts.dump or an .fdbs file
    #[arg(long, value_name = "FILE")]
    lfts: Option<PathBuf>,
}

impl TablesArg {
    /// Gives `each` the tables from `--lfts`, or else from the switches. The result is the switches that gave none.
    pub fn read<'a>(
        &self,
        fabric: &'a Fabric,
        source: &SourceArgs,
        connection: Option<Connection>,
        mut each: impl FnMut(PartialTable<'_>),
    ) -> Result<Vec<Unread<'a>>> {
        let progress = source::progress("Reading tables: {wide_bar} {pos}/{len}", Some(fabric.switches().count()));
        let mut take = |table: PartialTable<'_>| {
            each(table);
            progress.inc(1);
        };
        if let Some(path) = &self.lfts {
            source::read_as(path, &[FileKind::TableDump], |file| read_partial_tables(file, take))?;
            return Ok(Vec::new());
        }
        let ask_switches = || -> Result<_> {
            let mut live = connection.map_or_else(|| source.connect(), Ok)?;
            progress.tick();
            Ok(live.session.read_tables(fabric, &live.options.requests, |table| take(table.into()))?)
        };
        ask_switches().map_err(|error| {
            anyhow!("cannot read the tables from the switches: {error:#}; --lfts FILE takes them from a dump")
        })
    }

    /// Whether `--lfts` was given.
    pub fn has_dump(&self) -> bool {
        self.lfts.is_some()
    }
}
