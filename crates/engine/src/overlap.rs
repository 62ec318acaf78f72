//! Work on many files, most of whose time is a wait for the disk.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// A disk commits the flushes that wait together at about the cost of one.
const THREADS: usize = 16;
const ITEMS_FOR_A_THREAD: usize = 2;

/// Gives the errors, in order and each with its item's index. After one that `is_final`, no more
/// items are begun.
pub fn each<T: Sync, E: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<(), E> + Sync,
    is_final: impl Fn(&E) -> bool + Sync,
) -> Vec<(usize, E)> {
    let (next, errors) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let take_items = || {
        while let index = next.fetch_add(1, Relaxed)
            && let Some(item) = items.get(index)
        {
            if let Err(error) = work(item) {
                if is_final(&error) {
                    next.fetch_max(items.len(), Relaxed);
                }
                host::lock(&errors).push((index, error));
            }
        }
    };
    thread::scope(|scope| {
        for _ in 1..THREADS.min(items.len() / ITEMS_FOR_A_THREAD) {
            // Where the system refuses a thread, the others do its share.
            drop(thread::Builder::new().spawn_scoped(scope, take_items));
        }
        take_items();
    });
    let mut errors = std::mem::take(&mut *host::lock(&errors));
    errors.sort_by_key(|(index, _)| *index);
    errors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_worked_on_until_a_final_error() {
        let items: Vec<_> = (0..1000).collect();
        let work = |&item: &usize| if item % 3 == 0 { Err(item) } else { Ok(()) };
        let expected: Vec<_> = (0..1000).step_by(3).map(|item| (item, item)).collect();
        assert_eq!(each(&items, work, |_| false), expected);
        let errors = each(&items, work, |_| true);
        assert!(errors[0] == (0, 0) && errors.len() <= THREADS);
    }
}
