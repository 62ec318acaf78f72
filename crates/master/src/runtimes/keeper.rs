//! The loop around one runtime's [`Machine`].

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use model::api::{Runtime, RuntimeState};
use model::node::runtime_tag;
use model::{AgentId, with_causes};
use operations::{Error, RuntimeError, Scheduler, blocking};
use tokio::sync::{Mutex, MutexGuard, Notify};
use tokio::time::sleep;

use super::Shell;
use super::machine::{Machine, Plan, Record, Supply};
use super::supplier::Supplier;
use crate::dispatcher::Census;

/// Between looks at nodes that are coming or going. The longer they take, the longer the pause.
const SHORTEST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub struct Keeper {
    pub name: String,
    shell: Arc<Shell>,
    /// Never held during a call to the provider, which may be slow.
    core: Mutex<Core>,
    wake: Notify,
}

pub struct Core {
    pub machine: Machine,
    /// `None` while it is in doubt, as when a caller goes away in the middle of a write.
    pub stored: Option<Record>,
    supply: Supply,
    problem: Option<String>,
    pub is_deleted: bool,
}

impl Keeper {
    pub fn new(shell: &Arc<Shell>, machine: Machine, is_stored: bool) -> Arc<Self> {
        Arc::new(Self {
            name: machine.record.name.clone(),
            shell: Arc::clone(shell),
            core: Mutex::new(Core {
                stored: is_stored.then(|| machine.record.clone()),
                machine,
                supply: Supply::Unknown,
                problem: None,
                is_deleted: false,
            }),
            wake: Notify::new(),
        })
    }

    pub async fn lock(&self) -> Result<MutexGuard<'_, Core>, Error> {
        let core = self.core.lock().await;
        match core.is_deleted {
            true => Err(RuntimeError::Unknown(self.name.clone()).into()),
            false => Ok(core),
        }
    }

    pub async fn describe(&self) -> Result<Runtime, Error> {
        let core = self.lock().await?;
        let census = self.census().await?;
        Ok(core
            .machine
            .describe(&census, core.problem.clone(), Timestamp::now()))
    }

    /// On return the change is stored, and the workers are enabled or disabled to match.
    pub async fn change(
        &self,
        change: impl FnOnce(&mut Machine) -> Result<(), RuntimeError>,
    ) -> Result<(), Error> {
        let mut core = self.lock().await?;
        let mut machine = core.machine.clone();
        change(&mut machine)?;
        self.store(&mut core, machine).await?;
        self.wake.notify_one();
        self.steer(&mut core).await.map(drop)
    }

    /// Ends when the runtime is deleted.
    pub async fn run(self: Arc<Self>) {
        let mut arrivals = self.shell.writer.runtime_work.subscribe();
        let (mut supplier, mut unsettled_since) = (None, None);
        loop {
            let is_settled = match self.shell.writer.is_serving() {
                true => self.round(&mut supplier).await,
                false => Ok(true),
            };
            let is_settled = match is_settled {
                Err(Error::Runtime(RuntimeError::Unknown(_))) => return,
                outcome => outcome.unwrap_or_else(|error| {
                    tracing::warn!("runtime {}: {}", self.name, with_causes(&error));
                    true
                }),
            };
            unsettled_since = (!is_settled).then(|| unsettled_since.unwrap_or_else(Instant::now));
            let pause = unsettled_since.map_or(LONGEST_PAUSE, |since| since.elapsed() / 8);
            tokio::select! {
                () = sleep(pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE)) => {}
                () = self.wake.notified() => unsettled_since = None,
                _ = arrivals.changed() => {}
            }
        }
    }

    pub async fn census(&self) -> Result<Census, Error> {
        let tag = runtime_tag(&self.name);
        let count = self.shell.writer.run(move |turn| {
            // What has just been queued may be about to start.
            turn.store_decisions()?;
            Ok(turn.dispatcher.census(&tag))
        });
        Ok(count.await?)
    }

    /// One that has been given work meanwhile stays.
    pub async fn forget(&self, agent: AgentId) -> Result<(), Error> {
        let credentials = Arc::clone(&self.shell.credentials);
        let deleted = self.shell.writer.delete_worker(agent, credentials);
        deleted.await.map(drop)
    }

    /// `machine` takes effect only once its record is durable.
    pub async fn store(&self, core: &mut Core, machine: Machine) -> Result<(), Error> {
        let record = &machine.record;
        if core.stored.as_ref() != Some(record) {
            let (shell, copy) = (Arc::clone(&self.shell), record.clone());
            let old = core.stored.take();
            blocking(move || shell.store.save(&copy.name, &copy)).await??;
            core.stored = Some(record.clone());
            if old.is_some_and(|old| old.state != record.state) {
                let (name, state, cause) = (&self.name, record.state, record.changed_by());
                tracing::info!("runtime {name} is {state}, because of {cause}");
            }
        }
        core.machine = machine;
        Ok(())
    }

    /// Says whether all is as it should be.
    async fn round(&self, supplier: &mut Option<Supplier>) -> Result<bool, Error> {
        let mut core = self.lock().await?;
        let (census, plan) = self.steer(&mut core).await?;
        let Record {
            definition, state, ..
        } = core.machine.record.clone();
        let is_ready =
            |number| (census.members.iter()).any(|own| own.is_ready && own.number == Some(number));
        let ready = Vec::from_iter((0..plan.nodes).map(is_ready));
        let is_supplied = core.supply == Supply::Nodes(plan.nodes) && !ready.contains(&false);
        if is_supplied || state == RuntimeState::Stopped {
            core.problem = None;
        }
        if state == RuntimeState::Stopped {
            return Ok(true);
        }
        supplier.take_if(|own| !own.definition.has_same_nodes(&definition));
        let supplier = match supplier {
            Some(supplier) => supplier,
            None => match self.shell.providers.open(&self.name, &definition) {
                Ok(provider) => supplier.insert(Supplier::new(&self.name, definition, provider)),
                Err(error) => {
                    self.fail(&mut core, &error);
                    return Ok(true);
                }
            },
        };
        if !supplier.is_due(&ready, is_supplied) {
            return Ok(is_supplied && state == RuntimeState::Started && plan.disable.is_empty());
        }
        // A stop that comes during the call must not trust the answer before it.
        core.supply = Supply::Unknown;
        drop(core);
        let supplied = supplier.supply(&self.shell, ready).await;
        let mut core = self.lock().await?;
        match supplied {
            Ok(count) => core.supply = Supply::Nodes(count),
            Err(error) => self.fail(&mut core, &error),
        }
        Ok(false)
    }

    fn fail(&self, core: &mut Core, error: &dyn std::error::Error) {
        let problem = with_causes(error);
        if core.problem.as_ref() != Some(&problem) {
            tracing::error!("runtime {}: {problem}", self.name);
        }
        (core.supply, core.problem) = (Supply::Failed, Some(problem));
    }

    async fn steer(&self, core: &mut Core) -> Result<(Census, Plan), Error> {
        let census = self.census().await?;
        let mut machine = core.machine.clone();
        let plan = machine.step(&census, core.supply, host::now(), Timestamp::now());
        self.store(core, machine.clone()).await?;
        for &agent in &plan.forget {
            self.forget(agent).await?;
        }
        if [&plan.enable, &plan.disable, &plan.interrupt]
            .iter()
            .any(|own| !own.is_empty())
        {
            let (plan, caller) = (plan.clone(), machine.record.changed_by().to_owned());
            let carry_out = self.shell.writer.run(move |turn| {
                for (agents, enabled) in [(plan.enable, true), (plan.disable, false)] {
                    for agent in agents {
                        turn.dispatcher.set_enabled(agent, enabled);
                    }
                }
                for agent in plan.interrupt {
                    turn.dispatcher.stop_all_on(agent, &caller);
                }
                Ok(())
            });
            carry_out.await?;
        }
        machine.opened(&plan.enable);
        self.store(core, machine).await?;
        Ok((census, plan))
    }
}
