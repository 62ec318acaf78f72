//! Keeps a master that has been succeeded from writing, however long it was away.
//!
//! The pseudo-worker's `UserAccount` names the active master's tenure. A master reads it in each
//! transaction, under an application lock that its successor needs to change it. That lock is taken
//! in the request that commits, so a master that freezes or vanishes never holds it.
//!
//! A lock alone would not do: a successor that has come and gone leaves none behind.

use std::fmt::{self, Display};

use uuid::Uuid;

use super::workers::PSEUDO_WORKER;

/// The error with which the fence ends a transaction.
pub const DEPOSED: u32 = 58391;

/// Names one master's time as the active one. It is never used again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Token(Uuid);

impl Token {
    pub fn new() -> Self {
        Self(Uuid::new_v4())
    }

    pub fn literal(self) -> String {
        format!("N'{self}'")
    }
}

impl Display for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "scaleout master {}", self.0)
    }
}

/// An expression for the token in force, which is empty if there is none. A claim that has yet to
/// commit can only make a master give way too soon.
pub fn holder() -> String {
    format!(
        "COALESCE((SELECT UserAccount FROM catalog.worker_agents WITH (NOLOCK)
                   WHERE WorkerAgentId = '{PSEUDO_WORKER}'), N'')"
    )
}

/// Statements that fail unless the expression `token` is in force, and keep it so to the end of
/// the transaction.
pub fn pass(token: &str) -> String {
    format!(
        "DECLARE @fence int;
         EXEC @fence = sp_getapplock @Resource = N'scaleout master', @LockMode = 'Exclusive',
             @LockOwner = 'Transaction', @LockTimeout = 2000;
         IF @fence < 0 THROW {DEPOSED}, N'Another master is taking over.', 1;
         {}",
        check(token)
    )
}

/// A statement that fails unless the expression `token` is in force.
pub fn check(token: &str) -> String {
    format!(
        "IF {} <> {token} THROW {DEPOSED}, N'Another master has taken over.', 1;",
        holder()
    )
}
