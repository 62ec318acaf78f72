//! The workers, and the order in which they get work.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use catalog::KnownWorker;
use model::wire::SyncRequest;
use model::{AgentId, ExecutionId, Moment};

pub struct Roster {
    peers: BTreeMap<AgentId, Peer>,
    /// Those that would take work now, the least loaded first.
    available: Order,
    /// The same, for each tag that any of them has.
    tagged: BTreeMap<String, Order>,
    /// Those that have become available, or got other tags, since the queue last asked.
    arrivals: BTreeSet<AgentId>,
    assignments: u64,
}

type Order = BTreeSet<(Rank, AgentId)>;

pub struct Peer {
    pub name: String,
    pub is_renamed: bool,
    pub tags: Arc<BTreeSet<String>>,
    pub enabled: bool,
    /// `None` until it calls this master.
    pub session: Option<Session>,
    pub held: BTreeSet<ExecutionId>,
    /// Those of `held` that its latest request did not count among its taken slots.
    pub unacknowledged: BTreeSet<ExecutionId>,
    last_assignment: u64,
}

pub struct Session {
    /// The latest.
    pub request: SyncRequest,
    pub received: Moment,
    pub link: Link,
    /// What the last reply said.
    pub told_enabled: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// Its request is open.
    Waiting,
    /// Its next request is due any moment. It stays in the running for work, or a burst would all
    /// go to whichever worker called back first.
    Answered,
    Gone,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// The share of its slots that are taken, in millionths.
    load: u64,
    /// Equally loaded workers take turns.
    last_assignment: u64,
}

impl Roster {
    pub fn new(workers: Vec<KnownWorker>) -> Self {
        let mut roster = Self {
            peers: BTreeMap::new(),
            available: BTreeSet::new(),
            tagged: BTreeMap::new(),
            arrivals: BTreeSet::new(),
            assignments: 0,
        };
        for worker in workers {
            roster.register(worker);
        }
        roster
    }

    /// Leaves a known worker as it is.
    pub fn register(&mut self, worker: KnownWorker) {
        let KnownWorker {
            agent,
            name,
            is_renamed,
            tags,
            enabled,
        } = worker;
        self.peers.entry(agent).or_insert_with(|| Peer {
            name,
            is_renamed,
            tags: Arc::new(tags),
            enabled,
            session: None,
            held: BTreeSet::new(),
            unacknowledged: BTreeSet::new(),
            last_assignment: 0,
        });
    }

    pub fn remove(&mut self, agent: AgentId) -> Option<Peer> {
        self.change(agent, |peer| peer.enabled = false);
        self.peers.remove(&agent)
    }

    pub fn get(&self, agent: AgentId) -> Option<&Peer> {
        self.peers.get(&agent)
    }

    pub fn name_of(&self, agent: AgentId) -> String {
        self.get(agent)
            .map_or_else(|| agent.to_string(), |peer| peer.name.clone())
    }

    pub fn all(&self) -> impl Iterator<Item = (AgentId, &Peer)> {
        self.peers.iter().map(|(&agent, peer)| (agent, peer))
    }

    pub fn available(&self) -> impl Iterator<Item = AgentId> {
        self.available_with(None)
    }

    pub fn available_with(&self, tag: Option<&str>) -> impl Iterator<Item = AgentId> {
        let order = tag.map_or(Some(&self.available), |tag| self.tagged.get(tag));
        order.into_iter().flatten().map(|&(_, agent)| agent)
    }

    /// The one that the fewest available workers have.
    pub fn scarcest<'a>(&self, tags: &'a BTreeSet<String>) -> Option<&'a str> {
        let count = |tag: &&str| self.tagged.get(*tag).map_or(0, BTreeSet::len);
        tags.iter().map(String::as_str).min_by_key(count)
    }

    pub fn take_arrivals(&mut self) -> BTreeSet<AgentId> {
        mem::take(&mut self.arrivals)
    }

    /// The only way to alter a peer, so that the orders stay true.
    pub fn change<T>(&mut self, agent: AgentId, change: impl FnOnce(&mut Peer) -> T) -> Option<T> {
        let peer = self.peers.get_mut(&agent)?;
        let (before, tags) = (peer.rank(), Arc::clone(&peer.tags));
        let answer = change(peer);
        let (after, is_retagged) = (peer.rank(), !Arc::ptr_eq(&tags, &peer.tags));
        if before == after && !is_retagged {
            return Some(answer);
        }
        if let Some(rank) = before {
            self.available.remove(&(rank, agent));
            for tag in tags.iter() {
                let order = self.tagged.get_mut(tag);
                if order.is_some_and(|order| order.remove(&(rank, agent)) && order.is_empty()) {
                    self.tagged.remove(tag);
                }
            }
        }
        if let Some(rank) = after {
            self.available.insert((rank, agent));
            for tag in peer.tags.iter() {
                let order = self.tagged.entry(tag.clone()).or_default();
                order.insert((rank, agent));
            }
            if before.is_none() || is_retagged {
                self.arrivals.insert(agent);
            }
        }
        Some(answer)
    }

    pub fn release(&mut self, agent: AgentId, execution: ExecutionId) {
        self.change(agent, |peer| {
            peer.held.remove(&execution);
            peer.unacknowledged.remove(&execution);
        });
    }

    pub fn give(&mut self, agent: AgentId, execution: ExecutionId) {
        self.assignments += 1;
        let count = self.assignments;
        self.change(agent, |peer| {
            peer.held.insert(execution);
            peer.unacknowledged.insert(execution);
            peer.last_assignment = count;
        });
    }
}

impl Peer {
    pub fn live_session(&self) -> Option<&Session> {
        self.session
            .as_ref()
            .filter(|session| session.link != Link::Gone)
    }

    /// `None` when it would take no work now.
    pub fn rank(&self) -> Option<Rank> {
        let request = &self.live_session().filter(|_| self.enabled)?.request;
        let slots = u64::from(request.profile.max_task_count.max(1));
        (request.free_slots as usize > self.unacknowledged.len()).then(|| Rank {
            load: self.held.len() as u64 * 1_000_000 / slots,
            last_assignment: self.last_assignment,
        })
    }
}
