//! Runs libFuzzer on the target that `FUZZ_TARGET` names. `make fuzz` builds and starts it.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let target = ibnetdisc_fuzz::TARGETS.iter().find(|(name, _)| *name == wanted);
    target.expect("FUZZ_TARGET names one of TARGETS in fuzz/src/lib.rs").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
