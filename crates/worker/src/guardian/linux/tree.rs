//! Process trees on Linux.
//!
//! An executor leads a process group, and passes a mark down in its environment. The guardian
//! adopts every orphan. So a process is found even if it leaves the group, outlives its parent, or
//! outlives the guardian that started it. Every group in a tree has a [`Tripwire`].

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::fd::AsFd;

use rustix::process::{
    Pid, Signal, WaitOptions, getpgid, getpid, kill_process, kill_process_group,
    set_child_subreaper, test_kill_process_group, wait,
};
use tokio::sync::watch;
use tokio::time::sleep;

use super::spawn::Spawner;
use super::tripwire::Tripwire;
use crate::guardian::process::Streams;
use crate::guardian::protocol::{Ending, Program};
use crate::guardian::{FIRST_PAUSE, LONGEST_PAUSE, MARK, mark_prefix};

pub struct Trees {
    prefix: String,
    spawner: Spawner,
    /// The list of the guardian's children, where the kernel has one.
    children: Option<File>,
    /// The leaders that have not been reaped.
    leaders: RefCell<HashMap<Pid, watch::Sender<Option<Ending>>>>,
    /// Those of them that run nothing, and have left no orphan.
    spares: RefCell<HashSet<Pid>>,
    /// By process group.
    wires: RefCell<HashMap<Pid, Tripwire>>,
    /// Of trees that are dead, for the next ones.
    spent_wires: RefCell<Vec<Tripwire>>,
}

pub struct Tree {
    leader: Pid,
    mark: String,
    ending: watch::Receiver<Option<Ending>>,
}

struct Process {
    id: Pid,
    parent: Option<Pid>,
    group: Option<Pid>,
}

impl Trees {
    pub fn new(lineage: u32) -> io::Result<Self> {
        set_child_subreaper(Some(getpid()))?;
        Ok(Self {
            prefix: mark_prefix(lineage),
            spawner: Spawner::new()?,
            children: File::open("/proc/thread-self/children").ok(),
            leaders: RefCell::default(),
            spares: RefCell::default(),
            wires: RefCell::default(),
            spent_wires: RefCell::default(),
        })
    }

    pub fn spawn(
        &self,
        attempt: impl Display,
        program: &Program,
        streams: Streams,
    ) -> io::Result<Tree> {
        let mark = format!("{}{attempt}", self.prefix);
        let ends = [streams.0.as_fd(), streams.1.as_fd(), streams.2.as_fd()];
        // `reap` waits for it.
        let leader = (self.spawner).spawn(program.name(), &program.command()?, &mark, ends)?;
        // That frees more descriptors than the wire takes.
        drop(streams);
        self.wire(leader);
        let (sender, ending) = watch::channel(None);
        self.leaders.borrow_mut().insert(leader, sender);
        Ok(Tree {
            leader,
            mark,
            ending,
        })
    }

    pub fn set_spare(&self, tree: &Tree, is_spare: bool) {
        match is_spare {
            true => self.spares.borrow_mut().insert(tree.leader),
            false => self.spares.borrow_mut().remove(&tree.leader),
        };
    }

    pub fn reap(&self) {
        while let Ok(Some((id, status))) = wait(WaitOptions::NOHANG) {
            self.spares.borrow_mut().remove(&id);
            if let Some(sender) = self.leaders.borrow_mut().remove(&id) {
                sender.send_replace(Some(match status.exit_status() {
                    Some(code) => Ending::Exited { code },
                    None => Ending::Signalled {
                        signal: status.terminating_signal().unwrap_or(0),
                    },
                }));
            }
        }
    }

    /// For the groups that programs such as `timeout` and daemons make for themselves.
    pub fn wire_new_groups(&self) {
        let is_gone = |group| test_kill_process_group(group) == Err(rustix::io::Errno::SRCH);
        self.wires.borrow_mut().retain(|&group, _| !is_gone(group));
        let mut unvisited = children_of(getpid());
        while let Some(id) = unvisited.pop() {
            unvisited.extend(children_of(id));
            if let Ok(group) = getpgid(Some(id))
                && !self.wires.borrow().contains_key(&group)
            {
                self.wire(group);
            }
        }
    }

    fn wire(&self, group: Pid) {
        let spent = self.spent_wires.borrow_mut().pop();
        let wire = spent.map_or_else(Tripwire::new, Ok);
        // If the group is alive, the next survey tries again.
        if let Ok(wire) = wire.and_then(|own| own.aim_at(group)) {
            self.wires.borrow_mut().insert(group, wire);
        }
    }

    /// For a leader that has found that it has no child, and so has handed all others over to us.
    pub fn has_only_its_leader(&self, _tree: &Tree) -> bool {
        !self.may_have_orphans()
    }

    /// Returns once none of the tree is alive.
    pub async fn kill(&self, tree: &Tree) {
        self.kill_members(tree).await;
        let wire = self.wires.borrow_mut().remove(&tree.leader);
        self.spent_wires.borrow_mut().extend(wire);
    }

    async fn kill_members(&self, tree: &Tree) {
        // Whatever a leader leaves behind becomes our child. Usually that is nothing.
        if tree.ending.borrow().is_some() && !self.may_have_orphans() {
            return;
        }
        // Frozen first, so that no parent dies and hides its children before they are listed.
        let _ = kill_process_group(tree.leader, Signal::STOP);
        let own = Some(getpid());
        let is_spare = |id| self.spares.borrow().contains(&id);
        self.kill_matching(|process| {
            // An orphan without a mark could be anyone's, until no one else is left.
            let is_last = self
                .leaders
                .borrow()
                .keys()
                .all(|&leader| leader == tree.leader || is_spare(leader));
            process.group == Some(tree.leader)
                || process.id == tree.leader
                || (is_last && process.parent == own && !is_spare(process.id))
                || mark_of(process.id).is_some_and(|mark| mark == tree.mark)
        })
        .await;
    }

    pub async fn kill_all(&self) {
        let own = Some(getpid());
        self.kill_matching(|process| {
            process.parent == own
                || mark_of(process.id).is_some_and(|mark| mark.starts_with(&self.prefix))
        })
        .await;
    }

    async fn kill_matching(&self, is_root: impl Fn(&Process) -> bool) {
        let (mut doomed, mut pause) = (HashSet::new(), FIRST_PAUSE);
        loop {
            let living = living_processes();
            let roots = living
                .iter()
                .filter(|own| doomed.contains(&own.id) || is_root(own));
            doomed = with_descendants(roots.map(|process| process.id).collect(), &living);
            // One that belongs to another account is beyond us, and waiting would not help.
            doomed.retain(|&id| kill_process(id, Signal::KILL).is_ok());
            if doomed.is_empty() {
                return;
            }
            sleep(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    fn may_have_orphans(&self) -> bool {
        let mut children = String::with_capacity(1024);
        let read = self.children.as_ref().map(|mut list| {
            list.rewind()?;
            // A plain file would be asked for its size first.
            list.take(u64::MAX).read_to_string(&mut children)
        });
        let Some(Ok(_)) = read else { return true };
        let leaders = self.leaders.borrow();
        children
            .split_ascii_whitespace()
            .filter_map(pid)
            .any(|id| !leaders.contains_key(&id))
    }
}

impl Tree {
    pub fn leader(&self) -> u32 {
        self.leader.as_raw_pid().unsigned_abs()
    }

    pub fn ending(&self) -> watch::Receiver<Option<Ending>> {
        self.ending.clone()
    }
}

fn with_descendants(mut found: HashSet<Pid>, living: &[Process]) -> HashSet<Pid> {
    loop {
        let count = found.len();
        for process in living {
            if process.parent.is_some_and(|parent| found.contains(&parent)) {
                found.insert(process.id);
            }
        }
        if found.len() == count {
            return found;
        }
    }
}

fn children_of(id: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{id}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    let all: String = lists.collect();
    all.split_ascii_whitespace().filter_map(pid).collect()
}

fn living_processes() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|entry| read_process(pid(entry.file_name().to_str()?)?))
        .collect()
}

/// `None` for one that has died, reaped or not.
fn read_process(id: Pid) -> Option<Process> {
    let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
    // The name before them is in brackets and may hold anything.
    let after_name = stat.rsplit(|&byte| byte == b')').next()?;
    let mut fields = str::from_utf8(after_name).ok()?.split_ascii_whitespace();
    let (state, parent, group) = (fields.next()?, pid(fields.next()?), pid(fields.next()?));
    // A process shows as a zombie once its first thread has ended, while the others may run on.
    let threads = fields.nth(14)?;
    (!matches!(state, "Z" | "X") || !matches!(threads, "0" | "1")).then_some(Process {
        id,
        parent,
        group,
    })
}

fn mark_of(id: Pid) -> Option<String> {
    let environment = fs::read(format!("/proc/{id}/environ")).ok()?;
    let value = (environment.split(|&byte| byte == 0))
        .find_map(|entry| entry.strip_prefix(MARK.as_bytes())?.strip_prefix(b"="))?;
    String::from_utf8(value.to_vec()).ok()
}

fn pid(text: &str) -> Option<Pid> {
    text.parse()
        .ok()
        .filter(|&number| number > 0)
        .and_then(Pid::from_raw)
}
