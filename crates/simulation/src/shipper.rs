//! The real log cache, over a disk in memory, driven as the worker's shipper drives it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use jiff::Timestamp;
use model::wire::LogRecord;
use worker::logs::{Batch, Disk, Limits, LogCache, Segment};

use crate::surroundings::Surroundings;

/// Outlives the worker's process.
#[derive(Clone, Default)]
pub struct MemoryDisk(pub Rc<RefCell<DiskState>>);

#[derive(Default)]
pub struct DiskState {
    pub files: BTreeMap<Segment, Vec<LogRecord>>,
    pub health: Health,
    /// How it last refused a write.
    pub refusal: Option<Health>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Health {
    #[default]
    Sound,
    Full,
    /// It makes a write and reports a failure, as when only the folder's sync fails.
    Unsure,
}

impl Disk for MemoryDisk {
    fn write(&mut self, segment: Segment, records: &[LogRecord]) -> Result<(), String> {
        let mut disk = self.0.borrow_mut();
        if disk.health != Health::Full {
            disk.files.insert(segment, records.to_vec());
        }
        if disk.health == Health::Sound {
            return Ok(());
        }
        disk.refusal = Some(disk.health);
        Err("no space left".to_owned())
    }

    fn read(&mut self, segment: Segment) -> Option<Vec<LogRecord>> {
        Some(self.0.borrow().files[&segment].clone())
    }

    fn remove(&mut self, segment: Segment) {
        self.0.borrow_mut().files.remove(&segment);
    }
}

pub struct Shipper {
    pub cache: LogCache<MemoryDisk>,
    calls: u64,
    in_flight: Option<Batch>,
    not_before: Duration,
}

impl Shipper {
    pub fn new(disk: &MemoryDisk, limits: Limits, around: &mut Surroundings) -> Self {
        let segments: Vec<_> = disk.0.borrow().files.keys().copied().collect();
        if !segments.is_empty() {
            around.count("log resent after a restart");
        }
        Self {
            cache: LogCache::new(disk.clone(), segments, limits),
            calls: 0,
            in_flight: None,
            not_before: Duration::ZERO,
        }
    }

    pub fn next_due(&self) -> Option<Duration> {
        (self.in_flight.is_none() && !self.cache.is_empty()).then_some(self.not_before)
    }

    /// The number of the call, and what it carries.
    pub fn next_call(
        &mut self,
        time: Timestamp,
        around: &Surroundings,
    ) -> Option<(u64, Vec<LogRecord>)> {
        self.next_due().filter(|&due| due <= around.now)?;
        let batch = self.in_flight.insert(self.cache.batch(time)?);
        self.calls += 1;
        let records = batch.records.iter().map(|own| LogRecord::clone(own));
        Some((self.calls, records.collect()))
    }

    pub fn answered(
        &mut self,
        call: u64,
        is_delivered: bool,
        time: Timestamp,
        around: &mut Surroundings,
    ) {
        let Some(batch) = self.in_flight.take_if(|_| call == self.calls) else {
            return;
        };
        let pause = if is_delivered {
            self.cache.delivered(&batch);
            0..=20
        } else if self.cache.failed(time) {
            100..=100
        } else {
            1000..=1000
        };
        self.not_before = around.soon(pause);
    }
}
