//! Which messages share a commit.
//!
//! A commit costs as much as several starts, and callers who each wait for their answer would come
//! only one or two to a commit. So just after several were seen at once, it waits for most of them.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::Message;

/// Bounds how long the first message of a turn waits for its answer.
const MESSAGES_A_TURN: usize = 256;
/// From the last commit, so that a caller who comes after a pause never waits.
const PATIENCE: Duration = Duration::from_millis(2);
/// On Windows a sleep is exact, and a wait on the channel may overrun by 15 ms.
const NAP: Duration = Duration::from_micros(200);

pub struct Inbox {
    messages: Receiver<Message>,
    /// Those that came during the last commit.
    early: VecDeque<Message>,
    /// In this turn.
    taken: usize,
    crowd: Crowd,
}

/// Counts callers. Workers' syncs and logs are left out, because waiting for those leaves slots empty.
#[derive(Default)]
struct Crowd {
    present: usize,
    /// How many are worth waiting for, and until when.
    expected: Option<(usize, Instant)>,
}

impl Inbox {
    pub fn new(messages: Receiver<Message>) -> Self {
        Self {
            messages,
            early: VecDeque::new(),
            taken: 0,
            crowd: Crowd::default(),
        }
    }

    pub fn take(&mut self, wait: Duration) -> Result<Message, RecvTimeoutError> {
        let early = self.early.pop_front();
        let message = early.map_or_else(|| self.messages.recv_timeout(wait), Ok)?;
        self.taken += 1;
        self.crowd.present += usize::from(is_a_callers(&message));
        Ok(message)
    }

    /// Another for the same turn. `None` when it is time to commit.
    pub fn more(&mut self, may_wait: bool) -> Option<Message> {
        while self.taken < MESSAGES_A_TURN {
            match self.take(Duration::ZERO) {
                Err(_) if may_wait && self.crowd.is_gathering(Instant::now()) => sleep(NAP),
                taken => return taken.ok(),
            }
        }
        None
    }

    /// Call it before anyone is answered, or one caller's next message would pass for a second caller.
    pub fn end_turn(&mut self) {
        let room = MESSAGES_A_TURN - self.early.len();
        self.early.extend(self.messages.try_iter().take(room));
        let waiting = self.early.iter().filter(|own| is_a_callers(own)).count();
        self.crowd.release(waiting, Instant::now());
        self.taken = 0;
    }
}

fn is_a_callers(message: &Message) -> bool {
    matches!(message, Message::Job(_))
}

impl Crowd {
    fn is_gathering(&self, now: Instant) -> bool {
        self.expected
            .is_some_and(|(count, until)| (1..count).contains(&self.present) && now < until)
    }

    fn release(&mut self, waiting: usize, now: Instant) {
        // Not all, so that the slowest does not set the pace.
        let count = (std::mem::take(&mut self.present) + waiting) * 3 / 4;
        self.expected = Some((count, now + PATIENCE));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    fn job() -> Message {
        Message::Job(Box::new(|_| Ok(Box::new(|| ()))))
    }

    fn after_commit_of(present: usize, waiting: usize, now: Instant) -> Crowd {
        let mut crowd = Crowd {
            present,
            expected: None,
        };
        crowd.release(waiting, now);
        crowd
    }

    /// How many callers must be present before the commit goes ahead.
    fn quorum(mut crowd: Crowd, now: Instant) -> usize {
        crowd.present = 1;
        while crowd.is_gathering(now) {
            crowd.present += 1;
        }
        crowd.present
    }

    #[test]
    fn one_or_two_callers_never_wait_and_more_wait_for_most() {
        let now = Instant::now();
        let seen = [(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2), (10, 6)];
        let quorums = seen.map(|(one, other)| quorum(after_commit_of(one, other, now), now));
        assert_eq!(quorums, [1, 1, 1, 1, 2, 3, 12]);
    }

    #[test]
    fn nobody_waits_after_a_pause_nor_in_a_turn_without_a_caller() {
        let now = Instant::now();
        assert!(!after_commit_of(16, 0, now).is_gathering(now));
        assert_eq!(quorum(after_commit_of(16, 0, now), now + PATIENCE), 1);
    }

    #[test]
    fn a_turn_takes_an_expected_caller_who_comes_late_unless_it_may_not_wait() {
        let (sender, messages) = mpsc::sync_channel(0);
        let mut inbox = Inbox::new(messages);
        inbox.crowd = Crowd {
            present: 1,
            expected: Some((2, Instant::now() + Duration::from_secs(600))),
        };
        assert!(inbox.more(false).is_none());
        std::thread::scope(|scope| {
            scope.spawn(move || sender.send(job()).is_ok());
            assert!(inbox.more(true).is_some());
        });
        assert!(inbox.more(true).is_none());
    }

    #[test]
    fn a_long_queue_comes_whole_and_in_order_a_bounded_turn_at_a_time() {
        let (sender, messages) = mpsc::channel();
        let sent = std::iter::repeat_with(job).take(2 * MESSAGES_A_TURN + 1);
        for message in sent.chain([Message::Close]) {
            assert!(sender.send(message).is_ok());
        }
        let mut inbox = Inbox::new(messages);
        let mut turn = || {
            let taken = Vec::from_iter(std::iter::from_fn(|| inbox.more(true)));
            inbox.end_turn();
            (taken.len(), matches!(taken.last(), Some(Message::Close)))
        };
        let full = (MESSAGES_A_TURN, false);
        assert_eq!([turn(), turn(), turn()], [full, full, (2, true)]);
    }
}
