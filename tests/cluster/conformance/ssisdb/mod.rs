//! What only SSISDB asks of a master.

mod attaching;
mod import;
mod outages;
mod refusals;
mod runtimes;
mod standby;
mod sweeps;
mod takeover;
mod traps;

/// Long enough that a loaded machine does not miss it by itself.
const SHORT_HOLD: &str = "00:00:04";
