//! Does the same work on the two sides of a comparison at once.

use std::panic::resume_unwind;
use std::thread;

/// For fewer bytes or ops than this, a thread saves next to nothing.
const LEAST_SIZE_FOR_A_THREAD: usize = 20_000;

/// `size` is that of one side, in bytes or in ops.
pub fn on_both<T: Copy + Send, R: Send>(
    [left, right]: [T; 2],
    size: usize,
    work: impl Fn(T) -> R + Sync,
) -> [R; 2] {
    if size < LEAST_SIZE_FOR_A_THREAD {
        return [work(left), work(right)];
    }
    let work = &work;
    thread::scope(|scope| {
        let of_right = scope.spawn(move || work(right));
        [
            work(left),
            of_right.join().unwrap_or_else(|panic| resume_unwind(panic)),
        ]
    })
}
