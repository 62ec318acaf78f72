//! Runs the pieces of the sources on every core, and their effects in order.
//!
//! Pieces are numbered as they are taken, in the order that `intake` gives. A piece's effects, or its
//! failure, count only once those of all earlier pieces have. So the files, and the error that a
//! bad file gives, are the same on any number of cores.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use host::lock;

use super::component::{Effect, Opened, Outlet, Piece};
use super::error::{Failure, Fault};
use super::graph::Graph;
use super::intake::Intake;
use super::meter::{Meter, Phase};
use super::room::Stop;

/// A flow with no more pieces than this ends before a thread would have paid for itself.
const PIECES_ALONE: usize = 3;
/// How far a thread may run ahead of the slowest. This is what bounds memory.
const PIECES_FOR_EACH_THREAD: u64 = 4;
/// Sources are scanned by one thread at a time, which cannot feed more than this.
const MOST_THREADS: usize = 16;
/// A file's piece is taken in less time than this, and waking a thread takes about as long.
const WAIT_AWAKE: Duration = Duration::from_micros(200);

struct Scheduler<'a, 'b> {
    graph: &'a Graph,
    operators: &'a [Opened<'b>],
    meter: &'a Meter,
    stop: &'a Stop,
    intake: Mutex<Intake<'a, 'b>>,
    /// Held by the one thread that stays awake for the intake.
    next_in_line: Mutex<()>,
    turns: Mutex<Turns<'a>>,
    turn_taken: Condvar,
}

#[derive(Default)]
struct Turns<'a> {
    pieces_done: u64,
    waiting: BTreeMap<u64, Result<Effects<'a>, Failure>>,
    failure: Option<Failure>,
}

/// A piece with its source.
type Pulled<'a> = Result<(usize, Piece<'a>), Failure>;

/// Each with its component.
type Effects<'a> = Vec<(usize, Effect<'a>)>;

/// `between_pieces` is called on this thread alone.
pub fn run(
    graph: &Graph,
    operators: &[Opened<'_>],
    meter: &Meter,
    stop: &Stop,
    between_pieces: impl FnMut(),
) -> Result<(), Failure> {
    let scheduler = Scheduler {
        graph,
        operators,
        meter,
        stop,
        intake: Mutex::new(Intake::new(graph, operators)),
        next_in_line: Mutex::default(),
        turns: Mutex::default(),
        turn_taken: Condvar::new(),
    };
    if (0..=PIECES_ALONE).all(|_| scheduler.run_piece(1)) {
        keep_freed_memory();
        let threads = host::cores();
        scheduler.run_on(threads.min(MOST_THREADS), between_pieces);
    }
    let failure = lock(&scheduler.turns).failure.take();
    failure.map_or(Ok(()), Err)
}

/// glibc gives freed memory back to the system, and the next piece would fault it all in again.
/// It keeps twice the largest block that it has seen freed (see `M_MMAP_THRESHOLD` in mallopt(3)).
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
}

impl<'a, 'b> Scheduler<'a, 'b> {
    fn run_on(&self, threads: usize, mut between_pieces: impl FnMut()) {
        let run_piece = || self.run_piece(threads as u64 * PIECES_FOR_EACH_THREAD);
        let work = || while run_piece() {};
        thread::scope(|scope| {
            for _ in 1..threads {
                // Where the system refuses a thread, the others do its share.
                let _ = thread::Builder::new().spawn_scoped(scope, work);
            }
            while run_piece() {
                between_pieces();
            }
        });
    }

    /// Says whether there was one.
    fn run_piece(&self, most_unfinished: u64) -> bool {
        let Some((number, piece)) = self.take_piece(most_unfinished) else {
            return false;
        };
        let effects = piece.and_then(|(node, piece)| self.propagate(node, piece));
        self.take_turns(number, effects);
        true
    }

    fn lock_intake(&self) -> MutexGuard<'_, Intake<'a, 'b>> {
        // Nobody waits for this lock: its holder may have given its core to another process.
        if let Ok(_awake) = self.next_in_line.try_lock() {
            let began = Instant::now();
            while began.elapsed() < WAIT_AWAKE {
                match self.intake.try_lock() {
                    Ok(intake) => return intake,
                    Err(_) => thread::yield_now(),
                }
            }
        }
        lock(&self.intake)
    }

    fn take_piece(&self, most_unfinished: u64) -> Option<(u64, Pulled<'a>)> {
        let mut intake = self.lock_intake();
        let number = intake.pieces_taken;
        loop {
            let Some(node) = intake.current() else {
                if self.wait_for_room(number, 1) && intake.begin_round() {
                    continue;
                }
                return None;
            };
            if !self.wait_for_room(number, most_unfinished) {
                return None;
            }
            let operator = &self.operators[node];
            let piece = self.call(node, || operator.pull(self.graph.batch_rows));
            let Some(piece) = piece.transpose() else {
                intake.ran_dry();
                continue;
            };
            intake.took_piece();
            if piece.is_err() {
                intake.close();
            }
            return Some((number, piece.map(|piece| (node, piece))));
        }
    }

    /// Says whether the flow goes on.
    fn wait_for_room(&self, number: u64, most_unfinished: u64) -> bool {
        let is_full = |turns: &mut Turns<'_>| {
            turns.failure.is_none() && number - turns.pieces_done >= most_unfinished
        };
        let turns = self.turn_taken.wait_while(lock(&self.turns), is_full);
        let turns = turns.unwrap_or_else(PoisonError::into_inner);
        turns.failure.is_none()
    }

    /// Pushes a piece through the graph, one branch to its end before the next.
    fn propagate(&self, mut node: usize, piece: Piece<'a>) -> Result<Effects<'a>, Failure> {
        let mut outlet = Outlet::default();
        let mut effects = Vec::new();
        let mut pending = Vec::new();
        self.call(node, || piece(&mut outlet))?;
        loop {
            effects.extend(outlet.effects.drain(..).map(|effect| (node, effect)));
            let targets = &self.graph.nodes[node].targets;
            if self.graph.nodes[node].is_source {
                let batches = outlet.batches.iter();
                self.meter
                    .count_read(batches.map(|(_, it)| it.rows()).sum());
            }
            let sent = outlet.batches.drain(..).rev();
            pending.extend(sent.filter_map(|(output, batch)| Some((targets[output]?, batch))));
            let Some((target, batch)) = pending.pop() else {
                return Ok(effects);
            };
            node = target.node;
            let operator = &self.operators[node];
            self.meter.count(target, batch.rows());
            self.call(node, || operator.push(target.index, batch, &mut outlet))?;
        }
    }

    /// Hands a piece in. The thread that finds the next one waiting carries it out.
    fn take_turns(&self, number: u64, effects: Result<Effects<'a>, Failure>) {
        let mut turns = lock(&self.turns);
        turns.waiting.insert(number, effects);
        while let next = turns.pieces_done
            && let Some(effects) = turns.waiting.remove(&next)
        {
            drop(turns);
            let outcome = effects.and_then(|effects| self.carry_out(effects));
            turns = lock(&self.turns);
            match outcome {
                Ok(()) => turns.pieces_done += 1,
                Err(failure) => {
                    turns.failure = Some(failure);
                    self.stop.raise();
                }
            }
            self.turn_taken.notify_all();
        }
    }

    fn carry_out(&self, effects: Effects<'a>) -> Result<(), Failure> {
        let mut effects = effects.into_iter();
        effects.try_for_each(|(node, effect)| self.carry_out(self.propagate(node, effect)?))
    }

    fn call<T>(&self, node: usize, work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Failure> {
        let phase = match self.graph.nodes[node].is_source {
            true => Phase::PrimeOutput,
            false => Phase::ProcessInput,
        };
        self.meter.time(node, phase, || guarded(node, work))
    }
}

/// A panic must end the flow like any failure, or the other threads would wait for its piece.
fn guarded<T>(node: usize, work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Failure> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied());
        Err(Fault::Panic(text.unwrap_or("a panic").to_owned()))
    });
    outcome.map_err(|fault| Failure { node, fault })
}
