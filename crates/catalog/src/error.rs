use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Unlike the others, this leaves a writer fit for use.
    #[error(transparent)]
    Rejected(#[from] crate::Rejection),
    #[error("cannot open {}", path.display())]
    Open {
        path: PathBuf,
        source: rusqlite::Error,
    },
    #[error("cannot copy {}", path.display())]
    Copy {
        path: PathBuf,
        source: rusqlite::Error,
    },
    #[error(
        "{} has format version {found}, and this release reads up to {known}; run a newer scaleout",
        path.display()
    )]
    TooNew {
        path: PathBuf,
        found: usize,
        known: usize,
    },
    #[error(
        "cannot bring {} from format version {found} to this release's, so it is unchanged; check \
         its disk, or run the release that wrote it",
        path.display()
    )]
    Migration {
        path: PathBuf,
        found: usize,
        source: rusqlite::Error,
    },
    #[error("the catalog cannot be read or written; check its disk")]
    Storage(#[from] rusqlite::Error),
    #[error(
        "the catalog's key cannot be used; restore catalog.key from the backup of this catalog"
    )]
    Key(#[from] trust::Error),
    #[error("the jobs' key cannot be used; restore jobs.key from the backup of jobs.db")]
    JobsKey(#[source] trust::Error),
    #[error(transparent)]
    File(#[from] host::FileError),
    #[error("a value stored in the catalog is damaged; restore the catalog from a backup")]
    Damaged(#[from] serde_json::Error),

    #[error("{}{}", .0, setting_for(.0))]
    Sql(mssql::Error),
    #[error("another master is active on this SSISDB; this one stands by")]
    Standby,
    #[error(
        "this master is no longer the active one: another has taken over, or the worker \
         \"scaleout queue\" was deleted"
    )]
    Deposed,
    #[error(
        "the login is not in the role ssis_admin of this database; check that it is SSISDB, and \
         add the login's user with ALTER ROLE ssis_admin ADD MEMBER"
    )]
    NotAdmin,
    #[error(
        "this SSISDB differs from that of SQL Server 2019, the only one that is known: {}",
        .0.join("; ")
    )]
    Mismatch(Vec<String>),
    #[error("SSISDB's answer is not as in SQL Server 2019: {0}")]
    Unexpected(String),
}

impl From<mssql::Error> for Error {
    fn from(error: mssql::Error) -> Self {
        Self::Sql(error)
    }
}

/// The cures for these name keywords, which a master that has only a server's name cannot give.
fn setting_for(error: &mssql::Error) -> &'static str {
    use mssql::Error::{ConnectTimeout, NoEncryption, NoIntegratedSecurity, UntrustedCertificate};
    match error {
        NoIntegratedSecurity | NoEncryption { .. } | UntrustedCertificate { .. } => {
            ". A master takes a connection string in SqlConnectionString"
        }
        ConnectTimeout { .. } => " (with a master's SqlServerName, SqlConnectionTimeoutInSecs)",
        _ => "",
    }
}

impl Error {
    /// Whether waiting may cure it, as when the master starts before SQL Server.
    pub fn may_pass(&self) -> bool {
        use mssql::Error::{Lost, Server, Timeout};
        /// A deadlock, a lock's time-out, and a master key that has yet to be opened after a failover.
        const PASSING: [u32; 3] = [1205, 1222, 15581];
        /// From this severity the fault is the server's, such as a full log or too little memory.
        const SERVERS_FAULT: u8 = 17;
        match self {
            Self::Standby | Self::Deposed | Self::Sql(Lost(_) | Timeout) => true,
            Self::Sql(Server(said)) => {
                PASSING.contains(&said.number) || said.class >= SERVERS_FAULT
            }
            Self::Sql(error) => error.is_absence(),
            _ => false,
        }
    }

    pub(crate) fn sql_number(&self) -> Option<u32> {
        match self {
            Self::Sql(error) => error.number(),
            _ => None,
        }
    }
}
