//! Drives a call's future on whichever thread wakes it.
//!
//! Waking a thread takes about as long as a warm search. So the JS thread itself hands the work to the pool, and the
//! pool's thread itself sends the reply. A future run this way must do its own work elsewhere: on the pool, or in a
//! task of the runtime.

use std::{
    mem,
    panic::{self, AssertUnwindSafe},
    pin::Pin,
    sync::{Arc, LazyLock},
    task::{Context, Poll, Wake, Waker},
};

use parking_lot::Mutex;
use tokio::runtime::Runtime;

use crate::error::{Code, Error, Result};

/// Runs timers and network tasks.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(2).thread_name("native-tools-io").enable_all().build().expect("the runtime starts")
});

type Work = Pin<Box<dyn Future<Output = Result<String>> + Send>>;
type Reply = Box<dyn FnOnce(Result<String>) + Send>;

enum State {
    Waiting(Work, Reply),
    /// A thread holds the future, or it has ended.
    Taken,
    /// Whoever holds the future must poll it again.
    Woken,
}

struct Task(Mutex<State>);

/// A future that has been polled once and goes no further until `then`.
pub struct Pending(Arc<Task>, Work);

pub enum Started {
    Done(Result<String>),
    Pending(Pending),
}

/// Runs `work` on this thread until it first has to wait.
pub fn start(work: impl Future<Output = Result<String>> + Send + 'static) -> Started {
    let (task, mut work): (_, Work) = (Arc::new(Task(Mutex::new(State::Taken))), Box::pin(work));
    match task.poll(&mut work) {
        Poll::Ready(result) => Started::Done(result),
        Poll::Pending => Started::Pending(Pending(task, work)),
    }
}

impl Pending {
    /// `reply` may be called on any thread.
    pub fn then(self, reply: impl FnOnce(Result<String>) + Send + 'static) {
        self.0.put_back(self.1, Box::new(reply));
    }
}

impl Task {
    fn poll(self: &Arc<Self>, work: &mut Work) -> Poll<Result<String>> {
        let waker = Waker::from(self.clone());
        let poll = AssertUnwindSafe(|| {
            let _runtime = RUNTIME.enter();
            work.as_mut().poll(&mut Context::from_waker(&waker))
        });
        panic::catch_unwind(poll).unwrap_or_else(|payload| {
            let said = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
            let message = format!("Internal error in opencode-native-tools: {}", said.unwrap_or("a panic"));
            Poll::Ready(Err(Error::new(Code::Internal, message)))
        })
    }

    /// Leaves the future for the next wake, after polling it for every wake that came while it was held.
    fn put_back(self: &Arc<Self>, mut work: Work, reply: Reply) {
        loop {
            let mut state = self.0.lock();
            if !matches!(mem::replace(&mut *state, State::Taken), State::Woken) {
                *state = State::Waiting(work, reply);
                return;
            }
            drop(state);
            if let Poll::Ready(result) = self.poll(&mut work) {
                return reply(result);
            }
        }
    }
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        let state = mem::replace(&mut *self.0.lock(), State::Woken);
        if let State::Waiting(work, reply) = state {
            self.put_back(work, reply);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use tokio::sync::oneshot;

    use super::*;

    #[test]
    fn no_wake_is_lost_before_or_after_the_reply_is_set() {
        for round in 0..2000 {
            let ((send, receive), (reply, replied)) = (oneshot::channel(), mpsc::channel());
            let Started::Pending(pending) = start(async { Ok(receive.await.unwrap()) }) else { panic!("it must wait") };
            let sender = std::thread::spawn(move || send.send(round.to_string()));
            if round % 2 == 0 {
                sender.join().unwrap().unwrap();
            }
            pending.then(move |result| reply.send(result).unwrap());
            assert_eq!(replied.recv().unwrap().unwrap(), round.to_string());
        }
    }

    #[test]
    fn a_panic_becomes_an_internal_error() {
        let Started::Done(Err(error)) = start(async { panic!("boom") }) else { panic!("it must fail at once") };
        assert_eq!((error.code, error.message.ends_with("boom")), (Code::Internal, true));
    }
}
