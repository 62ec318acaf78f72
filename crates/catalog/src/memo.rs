//! Answers that every request needs and that seldom change.

use std::collections::BTreeMap;
use std::sync::Mutex;

use host::lock;

use crate::Error;

/// Only what exists is kept, so callers cannot make it grow by asking.
pub struct Memo<K, V>(Mutex<Known<K, V>>);

struct Known<K, V> {
    answers: BTreeMap<K, V>,
    /// How often they have been forgotten.
    era: u64,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        let answers = BTreeMap::new();
        Self(Mutex::new(Known { answers, era: 0 }))
    }
}

impl<K: Ord, V: Clone> Memo<K, V> {
    pub fn get(
        &self,
        key: K,
        read: impl FnOnce() -> Result<Option<V>, Error>,
    ) -> Result<Option<V>, Error> {
        let known = lock(&self.0);
        if let Some(answer) = known.answers.get(&key) {
            return Ok(Some(answer.clone()));
        }
        let era = known.era;
        drop(known);
        let answer = read()?;
        let mut known = lock(&self.0);
        if let Some(answer) = answer.as_ref().filter(|_| known.era == era) {
            known.answers.insert(key, answer.clone());
        }
        Ok(answer)
    }

    /// Call it once no read can miss a change, and before the change is acknowledged.
    pub fn forget(&self) {
        let mut known = lock(&self.0);
        known.answers.clear();
        known.era += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_that_a_change_overtook_is_not_kept() {
        let memo = Memo::default();
        let overtaken = || {
            memo.forget();
            Ok(Some("old"))
        };
        assert_eq!(memo.get(1, overtaken).unwrap(), Some("old"));
        assert_eq!(memo.get(1, || Ok(Some("new"))).unwrap(), Some("new"));
        assert_eq!(memo.get(1, || Ok(None)).unwrap(), Some("new"));
        memo.forget();
        assert_eq!(memo.get(1, || Ok(None)).unwrap(), None);
    }
}
