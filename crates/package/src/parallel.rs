//! Work on many packages at once.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{panic, thread};

/// Enough to read and plan the most deeply nested package, both of which recurse.
pub const STACK_BYTES: usize = 16 << 20;

/// The results are in the order of the items.
pub fn map_on_every_core<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if items.len() < 2 {
        return items.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        Vec::from_iter(places.map_while(|place| Some((place, work(items.get(place)?)))))
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let mut done = thread::scope(|scope| {
        // This thread does the share of any that cannot be started.
        let others = Vec::from_iter((1..cores.min(items.len())).flat_map(|_| {
            let other = thread::Builder::new().stack_size(STACK_BYTES);
            other.spawn_scoped(scope, take_turns)
        }));
        let mut done = take_turns();
        for other in others {
            done.extend((other.join()).unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        done
    });
    done.sort_unstable_by_key(|(place, _)| *place);
    done.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_keep_the_order_of_their_items() {
        for count in [0, 1, 2, 10_000] {
            let items = Vec::from_iter(0..count);
            let doubled = super::map_on_every_core(&items, |item| item * 2);
            assert_eq!(doubled, Vec::from_iter((0..count * 2).step_by(2)));
        }
    }
}
