//! The caller's settings for sending requests.

use std::num::NonZeroU32;
use std::time::Duration;

/// New kernels let out this many unanswered requests, and hold back the rest.
pub(super) const KERNEL_LIMIT: usize = 128;

/// How requests are sent, for any query.
#[derive(Clone)]
#[non_exhaustive]
pub struct RequestOptions {
    /// A hard cap on packets outstanding, resends included. Above 128 counts as 128.
    ///
    /// `IBND_MAX_SMPS` is such a cap too, and the lower wins. With neither, the number in flight follows the fabric.
    pub max_smps: Option<NonZeroU32>,
    /// How long to wait for an answer before a request is sent again. The default is one second.
    pub timeout: Duration,
    /// How often a request is sent again on one route. The default is 3. Early resends come on top.
    pub retries: u32,
    /// The M_Key for every request.
    pub mkey: u64,
}

impl Default for RequestOptions {
    fn default() -> Self {
        Self { max_smps: None, timeout: Duration::from_secs(1), retries: 3, mkey: 0 }
    }
}

/// Leaves out the M_Key, which is a secret.
impl std::fmt::Debug for RequestOptions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RequestOptions")
            .field("max_smps", &self.max_smps)
            .field("timeout", &self.timeout)
            .field("retries", &self.retries)
            .finish_non_exhaustive()
    }
}

/// The options, brought into the range that the kernel takes.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub cap: Option<usize>,
    pub timeout: Duration,
    /// How often stock would send a request.
    pub tries: u32,
    pub mkey: u64,
}

impl RequestOptions {
    pub(super) fn limits(&self, environment_cap: Option<NonZeroU32>) -> Limits {
        const MOST: u32 = i32::MAX.unsigned_abs();
        let cap = self.max_smps.into_iter().chain(environment_cap).min();
        Limits {
            cap: cap.map(|cap| (cap.get() as usize).min(KERNEL_LIMIT)),
            timeout: self.timeout.clamp(Duration::from_millis(1), Duration::from_millis(MOST.into())),
            tries: self.retries.min(MOST) + 1,
            mkey: self.mkey,
        }
    }
}

impl Limits {
    /// How long stock would listen for an answer.
    pub fn patience(&self) -> Duration {
        self.timeout * self.tries
    }

    /// The longest that an agent may take for a request if stock, with two in flight, is to read it.
    pub fn slowest_service(&self) -> Duration {
        self.patience() / 2
    }
}
