//! `CLOCK_MONOTONIC`, either as it is, or with waits skipped and the simulator's own time taken out.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

/// What a call into libibumad costs on the virtual clock.
const CALL_TIME: Duration = Duration::from_micros(2);

static IS_VIRTUAL: LazyLock<bool> = LazyLock::new(|| is_chosen("virtual") || *IS_EXACT);
static IS_EXACT: LazyLock<bool> = LazyLock::new(|| is_chosen("exact"));

fn is_chosen(name: &str) -> bool {
    std::env::var_os("SIM_CLOCK").is_some_and(|clock| clock == name)
}

/// The virtual clock less the real one, in nanoseconds.
static OFFSET: AtomicI64 = AtomicI64::new(0);

type GetTime = unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> c_int;

static LIBC_GET_TIME: LazyLock<GetTime> = LazyLock::new(|| {
    // SAFETY: libc has this function, with this prototype.
    unsafe { std::mem::transmute::<*mut c_void, GetTime>(libc::dlsym(libc::RTLD_NEXT, c"clock_gettime".as_ptr())) }
});

fn timespec(time: Duration) -> libc::timespec {
    libc::timespec { tv_sec: time.as_secs() as _, tv_nsec: time.subsec_nanos() as _ }
}

fn real_nanos() -> i64 {
    if *IS_EXACT {
        return 0;
    }
    let mut time = timespec(Duration::ZERO);
    // SAFETY: `time` is ours to fill.
    unsafe { LIBC_GET_TIME(libc::CLOCK_MONOTONIC, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32).as_nanos() as i64
}

fn now() -> Duration {
    Duration::from_nanos((real_nanos() + OFFSET.load(Ordering::Relaxed)) as u64)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clock_gettime(clock: libc::clockid_t, time: *mut libc::timespec) -> c_int {
    // SAFETY: the caller gives a `timespec` to fill.
    unsafe {
        if clock != libc::CLOCK_MONOTONIC {
            return LIBC_GET_TIME(clock, time);
        }
        time.write(timespec(now()));
    }
    0
}

static FIRST_CALL: LazyLock<Duration> = LazyLock::new(|| {
    extern "C" fn report() {
        eprintln!("sim: elapsed={:.6}", (now() - *FIRST_CALL).as_secs_f64());
    }
    if std::env::var_os("SIM_STATS").is_some() {
        // SAFETY: a preloaded library stays until the process ends.
        unsafe { libc::atexit(report) };
    }
    now()
});

/// The time at which a call takes effect.
pub fn enter() -> Duration {
    LazyLock::force(&FIRST_CALL);
    if *IS_VIRTUAL { now() + CALL_TIME } else { now() }
}

/// Ends a call at the time `now`.
pub fn leave(now: Duration) {
    if *IS_VIRTUAL {
        OFFSET.store(now.as_nanos() as i64 - real_nanos(), Ordering::Relaxed);
    }
}

/// Says whether it slept until then, as it does unless a signal comes.
pub fn sleep_until(time: Duration) -> bool {
    // SAFETY: it reads a `timespec` of ours, and is asked to write nothing.
    *IS_VIRTUAL
        || unsafe {
            libc::clock_nanosleep(libc::CLOCK_MONOTONIC, libc::TIMER_ABSTIME, &timespec(time), std::ptr::null_mut())
        } == 0
}
