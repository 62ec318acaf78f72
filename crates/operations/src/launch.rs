//! Creating and starting executions and validations.

use std::collections::BTreeSet;

use catalog::{Idempotency, NewExecution, Purpose, Repeat};
use model::admin::ObjectPath;
use model::api::{Execution, StartRequest};
use model::{ExecutionId, Role};
use serde_json::json;

use crate::edits::check_override;
use crate::error::in_range;
use crate::{Caller, Error, Operations, Scheduler, parameters, workers};

const MOST_RETRIES: usize = 1000;

/// What T-SQL's `create_execution` can say beyond a [`StartRequest`].
#[derive(Clone, Copy, Default)]
pub struct Creation {
    pub in_scale_out: bool,
    pub use_32_bit: bool,
    /// Its workers will be added one by one.
    pub awaits_workers: bool,
}

impl<S: Scheduler> Operations<S> {
    /// Creates an execution and queues it, in one commit.
    pub async fn start(
        &self,
        caller: &Caller,
        request: StartRequest,
        key: Option<String>,
    ) -> Result<ExecutionId, Error> {
        caller.require_in(Role::Operator, &request.folder)?;
        let idempotency = key
            .map(|key| idempotency(key, &json!(request)))
            .transpose()?;
        let first_time = async {
            let new = NewExecution {
                idempotency: idempotency.clone(),
                ..self.new_execution(caller, Purpose::Run, &request)?
            };
            self.create_and_start(caller, new, request.retries).await
        };
        // The writer knows a repeat by itself. But one must succeed even if the project has changed
        // since, or the queue is full.
        match first_time.await {
            Err(error) if !matches!(error, Error::Catalog(_)) => {
                let repeat = self.repeat_of(idempotency.as_ref())?;
                self.accept(caller, repeat.ok_or(error)?)
            }
            settled => settled,
        }
    }

    /// Leaves it unstarted, so that its values can be [edited](Self::edit). The request's retries
    /// are not used.
    pub async fn create(
        &self,
        caller: &Caller,
        request: &StartRequest,
        creation: Creation,
    ) -> Result<ExecutionId, Error> {
        caller.require_in(Role::Operator, &request.folder)?;
        let Creation {
            in_scale_out,
            use_32_bit,
            awaits_workers,
        } = creation;
        let mut new = NewExecution {
            in_scale_out,
            use_32_bit: use_32_bit || request.use_32_bit,
            ..self.new_execution(caller, Purpose::Run, request)?
        };
        new.chosen_workers = new.chosen_workers.or(awaits_workers.then(Vec::new));
        self.scheduler.create(new).await
    }

    pub async fn start_created(
        &self,
        caller: &Caller,
        execution: ExecutionId,
        retries: u32,
    ) -> Result<(), Error> {
        self.require_on(caller, Role::Operator, execution)?;
        in_range("retries", retries as usize, 0, MOST_RETRIES)?;
        self.scheduler.start(execution, retries).await
    }

    /// Has a worker validate the package, or with an empty name every package, and run nothing.
    /// A validation is followed as an execution is.
    pub async fn validate(
        &self,
        caller: &Caller,
        request: &StartRequest,
    ) -> Result<ExecutionId, Error> {
        caller.require_in(Role::Operator, &request.folder)?;
        self.create_and_start(
            caller,
            self.new_execution(caller, Purpose::Validate, request)?,
            request.retries,
        )
        .await
    }

    /// Starts a new execution with the same project version, values, retries and workers.
    pub async fn rerun(
        &self,
        caller: &Caller,
        execution: ExecutionId,
        key: Option<String>,
    ) -> Result<ExecutionId, Error> {
        self.require_on(caller, Role::Operator, execution)?;
        let idempotency = key
            .map(|key| idempotency(key, &json!(execution)))
            .transpose()?;
        if let Some(repeat) = self.repeat_of(idempotency.as_ref())? {
            return self.accept(caller, repeat);
        }
        let Execution {
            status,
            folder,
            project: name,
            version,
            package,
            retries,
            ..
        } = self.execution(caller, execution)?.execution;
        if !status.is_final() {
            return Err(Error::NotEnded { execution, status });
        }
        // Its project may since have moved to a folder that this caller may not use.
        if !caller.folders.is_empty() {
            let versions = self.versions(caller, ObjectPath { folder, name }).await?;
            let found = versions.iter().find(|own| own.version == version);
            found.ok_or(catalog::Rejection::NoVersion(version))?;
        }
        let new = NewExecution::new(Purpose::Rerun(execution), version, &package, &caller.name);
        self.create_and_start(caller, NewExecution { idempotency, ..new }, retries)
            .await
    }

    fn repeat_of(&self, idempotency: Option<&Idempotency>) -> Result<Option<Repeat>, Error> {
        Ok(idempotency.map_or(Ok(None), |own| self.catalog.repeat_of(own))?)
    }

    async fn create_and_start(
        &self,
        caller: &Caller,
        new: NewExecution,
        retries: u32,
    ) -> Result<ExecutionId, Error> {
        in_range("retries", retries as usize, 0, MOST_RETRIES)?;
        self.accept(caller, self.scheduler.create_and_start(new, retries).await?)
    }

    /// Keys are shared by all callers, so a clash may be with an execution that this one may not see.
    fn accept(&self, caller: &Caller, repeat: Repeat) -> Result<ExecutionId, Error> {
        if repeat.same_request {
            return Ok(repeat.execution);
        }
        Err(
            match self.require_on(caller, Role::Reader, repeat.execution) {
                Ok(()) => Error::KeyReused(repeat.execution),
                Err(Error::Rejected(_)) => Error::KeyReusedElsewhere,
                Err(error) => error,
            },
        )
    }

    fn new_execution(
        &self,
        caller: &Caller,
        purpose: Purpose,
        request: &StartRequest,
    ) -> Result<NewExecution, Error> {
        let StartRequest {
            folder,
            project,
            package,
            ..
        } = request;
        let found = self.current_project(&ObjectPath {
            folder: folder.clone(),
            name: project.clone(),
        })?;
        let packages = &found.outline.packages;
        let named = |name: &str| {
            packages
                .iter()
                .find(|own| package::same_name(&own.name, name))
        };
        let (name, declared) = match named(package).or_else(|| named(&format!("{package}.dtsx"))) {
            Some(outline) => (outline.name.as_str(), outline.parameters.as_slice()),
            None if purpose == Purpose::Validate && package.is_empty() => Default::default(),
            None => {
                let known = packages.iter().map(|own| own.name.clone()).collect();
                return Err(Error::NoPackage {
                    project: project.clone(),
                    package: package.clone(),
                    known,
                });
            }
        };
        let mut new = NewExecution::new(purpose, found.version, name, &caller.name);
        new.values = parameters::bind(&found.outline.parameters, declared, &request.parameters)?;
        if !request.options.is_empty() {
            new.values
                .extend(parameters::bind_options(&request.options)?);
        }
        self.check_runtime_option(&new.values)?;
        request.overrides.iter().try_for_each(check_override)?;
        new.overrides.clone_from(&request.overrides);
        new.environment.clone_from(&request.environment);
        new.use_32_bit = request.use_32_bit;
        if !request.workers.is_empty() {
            let chosen = workers::find_all(&*self.catalog, &request.workers)?;
            let chosen = BTreeSet::from_iter(chosen.iter().map(|own| own.id));
            new.chosen_workers = Some(chosen.into_iter().collect());
        }
        Ok(new)
    }
}

fn idempotency(key: String, request: &serde_json::Value) -> Result<Idempotency, Error> {
    in_range("the length of an idempotency key", key.len(), 1, 255)?;
    Ok(Idempotency {
        key,
        request: request.to_string().into_bytes(),
    })
}
