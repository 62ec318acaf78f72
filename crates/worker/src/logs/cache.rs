//! One queue of log records: the oldest on disk, a buffer to a file, and the newest in memory.
//!
//! Records are never dropped silently. Those that cannot be kept leave a marker for each attempt,
//! from which the catalog works out how many are missing.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use model::Event;
use model::statistic::{Measure, Statistic};
use model::wire::{LogEntry, LogRecord};

/// The settings count records, which may be long. These bound the bytes as well.
const BUFFER_BYTES: usize = 4 << 20;
const MEMORY_BYTES: usize = 64 << 20;
const RECORD_OVERHEAD: usize = 256;
/// A call costs little beside this many records, and a longer one keeps starts waiting.
const ENOUGH_FOR_A_CALL: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// `ExecutionLogMaxBufferLogCount`
    pub buffer_records: usize,
    /// `ExecutionLogMaxInMemoryBufferCount`
    pub memory_buffers: usize,
    /// `ExecutionLogRetryCount`
    pub quick_retries: u32,
    /// `ExecutionLogRetryTimeout`
    pub retry_timeout: Duration,
}

/// One buffer on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Segment {
    pub number: u64,
    /// When its last record reached the worker.
    pub time: Timestamp,
}

pub trait Disk {
    /// Replaces the segment whole and durably, or says why not.
    fn write(&mut self, segment: Segment, records: &[LogRecord]) -> Result<(), String>;

    /// `None` while it cannot be read. Damaged records are left out, and the catalog notes the gap.
    fn read(&mut self, segment: Segment) -> Option<Vec<LogRecord>>;

    fn remove(&mut self, segment: Segment);
}

/// The oldest records. They stay in the cache until it hears that they were delivered.
#[derive(Clone, Debug)]
pub struct Batch {
    pub records: Vec<Arc<LogRecord>>,
    source: Source,
}

#[derive(Clone, Copy, Debug)]
enum Source {
    Spilled { number: u64 },
    Memory { end: u64 },
}

pub struct LogCache<D> {
    disk: D,
    limits: Limits,
    spilled: VecDeque<Spilled>,
    /// How many of `spilled`, from the oldest, have been dealt with as expired.
    expired: usize,
    /// For each of `spilled` that the disk refused, what `passed` was before its first record.
    refused: VecDeque<u64>,
    next_number: u64,
    memory: VecDeque<(Timestamp, Arc<LogRecord>)>,
    memory_bytes: usize,
    /// How many records have left memory, for the master or the disk.
    passed: u64,
    failures: u32,
}

struct Spilled {
    segment: Segment,
    /// What stands for its records once they have expired, or if the disk refused them.
    markers: Option<Vec<LogRecord>>,
    is_on_disk: bool,
}

impl<D: Disk> LogCache<D> {
    /// `segments` are those that the disk holds.
    pub fn new(disk: D, mut segments: Vec<Segment>, limits: Limits) -> Self {
        segments.sort();
        Self {
            disk,
            limits,
            next_number: segments.last().map_or(1, |segment| segment.number + 1),
            spilled: segments
                .into_iter()
                .map(|segment| Spilled {
                    segment,
                    markers: None,
                    is_on_disk: true,
                })
                .collect(),
            expired: 0,
            refused: VecDeque::new(),
            memory: VecDeque::new(),
            memory_bytes: 0,
            passed: 0,
            failures: 0,
        }
    }

    pub fn push(&mut self, record: LogRecord, now: Timestamp) {
        self.memory_bytes += weight(&record);
        self.memory.push_back((now, Arc::new(record)));
        let capacity = self
            .limits
            .buffer_records
            .saturating_mul(self.limits.memory_buffers);
        if (self.memory.len() > capacity || self.memory_bytes > MEMORY_BYTES)
            && let Err(cause) = self.spill_buffer()
        {
            self.give_up_buffer(&format!(
                "the worker's log cache could not hold them ({cause})"
            ));
        }
    }

    /// How many records have been pushed.
    pub fn pushed(&self) -> u64 {
        self.passed + self.memory.len() as u64
    }

    /// How many of those no longer depend on this process. Those that the disk refused do, until
    /// their markers are delivered.
    pub fn passed(&self) -> u64 {
        self.refused.front().copied().unwrap_or(self.passed)
    }

    pub fn is_empty(&self) -> bool {
        self.spilled.is_empty() && self.memory.is_empty()
    }

    /// Whether waiting for more records would gain nothing.
    pub fn has_full_batch(&self) -> bool {
        !self.spilled.is_empty()
            || self.memory.len() >= self.limits.buffer_records.min(ENOUGH_FOR_A_CALL)
    }

    /// `None` when there is nothing, or the oldest file cannot be read now.
    pub fn batch(&mut self, now: Timestamp) -> Option<Batch> {
        self.expire(now);
        if let Some(oldest) = self.spilled.front() {
            let (segment, markers) = (oldest.segment, oldest.markers.clone());
            let records = markers.or_else(|| self.disk.read(segment))?;
            return Some(Batch {
                records: records.into_iter().map(Arc::new).collect(),
                source: Source::Spilled {
                    number: segment.number,
                },
            });
        }
        let (_, records) = self.oldest_buffer()?;
        Some(Batch {
            source: Source::Memory {
                end: self.passed + records.len() as u64,
            },
            records,
        })
    }

    pub fn delivered(&mut self, batch: &Batch) {
        self.failures = 0;
        match batch.source {
            // Any that were spilled meanwhile go again, and the catalog knows them for repeats.
            Source::Memory { end } => self.pass(end.saturating_sub(self.passed) as usize),
            Source::Spilled { number } => {
                let is_sent = |first: &mut Spilled| first.segment.number == number;
                let Some(sent) = self.spilled.pop_front_if(is_sent) else {
                    return;
                };
                self.expired = self.expired.saturating_sub(1);
                if sent.is_on_disk {
                    self.disk.remove(sent.segment);
                } else {
                    self.refused.pop_front();
                }
            }
        }
    }

    /// Says whether a quick retry is left.
    pub fn failed(&mut self, now: Timestamp) -> bool {
        self.failures = self.failures.saturating_add(1);
        let is_overdue = self
            .memory
            .front()
            .is_some_and(|&(time, _)| self.is_expired(time, now));
        let has_retry = self.failures <= self.limits.quick_retries && !is_overdue;
        if !has_retry {
            self.spill_all();
        }
        has_retry
    }

    /// What the disk refuses stays in memory.
    pub fn spill_all(&mut self) {
        while !self.memory.is_empty() && self.spill_buffer().is_ok() {}
    }

    fn spill_buffer(&mut self) -> Result<(), String> {
        let Some((segment, records)) = self.copy_of_oldest_buffer() else {
            return Ok(());
        };
        // A write that reports a failure may have been made, and nothing else would remove it.
        (self.disk.write(segment, &records)).inspect_err(|_| self.disk.remove(segment))?;
        self.add_spilled(segment, None);
        self.pass(records.len());
        Ok(())
    }

    fn give_up_buffer(&mut self, reason: &str) {
        let Some((segment, mut records)) = self.copy_of_oldest_buffer() else {
            return;
        };
        let count = records.len();
        // Merged, so that a disk that stays full does not fill the memory with markers.
        match self.spilled.pop_back_if(|last| !last.is_on_disk) {
            Some(earlier) => drop(records.splice(..0, earlier.markers.unwrap_or_default())),
            None => self.refused.push_back(self.passed),
        }
        self.pass(count);
        self.add_spilled(segment, Some(markers(&records, reason)));
    }

    fn add_spilled(&mut self, segment: Segment, markers: Option<Vec<LogRecord>>) {
        self.spilled.push_back(Spilled {
            segment,
            is_on_disk: markers.is_none(),
            markers,
        });
        self.next_number += 1;
    }

    fn expire(&mut self, now: Timestamp) {
        let reason = "the master could not be reached within the worker's ExecutionLogRetryTimeout";
        let is_expired = |spilled: &&Spilled| self.is_expired(spilled.segment.time, now);
        let first = self.expired;
        self.expired += self.spilled.range(first..).take_while(is_expired).count();
        let expired = self.spilled.range_mut(first..self.expired);
        for spilled in expired.filter(|own| own.is_on_disk) {
            let markers = markers(&self.disk.read(spilled.segment).unwrap_or_default(), reason);
            // If this fails the records stay on disk, and expire again after a restart.
            let _ = self.disk.write(spilled.segment, &markers);
            spilled.markers = Some(markers);
        }
    }

    fn is_expired(&self, time: Timestamp, now: Timestamp) -> bool {
        Duration::try_from(now.duration_since(time))
            .is_ok_and(|age| age > self.limits.retry_timeout)
    }

    fn copy_of_oldest_buffer(&self) -> Option<(Segment, Vec<LogRecord>)> {
        let (segment, records) = self.oldest_buffer()?;
        let copies = records.into_iter().map(Arc::unwrap_or_clone);
        Some((segment, copies.collect()))
    }

    fn oldest_buffer(&self) -> Option<(Segment, Vec<Arc<LogRecord>>)> {
        let (mut records, mut bytes, mut time) = (Vec::new(), 0, None);
        for (arrival, record) in self.memory.iter().take(self.limits.buffer_records) {
            if bytes >= BUFFER_BYTES {
                break;
            }
            bytes += weight(record);
            records.push(Arc::clone(record));
            time = Some(*arrival);
        }
        Some((
            Segment {
                number: self.next_number,
                time: time?,
            },
            records,
        ))
    }

    fn pass(&mut self, count: usize) {
        self.memory_bytes -= self
            .memory
            .drain(..count)
            .map(|(_, own)| weight(&own))
            .sum::<usize>();
        self.passed += count as u64;
    }
}

fn markers(records: &[LogRecord], reason: &str) -> Vec<LogRecord> {
    let last: BTreeMap<_, _> = records
        .iter()
        .map(|own| (own.attempt, own.sequence))
        .collect();
    let entry = || LogEntry::Lost {
        reason: reason.to_owned(),
    };
    last.into_iter()
        .map(|(attempt, sequence)| LogRecord {
            attempt,
            sequence,
            entry: entry(),
        })
        .collect()
}

fn weight(record: &LogRecord) -> usize {
    RECORD_OVERHEAD
        + match &record.entry {
            LogEntry::Event(event) => event_weight(event),
            LogEntry::Statistic(statistic) => statistic_weight(statistic),
            LogEntry::Lost { .. } => 0,
        }
}

fn event_weight(event: &Event) -> usize {
    let names = [
        &event.source_name,
        &event.subcomponent_name,
        &event.package_path,
        &event.execution_path,
    ];
    let context = event.context.iter().map(|own| {
        let value = own.property_value.as_ref().map_or(0, String::len);
        RECORD_OVERHEAD + own.package_path.len() + own.source_name.len() + value
    });
    let names = names.into_iter().flatten().map(String::len);
    event.message.len() + names.chain(context).sum::<usize>()
}

fn statistic_weight(statistic: &Statistic) -> usize {
    let measure = match &statistic.measure {
        Measure::Executable { package_path, .. } => package_path.len(),
        Measure::Rows {
            path_id,
            path_name,
            source,
            destination,
            ..
        } => path_id.len() + path_name.len() + source.len() + destination.len(),
        Measure::Phase { component, .. } => component.len(),
    };
    statistic.name.len() + statistic.execution_path.len() + measure
}
