//! The one thread that changes anything.
//!
//! It takes every message that is waiting, lets the dispatcher act on them, commits once, and only
//! then answers. So a start and its assignment share an fsync, and under load so do many starts.

mod inbox;
mod logs;
mod scheduler;
mod tally;
mod tenure;
mod turn;

use std::sync::Arc;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use catalog::Catalog;
use model::AgentId;
use model::wire::{LogRecord, RequestId, SyncReply, SyncRequest};
use operations::{Unavailable, Watchers};
use tokio::sync::{Notify, oneshot, watch};

use crate::Error;
use crate::dispatcher::Refusal;
use inbox::Inbox;
use logs::Delivery;
use tenure::{Absence, Tenure};
pub use turn::Turn;

/// Runs inside the transaction, and returns what to do once that is durable.
type Job = Box<dyn FnOnce(&mut Turn) -> Result<Release, catalog::Error> + Send>;
type Release = Box<dyn FnOnce()>;
type SyncAnswer = oneshot::Sender<Result<SyncReply, Refusal>>;

enum Message {
    Job(Job),
    Sync(SyncRequest, SyncAnswer),
    HungUp(RequestId),
    Log(Delivery),
    Close,
}

#[derive(Clone)]
pub struct Writer {
    inbox: mpsc::Sender<Message>,
    longest_queue: usize,
    /// Told of changes that may have left something for retention to remove.
    pub purge_wanted: Arc<Notify>,
    /// Told when an execution that names a runtime is queued.
    pub runtime_work: watch::Sender<()>,
    catalog: Arc<dyn Catalog>,
    /// Its sender ends with the thread.
    absence: watch::Receiver<Absence>,
}

impl Writer {
    /// Returns after the first try for the catalog. The thread goes on trying if SQL Server is out of
    /// reach, or another master is active.
    pub async fn spawn(
        catalog: Arc<dyn Catalog>,
        watchers: Arc<Watchers>,
        longest_queue: usize,
    ) -> Result<(Self, JoinHandle<()>), Error> {
        let (inbox, messages) = mpsc::channel();
        let (absence, watched) = watch::channel(None);
        let (started, first_try) = oneshot::channel();
        let writer = Self {
            inbox,
            longest_queue,
            purge_wanted: Arc::default(),
            runtime_work: watch::Sender::default(),
            catalog: Arc::clone(&catalog),
            absence: watched,
        };
        let serve = move || {
            let (catalog, watchers) = (&*catalog, &*watchers);
            Tenure {
                catalog,
                inbox: Inbox::new(messages),
                watchers,
                absence,
            }
            .run(started);
        };
        let thread = thread::Builder::new()
            .name("writer".to_owned())
            .spawn(serve);
        let thread = thread.map_err(Error::Thread)?;
        first_try.await.map_err(|_| Error::WriterDied)??;
        Ok((writer, thread))
    }

    /// It is the active master as far as it knows. Whatever it writes or acknowledges is checked.
    pub fn has_catalog(&self) -> bool {
        self.absence.borrow().is_none()
    }

    /// And no standby can have taken over from it for being silent.
    pub fn is_serving(&self) -> bool {
        self.has_catalog() && !self.catalog.is_in_doubt()
    }

    /// Another master is active, as against SSISDB being out of reach.
    pub fn is_standing_by(&self) -> bool {
        *self.absence.borrow() == Some(catalog::Error::Standby.to_string())
    }

    /// The job runs even if the caller stops waiting.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Turn) -> Result<T, catalog::Error> + Send + 'static,
    ) -> Result<T, Unavailable> {
        let (sender, answer) = oneshot::channel();
        self.send(Message::Job(Box::new(move |turn| {
            let value = job(turn)?;
            Ok(Box::new(move || drop(sender.send(value))))
        })));
        answer.await.map_err(|_| Unavailable)
    }

    /// Dropping the future, as the server does when the connection closes, tells the dispatcher.
    pub async fn sync(
        &self,
        request: SyncRequest,
    ) -> Result<Result<SyncReply, Refusal>, Unavailable> {
        let (sender, answer) = oneshot::channel();
        let mut call = OpenCall {
            writer: self,
            unanswered: Some(request.id),
        };
        self.send(Message::Sync(request, sender));
        let answer = answer.await;
        call.unanswered = None;
        answer.map_err(|_| Unavailable)
    }

    /// Gives the records back once they are stored.
    pub async fn append_log(
        &self,
        agent: AgentId,
        records: Vec<LogRecord>,
    ) -> Result<Vec<LogRecord>, Unavailable> {
        let (answer, stored) = oneshot::channel();
        self.send(Message::Log(Delivery {
            agent,
            records,
            answer,
        }));
        stored.await.map_err(|_| Unavailable)
    }

    pub fn close(&self) {
        self.send(Message::Close);
    }

    pub async fn closed(&self) {
        let _ = self.absence.clone().wait_for(|_| false).await;
    }

    fn send(&self, message: Message) {
        // A message that cannot be sent is dropped with its answer's sender, which tells the caller.
        let _ = self.inbox.send(message);
    }
}

struct OpenCall<'a> {
    writer: &'a Writer,
    unanswered: Option<RequestId>,
}

impl Drop for OpenCall<'_> {
    fn drop(&mut self) {
        if let Some(id) = self.unanswered {
            self.writer.send(Message::HungUp(id));
        }
    }
}
