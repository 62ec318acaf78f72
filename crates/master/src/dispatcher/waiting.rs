//! The tasks that no worker holds.
//!
//! They are grouped by who may run them and when. Matching looks only at the first task of a group,
//! and [`Lanes`] keeps it from the groups that cannot start, so no backlog slows the rest.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::sync::Arc;

use catalog::{PackageKey, Task};
use model::{AgentId, ExecutionId};

use super::lanes::{Lane, Lanes, Place};
use super::roster::{Peer, Roster};

#[derive(Default)]
pub struct Waiting {
    groups: BTreeMap<Arc<Audience>, Group>,
    lanes: Lanes,
    /// How many attempts of each package workers hold.
    running: BTreeMap<PackageKey, u32>,
}

struct Group {
    /// Never empty.
    places: BTreeSet<Place>,
    lanes: Vec<Lane>,
}

/// Who may run a task, and when.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Audience {
    /// Empty means any worker.
    chosen: Vec<AgentId>,
    tags: BTreeSet<String>,
    declined_by: BTreeSet<AgentId>,
    tried_on: BTreeSet<AgentId>,
    most_runs: Option<(PackageKey, NonZeroU32)>,
}

impl Waiting {
    pub fn add(&mut self, task: &Task) {
        let (entry, place) = (self.groups.entry(Arc::new(Audience::of(task))), place(task));
        let audience = Arc::clone(entry.key());
        let group = entry.or_insert_with(|| Group {
            places: BTreeSet::new(),
            lanes: Vec::new(),
        });
        let first = group.places.first().copied();
        group.places.insert(place);
        if first.is_none_or(|first| place < first) {
            if let Some(first) = first {
                self.lanes.leave(&group.lanes, first);
            }
            group.lanes = vec![Lane::New];
            self.lanes.enter(&group.lanes, place, &audience);
            self.lanes.open_at(Lane::New, place);
        }
    }

    pub fn remove(&mut self, task: &Task) {
        let (entry, place) = (self.groups.entry(Arc::new(Audience::of(task))), place(task));
        let Entry::Occupied(mut entry) = entry else {
            return;
        };
        let group = entry.get_mut();
        let was_first = group.places.first() == Some(&place);
        group.places.remove(&place);
        if was_first {
            self.lanes.leave(&group.lanes, place);
            match group.places.first() {
                Some(&next) => self.lanes.enter(&entry.get().lanes, next, entry.key()),
                None => drop(entry.remove()),
            }
        }
    }

    pub fn attempt_began(&mut self, task: &Task) {
        if let Some(package) = &task.placement.package {
            *self.running.entry(package.clone()).or_default() += 1;
        }
    }

    pub fn attempt_ended(&mut self, task: &Task) {
        let Some(package) = &task.placement.package else {
            return;
        };
        self.lanes.open_runs(package);
        if let Some((package, count @ 2..)) = self.running.remove_entry(package) {
            self.running.insert(package, count - 1);
        }
    }

    /// The first task that can start now, and the least loaded worker for it.
    pub fn next_match(&mut self, roster: &mut Roster) -> Option<(ExecutionId, AgentId)> {
        for agent in roster.take_arrivals() {
            let Some(peer) = roster.get(agent) else {
                continue;
            };
            let tagged = peer.tags.iter().map(|tag| Lane::Workers(Some(tag.clone())));
            for lane in tagged.chain([Lane::Workers(None), Lane::Worker(agent)]) {
                self.lanes.open(lane, |group| group.admits(agent, peer));
            }
        }
        loop {
            let (lane, place, audience) = self.lanes.pop()?;
            if self.is_shut(&lane, roster) {
                continue;
            }
            let lacks = match audience.most_runs.clone() {
                Some((package, most)) if self.is_crowded(&audience) => {
                    vec![Lane::Runs(package, most)]
                }
                _ => match audience.least_loaded(roster) {
                    Some(agent) => {
                        self.lanes.open_at(lane, place);
                        return Some((place.1, agent));
                    }
                    None => audience.lanes_for_a_worker(roster),
                },
            };
            if let Some(group) = self.groups.get_mut(&audience) {
                self.lanes.leave(&group.lanes, place);
                self.lanes.enter(&lacks, place, &audience);
                group.lanes = lacks;
            }
            self.lanes.open_after(lane, place);
        }
    }

    /// What the lane waits for is not to be had.
    fn is_shut(&self, lane: &Lane, roster: &Roster) -> bool {
        match lane {
            Lane::New => false,
            Lane::Workers(tag) => roster.available_with(tag.as_deref()).next().is_none(),
            Lane::Worker(agent) => roster.get(*agent).and_then(Peer::rank).is_none(),
            Lane::Runs(package, most) => self.has_runs(package, *most),
        }
    }

    fn has_runs(&self, package: &PackageKey, least: NonZeroU32) -> bool {
        self.running.get(package) >= Some(&least.get())
    }

    /// As many executions of its package are running as it allows.
    pub fn is_crowded(&self, audience: &Audience) -> bool {
        let most_runs = audience.most_runs.as_ref();
        most_runs.is_some_and(|(package, most)| self.has_runs(package, *most))
    }

    /// How many require the tag, and lack nothing but a free slot on one of `tagged` or on a new
    /// worker with that tag alone.
    pub fn demand(&self, tag: &str, tagged: &[(AgentId, &Peer)]) -> usize {
        let is_served = |own: &Audience| {
            let takes_any = own.chosen.is_empty() && own.tags.len() == 1;
            takes_any || tagged.iter().any(|&(agent, peer)| own.admits(agent, peer))
        };
        let counts =
            |own: &Audience| own.tags.contains(tag) && !self.is_crowded(own) && is_served(own);
        let groups = self.groups.iter().filter(|(audience, _)| counts(audience));
        groups.map(|(_, group)| group.places.len()).sum()
    }

    pub fn hopeless(&self, roster: &Roster) -> Vec<ExecutionId> {
        let groups = self
            .groups
            .iter()
            .filter(|(audience, _)| audience.is_hopeless(roster));
        groups
            .flat_map(|(_, group)| &group.places)
            .map(|&(_, execution)| execution)
            .collect()
    }

    /// From 1.
    pub fn position(&self, task: &Task) -> usize {
        self.count_to(place(task))
    }

    /// How many have a higher priority.
    pub fn outranking(&self, task: &Task) -> usize {
        self.count_to((Reverse(task.placement.priority), ExecutionId(i64::MIN)))
    }

    fn count_to(&self, last: Place) -> usize {
        let groups = self.groups.values();
        groups
            .map(|group| group.places.range(..=last).count())
            .sum()
    }

    pub fn len(&self) -> usize {
        self.groups.values().map(|group| group.places.len()).sum()
    }
}

impl Audience {
    pub fn of(task: &Task) -> Self {
        let placement = &task.placement;
        Self {
            chosen: task.chosen_workers.clone(),
            tags: placement.tags.clone(),
            declined_by: task.declined_by.clone(),
            tried_on: task.tried_on.clone(),
            most_runs: placement
                .max_concurrent_runs
                .and_then(|most| Some((placement.package.clone()?, most))),
        }
    }

    pub fn is_chosen(&self, agent: AgentId) -> bool {
        self.chosen.is_empty() || self.chosen.contains(&agent)
    }

    /// Until some worker has declined, a task waits for workers that are disabled or yet to join.
    pub fn is_hopeless(&self, roster: &Roster) -> bool {
        if self.declined_by.is_empty() {
            let is_gone = |&agent: &AgentId| roster.get(agent).is_none();
            return !self.chosen.is_empty() && self.chosen.iter().all(is_gone);
        }
        !roster
            .all()
            .any(|(agent, peer)| peer.enabled && self.admits(agent, peer))
    }

    fn admits(&self, agent: AgentId, peer: &Peer) -> bool {
        self.is_chosen(agent)
            && !self.declined_by.contains(&agent)
            && self.tags.is_subset(&peer.tags)
    }

    /// A worker that fails at once always looks idle, and would use up every retry. So a retry
    /// goes back to where it failed only if no other worker is free.
    fn least_loaded(&self, roster: &Roster) -> Option<AgentId> {
        let untried = self.least_loaded_of(roster, |agent| !self.tried_on.contains(&agent));
        untried.or_else(|| self.least_loaded_of(roster, |agent| self.tried_on.contains(&agent)))
    }

    /// Any worker that comes to fit it opens one of them.
    fn lanes_for_a_worker(&self, roster: &Roster) -> Vec<Lane> {
        if self.chosen.is_empty() {
            return vec![Lane::Workers(
                roster.scarcest(&self.tags).map(str::to_owned),
            )];
        }
        self.chosen.iter().copied().map(Lane::Worker).collect()
    }

    fn least_loaded_of(
        &self,
        roster: &Roster,
        wanted: impl Fn(AgentId) -> bool,
    ) -> Option<AgentId> {
        let fits = |&agent: &AgentId| {
            wanted(agent)
                && roster
                    .get(agent)
                    .is_some_and(|peer| self.admits(agent, peer))
        };
        if self.chosen.is_empty() {
            let tag = roster.scarcest(&self.tags);
            return roster.available_with(tag).find(fits);
        }
        let admitted = self.chosen.iter().copied().filter(fits);
        let ranked = admitted.filter_map(|agent| Some((roster.get(agent)?.rank()?, agent)));
        ranked.min().map(|(_, agent)| agent)
    }
}

fn place(task: &Task) -> Place {
    (Reverse(task.placement.priority), task.execution)
}

#[cfg(test)]
impl Waiting {
    /// Of each group that can start, the first task. It looks at every group and every worker.
    pub fn startable(&self, roster: &Roster) -> BTreeSet<Place> {
        let has_worker = |own: &Audience| {
            let mut all = roster.all();
            all.any(|(agent, peer)| peer.rank().is_some() && own.admits(agent, peer))
        };
        let groups = self.groups.iter();
        let open = groups.filter(|(own, _)| !self.is_crowded(own) && has_worker(own));
        open.filter_map(|(_, group)| group.places.first().copied())
            .collect()
    }
}
