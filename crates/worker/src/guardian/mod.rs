//! The guardian: a small process that starts a worker's executors and sees that none outlives its hold.
//!
//! It is apart from the worker so that a worker that is frozen or killed leaves nothing running.
//! It kills a tree at its deadline, and every tree when its standard input closes.

mod attempt;
#[cfg(unix)]
mod linux;
mod process;
pub(crate) mod protocol;
mod spares;
#[cfg(windows)]
mod windows;

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use host::FolderLock;
use model::AttemptId;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, watch};
use tokio::task::{LocalSet, spawn_local};

use crate::launcher::dtexec::remove_command_files;
use crate::{Error, json_lines};
use attempt::Leash;
#[cfg(unix)]
use linux as system;
use process::Starter;
pub use protocol::IDLE;
use protocol::{Cause, Notice, Order};
use spares::Spares;
use system::Trees;
pub(crate) use system::{die_with_this_process, set_apart};
#[cfg(windows)]
use windows as system;

/// The variable in which an executor finds its attempt.
const MARK: &str = "ISSERVEREXEC_ATTEMPT";
/// Between looks at a tree that is being killed.
const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// With this many frames unread by the worker, executors wait to write more.
const QUEUED_FRAMES: usize = 64;

type Outbox = mpsc::Sender<Vec<u8>>;

/// What all attempts share.
struct Yard {
    starter: Starter,
    spares: Spares,
    leashes: RefCell<HashMap<AttemptId, watch::Sender<Leash>>>,
    outbox: Outbox,
}

/// The whole life of the guardian's process. `lineage` is that of the worker's boots.
pub fn run(data: &Path, lineage: u32) -> Result<(), Error> {
    // The guardian of the last boot holds this until its trees are dead.
    let _lock = FolderLock::acquire(&data.join("guardian.lock"))?;
    remove_command_files(data);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        // On Windows each attempt keeps a few, and an order must never wait for one.
        .max_blocking_threads(1 << 20)
        .build();
    let served = runtime.and_then(|runtime| LocalSet::new().block_on(&runtime, serve(lineage)));
    remove_command_files(data);
    served.map_err(Error::Guardian)
}

async fn serve(lineage: u32) -> io::Result<()> {
    let (input, output) = (system::reader(io::stdin())?, system::writer(io::stdout())?);
    let (outbox, frames) = mpsc::channel(QUEUED_FRAMES);
    let yard = Rc::new(Yard {
        starter: Starter::new(Trees::new(lineage)?),
        spares: Spares::default(),
        leashes: RefCell::default(),
        outbox,
    });
    let trees = &yard.starter.trees;
    let mut told_to_end = pin!(system::tend(trees)?);
    // That guardian may itself have been killed.
    trees.kill_all().await;
    host::shed_start_up_memory();
    spawn_local(send_frames(frames, output));
    let _ = yard.outbox.send(json_lines::line(&Notice::Ready)).await;
    let mut orders = BufReader::new(input).lines();
    loop {
        tokio::select! {
            line = orders.next_line() => match line.ok().flatten().map(|line| serde_json::from_str(&line)) {
                Some(Ok(order)) => obey(order, &yard),
                _ => break,
            },
            () = &mut told_to_end => break,
        }
    }
    trees.kill_all().await;
    Ok(())
}

/// Begins the mark of everything that this worker has ever started on this host.
fn mark_prefix(lineage: u32) -> String {
    format!("{lineage:08x}/")
}

fn obey(order: Order, yard: &Rc<Yard>) {
    let Yard {
        leashes, outbox, ..
    } = &**yard;
    let pull = |attempt, change: &dyn Fn(&mut Leash)| {
        if let Some(leash) = leashes.borrow().get(&attempt) {
            leash.send_modify(change);
        }
    };
    match order {
        Order::Launch(launch) => {
            let attempt = launch.attempt;
            let (sender, leash) = watch::channel(Leash {
                deadline: launch.deadline,
                kill: None,
            });
            leashes.borrow_mut().insert(attempt, sender);
            let yard = Rc::clone(yard);
            spawn_local(async move {
                let idle = attempt::run(&launch, leash, &yard).await;
                yard.leashes.borrow_mut().remove(&attempt);
                // Its input may hold secrets.
                let warmth = { launch }.warmth;
                if idle.is_none() {
                    // The attempt's result leaves first.
                    tokio::task::yield_now().await;
                    yard.starter.prepare();
                }
                if let Some(warmth) = warmth {
                    yard.spares.keep(attempt, idle, warmth, &yard.starter).await;
                }
            });
        }
        Order::Extend { attempt, deadline } => {
            pull(attempt, &|leash| leash.deadline = deadline);
            let _ = outbox.try_send(json_lines::line(&Notice::Extended { attempt }));
        }
        Order::Stop { attempt } => pull(attempt, &|leash| leash.kill = Some(Cause::Stop)),
        Order::KillAll => {
            for leash in leashes.borrow().values() {
                leash.send_modify(|leash| leash.kill = Some(Cause::Shutdown));
            }
        }
    }
}

async fn send_frames(mut frames: mpsc::Receiver<Vec<u8>>, mut output: system::Writer) {
    let mut waiting = Vec::new();
    while frames.recv_many(&mut waiting, QUEUED_FRAMES).await > 0 {
        if output.write_all(&waiting.concat()).await.is_err() {
            return;
        }
        waiting.clear();
    }
}
