//! A test server for checks that are not Rust tests.
//!
//! It runs each argument as a batch, except that a first one of `--identity=FILE` gives it a
//! certificate and key, and `--instance=NAME` starts a SQL Server Browser. It prints its port, login,
//! password and authority's file on one line, and serves until its standard input is closed.

use std::io::{self, Write};
use std::path::PathBuf;

use scaleout_testserver::{PASSWORD, SYSADMIN, TestServer};

fn main() -> io::Result<()> {
    let mut arguments = std::env::args().skip(1).peekable();
    let identity = arguments.next_if_map(|first| {
        first
            .strip_prefix("--identity=")
            .map(PathBuf::from)
            .ok_or(first)
    });
    let server = identity.map_or_else(TestServer::start, |file| {
        TestServer::start_with_identity(&file)
    });
    for argument in arguments {
        match argument.strip_prefix("--instance=") {
            Some(name) => server.name_instance(name, 0),
            None => server.execute("master", &argument),
        }
    }
    let (port, authority) = (server.port(), server.ca_file().display());
    writeln!(io::stdout(), "{port} {SYSADMIN} {PASSWORD} {authority}")?;
    io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
}
