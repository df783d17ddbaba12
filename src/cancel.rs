//! The token that stops a call: set by the caller's signal or by the deadline, and polled by every loop.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use tokio::sync::Notify;

use crate::error::{Code, Error, Result};

/// Longer deadlines are cut to this, so that adding one to the clock cannot overflow.
const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Default)]
struct Shared {
    aborted: AtomicBool,
    committed: parking_lot::Mutex<bool>,
    wake: Notify,
}

#[derive(Clone)]
pub struct Cancel {
    shared: Arc<Shared>,
    timeout: Duration,
    deadline: Instant,
}

impl Default for Cancel {
    fn default() -> Self {
        Self { shared: Arc::default(), timeout: LONGEST, deadline: Instant::now() + LONGEST }
    }
}

impl Cancel {
    /// The same signal, with a deadline that counts from now.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        let timeout = timeout.min(LONGEST);
        Self { shared: self.shared.clone(), timeout, deadline: Instant::now() + timeout }
    }

    pub fn abort(&self) {
        self.shared.aborted.store(true, Ordering::SeqCst);
        self.shared.wake.notify_waiters();
    }

    /// No other token has the same signal, so there is no call left for it to stop.
    pub fn is_last(&self) -> bool {
        Arc::strong_count(&self.shared) == 1
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn is_aborted(&self) -> bool {
        self.shared.aborted.load(Ordering::SeqCst)
    }

    /// Reads the clock, so poll it per file or per buffer, not per byte.
    pub fn is_stopped(&self) -> bool {
        self.is_aborted() || Instant::now() >= self.deadline
    }

    pub fn check(&self) -> Result<()> {
        if self.is_stopped() { Err(self.error()) } else { Ok(()) }
    }

    /// Why a stopped call ended.
    pub fn error(&self) -> Error {
        if self.is_aborted() {
            return Error::new(Code::Aborted, "The call was aborted.");
        }
        let ms = self.timeout.as_millis();
        Error::new(Code::Timeout, format!("Timed out after {ms} ms. Narrow the call or allow more time."))
    }

    /// The point of no return before a write. Once it succeeds, the call is awaited and reported whatever happens.
    pub fn commit(&self) -> Result<()> {
        let mut committed = self.shared.committed.lock();
        self.check()?;
        *committed = true;
        Ok(())
    }

    pub fn is_committed(&self) -> bool {
        *self.shared.committed.lock()
    }

    /// Resolves on abort, or `grace` after the deadline.
    pub async fn stopped(&self, grace: Duration) {
        let woken = self.shared.wake.notified();
        if !self.is_aborted() {
            let _ = tokio::time::timeout_at((self.deadline + grace).into(), woken).await;
        }
    }
}
