//! Starts an executor with a pipe for each of its standard streams.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, PipeReader, PipeWriter};

use super::protocol::Program;
use super::system::{Pipe, Tree, Trees};

/// A tree, and the guardian's ends of its leader's pipes.
pub struct Process {
    pub tree: Tree,
    /// `None` once closed.
    pub input: Option<Pipe>,
    pub out: Pipe,
    pub error: Pipe,
}

/// A new process's standard input, output and error.
pub type Streams = (PipeReader, PipeWriter, PipeWriter);

pub struct Starter {
    pub trees: Trees,
    next_pipes: Cell<Option<([Pipe; 3], Streams)>>,
}

impl Starter {
    pub fn new(trees: Trees) -> Self {
        Self {
            trees,
            next_pipes: Cell::new(pipes().ok()),
        }
    }

    pub fn start(&self, mark: impl Display, program: &Program) -> io::Result<Process> {
        let ([input, out, error], theirs) = self.next_pipes.take().map_or_else(pipes, Ok)?;
        Ok(Process {
            tree: self.trees.spawn(mark, program, theirs)?,
            input: Some(input),
            out,
            error,
        })
    }

    /// Does what it can of the next start now, while nothing waits for it.
    pub fn prepare(&self) {
        let next = self.next_pipes.take().or_else(|| pipes().ok());
        self.next_pipes.set(next);
    }
}

fn pipes() -> io::Result<([Pipe; 3], Streams)> {
    let (their_input, input) = io::pipe()?;
    let ((out, their_out), (error, their_error)) = (io::pipe()?, io::pipe()?);
    let ours = [Pipe::new(input)?, Pipe::new(out)?, Pipe::new(error)?];
    Ok((ours, (their_input, their_out, their_error)))
}
