//! One attempt under the guardian: its start, its output and its end.

use std::future::pending;
use std::io;
use std::time::Duration;

use model::{AttemptId, Moment};
use tokio::sync::watch;
use tokio::time::timeout;

use super::process::{Process, Starter};
use super::protocol::{Cause, Ending, IDLE, Launch, Notice, Stream};
use super::spares::Spares;
use super::system::Pipe;
use super::{Outbox, Yard};
use crate::json_lines;

/// Timers stand still while the host is suspended, and holds do not.
const CLOCK_CHECK: Duration = Duration::from_millis(200);
const FRAME_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub struct Leash {
    pub deadline: Moment,
    pub kill: Option<Cause>,
}

/// How far an attempt has come, for those that relay its output.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Its output is left in the pipes.
    Young,
    Heard,
    Dead,
}

struct Relay<'a> {
    attempt: AttemptId,
    /// Its executor may end its output with [`IDLE`].
    is_warm: bool,
    stage: &'a watch::Sender<Stage>,
    outbox: &'a Outbox,
}

/// Returns its executor, if that can serve another attempt.
pub async fn run(launch: &Launch, leash: watch::Receiver<Leash>, yard: &Yard) -> Option<Process> {
    let due = leash.borrow().cause_to_kill();
    let started = due.map_or_else(|| Ok(start(launch, &yard.starter, &yard.spares)), Err);
    let (ending, idle) = match started {
        Ok(Ok(process)) => supervise(launch, process, leash, yard).await,
        Ok(Err(error)) => {
            let reason = format!("cannot start {}: {error}", launch.program.name());
            (Ending::NotStarted { reason }, None)
        }
        Err(cause) => (Ending::Killed(cause), None),
    };
    let attempt = launch.attempt;
    let ended = json_lines::line(&Notice::Ended { attempt, ending });
    let _ = yard.outbox.send(ended).await;
    idle
}

fn start(launch: &Launch, starter: &Starter, spares: &Spares) -> io::Result<Process> {
    let spare = (launch.warmth.as_ref()).and_then(|own| spares.take(&own.project, &starter.trees));
    spare.map_or_else(|| starter.start(launch.attempt, &launch.program), Ok)
}

async fn supervise(
    launch: &Launch,
    mut process: Process,
    leash: watch::Receiver<Leash>,
    yard: &Yard,
) -> (Ending, Option<Process>) {
    let (tree, trees) = (&process.tree, &yard.starter.trees);
    let (stage, is_idle) = (watch::Sender::new(Stage::Young), watch::Sender::new(false));
    let relay = Relay {
        attempt: launch.attempt,
        is_warm: launch.warmth.is_some(),
        stage: &stage,
        outbox: &yard.outbox,
    };
    // `None` if the executor lives on.
    let guard = async {
        let feed = async {
            if let Some(input) = &mut process.input {
                // A program is free not to read it.
                let _ = input.write_all(launch.input.as_bytes()).await;
            }
            process.input.take_if(|_| !relay.is_warm);
            pending().await
        };
        let cause = tokio::select! {
            biased;
            () = feed => None,
            _ = leader_ending(tree.ending()) => None,
            () = until(&is_idle, |&is_idle| is_idle) => match trees.has_only_its_leader(tree) {
                true => return None,
                false => None,
            },
            cause = until_kill(leash) => Some(cause),
        };
        trees.kill(tree).await;
        stage.send_replace(Stage::Dead);
        Some(match (leader_ending(tree.ending()).await, cause) {
            (Ending::Signalled { .. }, Some(cause)) => Ending::Killed(cause),
            (ending, _) => ending,
        })
    };
    // Beside the guard rather than in it, so that a worker that reads nothing delays no kill.
    let output = async {
        let (out, error) = (&mut process.out, &mut process.error);
        is_idle.send_replace(relay.both(tree.leader(), out, error).await);
    };
    match tokio::join!(guard, output).0 {
        Some(ending) => (ending, None),
        None => (Ending::Exited { code: 0 }, Some(process)),
    }
}

impl Relay<'_> {
    /// Says whether the executor has gone idle.
    async fn both(&self, process: u32, out: &mut Pipe, error: &mut Pipe) -> bool {
        let (attempt, is_older) = (self.attempt, |&own: &Stage| own != Stage::Young);
        let out = async {
            if !Pipe::HUSH.is_zero() {
                let _ = timeout(Pipe::HUSH, until(self.stage, is_older)).await;
            }
            let started = json_lines::line(&Notice::Started { attempt, process });
            let _ = self.outbox.send(started).await;
            self.end_hush();
            self.one(Stream::Out, out).await
        };
        let error = async {
            // A warm executor does not exit, so this is where its end shows.
            if !self.is_warm {
                until(self.stage, is_older).await;
            }
            let is_idle = self.one(Stream::Error, error).await;
            self.end_hush();
            is_idle
        };
        tokio::join!(out, error) == (true, true)
    }

    fn end_hush(&self) {
        if *self.stage.borrow() == Stage::Young {
            self.stage.send_replace(Stage::Heard);
        }
    }

    /// Says whether the stream ended in [`IDLE`], which is not passed on.
    async fn one(&self, stream: Stream, pipe: &mut Pipe) -> bool {
        let mut bytes = Vec::with_capacity(FRAME_BYTES);
        loop {
            let read = tokio::select! {
                biased;
                read = pipe.read(&mut bytes) => read,
                // Something outside the tree may hold the pipe open, so take what is there and no more.
                () = until(self.stage, |&own| own == Stage::Dead) => {
                    pipe.read_remainder(&mut bytes).await
                }
            };
            let is_over = matches!(read, None | Some(0));
            let held_back = match self.is_warm && !is_over {
                true => idle_bytes_at_end(&bytes),
                false => 0,
            };
            if let length @ 1.. = bytes.len() - held_back {
                let mut frame = json_lines::line(&Notice::Output {
                    attempt: self.attempt,
                    stream,
                    length,
                });
                frame.extend_from_slice(&bytes[..length]);
                bytes.drain(..length);
                let _ = self.outbox.send(frame).await;
            }
            if is_over || held_back == IDLE.len() {
                return !is_over;
            }
        }
    }
}

/// A read may stop in the middle of [`IDLE`].
fn idle_bytes_at_end(bytes: &[u8]) -> usize {
    let mut counts = (1..=IDLE.len()).rev();
    let found = counts.find(|&count| bytes.ends_with(&IDLE[..count]));
    found.unwrap_or(0)
}

async fn until<T>(state: &watch::Sender<T>, is_reached: impl FnMut(&T) -> bool) {
    let _ = state.subscribe().wait_for(is_reached).await;
}

async fn leader_ending(mut ending: watch::Receiver<Option<Ending>>) -> Ending {
    let ending = ending.wait_for(Option::is_some).await.ok();
    let ending = ending.and_then(|own| own.clone());
    ending.expect("a leader's sender is dropped only after it has sent the ending")
}

impl Leash {
    fn cause_to_kill(&self) -> Option<Cause> {
        self.kill
            .or_else(|| (host::now() >= self.deadline).then_some(Cause::HoldEnded))
    }
}

async fn until_kill(mut leash: watch::Receiver<Leash>) -> Cause {
    loop {
        let current = *leash.borrow_and_update();
        if let Some(cause) = current.cause_to_kill() {
            return cause;
        }
        let _ = timeout(
            current.deadline.since(host::now()).min(CLOCK_CHECK),
            leash.changed(),
        )
        .await;
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::io::Write;

    use model::ExecutionId;
    use tokio::sync::mpsc;

    use super::*;

    /// Each piece comes in a read of its own. Returns what was passed on, and whether it went idle.
    async fn relayed(is_warm: bool, pieces: &[&[u8]]) -> (Vec<u8>, bool) {
        let ((reader, mut writer), (outbox, mut frames)) = (io::pipe().unwrap(), mpsc::channel(9));
        let relay = Relay {
            attempt: AttemptId {
                epoch: 1,
                execution: ExecutionId(1),
                turn: 1,
            },
            is_warm,
            stage: &watch::Sender::new(Stage::Heard),
            outbox: &outbox,
        };
        let write = async move {
            for piece in pieces {
                writer.write_all(piece).unwrap();
                while rustix::io::ioctl_fionread(&writer).unwrap() > 0 {
                    tokio::task::yield_now().await;
                }
            }
        };
        let mut pipe = Pipe::new(reader).unwrap();
        let is_idle = tokio::join!(relay.one(Stream::Out, &mut pipe), write).0;
        let mut passed = Vec::new();
        while let Ok(frame) = frames.try_recv() {
            passed.extend(frame.splitn(2, |&byte| byte == b'\n').last().unwrap());
        }
        (passed, is_idle)
    }

    #[tokio::test]
    async fn only_a_warm_executors_whole_sign_is_taken_out_of_its_output() {
        let (head, tail) = IDLE.split_at(3);
        let split = [&[b"a", head].concat(), tail];
        assert_eq!(relayed(true, &split).await, (b"a".to_vec(), true));
        assert_eq!(relayed(false, &split).await, (split.concat(), false));
        let false_starts = [head, b"b", head];
        assert_eq!(
            relayed(true, &false_starts).await,
            (false_starts.concat(), false)
        );
    }
}
