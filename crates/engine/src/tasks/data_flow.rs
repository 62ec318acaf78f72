//! The Data Flow task, as the control flow sees it.

use std::path::PathBuf;

use expression::Scalar;
use jiff::Timestamp;
use model::Value;
use model::executor::{LoggingLevel, Scratch};
use model::statistic::Measure;
use package::{ConnectionManager, Executable, Pipeline};

use super::Work;
use crate::dataflow::{self, Failed, Flow, Message, RunContext};
use crate::paths;
use crate::plan::Site;
use crate::run::{Frame, Transaction};
use crate::variables::{Datum, Origin, Target};

const UNUSABLE_SECRET_PATH: &str = "cannot use the file's path, which is not shown because it may \
    hold a sensitive override; it must be absolute or covered by PathMap, and have no quotes";

pub fn plan(executable: &Executable, site: &mut Site<'_>) -> Option<Box<dyn Work>> {
    if executable.data.is_some() {
        site.refuse("its ObjectData is not a pipeline");
    }
    let empty = Pipeline::default();
    let flow = dataflow::plan(executable.pipeline.as_ref().unwrap_or(&empty), site);
    let flow = flow.map_err(|reasons| site.refuse_all(reasons)).ok()?;
    Some(Box::new(flow))
}

impl Work for Flow {
    fn can_set(&self, property: &str) -> bool {
        Flow::can_set(self, property)
    }

    fn validate(&self, frame: &Frame<'_>) -> Result<(), Failed> {
        Flow::validate(self, frame)
    }

    fn run(&self, frame: &Frame<'_>) -> Result<(), Failed> {
        Flow::run(self, frame)
    }
}

impl RunContext for Frame<'_> {
    fn variable(&self, slot: usize) -> Result<Scalar, String> {
        self.run.store.get(slot).map_err(|error| error.to_string())
    }

    fn set_variable(&self, slot: usize, value: Value) -> Result<(), String> {
        self.announce_change(self.run.store.set(slot, value));
        Ok(())
    }

    fn read(&self, origin: Origin) -> Result<Datum, String> {
        let datum = self.run.store.read(origin);
        datum.map_err(|error| error.to_string())
    }

    fn write(&self, target: Target, datum: Datum) -> Result<(), String> {
        let change = self.run.store.write(target, datum);
        self.announce_change(change.map_err(|error| error.to_string())?);
        Ok(())
    }

    fn transaction(&self) -> Option<&Transaction> {
        self.transaction.as_deref()
    }

    fn connection(&self, slot: usize) -> Result<ConnectionManager, String> {
        self.run.plan.connections.current(slot, &self.run.store)
    }

    fn local_path(&self, written: &str) -> Result<PathBuf, String> {
        let path = paths::local_path(&self.run.request.path_map, written);
        if !self.run.plan.has_secret_paths {
            return path.map_err(|error| error.to_string());
        }
        let usable = path
            .ok()
            .filter(|path| !path.to_string_lossy().contains('"'));
        usable.ok_or_else(|| UNUSABLE_SECRET_PATH.to_owned())
    }

    fn path_map(&self) -> &[(String, PathBuf)] {
        &self.run.request.path_map
    }

    fn property(&self, name: &str) -> Result<Option<String>, String> {
        Ok(Frame::property(self, name)?.map(|value| value.to_string()))
    }

    fn sessions(&self) -> &crate::sql::Sessions {
        &self.run.sessions
    }

    fn caches(&self) -> &dataflow::Caches {
        &self.run.caches
    }

    fn path_finder(&self) -> dataflow::PathFinder {
        let map = self.run.request.path_map.clone();
        Box::new(move |written| paths::local_path(&map, written).ok())
    }

    fn spares(&self) -> Option<std::sync::Arc<crate::flat_file::Spares>> {
        self.spares_of_loops().next().cloned()
    }

    fn scratch(&self) -> &Scratch {
        &self.run.request.scratch
    }

    fn report(&self, message: Message) {
        self.raise(model::Event {
            subcomponent_name: Some(message.subcomponent),
            message_code: message.code,
            ..self.event(message.message_type, &message.text)
        });
    }

    fn only_validates(&self) -> bool {
        self.run.request.manner.validation.is_some()
    }

    fn logging_level(&self) -> LoggingLevel {
        self.run.request.manner.logging_level
    }

    fn measure(&self, start: Timestamp, end: Timestamp, measure: Measure) {
        Frame::measure(self, start, end, measure);
    }
}
