//! The one bounded pool for CPU and file work.
//!
//! A call gets a thread of its own and recruits helpers only while a core is idle. No thread ever runs another
//! call's work while it waits, so a short call cannot queue behind a long one and holding a lock is safe.

use std::{
    any::Any,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, LazyLock, Weak,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::{Condvar, Mutex};
use tokio::{
    runtime::Runtime,
    sync::{Semaphore, SemaphorePermit},
};

use crate::{
    cancel::Cancel,
    error::{Code, Error, Result},
};

/// Address space, not memory: matching deeply nested syntax recurses.
const STACK_BYTES: usize = 256 << 20;
/// How long work may take to hand in a partial result after its deadline.
const GRACE: Duration = Duration::from_millis(80);

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, |n| n.get().min(12)));
static LANES: LazyLock<[Semaphore; 3]> = LazyLock::new(|| [*CORES + 2, 4, 2].map(Semaphore::new));
/// Places for searches that outlive their call, inside one long match of a regex, so that their lane can move on.
static ABANDONED: Semaphore = Semaphore::const_new(8);
/// Threads of the pool that are working or about to.
static RUNNING: AtomicUsize = AtomicUsize::new(0);
/// Calls that have a thread.
static CALLS: AtomicUsize = AtomicUsize::new(0);
/// Only its blocking threads are used. They start on demand and end when idle.
static POOL: LazyLock<Runtime> = LazyLock::new(|| threads(|| {}));
/// For calls that have a crowd behind them. They would leave the JS thread too small a share of the cores, and a thread
/// cannot take its priority back, so these are threads of their own.
static MEEK: LazyLock<Runtime> = LazyLock::new(|| {
    threads(|| {
        // Elsewhere this would lower the whole process.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(10);
    })
});
/// By lane, one handle for each call that waits or runs.
static CROWDS: LazyLock<[Arc<()>; 3]> = LazyLock::new(Default::default);
const CROWD: usize = 16;

fn threads(on_start: fn()) -> Runtime {
    tokio::runtime::Builder::new_current_thread()
        .thread_name("native-tools")
        .thread_stack_size(STACK_BYTES)
        .max_blocking_threads(3 * *CORES + 36)
        .on_thread_start(on_start)
        .build()
        .expect("a runtime with no drivers needs no resources")
}

/// Calls queue only behind calls of their own lane.
#[derive(Clone, Copy)]
pub enum Lane {
    Search,
    /// Reads and other short work.
    Quick,
    /// Work that may not notice a cancel for a long time: PCRE2.
    Uninterruptible,
}

/// Runs `work` on the pool. Settles at once on abort, and shortly after the deadline even if `work` is stuck.
pub async fn run<T: Send + 'static>(
    lane: Lane,
    cancel: Cancel,
    work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
) -> Result<T> {
    let crowd = CROWDS[lane as usize].clone();
    // Past the deadline the work still runs, to return its own empty, timed-out result.
    let permit = tokio::select! {
        biased;
        permit = LANES[lane as usize].acquire() => permit.ok(),
        () = cancel.stopped(Duration::ZERO) => None,
    };
    if cancel.is_aborted() {
        return Err(cancel.error());
    }
    let (token, permit) = (cancel.clone(), Arc::new(Mutex::new(permit)));
    let place = Arc::downgrade(&permit);
    let threads = if Arc::strong_count(&crowd) > CROWD { &MEEK } else { &POOL };
    let mut task = threads.spawn_blocking(move || {
        let _held = (permit, Running::enter(), Call::enter());
        work(&token)
    });
    let joined = tokio::select! {
        biased;
        joined = &mut task => joined,
        () = cancel.stopped(GRACE) => {
            if !cancel.is_committed() {
                leave_lane(lane, &place);
                return Err(cancel.error());
            }
            task.await
        }
    };
    if cancel.is_aborted() && !cancel.is_committed() {
        return Err(cancel.error());
    }
    joined.unwrap_or_else(|failure| Err(internal_error(failure)))
}

/// Moves work that nobody awaits any more out of the way of later searches, if it is still running and there is room.
fn leave_lane(lane: Lane, place: &Weak<Mutex<Option<SemaphorePermit<'static>>>>) {
    if let (Lane::Search, Some(place), Ok(aside)) = (lane, place.upgrade(), ABANDONED.try_acquire()) {
        let vacated = place.lock().replace(aside);
        drop(vacated);
    }
}

pub fn internal_error(failure: tokio::task::JoinError) -> Error {
    Error::new(Code::Internal, format!("Internal error in opencode-native-tools: {failure}"))
}

/// Starts upkeep that no call waits for. It must `give_way` to calls by itself.
pub fn background(work: impl FnOnce() + Send + 'static) {
    POOL.spawn_blocking(move || {
        let _running = Running::enter();
        work();
    });
}

/// Starts upkeep that mostly sleeps, so it does not count as a busy core.
pub fn upkeep_thread(work: fn()) {
    POOL.spawn_blocking(work);
}

/// Sleeps in background work, leaving the core to others.
pub fn rest(time: Duration) {
    RUNNING.fetch_sub(1, Relaxed);
    std::thread::sleep(time);
    RUNNING.fetch_add(1, Relaxed);
}

/// Pauses background work for as long as any call is running.
pub fn give_way() {
    while CALLS.load(Relaxed) > 0 {
        rest(Duration::from_millis(3));
    }
}

/// `items.iter().map(f)`, in parallel where cores are idle. Calls may nest.
pub fn map<'a, I: Sync, T: Send>(items: &'a [I], f: impl Fn(&'a I) -> T + Sync) -> Vec<T> {
    map_while(items, || Some(()), |item, ()| f(item))
}

/// Maps a prefix of `items`, in order. `proceed` is asked before each item is taken, so all that it can have seen
/// came from earlier items; `None` ends the prefix, and a value is passed on to `f`.
pub fn map_while<'a, I: Sync, S, T: Send>(
    items: &'a [I],
    proceed: impl Fn() -> Option<S> + Sync,
    f: impl Fn(&'a I, S) -> T + Sync,
) -> Vec<T> {
    let mut alone = Vec::new();
    while alone.len() < items.len() && (alone.len() + 1 == items.len() || RUNNING.load(Relaxed) >= *CORES) {
        let Some(state) = proceed() else { return alone };
        alone.push(f(&items[alone.len()], state));
    }
    if alone.len() == items.len() {
        return alone;
    }
    let next = AtomicUsize::new(alone.len());
    let done = Mutex::new(Vec::new());
    let work = |recruit: &dyn Fn()| {
        let mut mine = Vec::new();
        while let Some(state) = proceed() {
            let index = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(index) else { break };
            if index + 1 < items.len() {
                recruit();
            }
            mine.push((index, f(item, state)));
        }
        done.lock().append(&mut mine);
    };
    Crew::share(&work);
    let mut done = done.into_inner();
    done.sort_by_key(|(index, _)| *index);
    alone.extend(done.into_iter().map(|(_, value)| value));
    alone
}

/// Counts a thread as working for as long as it lives.
struct Running;

impl Running {
    fn enter() -> Self {
        RUNNING.fetch_add(1, Relaxed);
        Self
    }

    fn enter_if_idle() -> Option<Self> {
        RUNNING.fetch_update(Relaxed, Relaxed, |n| (n < *CORES).then_some(n + 1)).ok().map(|_| Self)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Relaxed);
    }
}

/// Counts a call as running for as long as it lives.
struct Call;

impl Call {
    fn enter() -> Self {
        CALLS.fetch_add(1, Relaxed);
        Self
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        CALLS.fetch_sub(1, Relaxed);
    }
}

/// A loop that several threads may run at once. Its argument asks for one more of them.
type Work<'a> = dyn Fn(&dyn Fn()) + Sync + 'a;

/// The helpers of one loop. Unlike a scoped thread, a helper that has not started is not waited for.
struct Crew {
    state: Mutex<CrewState>,
    left: Condvar,
    /// A helper is on its way, so another is not yet worth waking.
    recruiting: AtomicBool,
}

struct CrewState {
    work: Option<&'static Work<'static>>,
    helpers: usize,
    panic: Option<Box<dyn Any + Send>>,
}

impl Crew {
    fn share(work: &Work<'_>) {
        // SAFETY: helpers reach `work` only by copying it out of `state` while counting themselves in `helpers`.
        // Below, it is taken out and `helpers` is awaited down to zero before this function returns or unwinds.
        #[expect(unsafe_code, reason = "lends a borrowed closure to pool threads")]
        let lent = unsafe { std::mem::transmute::<&Work<'_>, &'static Work<'static>>(work) };
        let state = Mutex::new(CrewState { work: Some(lent), helpers: 0, panic: None });
        let crew = Arc::new(Self { state, left: Condvar::new(), recruiting: AtomicBool::new(false) });
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(&|| crew.recruit())));

        let mut state = crew.state.lock();
        state.work = None;
        if state.helpers > 0 {
            // This core is free for the helpers' own nested loops meanwhile.
            RUNNING.fetch_sub(1, Relaxed);
            crew.left.wait_while(&mut state, |state| state.helpers > 0);
            RUNNING.fetch_add(1, Relaxed);
        }
        if let Some(payload) = outcome.err().or(state.panic.take()) {
            panic::resume_unwind(payload);
        }
    }

    fn recruit(self: &Arc<Self>) {
        if self.recruiting.load(Relaxed) {
            return;
        }
        let Some(running) = Running::enter_if_idle() else { return };
        self.recruiting.store(true, Relaxed);
        let crew = self.clone();
        POOL.spawn_blocking(move || crew.help(running));
    }

    fn help(self: Arc<Self>, running: Running) {
        let mut state = self.state.lock();
        let Some(work) = state.work else { return };
        state.helpers += 1;
        drop(state);
        self.recruiting.store(false, Relaxed);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(&|| self.recruit())));
        drop(running);
        let mut state = self.state.lock();
        state.helpers -= 1;
        state.panic = state.panic.take().or(outcome.err());
        self.left.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_in_any_thread_becomes_an_internal_error() {
        let items: Vec<u32> = (0..10_000).collect();
        let work = move |_: &Cancel| Ok(map(&items, |&n| assert_ne!(n, 9_000, "boom")));
        let error = run(Lane::Search, Cancel::default(), work).await.unwrap_err();
        assert_eq!(error.code, Code::Internal);
        assert!(error.message.contains("boom"));
    }
}
