//! OpenSM's root GUID file.

use std::io::BufRead;

use super::lines::{Refusal, TextFault, for_each_line, split_guid};

/// Reads the file that OpenSM's `--root_guid_file` takes: a GUID on each line, and then perhaps a remark.
///
/// ```
/// let roots = ibnetdisc::read_roots(&b"# spines\n0x0002c90200000150 spine0\n"[..])?;
/// assert_eq!(roots, [0x0002_c902_0000_0150]);
/// # Ok::<(), ibnetdisc::TextFault>(())
/// ```
pub fn read_roots(reader: impl BufRead) -> Result<Vec<u64>, TextFault> {
    let mut roots = Vec::new();
    for_each_line(reader, |line| match split_guid(line)? {
        (_, remark) if split_guid(remark).is_ok() => Err(Refusal::Bad("expected one GUID on each line")),
        (guid, _) => {
            roots.push(guid);
            Ok(())
        }
    })?;
    if roots.is_empty() { Err(TextFault::Lacks("GUID")) } else { Ok(roots) }
}
