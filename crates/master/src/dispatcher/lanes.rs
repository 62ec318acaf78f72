//! Finds the first group of waiting tasks that can start, without looking at those that cannot.
//!
//! A group that cannot start is put in the lane of what it lacks, and is not looked at again until
//! that lane is opened. A cursor says that groups in its lane, from its place on, may be able to
//! start. Every group that can start has a cursor at or before it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::ops::Bound;
use std::sync::Arc;

use catalog::PackageKey;
use model::{AgentId, ExecutionId};

use super::waiting::Audience;

/// The highest priority first, and then the oldest.
pub type Place = (Reverse<i32>, ExecutionId);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// Not yet found to lack anything.
    New,
    /// An available worker, with that tag if there is one.
    Workers(Option<String>),
    /// A group waits in one of these for each worker that was chosen for it.
    Worker(AgentId),
    /// Fewer runs of the package than that.
    Runs(PackageKey, NonZeroU32),
}

#[derive(Default)]
pub struct Lanes {
    /// Each group is at the place of its first task.
    lanes: BTreeMap<Lane, BTreeMap<Place, Arc<Audience>>>,
    cursors: BTreeSet<(Place, Lane)>,
}

impl Lanes {
    pub fn enter(&mut self, lanes: &[Lane], place: Place, group: &Arc<Audience>) {
        for lane in lanes {
            let groups = self.lanes.entry(lane.clone()).or_default();
            groups.insert(place, Arc::clone(group));
        }
    }

    pub fn leave(&mut self, lanes: &[Lane], place: Place) {
        for lane in lanes {
            let groups = self.lanes.get_mut(lane);
            if groups.is_some_and(|groups| groups.remove(&place).is_some() && groups.is_empty()) {
                self.lanes.remove(lane);
            }
        }
    }

    pub fn open_at(&mut self, lane: Lane, place: Place) {
        self.cursors.insert((place, lane));
    }

    /// From its first group that is `wanted`.
    pub fn open(&mut self, lane: Lane, wanted: impl Fn(&Audience) -> bool) {
        let mut groups = self.lanes.get(&lane).into_iter().flatten();
        if let Some((&place, _)) = groups.find(|(_, group)| wanted(group)) {
            self.open_at(lane, place);
        }
    }

    /// Whatever their limits.
    pub fn open_runs(&mut self, package: &PackageKey) {
        let [least, most] = [NonZeroU32::MIN, NonZeroU32::MAX];
        let lane = |limit| Lane::Runs(package.clone(), limit);
        for (lane, groups) in self.lanes.range(lane(least)..=lane(most)) {
            let first = groups.keys().next();
            self.cursors.extend(first.map(|&own| (own, lane.clone())));
        }
    }

    pub fn open_after(&mut self, lane: Lane, place: Place) {
        if let Some((next, _)) = self.first_from(&lane, Bound::Excluded(place)) {
            self.open_at(lane, next);
        }
    }

    /// Takes away the cursor of the first group that may be able to start.
    pub fn pop(&mut self) -> Option<(Lane, Place, Arc<Audience>)> {
        loop {
            let (place, lane) = self.cursors.pop_first()?;
            match self.first_from(&lane, Bound::Included(place)) {
                Some((first, group)) if first == place => return Some((lane, place, group)),
                Some((later, _)) => self.open_at(lane, later),
                None => {}
            }
        }
    }

    fn first_from(&self, lane: &Lane, from: Bound<Place>) -> Option<(Place, Arc<Audience>)> {
        let mut rest = self.lanes.get(lane)?.range((from, Bound::Unbounded));
        let (&place, group) = rest.next()?;
        Some((place, Arc::clone(group)))
    }
}
