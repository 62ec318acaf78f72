//! What each execution does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jiff::Timestamp;
use model::ExecutionId;
use model::api::{LogQuery, StartRequest};

use crate::Result;
use crate::fleet::{FOLDER, Fleet};

pub const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/sales");
const STAMP_SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/load/stamp.c");
/// The engine lists a folder before it creates a file there, in case the name exists in another
/// letter case. With one folder, the figure would depend on how many executions had gone before.
const SHARDS: usize = 100;

#[derive(Clone, Copy)]
pub enum Workload {
    /// A C program that notes when it started, through the `command` launcher.
    Trivial,
    /// The example's `CopyProducts.dtsx`, through ISServerExec.
    Package,
}

impl Workload {
    /// Returns the workers' settings.
    pub fn prepare(self, folder: &Path) -> Result<Vec<(&'static str, String)>> {
        for shard in 0..SHARDS {
            fs::create_dir_all(output_folder(folder, shard))?;
        }
        let Self::Trivial = self else {
            return Ok(Vec::new());
        };
        let stamp = folder.join("stamp");
        if !Command::new("cc")
            .args(["-O2", STAMP_SOURCE, "-o"])
            .arg(&stamp)
            .status()?
            .success()
        {
            return Err("cannot compile stamp.c".into());
        }
        let command = format!("\"{0}\" \"{0}s\" {{execution_id}}", stamp.display());
        Ok(vec![
            ("SCALEOUT_LAUNCHER", "command".to_owned()),
            ("SCALEOUT_LAUNCHER_COMMAND", command),
        ])
    }

    pub fn request(self, folder: &Path, job: usize) -> StartRequest {
        let parameters = [
            ("InputFolder", format!("{EXAMPLE}/data")),
            (
                "OutputFolder",
                output_folder(folder, job).display().to_string(),
            ),
            ("OutputFile", format!("{job}.csv")),
        ];
        let given = parameters
            .into_iter()
            .filter(|_| matches!(self, Self::Package));
        StartRequest {
            folder: FOLDER.to_owned(),
            project: "Sales".to_owned(),
            package: "CopyProducts.dtsx".to_owned(),
            parameters: given
                .map(|(name, value)| (name.to_owned(), value.into()))
                .collect(),
            ..StartRequest::default()
        }
    }

    /// Of the latest execution.
    pub async fn start_time(self, fleet: &Fleet, execution: ExecutionId) -> Result<Timestamp> {
        if let Self::Package = self {
            let log = fleet.api.log(execution, LogQuery::default()).await?;
            return Ok(log.events.first().ok_or("the log is empty")?.event.time);
        }
        let stamps = fs::read_to_string(fleet.folder.join("stamps"))?;
        let nanoseconds = stamps
            .lines()
            .last()
            .and_then(|line| line.split(' ').next());
        Ok(Timestamp::from_nanosecond(
            nanoseconds.ok_or("nothing has run")?.parse()?,
        )?)
    }

    /// How many have left their mark.
    pub fn runs(self, folder: &Path) -> Result<usize> {
        Ok(match self {
            Self::Trivial => fs::read_to_string(folder.join("stamps"))?.lines().count(),
            Self::Package => (0..SHARDS)
                .flat_map(|shard| fs::read_dir(output_folder(folder, shard)))
                .flatten()
                .count(),
        })
    }
}

fn output_folder(folder: &Path, job: usize) -> PathBuf {
    folder.join("output").join((job % SHARDS).to_string())
}
