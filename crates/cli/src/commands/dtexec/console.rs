//! Events as DTExec prints them, and on a terminal one line that shows what is going on.

use std::convert::Infallible;
use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use dtexec::console::{self, Runner};
use dtexec::{Exit, Options, Setting};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use model::{Event, MessageType};

use super::Refusal;
use crate::{output, status_line};

/// A run that is over by then shows no line.
const FIRST_DRAWING: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(200);

/// A failure to print is passed over: the exit code must be the package's even if nobody reads.
#[derive(Clone)]
pub struct Console(Arc<Shared>);

struct Shared {
    options: Options,
    runner: Runner,
    secrets: Vec<String>,
    zone: TimeZone,
    started: Timestamp,
    is_terminal: bool,
    status: Mutex<Status>,
}

#[derive(Default)]
struct Status {
    text: String,
    has_ended: bool,
}

impl Console {
    pub fn begin(options: Options) -> Self {
        let (started, zone) = (Timestamp::now(), TimeZone::system());
        let version = env!("CARGO_PKG_VERSION");
        let beginning = console::beginning(started, &zone);
        drop(output::print(format_args!(
            "scaleout dtexec\nVersion {version}\n\n{beginning}"
        )));
        let of_settings = options.settings.iter().flat_map(|setting| match setting {
            Setting::Set(own) => model::secrets(&own.value, own.sensitive),
            Setting::ConfigFile(_) => Vec::new(),
        });
        let mut secrets: Vec<_> = of_settings.filter(|secret| !secret.is_empty()).collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self(Arc::new(Shared {
            options,
            runner: Runner {
                computer: host::machine_name(),
                operator: host::user_name(),
            },
            secrets,
            zone,
            started,
            is_terminal: io::stderr().is_terminal(),
            status: Mutex::default(),
        }))
    }

    pub fn options(&self) -> &Options {
        &self.0.options
    }

    pub fn event(&self, mut event: Event) {
        let Shared {
            options,
            runner,
            secrets,
            zone,
            is_terminal,
            ..
        } = &*self.0;
        for secret in secrets {
            event.message = event.message.replace(secret, "***");
        }
        let is_progress = event.message_type == MessageType::Progress;
        if is_progress || event.message_type == MessageType::PreExecute {
            let source = event.source_name.as_deref().unwrap_or_default();
            // The name comes last, since a narrow terminal cuts the end off.
            self.status().text = match is_progress {
                true => format!("{}  {source}", event.text()),
                false => source.to_owned(),
            };
        }
        let has_own_line = is_progress && *is_terminal && io::stdout().is_terminal();
        if options.reports(&event) && !has_own_line {
            console::block(&event, zone).inspect(|block| self.say(block));
        }
        if let Some(log) = options.console_log.as_ref().filter(|log| log.shows(&event)) {
            self.say(&console::log_entry(&event, log, runner, zone));
        }
    }

    pub fn say(&self, text: &str) {
        let status = self.status();
        if !status.has_ended {
            drop(output::print(text));
        }
    }

    pub async fn show_progress(&self) -> Infallible {
        if !self.0.is_terminal {
            return std::future::pending().await;
        }
        tokio::time::sleep(FIRST_DRAWING).await;
        loop {
            self.draw();
            tokio::time::sleep(REDRAW).await;
        }
    }

    /// Under the lock, so that it does not come between the line's erasure and an event's block.
    fn draw(&self) {
        let status = self.status();
        let elapsed = output::span(self.0.started, Timestamp::now());
        status_line::draw(&format!("{elapsed}  {}", status.text));
    }

    pub fn end(&self, outcome: Result<Exit, Refusal>) -> Exit {
        let mut status = self.status();
        status.has_ended = true;
        let exit = outcome.unwrap_or_else(Refusal::tell);
        let ending = console::ending(exit, self.0.started, Timestamp::now(), &self.0.zone);
        drop(output::print(ending));
        exit
    }

    fn status(&self) -> MutexGuard<'_, Status> {
        host::lock(&self.0.status)
    }
}
