//! Warm executors: each has opened a project, and waits for the next execution of it.
//!
//! An executor that has nothing left of its execution becomes one. Any other is killed with its
//! tree, and a new process takes its place.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use model::AttemptId;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::process::{Process, Starter};
use super::protocol::{Program, Warmth};
use super::system::Trees;
use crate::WARM_ARGUMENT;

/// The oldest first.
#[derive(Default)]
pub struct Spares(RefCell<VecDeque<Spare>>);

struct Spare {
    after: AttemptId,
    project: PathBuf,
    process: Process,
    /// Dropping it ends the wait for the time to live.
    _waiting: oneshot::Sender<()>,
}

impl Spares {
    pub fn take(&self, project: &Path, trees: &Trees) -> Option<Process> {
        let fits =
            |own: &Spare| own.project == project && own.process.tree.ending().borrow().is_none();
        let process = self.remove(fits)?;
        trees.set_spare(&process.tree, false);
        Some(process)
    }

    /// Returns once the spare has been taken or killed.
    pub async fn keep(
        &self,
        after: AttemptId,
        idle: Option<Process>,
        warmth: Warmth,
        starter: &Starter,
    ) {
        let replacement = || {
            let arguments = vec![WARM_ARGUMENT.into(), warmth.project.to_str()?.into()];
            let mark = format_args!("after-{after}");
            starter.start(mark, &Program::Builtin { arguments }).ok()
        };
        // The next execution then starts a process of its own, and reports what goes wrong.
        let Some(process) = idle.or_else(replacement) else {
            return;
        };
        let trees = &starter.trees;
        trees.set_spare(&process.tree, true);
        let (_waiting, gone) = oneshot::channel();
        self.0.borrow_mut().push_back(Spare {
            after,
            project: warmth.project,
            process,
            _waiting,
        });
        let oldest = {
            let mut all = self.0.borrow_mut();
            (all.len() > warmth.most).then(|| all.pop_front()).flatten()
        };
        if let Some(oldest) = oldest {
            trees.kill(&oldest.process.tree).await;
        }
        let _ = timeout(warmth.time_to_live, gone).await;
        if let Some(unused) = self.remove(|own| own.after == after) {
            trees.kill(&unused.tree).await;
        }
    }

    /// The newest that fits, so that those left over from a burst reach their time to live.
    fn remove(&self, fits: impl Fn(&Spare) -> bool) -> Option<Process> {
        let mut all = self.0.borrow_mut();
        let index = all.iter().rposition(fits)?;
        all.remove(index).map(|own| own.process)
    }
}
