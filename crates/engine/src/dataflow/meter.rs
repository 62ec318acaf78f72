//! The time that components take and the rows that paths carry, where the logging level asks.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use host::lock;
use jiff::{SignedDuration, Timestamp};
use model::MessageType;
use model::statistic::Measure;

use super::RunContext;
use super::component::{Note, Reporter};
use super::graph::{End, Graph};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// With SSIS's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Validate,
    PreExecute,
    PrimeOutput,
    ProcessInput,
    PostExecute,
}

/// Each part is absent when it is not wanted, and then no clock is read and no lock is taken.
pub struct Meter {
    /// By component.
    phases: Option<Mutex<BTreeMap<(Phase, usize), Span>>>,
    /// By the component and the input that a path leads to.
    rows: Option<Mutex<BTreeMap<(usize, usize), i64>>>,
    /// By all the sources. It is always counted.
    rows_read: AtomicUsize,
}

/// All the calls of one phase.
struct Span {
    start: Timestamp,
    end: Timestamp,
    busy: SignedDuration,
}

impl Meter {
    /// Reports what `work` has measured, whether or not it fails.
    pub fn around<T>(graph: &Graph, context: &dyn RunContext, work: impl FnOnce(&Self) -> T) -> T {
        let level = context.logging_level();
        let meter = Self {
            phases: level.measures_phases().then(Mutex::default),
            rows: level.measures_rows().then(Mutex::default),
            rows_read: AtomicUsize::new(0),
        };
        let outcome = work(&meter);
        meter.report_phases(graph, context);
        outcome
    }

    pub fn time<T>(&self, node: usize, phase: Phase, work: impl FnOnce() -> T) -> T {
        let Some(phases) = &self.phases else {
            return work();
        };
        let start = Timestamp::now();
        let outcome = work();
        let end = Timestamp::now().max(start);
        let busy = SignedDuration::ZERO;
        let mut phases = lock(phases);
        let span = phases
            .entry((phase, node))
            .or_insert(Span { start, end, busy });
        span.start = span.start.min(start);
        span.end = span.end.max(end);
        span.busy += end.duration_since(start);
        outcome
    }

    pub fn count(&self, target: End, rows: usize) {
        if let Some(counts) = &self.rows {
            *lock(counts).entry((target.node, target.index)).or_default() += rows as i64;
        }
    }

    pub fn count_read(&self, rows: usize) {
        self.rows_read.fetch_add(rows, Relaxed);
    }

    /// To be called often. It tells of the rows read so far, now and then.
    pub fn progress(&self, reporter: Reporter<'_>) -> impl FnMut() {
        let mut last = Instant::now();
        move || {
            if last.elapsed() >= PROGRESS_INTERVAL {
                last = Instant::now();
                reporter.report(Note {
                    message_type: MessageType::Progress,
                    code: None,
                    text: format!("{} rows read.", self.rows_read.load(Relaxed)),
                });
            }
        }
    }

    pub fn report_rows(&self, graph: &Graph, context: &dyn RunContext) {
        let Some(counts) = self.rows.as_ref().map(lock) else {
            return;
        };
        let now = Timestamp::now();
        for node in &graph.nodes {
            for (target, names) in node.targets.iter().zip(&node.outputs) {
                let Some(target) = target else { continue };
                let rows = counts.get(&(target.node, target.index));
                let measure = Measure::Rows {
                    path_id: format!("Paths[{}.{}]", node.name, names.output),
                    path_name: names.path.clone(),
                    source: node.name.clone(),
                    destination: graph.nodes[target.node].name.clone(),
                    rows: rows.copied().unwrap_or(0),
                };
                context.measure(now, now, measure);
            }
        }
    }

    /// Reports add up a component's phases to find its active time, so a phase of many calls is
    /// given as long as they were together. Calls on several cores may add up to more than passed.
    fn report_phases(&self, graph: &Graph, context: &dyn RunContext) {
        let Some(phases) = self.phases.as_ref().map(lock) else {
            return;
        };
        for (&(phase, node), span) in phases.iter() {
            let end = span.start.checked_add(span.busy).unwrap_or(span.end);
            let measure = Measure::Phase {
                component: graph.nodes[node].name.clone(),
                phase: format!("{phase:?}"),
            };
            context.measure(span.start, end.min(span.end), measure);
        }
    }
}
