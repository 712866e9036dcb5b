//! Whatever happens to a save, its name holds the old file or all of the new.

mod support;

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use ibnetdisc::Fabric;
use ibnetdisc::format::cache::check_replaceable;
use libc::{EACCES, EEXIST, EFBIG, EISDIR, ENAMETOOLONG, ENOENT, ENOSPC, ENOTDIR};
use support::harness::{Bench, failure, folder_with_caches, said};
use support::library::Library::Ours;

/// A folder with two caches, `small` and `large`, and an empty folder `out`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(folder_with_caches(&[("small", "fat-tree:4:4"), ("large", "fat-tree:600:40")]));
        fs::create_dir(folder.path("out")).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn harness(&self, steps: &str) -> Command {
        Bench::Files(self.0.path()).harness(Ours, steps)
    }

    #[track_caller]
    fn run(&self, steps: &str) {
        let said = said(&mut self.harness(steps));
        assert!(said.out.is_empty() && said.errors.is_empty(), "{steps}: {said:?}");
    }

    #[track_caller]
    fn assert_refused(&self, steps: &str, errno: i32) {
        let said = said(&mut self.harness(steps));
        assert_eq!((said.out, said.errors.len()), (failure("save", errno), 1), "{steps}: {:?}", said.errors);
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn holds(&self, name: &str, original: &str) -> bool {
        self.read(name) == self.read(original)
    }

    fn mode(&self, name: &str) -> u32 {
        fs::metadata(self.path(name)).unwrap().permissions().mode() & 0o7777
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), Permissions::from_mode(mode)).unwrap();
    }

    fn files_out(&self) -> usize {
        fs::read_dir(self.path("out")).unwrap().count()
    }

    /// Starts a saver for each cache, and lets them all go at once.
    fn race(&self, caches: &[&str], steps: &str) -> Vec<Child> {
        let start = |cache: &&str| {
            let mut harness = self.harness(&format!("load={cache} get_ready {steps}"));
            let mut saver = harness.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            saver.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            saver
        };
        let mut savers: Vec<_> = caches.iter().map(start).collect();
        savers.iter_mut().for_each(|saver| drop(saver.stdin.take()));
        savers
    }

    /// Sizes at which to stop a save of `large`, from its first byte to its last.
    fn cuts(&self) -> impl Iterator<Item = usize> {
        let len = self.read("large").len();
        (0..len).step_by(len / 9).chain([1, len - 1])
    }
}

fn output(saver: Child) -> String {
    let output = saver.wait_with_output().unwrap();
    assert!(output.status.success());
    support::text(&output.stdout)
}

#[test]
fn running_out_of_room_leaves_the_old_file_and_no_other() {
    let folder = Folder::new();
    folder.run("load=small save=out/cache");
    for cut in folder.cuts() {
        for save in ["save=out/cache", "save=out/new", "save_new=out/new"] {
            folder.assert_refused(&format!("load=large limit_files={cut} {save}"), EFBIG);
            assert!(folder.holds("out/cache", "small") && folder.files_out() == 1, "{save} at {cut}");
        }
    }
    symlink("/dev/full", folder.path("full")).unwrap();
    folder.assert_refused("load=small save=full", ENOSPC);
}

#[test]
fn a_kill_at_any_byte_leaves_the_old_file() {
    let folder = Folder::new();
    folder.run("load=small save=out/cache");
    for cut in folder.cuts() {
        for save in ["save=out/cache", "save_new=out/new"] {
            let status = folder.harness(&format!("load=large kill_at={cut} {save}")).status().unwrap();
            assert_eq!(status.signal(), Some(libc::SIGKILL));
            assert!(folder.holds("out/cache", "small") && !folder.path("out/new").exists(), "{save} at {cut}");
        }
    }
    folder.run("load=large save=out/cache");
    assert!(folder.holds("out/cache", "large"));
}

#[test]
fn a_reader_sees_only_whole_files_while_two_savers_race() {
    let folder = Folder::new();
    folder.run("load=small save=out/cache");
    let whole = [folder.read("small"), folder.read("large")];
    let mut savers = folder.race(&["small", "large"], &"save=out/cache ".repeat(30));
    let mut reads = 0;
    while savers.iter_mut().any(|saver| saver.try_wait().unwrap().is_none()) {
        assert!(whole.contains(&folder.read("out/cache")));
        reads += 1;
    }
    assert!(reads > 0, "the savers were done before the first read");
    assert!(savers.into_iter().map(output).all(|said| said.is_empty()));
    assert!(whole.contains(&folder.read("out/cache")) && folder.files_out() == 1);
}

#[test]
fn just_one_of_many_wins_a_new_name() {
    let folder = Folder::new();
    let caches = ["large", "large", "small", "large"];
    for round in 0..10 {
        let name = format!("out/{round}");
        let results: Vec<_> = folder.race(&caches, &format!("save_new={name}")).into_iter().map(output).collect();
        let winner = results.iter().position(String::is_empty).unwrap();
        assert_eq!(results.concat(), failure("save", EEXIST).repeat(caches.len() - 1));
        assert!(folder.holds(&name, caches[winner]) && folder.files_out() == round + 1);
    }
}

#[test]
fn a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode() {
    let folder = Folder::new();
    folder.run("load=small umask=0 save=out/a umask=027 save=out/b umask=077 save_new=out/c");
    assert_eq!(["out/a", "out/b", "out/c"].map(|name| folder.mode(name)), [0o644, 0o640, 0o600]);
    for mode in [0o600, 0o664, 0o444] {
        folder.set_mode("out/a", mode);
        folder.run("load=large umask=077 save=out/a");
        assert_eq!(folder.mode("out/a"), mode);
    }
}

#[test]
fn an_old_file_keeps_its_owner() {
    let folder = Folder::new();
    let owner = || fs::metadata(folder.path("small")).map(|file| (file.uid(), file.gid())).unwrap();
    // Only root can give a file away, and so only root's save could take it back.
    if owner().0 == 0 {
        chown(folder.path("small"), Some(1234), Some(5678)).unwrap();
    }
    let before = owner();
    folder.run("load=large save=small");
    assert!(owner() == before && folder.holds("small", "large"));
}

#[test]
fn a_symlink_is_replaced_and_its_target_left_alone() {
    let folder = Folder::new();
    let small = folder.read("small");
    for (name, target) in [("latest", "small"), ("dangling", "absent"), ("loop", "loop"), ("folder", "out")] {
        symlink(target, folder.path(name)).unwrap();
        folder.assert_refused(&format!("load=large save_new={name}"), EEXIST);
        folder.run(&format!("load=large save={name}"));
        assert!(!folder.path(name).is_symlink() && folder.holds(name, "large"), "{name}");
    }
    assert!(folder.read("small") == small && !folder.path("absent").exists() && folder.files_out() == 0);
}

#[test]
fn a_name_that_cannot_be_saved_to_gives_the_systems_errno() {
    let folder = Folder::new();
    folder.set_mode(".", 0o755);
    folder.set_mode("out", 0o555);
    for (name, errno) in
        [("", ENOENT), ("absent/cache", ENOENT), ("large/cache", ENOTDIR), ("out", EISDIR), ("out/", EISDIR)]
    {
        folder.assert_refused(&format!("load=small save={name}"), errno);
    }
    folder.assert_refused(&format!("load=small save={}", "n".repeat(256)), ENAMETOOLONG);
    folder.assert_refused("load=small drop_root=65534 save=out/cache", EACCES);
    assert_eq!(fs::read_dir(folder.path(".")).unwrap().count(), 3);
    folder.run(&format!("load=small save={}", "n".repeat(255)));
}

#[test]
fn devices_and_descriptors_are_written_to() {
    let folder = Folder::new();
    // Links of our own go first: if a save replaced what it should write to, it would be one of them.
    symlink("/dev/null", folder.path("null")).unwrap();
    symlink("/dev/stdout", folder.path("stdout")).unwrap();
    for name in ["null", "/dev/null"] {
        folder.run(&format!("load=small save={name}"));
        assert!(fs::metadata(folder.path(name)).unwrap().file_type().is_char_device());
    }
    for name in ["stdout", "/dev/fd/1", "/proc/self/fd/1", "/dev/stdout"] {
        let steps = format!("load=large save={name}");
        assert!(support::run(&mut folder.harness(&steps)).stdout == folder.read("large"), "{name} as a pipe");
        support::run(folder.harness(&steps).stdout(File::create(folder.path("out/redirected")).unwrap()));
        assert!(folder.holds("out/redirected", "large") && folder.path(name).is_symlink(), "{name} as a file");
    }
}

#[test]
fn a_cache_goes_through_a_fifo() {
    let folder = Folder::new();
    support::run(Command::new("mkfifo").arg(folder.path("fifo")));
    let saver = folder.race(&["large"], "save=fifo").remove(0);
    folder.run("load=fifo save=out/copy");
    assert_eq!(output(saver), "");
    assert!(folder.holds("out/copy", "large") && fs::metadata(folder.path("fifo")).unwrap().file_type().is_fifo());
}

#[test]
fn a_cache_loads_from_a_pipe() {
    let folder = Folder::new();
    let mut saver = folder.harness("load=large save=/dev/fd/1").stdout(Stdio::piped()).spawn().unwrap();
    said(folder.harness("load=/dev/stdin save=out/copy").stdin(saver.stdout.take().unwrap()));
    assert!(saver.wait().unwrap().success() && folder.holds("out/copy", "large"));
}

#[test]
fn a_c_program_saves_no_m_key() {
    const KEY: u64 = 0x1234_5678_9ABC_DEF0;
    let folder = Folder::new();
    // A file of rdma-core's, with the key in its last port's PortInfo.
    let mut bytes = folder.read("small");
    let trailer_len = u64::from_le_bytes(bytes[bytes.len() - 20..][..8].try_into().unwrap());
    bytes.truncate(bytes.len() - trailer_len as usize);
    let last_info = bytes.len() - 82;
    bytes[last_info..][..8].copy_from_slice(&KEY.to_be_bytes());
    let loaded = Fabric::read_from(&bytes[..]).unwrap();
    assert!(loaded.ports().any(|port| port.info().0.starts_with(&KEY.to_be_bytes())));
    fs::write(folder.path("keyed"), bytes).unwrap();

    folder.run("load=keyed save=out/cache");
    assert!(!folder.read("out/cache").windows(8).any(|window| window == KEY.to_be_bytes()));
}

#[test]
fn a_caller_can_spare_a_file_that_is_no_cache() {
    let folder = Folder::new();
    for (name, text) in [("notes.txt", "rack 7\n"), ("one-byte", "+"), ("empty", "")] {
        fs::write(folder.path(name), text).unwrap();
    }
    symlink("notes.txt", folder.path("link")).unwrap();
    for name in ["small", "empty", "new", "link"] {
        check_replaceable(folder.path(name)).unwrap();
    }
    for name in ["notes.txt", "one-byte"] {
        let refusal = check_replaceable(folder.path(name)).unwrap_err().to_string();
        assert!(refusal.contains(name) && refusal.contains("is no cache file"), "{refusal}");
    }

    // The C function replaces anything, as stock's does.
    folder.run("load=small save=notes.txt");
    assert!(Fabric::load(folder.path("notes.txt")).is_ok());
}
