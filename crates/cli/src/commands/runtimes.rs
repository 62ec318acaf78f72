use std::time::Instant;

use client::Api;
use model::api::RuntimeState::{self, Started, Starting, Stopped, Stopping};
use model::api::{NodeProvider, Runtime, RuntimeDefinition};

use crate::arguments::{Format, Provider, RuntimeAction, RuntimeChange, RuntimeWait, Runtimes};
use crate::follow::pause_in_wait;
use crate::output::{or_dash, yes_or_no};
use crate::{Error, Verdict, output};

pub async fn runtimes(api: &Api, Runtimes { action, format }: Runtimes) -> Verdict {
    let (runtime, is_done) = match action.unwrap_or(RuntimeAction::List) {
        RuntimeAction::List => return list(api.runtimes().await?, format),
        RuntimeAction::Show { name } => return show(api.runtime(&name).await?, format),
        RuntimeAction::Delete { name } => {
            api.delete_runtime(&name).await?;
            return Ok(true);
        }
        RuntimeAction::Create(change) => {
            let (name, definition) = changed(RuntimeDefinition::default(), change);
            let is_other = |own: &Runtime| {
                own.name.eq_ignore_ascii_case(&name) && own.definition != definition
            };
            if api.runtimes().await?.iter().any(is_other) {
                return Err(Error::RuntimeExists(name));
            }
            (api.define_runtime(&name, &definition).await?, true)
        }
        RuntimeAction::Set(change) => {
            let (name, definition) = changed(api.runtime(&change.name).await?.definition, change);
            (api.define_runtime(&name, &definition).await?, true)
        }
        RuntimeAction::Start { name, wait } => {
            attend(
                api,
                api.start_runtime(&name).await?,
                [Starting, Started],
                wait,
            )
            .await?
        }
        RuntimeAction::Stop { name, force, wait } => {
            attend(
                api,
                api.stop_runtime(&name, force).await?,
                [Stopping, Stopped],
                wait,
            )
            .await?
        }
    };
    match format.json {
        true => output::json(&runtime)?,
        false => output::print(format_args!(
            "Runtime {} is {}.",
            runtime.name, runtime.state
        ))?,
    }
    Ok(is_done)
}

/// Says whether it got as far as was asked.
async fn attend(
    api: &Api,
    mut runtime: Runtime,
    [on_its_way, goal]: [RuntimeState; 2],
    wait: RuntimeWait,
) -> Result<(Runtime, bool), Error> {
    let (began, mut said) = (Instant::now(), None);
    while !wait.no_wait
        && runtime.state == on_its_way
        && wait.timeout.is_none_or(|most| began.elapsed() < most)
    {
        let delay = delay(&runtime);
        if delay != said {
            delay.iter().for_each(output::remark);
            said = delay;
        }
        pause_in_wait(began).await;
        runtime = match api.runtime(&runtime.name).await {
            // The order outlives a restart of the master.
            Err(error) if error.is_passing() => Runtime {
                problem: Some(error.to_string()),
                ..runtime
            },
            answer => answer?,
        };
    }
    let is_done = wait.no_wait || runtime.state == goal;
    Ok((runtime, is_done))
}

/// What keeps a runtime from its goal, other than nodes that are on their way.
fn delay(runtime: &Runtime) -> Option<String> {
    if let Some(problem) = &runtime.problem {
        return Some(format!("Still trying: {problem}"));
    }
    let running: usize = runtime.nodes.iter().map(|node| node.running).sum();
    if runtime.state == Stopping && running > 0 {
        return Some(format!("Waiting for {running} execution(s) to finish."));
    }
    if runtime.state != Starting || runtime.definition.provider != NodeProvider::Hosts {
        return None;
    }
    let hosts = Vec::from_iter(runtime.nodes.iter().map(|node| node.name.as_str()));
    let tag = model::node::runtime_tag(&runtime.name);
    Some(match hosts.is_empty() {
        true => format!(
            "Waiting for a host: no worker has the tag {tag}. Give it to one with `scaleout workers set WORKER --tags {tag}`."
        ),
        false => format!(
            "Waiting for one of its hosts to be online and enabled: {}.",
            hosts.join(", ")
        ),
    })
}

fn changed(old: RuntimeDefinition, change: RuntimeChange) -> (String, RuntimeDefinition) {
    let provider = change.provider.map_or(old.provider, |own| match own {
        Provider::Local => NodeProvider::Local,
        Provider::Kubernetes => NodeProvider::Kubernetes,
        Provider::Hosts => NodeProvider::Hosts,
    });
    let number = |given: Option<u32>, old| given.or(old).filter(|&own| own > 0);
    let cron = |given: Option<String>, old| given.or(old).filter(|own| !own.trim().is_empty());
    let definition = RuntimeDefinition {
        description: change.description.unwrap_or(old.description),
        provider,
        workload: (change.workload).or(old.workload.filter(|_| provider == old.provider)),
        nodes: change.nodes.unwrap_or(old.nodes),
        max_nodes: number(change.max_nodes, old.max_nodes),
        executions_per_node: change
            .executions_per_node
            .unwrap_or(old.executions_per_node),
        start_on_demand: change.start_on_demand.unwrap_or(old.start_on_demand),
        idle_seconds: number(change.idle, old.idle_seconds),
        start_schedule: cron(change.start_schedule, old.start_schedule),
        stop_schedule: cron(change.stop_schedule, old.stop_schedule),
        time_zone: change.time_zone.unwrap_or(old.time_zone),
        time_to_live_seconds: change.time_to_live.unwrap_or(old.time_to_live_seconds),
        core_count: number(change.core_count, old.core_count),
    };
    (change.name, definition)
}

fn list(runtimes: Vec<Runtime>, format: Format) -> Verdict {
    let headings = [
        "NAME",
        "STATE",
        "ONLINE",
        "RUNNING",
        "WAITING",
        "NODE-HOURS",
        "NEXT START",
        "NEXT STOP",
        "PROBLEM",
    ];
    output::list(format, runtimes, headings, |own| {
        let nodes = own.nodes.iter();
        [
            own.name,
            own.state.to_string(),
            nodes.clone().filter(|node| node.online).count().to_string(),
            nodes.map(|node| node.running).sum::<usize>().to_string(),
            own.waiting.to_string(),
            format!("{:.2}", own.node_hours),
            or_dash(own.next_start.map(output::time)),
            or_dash(own.next_stop.map(output::time)),
            own.problem.unwrap_or_default(),
        ]
    })?;
    Ok(true)
}

fn show(runtime: Runtime, format: Format) -> Verdict {
    if format.json {
        output::json(&runtime)?;
        return Ok(true);
    }
    list(vec![runtime.clone()], format)?;
    let (time, cause) = (output::time(runtime.changed_time), runtime.changed_by);
    output::print(format_args!(
        "\nIts state last changed at {time}, because of {cause}.\n"
    ))?;
    let definition = serde_json::json!(runtime.definition);
    let given = definition
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null());
    let text = |value: &serde_json::Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    output::table(
        ["SETTING", "VALUE"],
        given.map(|(name, value)| [name.clone(), text(value)]),
    )?;
    output::print("")?;
    output::list(
        format,
        runtime.nodes,
        ["NODE", "ENABLED", "ONLINE", "RUNNING"],
        |node| {
            [
                node.name,
                yes_or_no(node.enabled),
                yes_or_no(node.online),
                node.running.to_string(),
            ]
        },
    )?;
    Ok(true)
}
