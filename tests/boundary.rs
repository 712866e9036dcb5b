//! The C edge takes anything: NULLs, edits, exceptions, closed streams, signals, threads, forks and little memory.

mod support;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use libc::{EACCES, EINVAL, EIO, EISDIR, ENODEV, ENOENT, ENOMEM, ETIMEDOUT};
use support::harness::{Bench, Said, assert_same, fabric, failure, folder_with_caches, harness, program, said};
use support::ibsim::Ibsim;
use support::library::Library::Ours;

const SMALL: Bench = Bench::Simulator("random:7:6");

/// Fails on any bad access, and on any block that is lost.
fn under_valgrind(bench: Bench, program: &Path) -> Command {
    let mut command = bench.command(Ours, "valgrind");
    command.args(["--quiet", "--error-exitcode=99", "--leak-check=full", "--errors-for-leak-kinds=definite,indirect"]);
    command.arg("--show-leak-kinds=definite,indirect").arg(program);
    command
}

#[track_caller]
fn assert_refused(said: Said, call: &str, errno: i32, cause: &str) {
    assert_eq!(said.out, failure(call, errno), "{said:?}");
    assert!(matches!(&said.errors[..], [line] if line.contains(cause)), "{said:?}");
}

#[test]
fn every_pointer_may_be_null() {
    let sim = Ibsim::start(&fabric("ordinary/voltaire-ok"));
    let said = said(Bench::Ibsim(&sim).command(Ours, program(&["ffi-tests/nulls.c"], Ours)).arg("never.cache"));
    assert_eq!(said.errors.len(), 4, "one line for each refused load or save: {said:?}");
    assert!(said.errors.iter().all(|line| line.contains("NULL")));
}

#[test]
fn link_speeds_have_their_values() {
    said(&mut SMALL.command(Ours, program(&["ffi-tests/link_speeds.c"], Ours)));
}

#[test]
fn callers_may_write_to_the_structs() {
    let sim = Ibsim::start(&fabric("ordinary/basic"));
    said(&mut Bench::Ibsim(&sim).command(Ours, program(&["ffi-tests/edits.c"], Ours)));
}

#[test]
fn exceptions_pass_through_every_iterator() {
    said(under_valgrind(SMALL, &program(&["ffi-tests/exceptions.cpp"], Ours)).env("SIM_MUTE_HOSTS", "1"));
}

#[test]
fn a_scan_that_fails_sets_errno_and_prints_one_line() {
    let sim = Ibsim::start(&fabric("ordinary/basic"));
    assert_refused(Bench::Ibsim(&sim).run(Ours, "device=absent0 scan"), "scan", ENODEV, "absent0");
    let denied = said(SMALL.harness(Ours, "scan").env("SIM_OPEN_ERRNO", EACCES.to_string()));
    assert_refused(denied, "scan", EACCES, "Permission denied");
    for (start, errno, cause) in [
        ("route=0,1,99", ETIMEDOUT, "0,1,99 Attr 0x11:0) bad status 110; Connection timed out"),
        ("route=0,9,2", EINVAL, "0,9,2) does not leave by InfiniBand device \"sim0\" port 1; start it with 0,1 "),
        ("lid=999", ETIMEDOUT, "999"),
        ("lid=-1", EINVAL, "LID"),
        ("lid=65536", EINVAL, "LID"),
        ("hop_count=64", EINVAL, "63 hops"),
        ("hop_count=-1", EINVAL, "63 hops"),
    ] {
        assert_refused(SMALL.run(Ours, &format!("{start} scan")), "scan", errno, cause);
    }
}

#[test]
fn with_the_local_link_down_a_scan_is_stocks_one_node_and_partial_and_silent() {
    let mut topology = ibnetdisc_sim::shapes::fat_tree(4, 4);
    topology.pull((0, 1));
    let sim = Ibsim::start(&topology.to_ibsim());
    assert_eq!(Bench::Ibsim(&sim).agreed("scan print").matches("\nnode ").count(), 1);
    let said = Bench::Ibsim(&sim).run(Ours, "scan problems");
    assert!(said.out.starts_with("partial\nproblem kind=10 ") && said.errors.is_empty(), "{said:?}");
}

#[test]
fn an_adapter_that_is_removed_ends_the_scan_with_one_line() {
    // Some of these fall on a send, and some on a wait.
    for calls in [0, 1, 2, 3, 40, 41, 42] {
        let mut harness = Bench::Simulator("fat-tree:40:10").harness(Ours, "scan");
        let said = said(harness.env("SIM_REMOVED_AFTER", calls.to_string()));
        assert_refused(said, "scan", EIO, "\"sim0\" port 1 was removed or reset");
    }
}

#[test]
fn a_load_that_fails_sets_errno_and_prints_one_line() {
    let folder = folder_with_caches(&[("private", "fat-tree:4:4")]);
    let path = |name| folder.path().join(name);
    let cache = fs::read(path("private")).unwrap();
    fs::set_permissions(path("private"), Permissions::from_mode(0o000)).unwrap();
    fs::write(path("empty"), "").unwrap();
    fs::write(path("cut"), &cache[..cache.len() / 2]).unwrap();
    fs::write(path("noise"), [0xA7; 100]).unwrap();
    fs::write(path("text"), "#\n# Topology file: generated on a Monday\n#\n").unwrap();
    let bench = Bench::Files(folder.path());
    for (steps, errno, cause) in [
        ("load=absent", ENOENT, "\"absent\": No such file"),
        ("load=", ENOENT, "No such file"),
        ("load=.", EISDIR, "Is a directory"),
        ("drop_root=65534 load=private", EACCES, "\"private\": Permission denied"),
        ("load=empty", EINVAL, "\"empty\": the file is too short"),
        ("load=cut", EINVAL, "\"cut\": the file is too short"),
        ("load=noise", EINVAL, "\"noise\": not a cache file"),
        ("load=/dev/zero", EINVAL, "not a cache file"),
        ("load=text", EINVAL, "text output"),
    ] {
        assert_refused(bench.run(Ours, steps), "load", errno, cause);
    }
    assert_refused(said(bench.harness(Ours, "").arg("load=two\nlines")), "load", ENOENT, "two\\nlines");
}

#[test]
fn closed_streams_do_no_harm() {
    let folder = tempfile::tempdir().unwrap();
    let run = |steps: &str| said(SMALL.harness(Ours, steps).current_dir(&folder).env("SIM_MUTE_HOSTS", "1")).out;
    let expected = run("scan save=open.cache load=absent");
    assert_eq!(run("close=2 scan save=2.cache load=absent"), expected);
    run("close=1 show_progress=1 debug=1 scan save=1.cache");
    run("close=0 close=1 close=2 show_progress=1 debug=1 scan save=all.cache load=absent");
    let cache = |name| fs::read(folder.path().join(name)).unwrap();
    assert!(["2.cache", "1.cache", "all.cache"].into_iter().all(|name| cache(name) == cache("open.cache")));
}

/// Gives `call` ever more memory until it succeeds, and returns how often it was refused first.
fn refusals_for_memory(bench: Bench, preparation: &str, call: &str, step: usize) -> usize {
    let name = call.split('=').next().unwrap();
    let has_succeeded = |spare: usize| {
        let mut harness = bench.harness(Ours, &format!("{preparation} spare_memory={spare} {call}"));
        // Otherwise malloc keeps the tables that the preparation freed, and the call needs no more than those.
        let said = said(harness.env("GLIBC_TUNABLES", "glibc.malloc.mmap_threshold=131072"));
        let has_succeeded = said.out.is_empty();
        if !has_succeeded {
            assert_refused(said, name, ENOMEM, "memory");
        }
        has_succeeded
    };
    (1..200).map(|steps| steps * step).position(has_succeeded).expect("enough memory at last")
}

#[test]
fn a_large_load_or_save_without_memory_is_enomem() {
    let folder = folder_with_caches(&[("large", "fat-tree:8000:40")]);
    assert!(refusals_for_memory(Bench::Files(folder.path()), "", "load=large", 300_000) > 20);
    assert!(refusals_for_memory(Bench::Files(folder.path()), "load=large", "save=copy", 100_000) > 0);
}

#[test]
fn a_large_scan_without_memory_is_enomem() {
    // The first scan has the simulator build its fabric.
    let bench = Bench::Simulator("fat-tree:4000:40");
    assert!(refusals_for_memory(bench, "max_hops=1 scan max_hops=0", "scan", 500_000) > 10);
}

#[test]
fn a_scan_is_whole_under_a_fast_interval_timer() {
    let bench = Bench::Simulator("fat-tree:40:10");
    let mut interrupted = bench.harness(Ours, "scan_interrupted=1000 problems print");
    let interrupted = said(interrupted.env("SIM_CLOCK", "real").env("SIM_AGENT_US", "2000"));
    assert_same(&bench.run(Ours, "scan problems print").out, &interrupted.out, "under the timer");
    assert!(interrupted.errors.is_empty(), "{:?}", interrupted.errors);
}

#[test]
fn four_threads_scan_at_once() {
    let said = said(Bench::Simulator("random:1:60").harness(Ours, "flags=1 scan scanners=4").env("SIM_CLOCK", "real"));
    assert_eq!((said.out.as_str(), said.errors.len()), ("4 threads agree\n", 0));
}

#[test]
fn a_cancelled_thread_finishes_its_call_and_leaves_the_library_usable() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Bench::Simulator("fat-tree:600:40").command(Ours, program(&["ffi-tests/cancel.c"], Ours));
    said(command.env("SIM_MUTE_HOSTS", "1").current_dir(&folder));
}

#[test]
fn a_child_scans_though_forked_while_a_thread_was_in_libibumad() {
    said(&mut SMALL.command(Ours, program(&["ffi-tests/fork.c"], Ours)));
}

#[test]
fn unloading_the_library_neither_leaks_nor_crashes() {
    let folder = tempfile::tempdir().unwrap();
    let unload = program(&["ffi-tests/unload.c"], Ours);
    for shape in ["random:7:6", "fat-tree:120:40", "fat-tree:400:40"] {
        let mut command = Bench::Simulator(shape).command(Ours, &unload);
        said(command.env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0").current_dir(&folder));
    }
}

#[test]
fn the_harness_is_clean_under_valgrind_with_eight_readers() {
    let sim = Ibsim::start(&fabric("ordinary/voltaire-ok"));
    Bench::Ibsim(&sim).run(Ours, "scan save=director.cache");
    let steps = "flags=1 show_progress=1 scan problems readers=8 save=a.cache save_new=a.cache load=a.cache problems print \
                 load=director.cache print find_node=0,1,1 find_port=0,9 load=fabric.net route=0,1,99 scan";
    let mut valgrind = under_valgrind(SMALL, harness(Ours));
    let said = said(valgrind.args(steps.split_whitespace()).current_dir(sim.folder()).env("SIM_MUTE_HOSTS", "1"));
    assert!(said.out.contains("8 threads agree\nsave failed"));
    assert!(said.out.contains("ISR9096") && said.out.ends_with(&failure("scan", ETIMEDOUT)));
}

#[test]
fn a_thousand_rounds_leak_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let soak = program(&["ffi-tests/soak.c"], Ours);
    // The larger fabric's tables are mapped, not on the heap.
    for (shape, rounds) in [("random:7:6", "1000"), ("fat-tree:1000:48", "20")] {
        let mut command = Bench::Simulator(shape).command(Ours, &soak);
        command.env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0").env("SIM_MUTE_HOSTS", "1");
        said(command.arg(rounds).current_dir(&folder));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
