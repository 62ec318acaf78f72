//! Who may call the master: tokens, and the certificates that stand for workers. And what
//! administrators have done.
//!
//! These belong to the master rather than to its catalog, so they have a file of their own.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use model::AgentId;
use model::api::{AuditEntry, Token, TokenRequest};
use rusqlite::{Connection, Row, params};
use trust::Certificate;

use crate::Error;
use crate::memo::Memo;
use crate::sqlite::{self, Columns, Statements, Stored, now};

const MIGRATIONS: &[&str] = &["
    CREATE TABLE tokens (
        token_id INTEGER PRIMARY KEY AUTOINCREMENT,
        -- SHA-256. A token is 256 random bits, so a slow hash would add nothing.
        digest BLOB NOT NULL UNIQUE,
        name TEXT,
        role TEXT NOT NULL,
        created_by TEXT NOT NULL,
        created_time INTEGER NOT NULL,
        expiry_time INTEGER,
        -- A JSON array of names. Empty means all.
        folders TEXT NOT NULL,
        used_by TEXT
    ) STRICT;

    CREATE TABLE audit (
        audit_id INTEGER PRIMARY KEY AUTOINCREMENT,
        time INTEGER NOT NULL,
        caller TEXT NOT NULL,
        action TEXT NOT NULL,
        failure TEXT
    ) STRICT;

    CREATE TABLE worker_certificates (
        digest BLOB PRIMARY KEY,
        agent_id TEXT NOT NULL,
        -- 1 when the master's authority issued it, 0 when an administrator supplied it.
        issued INTEGER NOT NULL,
        revoked INTEGER NOT NULL DEFAULT 0,
        certificate BLOB NOT NULL
    ) STRICT;

    CREATE INDEX worker_certificates_by_agent ON worker_certificates (agent_id);
"];

macro_rules! select_tokens {
    ($rest:literal) => {
        concat!(
            "SELECT token_id, coalesce(name, role || '-' || token_id), role, created_by,
                    created_time, used_by, expiry_time, folders
             FROM tokens ",
            $rest
        )
    };
}

macro_rules! select_standings {
    ($rest:literal) => {
        concat!(
            "SELECT agent_id, issued, revoked, certificate FROM worker_certificates ",
            $rest
        )
    };
}

pub struct Credentials {
    connection: Mutex<Connection>,
    /// By digest.
    tokens: Memo<[u8; 32], Token>,
    revocations: AtomicU64,
}

/// What the master knows of a worker's certificate.
#[derive(Clone)]
pub struct Standing {
    pub agent: AgentId,
    pub issued: bool,
    pub revoked: bool,
    pub certificate: Certificate,
}

impl Credentials {
    /// Opens `master.db` in the folder, or creates it.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let connection = sqlite::open_and_migrate(&folder.join("master.db"), MIGRATIONS)?;
        Ok(Self {
            connection: Mutex::new(connection),
            tokens: Memo::default(),
            revocations: AtomicU64::new(0),
        })
    }

    pub fn add_token(
        &self,
        secret: &str,
        request: &TokenRequest,
        caller: &str,
    ) -> Result<i64, Error> {
        let lifetime = request
            .lifetime_seconds
            .map(|seconds| i64::from(seconds) * 1_000_000);
        self.connection().value(
            "INSERT INTO tokens (digest, name, role, created_by, created_time, expiry_time, folders)
             VALUES (?1, ?2, ?3, ?4, ?5, ?5 + ?6, ?7) RETURNING token_id",
            params![
                trust::sha256(secret.as_bytes()),
                request.name,
                Stored(request.role),
                caller,
                now(),
                lifetime,
                serde_json::to_string(&request.folders)?,
            ],
        )
    }

    /// It may have expired.
    pub fn token(&self, secret: &str) -> Result<Option<Token>, Error> {
        let digest = trust::sha256(secret.as_bytes());
        let sql = select_tokens!("WHERE digest = ?");
        let read = || self.connection().optional(sql, [digest], token);
        self.tokens.get(digest, read)
    }

    pub fn token_by_id(&self, id: i64) -> Result<Option<Token>, Error> {
        self.connection()
            .optional(select_tokens!("WHERE token_id = ?"), [id], token)
    }

    pub fn tokens(&self) -> Result<Vec<Token>, Error> {
        self.connection()
            .all(select_tokens!("ORDER BY token_id"), [], token)
    }

    /// False when there is no such token.
    pub fn remove_token(&self, id: i64) -> Result<bool, Error> {
        let sql = "DELETE FROM tokens WHERE token_id = ?";
        let removed = self.connection().run(sql, [id]);
        self.tokens.forget();
        Ok(removed? > 0)
    }

    /// A [standing](Self::standing) that was read after this count holds while the count does.
    pub fn revocations(&self) -> u64 {
        self.revocations.load(Ordering::SeqCst)
    }

    pub fn standing(&self, digest: [u8; 32]) -> Result<Option<Standing>, Error> {
        self.connection()
            .optional(select_standings!("WHERE digest = ?"), [digest], standing)
    }

    /// The certificates bound to the worker that have not been revoked.
    pub fn certificates_of(&self, agent: AgentId) -> Result<Vec<Standing>, Error> {
        let sql = select_standings!("WHERE agent_id = ? AND NOT revoked");
        self.connection().all(sql, [Stored(agent)], standing)
    }

    /// Binds a certificate that an administrator supplied, or that another master issued.
    pub fn bind(
        &self,
        agent: AgentId,
        certificate: &Certificate,
        issued: bool,
    ) -> Result<(), Error> {
        insert_certificate(&self.connection(), agent, certificate, issued)
    }

    /// Spends a join token, and makes `certificate` the only one that stands for the worker.
    pub fn join(&self, token: i64, agent: AgentId, certificate: &Certificate) -> Result<(), Error> {
        let mut connection = self.connection();
        let transaction = connection.transaction()?;
        transaction.run(
            "UPDATE tokens SET used_by = ? WHERE token_id = ?",
            params![Stored(agent), token],
        )?;
        self.tokens.forget();
        let revoked = transaction.run(
            "UPDATE worker_certificates SET revoked = 1 WHERE agent_id = ? AND digest <> ?",
            params![Stored(agent), certificate.digest()],
        )?;
        // Nobody can read either again until the connection is free.
        self.revocations.fetch_add(revoked as u64, Ordering::SeqCst);
        insert_certificate(&transaction, agent, certificate, true)?;
        Ok(transaction.commit()?)
    }

    /// Gives `new` the standing of `old`, and forgets `expired`. False if `old` has been revoked,
    /// which is checked in the same statement, so that a renewal cannot outlive a deletion.
    pub fn renew(
        &self,
        old: &Certificate,
        new: &Certificate,
        expired: &[Certificate],
    ) -> Result<bool, Error> {
        let mut connection = self.connection();
        let transaction = connection.transaction()?;
        let added = transaction.run(
            "INSERT OR REPLACE INTO worker_certificates (digest, agent_id, issued, certificate)
             SELECT ?, agent_id, 1, ? FROM worker_certificates WHERE digest = ? AND NOT revoked",
            params![new.digest(), new.der(), old.digest()],
        )?;
        for certificate in expired {
            let sql = "DELETE FROM worker_certificates WHERE digest = ? AND NOT revoked";
            transaction.run(sql, [certificate.digest()])?;
        }
        transaction.commit()?;
        Ok(added > 0)
    }

    pub fn revoke(&self, agent: AgentId) -> Result<(), Error> {
        let connection = self.connection();
        self.revocations.fetch_add(1, Ordering::SeqCst);
        connection.run(
            "UPDATE worker_certificates SET revoked = 1 WHERE agent_id = ?",
            [Stored(agent)],
        )?;
        Ok(())
    }

    pub fn record(&self, caller: &str, action: &str) -> Result<i64, Error> {
        let sql = "INSERT INTO audit VALUES (NULL, ?, ?, ?, NULL) RETURNING audit_id";
        self.connection().value(sql, params![now(), caller, action])
    }

    pub fn record_failure(&self, id: i64, cause: &str) -> Result<(), Error> {
        let sql = "UPDATE audit SET failure = ? WHERE audit_id = ?";
        self.connection().run(sql, params![cause, id]).map(drop)
    }

    /// Newest first.
    pub fn audit(&self, before: i64, limit: u32) -> Result<Vec<AuditEntry>, Error> {
        let sql = "SELECT * FROM audit WHERE audit_id < ? ORDER BY audit_id DESC LIMIT ?";
        self.connection().all(sql, params![before, limit], |row| {
            Ok(AuditEntry {
                id: row.get(0)?,
                time: row.stored(1)?,
                caller: row.get(2)?,
                action: row.get(3)?,
                failure: row.get(4)?,
            })
        })
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        host::lock(&self.connection)
    }
}

fn insert_certificate(
    connection: &Connection,
    agent: AgentId,
    certificate: &Certificate,
    issued: bool,
) -> Result<(), Error> {
    connection.run(
        "INSERT INTO worker_certificates (digest, agent_id, issued, certificate) VALUES (?, ?, ?, ?)
         ON CONFLICT DO NOTHING",
        params![certificate.digest(), Stored(agent), issued, certificate.der()],
    )?;
    Ok(())
}

fn token(row: &Row) -> Result<Token, Error> {
    Ok(Token {
        id: row.get(0)?,
        name: row.get(1)?,
        role: row.stored(2)?,
        created_by: row.get(3)?,
        created_time: row.stored(4)?,
        used_by: row.nullable(5)?,
        expiry_time: row.nullable(6)?,
        folders: row.json(7)?.unwrap_or_default(),
    })
}

fn standing(row: &Row) -> Result<Standing, Error> {
    Ok(Standing {
        agent: row.stored(0)?,
        issued: row.get(1)?,
        revoked: row.get(2)?,
        certificate: Certificate::from_der(row.get(3)?),
    })
}
