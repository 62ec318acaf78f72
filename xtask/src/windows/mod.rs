//! Builds for Windows on Linux, and runs the result under Wine.

pub mod checks;
pub mod sql_server;
pub mod toolchain;
mod wine;
