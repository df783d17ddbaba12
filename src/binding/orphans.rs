//! Stops the calls of a worker when it ends. They would otherwise hold their threads until their deadlines.

use std::cell::RefCell;

use napi::Env;

use crate::cancel::Cancel;

thread_local! {
    /// The tokens of this JS thread's calls, some of which have ended. `None` before its first call.
    static CALLS: RefCell<Option<Vec<Cancel>>> = const { RefCell::new(None) };
}

pub fn stop_with(env: &Env, cancel: Cancel) -> napi::Result<()> {
    if CALLS.with_borrow(Option::is_none) {
        env.add_env_cleanup_hook((), |()| CALLS.take().iter().flatten().for_each(Cancel::abort))?;
    }
    CALLS.with_borrow_mut(|calls| {
        let calls = calls.get_or_insert_default();
        if calls.len() == calls.capacity() {
            calls.retain(|call| !call.is_last());
            calls.reserve(calls.len());
        }
        calls.push(cancel);
    });
    Ok(())
}
