mod browser;
pub mod certificates;
mod failover;
pub mod install;
pub mod lake;
mod rest;
mod runtimes;
pub mod server;
mod sql_client;
pub mod sql_server;
pub mod stage;
mod systemd;
mod tsql;

use std::process::Command;

use crate::Result;
use crate::windows::checks as windows;
use install::Missing;
use sql_client::Client;
use stage::Stage;

type Check = fn(&mut Stage) -> Result;

const CHECKS: &[(&str, Check)] = &[
    ("curl: deploys, runs and reads a log", rest::run_a_package),
    ("curl: is refused with a reason", rest::refusals),
    (
        "openssl: verifies the master's own certificate strictly",
        certificates::own,
    ),
    (
        "openssl: supplies RSA certificates for both sides",
        certificates::supplied,
    ),
    (
        "tsql: Microsoft's sqlcmd administers the catalog",
        |stage| tsql::administer(stage, Client::Sqlcmd),
    ),
    ("tsql: FreeTDS administers the catalog", |stage| {
        tsql::administer(stage, Client::FreeTds)
    }),
    ("tsql: mssql-python administers the catalog", |stage| {
        tsql::administer(stage, Client::MssqlPython)
    }),
    ("tsql: pymssql administers the catalog", |stage| {
        tsql::administer(stage, Client::Pymssql)
    }),
    (
        "tsql: SQLAlchemy over pyodbc administers the catalog",
        |stage| tsql::administer(stage, Client::SqlAlchemy),
    ),
    ("tsql: mssql-python cancels a WAITFOR", tsql::cancel),
    (
        "tsql: mssql-python starts 1,000 executions from 100 connections",
        tsql::crowd,
    ),
    (
        "runtimes: the failover job takes each of its four paths",
        failover::check,
    ),
    ("browser: the scripts pass their checkers", browser::lint),
    ("browser: Chromium uses the dashboard", browser::operate),
    (
        "runtimes: Microsoft's SDK creates, starts and stops one, and a package finishes",
        runtimes::azure_sdk,
    ),
    (
        "runtimes: kube-apiserver accepts the manifests, and the master scales them",
        runtimes::kubernetes,
    ),
    ("lake: Azurite, pyarrow and fastavro agree", lake::check),
    (
        "sql server: a package finds the one address of a listener that answers",
        sql_server::subnets,
    ),
    (
        "sql server: the test server checks an NTLM login by FreeTDS",
        sql_server::ntlm,
    ),
    ("systemd: accepts both units as hardened", systemd::units),
    ("windows: passes clippy", windows::lint),
    (
        "windows: passes the host crate's tests under Wine",
        windows::host_tests,
    ),
    (
        "windows: installs both services, runs, stops and uninstalls",
        windows::services,
    ),
    (
        "windows: works for a Linux master, and leaves no process behind",
        windows::linux_master,
    ),
    (
        "windows: checks, deploys and runs on UNC paths",
        windows::shares,
    ),
    (
        "windows: a master finds its SQL Server, trusts it and begins a Windows login",
        crate::windows::sql_server::logins,
    ),
    ("windows: runs the demonstration", windows::demo),
    ("windows: finds certificates in the stores", windows::stores),
];

pub fn run(filter: &str) -> Result {
    // With the features that the tests were built with, so that nothing is built twice.
    let mut build = Command::new(env!("CARGO"));
    if !build
        .args(["build", "--quiet", "--workspace", "--bins", "--tests"])
        .status()?
        .success()
    {
        return Err("the build failed".into());
    }
    let chosen: Vec<_> = CHECKS
        .iter()
        .filter(|(name, _)| name.contains(filter))
        .collect();
    let mut failures = 0;
    for (name, check) in &chosen {
        match check(&mut Stage::new()?) {
            Ok(()) => println!("ok      {name}"),
            Err(error) if error.is::<Missing>() && std::env::var_os("CI").is_none() => {
                println!("skipped {name}: {error}");
            }
            Err(error) => {
                println!("FAILED  {name}: {error}");
                failures += 1;
            }
        }
    }
    match (chosen.len(), failures) {
        (0, _) => Err(format!("no check is named like {filter}").into()),
        (_, 0) => Ok(()),
        (count, _) => Err(format!("{failures} of {count} checks failed").into()),
    }
}
