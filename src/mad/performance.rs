//! Performance management packets.
