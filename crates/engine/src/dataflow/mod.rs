//! The Data Flow task.
//!
//! [`plan`] turns a pipeline into a graph of components without touching a file. To run it,
//! `scheduler` has each thread take a piece of a source and push it through the whole graph, so a
//! batch stays in one core's cache and no component needs a thread or a queue. Only what must keep
//! the rows' order, such as writing, waits for its turn. A component that keeps rows back is a
//! source in its turn, when `intake` says so.

mod batch;
mod codes;
mod component;
mod components;
mod context;
mod emitter;
mod error;
mod file_connection;
mod formula;
mod graph;
mod held;
mod intake;
mod lake_file;
mod mapping;
mod meter;
mod reference;
mod room;
mod row_files;
mod row_query;
mod scheduler;
mod schema;
mod server;
mod setting;
mod site;
mod spool;
mod supply;
mod triage;
mod workbook;

use model::MessageType;
use package::Pipeline;

use crate::flat_file::StagedFile;
use component::{Ending, Note, Opened, Reporter};
pub use context::{Failed, Message, PathFinder, PlanContext, RunContext};
use error::{Failure, Fault};
use graph::Graph;
use meter::{Meter, Phase};
pub use reference::Caches;
pub use room::Room;
pub use workbook::execute_on_workbook;

/// The subcomponent of the events that belong to no component.
const PIPELINE: &str = "SSIS.Pipeline";

/// A data flow that can run, any number of times.
pub struct Flow {
    graph: Graph,
}

/// Fails with everything that stands in the way, by component.
pub fn plan(pipeline: &Pipeline, context: &dyn PlanContext) -> Result<Flow, Vec<String>> {
    Graph::plan(pipeline, context).map(|graph| Flow { graph })
}

impl Flow {
    /// Whether an expression of the task may set this property, such as `[Output].[Header]`.
    pub fn can_set(&self, property: &str) -> bool {
        let mut nodes = self.graph.nodes.iter();
        nodes.any(|node| node.component.can_set(property))
    }

    /// As in SSIS, a file need not exist yet: an earlier task may write it.
    pub fn validate(&self, context: &dyn RunContext) -> Result<(), Failed> {
        announce(context, codes::VALIDATION_PHASE, "Validation");
        Meter::around(&self.graph, context, |meter| {
            let mut outcome = Ok(());
            for (node, planned) in self.graph.nodes.iter().enumerate() {
                let validate = || planned.component.validate(self.reporter(context, node));
                if let Err(fault) = meter.time(node, Phase::Validate, validate) {
                    outcome = Err(self.report(context, Failure { node, fault }));
                }
            }
            outcome
        })
    }

    /// No destination changes unless every row has gone through.
    pub fn run(&self, context: &dyn RunContext) -> Result<(), Failed> {
        Meter::around(&self.graph, context, |meter| self.try_run(context, meter))
            .map_err(|failure| self.report(context, failure))
    }

    fn try_run(&self, context: &dyn RunContext, meter: &Meter) -> Result<(), Failure> {
        announce(context, codes::PRE_EXECUTE_PHASE, "Pre-Execute");
        let nodes = self.graph.nodes.iter();
        let holders = nodes.filter(|node| node.component.holds_rows()).count();
        let room = Room::new(context.scratch(), self.graph.batch_rows).part(holders);
        let mut opened = Vec::new();
        for (node, planned) in self.graph.nodes.iter().enumerate() {
            let reporter = self.reporter(context, node);
            let open = || planned.component.open_in(reporter, &room);
            let component = meter.time(node, Phase::PreExecute, open);
            opened.push(component.map_err(|fault| Failure { node, fault })?);
        }
        announce(context, codes::EXECUTE_PHASE, "Execute");
        let name = PIPELINE;
        let progress = meter.progress(Reporter { context, name });
        let outcome = scheduler::run(&self.graph, &opened, meter, &room.stop, progress);
        meter.report_rows(&self.graph, context);
        outcome?;
        announce(context, codes::POST_EXECUTE_PHASE, "Post Execute");
        self.conclude(context, meter, opened)
    }

    fn conclude(
        &self,
        context: &dyn RunContext,
        meter: &Meter,
        opened: Vec<Opened<'_>>,
    ) -> Result<(), Failure> {
        let mut endings = Vec::new();
        for (node, component) in opened.into_iter().enumerate() {
            let ending = meter.time(node, Phase::PostExecute, || component.finish(context));
            endings.push(ending.map_err(|fault| Failure { node, fault })?);
        }
        workbook::stage_edits(&mut endings)?;
        // Before the files, since a rerun replaces a blob but would repeat an append.
        for (node, ending) in endings.iter_mut().enumerate() {
            if let Some(upload) = ending.upload.take() {
                let address = upload.address();
                upload.commit().map_err(|cause| Failure {
                    node,
                    fault: Fault::writing(address.as_ref(), cause.into()),
                })?;
            }
        }
        let file_of = |(node, ending): (usize, &mut Ending)| Some((node, ending.file.take()?));
        let files = endings.iter_mut().enumerate().filter_map(file_of);
        let (nodes, mut files): (Vec<_>, Vec<_>) = files.unzip();
        StagedFile::publish_all(&mut files).map_err(|(index, source)| Failure {
            node: nodes[index],
            fault: Fault::writing(files[index].target(), source),
        })?;
        for (node, ending) in endings.into_iter().enumerate() {
            for note in ending.notes {
                // Scripts look for a destination's count among the pipeline's own events.
                let name = match note.code {
                    Some(codes::ROWS_WRITTEN) => PIPELINE,
                    _ => &self.graph.nodes[node].name,
                };
                Reporter { context, name }.report(note);
            }
        }
        Ok(())
    }

    fn report(&self, context: &dyn RunContext, failure: Failure) -> Failed {
        self.reporter(context, failure.node).report(Note {
            message_type: MessageType::Error,
            code: failure.fault.code(),
            text: failure.fault.to_string(),
        });
        Failed
    }

    fn reporter<'a>(&'a self, context: &'a dyn RunContext, node: usize) -> Reporter<'a> {
        let name = &self.graph.nodes[node].name;
        Reporter { context, name }
    }
}

fn announce(context: &dyn RunContext, code: i32, phase: &str) {
    let name = PIPELINE;
    let text = format!("{phase} phase is beginning.");
    Reporter { context, name }.report(Note::information(Some(code), text));
}
