//! Whatever happens to a save, its name holds the old file or all of the new.

mod support;

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use libc::{EACCES, EEXIST, EFBIG, EISDIR, ENAMETOOLONG, ENOENT, ENOSPC, ENOTDIR};
use support::harness::{Bench, failure, folder_with_caches, said};
use support::library::Library::Ours;

/// A folder with two caches, `small` and `large`, and an empty folder `out`.
struct Site(tempfile::TempDir);

impl Site {
    fn new() -> Self {
        let site = Self(folder_with_caches(&[("small", "fat-tree:4:4"), ("large", "fat-tree:600:40")]));
        fs::create_dir(site.path("out")).unwrap();
        site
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
    let site = Site::new();
    site.run("load=small save=out/cache");
    for cut in site.cuts() {
        for save in ["save=out/cache", "save=out/new", "save_new=out/new"] {
            site.assert_refused(&format!("load=large limit_files={cut} {save}"), EFBIG);
            assert!(site.holds("out/cache", "small") && site.files_out() == 1, "{save} at {cut}");
        }
    }
    symlink("/dev/full", site.path("full")).unwrap();
    site.assert_refused("load=small save=full", ENOSPC);
}

#[test]
fn a_kill_at_any_byte_leaves_the_old_file() {
    let site = Site::new();
    site.run("load=small save=out/cache");
    for cut in site.cuts() {
        for save in ["save=out/cache", "save_new=out/new"] {
            let status = site.harness(&format!("load=large kill_at={cut} {save}")).status().unwrap();
            assert_eq!(status.signal(), Some(libc::SIGKILL));
            assert!(site.holds("out/cache", "small") && !site.path("out/new").exists(), "{save} at {cut}");
        }
    }
    site.run("load=large save=out/cache");
    assert!(site.holds("out/cache", "large"));
}

#[test]
fn a_reader_sees_only_whole_files_while_two_savers_race() {
    let site = Site::new();
    site.run("load=small save=out/cache");
    let whole = [site.read("small"), site.read("large")];
    let mut savers = site.race(&["small", "large"], &"save=out/cache ".repeat(30));
    while savers.iter_mut().any(|saver| saver.try_wait().unwrap().is_none()) {
        assert!(whole.contains(&site.read("out/cache")));
    }
    assert!(savers.into_iter().map(output).all(|said| said.is_empty()));
    assert!(whole.contains(&site.read("out/cache")) && site.files_out() == 1);
}

#[test]
fn just_one_of_many_wins_a_new_name() {
    let site = Site::new();
    let caches = ["large", "large", "small", "large"];
    for round in 0..10 {
        let name = format!("out/{round}");
        let results: Vec<_> = site.race(&caches, &format!("save_new={name}")).into_iter().map(output).collect();
        let winner = results.iter().position(String::is_empty).unwrap();
        assert_eq!(results.concat(), failure("save", EEXIST).repeat(caches.len() - 1));
        assert!(site.holds(&name, caches[winner]) && site.files_out() == round + 1);
    }
}

#[test]
fn a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode() {
    let site = Site::new();
    site.run("load=small umask=0 save=out/a umask=027 save=out/b umask=077 save_new=out/c");
    assert_eq!(["out/a", "out/b", "out/c"].map(|name| site.mode(name)), [0o644, 0o640, 0o600]);
    for mode in [0o600, 0o664, 0o444] {
        site.set_mode("out/a", mode);
        site.run("load=large umask=077 save=out/a");
        assert_eq!(site.mode("out/a"), mode);
    }
}

#[test]
fn an_old_file_keeps_its_owner() {
    let site = Site::new();
    let owner = || fs::metadata(site.path("small")).map(|file| (file.uid(), file.gid())).unwrap();
    // Only root can give a file away, and so only root's save could take it back.
    if owner().0 == 0 {
        chown(site.path("small"), Some(1234), Some(5678)).unwrap();
    }
    let before = owner();
    site.run("load=large save=small");
    assert!(owner() == before && site.holds("small", "large"));
}

#[test]
fn a_symlink_is_replaced_and_its_target_left_alone() {
    let site = Site::new();
    let small = site.read("small");
    for (name, target) in [("latest", "small"), ("dangling", "absent"), ("loop", "loop"), ("folder", "out")] {
        symlink(target, site.path(name)).unwrap();
        site.assert_refused(&format!("load=large save_new={name}"), EEXIST);
        site.run(&format!("load=large save={name}"));
        assert!(!site.path(name).is_symlink() && site.holds(name, "large"), "{name}");
    }
    assert!(site.read("small") == small && !site.path("absent").exists() && site.files_out() == 0);
}

#[test]
fn a_name_that_cannot_be_saved_to_gives_the_systems_errno() {
    let site = Site::new();
    site.set_mode(".", 0o755);
    site.set_mode("out", 0o555);
    for (name, errno) in
        [("", ENOENT), ("absent/cache", ENOENT), ("large/cache", ENOTDIR), ("out", EISDIR), ("out/", EISDIR)]
    {
        site.assert_refused(&format!("load=small save={name}"), errno);
    }
    site.assert_refused(&format!("load=small save={}", "n".repeat(256)), ENAMETOOLONG);
    site.assert_refused("load=small drop_root=65534 save=out/cache", EACCES);
    assert_eq!(fs::read_dir(site.path(".")).unwrap().count(), 3);
    site.run(&format!("load=small save={}", "n".repeat(255)));
}

#[test]
fn devices_and_descriptors_are_written_to() {
    let site = Site::new();
    // Links of our own go first: if a save replaced what it should write to, it would be one of them.
    symlink("/dev/null", site.path("null")).unwrap();
    symlink("/dev/stdout", site.path("stdout")).unwrap();
    for name in ["null", "/dev/null"] {
        site.run(&format!("load=small save={name}"));
        assert!(fs::metadata(site.path(name)).unwrap().file_type().is_char_device());
    }
    for name in ["stdout", "/dev/fd/1", "/proc/self/fd/1", "/dev/stdout"] {
        let steps = format!("load=large save={name}");
        assert!(support::run(&mut site.harness(&steps)).stdout == site.read("large"), "{name} as a pipe");
        support::run(site.harness(&steps).stdout(File::create(site.path("out/redirected")).unwrap()));
        assert!(site.holds("out/redirected", "large") && site.path(name).is_symlink(), "{name} as a file");
    }
}

#[test]
fn a_cache_goes_through_a_fifo() {
    let site = Site::new();
    support::run(Command::new("mkfifo").arg(site.path("fifo")));
    let saver = site.race(&["large"], "save=fifo").remove(0);
    site.run("load=fifo save=out/copy");
    assert_eq!(output(saver), "");
    assert!(site.holds("out/copy", "large") && fs::metadata(site.path("fifo")).unwrap().file_type().is_fifo());
}

#[test]
fn a_cache_loads_from_a_pipe() {
    let site = Site::new();
    let mut saver = site.harness("load=large save=/dev/fd/1").stdout(Stdio::piped()).spawn().unwrap();
    said(site.harness("load=/dev/stdin save=out/copy").stdin(saver.stdout.take().unwrap()));
    assert!(saver.wait().unwrap().success() && site.holds("out/copy", "large"));
}
