//! Projects and their immutable versions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use model::admin::ObjectPath;
use model::api::{PackageOutline, Project};
use model::{ParameterScope, VersionId, options};
use rusqlite::{Connection, Row, params};
use trust::Sealer;

use super::history::{self, OperationType};
use super::{declared, folders};
use crate::sqlite::{Columns, Statements, Stored, now};
use crate::{Deployed, Deployment, Error, Rejection};

const SELECT_CURRENT: &str =
    "SELECT project_id, current_version, folders.name FROM projects JOIN folders USING (folder_id)";

pub struct Current {
    pub project_id: i64,
    pub version: VersionId,
    folder: String,
}

/// The current version of each project by its id. A large project's outline is too slow to parse
/// at every start.
#[derive(Default)]
pub struct Cache(Mutex<HashMap<i64, Arc<Project>>>);

impl Cache {
    pub fn current(
        &self,
        connection: &Connection,
        path: &ObjectPath,
    ) -> Result<Option<Arc<Project>>, Error> {
        let found = find(connection, path)?;
        found.map(|own| self.get(connection, &own)).transpose()
    }

    pub fn all(&self, connection: &Connection) -> Result<Vec<Arc<Project>>, Error> {
        let sql = format!("{SELECT_CURRENT} ORDER BY folders.name_key, projects.name_key");
        connection.all(&sql, [], |row| self.get(connection, &Current::read(row)?))
    }

    fn get(&self, connection: &Connection, current: &Current) -> Result<Arc<Project>, Error> {
        let cached = host::lock(&self.0).get(&current.project_id).cloned();
        if let Some(project) = cached
            && (project.version, &project.folder) == (current.version, &current.folder)
        {
            return Ok(project);
        }
        let project = read(connection, current.version)?;
        host::lock(&self.0).insert(current.project_id, Arc::clone(&project));
        Ok(project)
    }
}

impl Current {
    fn read(row: &Row) -> Result<Self, Error> {
        Ok(Self {
            project_id: row.get(0)?,
            version: row.stored(1)?,
            folder: row.get(2)?,
        })
    }
}

pub fn current(connection: &Connection, path: &ObjectPath) -> Result<Current, Error> {
    Ok(find(connection, path)?.ok_or_else(|| Rejection::no_project(path))?)
}

pub fn content(
    connection: &Connection,
    sealer: &Sealer,
    version: VersionId,
) -> Result<Option<Vec<u8>>, Error> {
    connection.optional(
        "SELECT sealed_ispac FROM project_contents WHERE version = ?",
        [Stored(version)],
        |row| Ok(sealer.unseal(&row.get::<_, Vec<u8>>(0)?)?),
    )
}

/// The project's id, unless the version has been removed.
pub fn owner_of(connection: &Connection, version: VersionId) -> Result<i64, Error> {
    let owner = connection.optional_value(
        "SELECT project_id FROM project_versions WHERE version = ? AND removed_time IS NULL",
        [Stored(version)],
    )?;
    Ok(owner.ok_or(Rejection::NoVersion(version))?)
}

pub fn deploy(
    connection: &Connection,
    sealer: &Sealer,
    deployment: &Deployment,
) -> Result<Deployed, Error> {
    let Deployment {
        folder,
        creates_folder,
        project,
        outline,
        ispac,
        caller,
    } = deployment;
    let folder_id = match folders::find(connection, folder)? {
        None if *creates_folder => folders::create(connection, folder, None, caller)?,
        found => found.ok_or_else(|| Rejection::NoFolder(folder.clone()))?,
    };
    // The update changes nothing; it makes RETURNING give the id of a row that exists.
    let project_id: i64 = connection.value(
        "INSERT INTO projects (folder_id, name, name_key, created_time) VALUES (?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET name = name RETURNING project_id",
        params![folder_id, project, project.to_lowercase(), now()],
    )?;
    let digest = trust::hex(&trust::sha256(ispac));
    let Stored(version) = connection.value(
        "INSERT INTO project_versions (project_id, digest, description, deployed_by, deployed_time, outline)
         VALUES (?, ?, ?, ?, ?, ?) RETURNING version",
        params![project_id, digest, outline.description, caller, now(), serde_json::to_string(outline)?],
    )?;
    // Packages often carry passwords in their connection strings, so the whole file is sealed.
    connection.run(
        "INSERT INTO project_contents VALUES (?, ?)",
        params![Stored(version), sealer.seal(ispac)],
    )?;
    declared::insert(
        connection,
        version,
        "",
        ParameterScope::Project,
        &outline.parameters,
    )?;
    declared::insert(
        connection,
        version,
        "",
        ParameterScope::Execution,
        &options::declared(),
    )?;
    for package in &outline.packages {
        insert_package(connection, version, package)?;
    }
    set_current(connection, project_id, version)?;
    let operation = history::record(connection, OperationType::Deploy, caller, Some(version))?;
    Ok(Deployed {
        project: read(connection, version)?,
        operation,
    })
}

pub fn restore(
    connection: &Connection,
    path: &ObjectPath,
    version: VersionId,
    caller: &str,
) -> Result<i64, Error> {
    let project_id = current(connection, path)?.project_id;
    if owner_of(connection, version)? != project_id {
        return Err(Rejection::NoVersion(version).into());
    }
    connection.run(
        "UPDATE project_versions SET restored_by = ?, restored_time = ? WHERE version = ?",
        params![caller, now(), Stored(version)],
    )?;
    set_current(connection, project_id, version)?;
    history::record(connection, OperationType::Restore, caller, Some(version))
}

pub fn move_to(connection: &Connection, path: &ObjectPath, folder: &str) -> Result<i64, Error> {
    let project_id = current(connection, path)?.project_id;
    let moved = connection.run(
        "UPDATE OR IGNORE projects SET folder_id = ? WHERE project_id = ?",
        [folders::id(connection, folder)?, project_id],
    )?;
    Ok((moved > 0)
        .then_some(project_id)
        .ok_or_else(|| Rejection::ProjectExists(path.name.clone()))?)
}

/// Its executions stay in the history.
pub fn delete(connection: &Connection, path: &ObjectPath) -> Result<i64, Error> {
    let project_id = current(connection, path)?.project_id;
    let is_in_use = connection.value(
        "SELECT EXISTS (SELECT 1 FROM tasks JOIN operations ON operation_id = execution_id
                        WHERE finished = 0 AND project_id = ?)",
        [project_id],
    )?;
    if is_in_use {
        return Err(Rejection::ProjectInUse(path.name.clone()).into());
    }
    connection.run("DELETE FROM projects WHERE project_id = ?", [project_id])?;
    let versions = connection.all(
        "SELECT version FROM project_versions WHERE project_id = ? AND removed_time IS NULL",
        [project_id],
        |row| row.stored(0),
    )?;
    versions
        .into_iter()
        .try_for_each(|version| remove_version(connection, version))?;
    Ok(project_id)
}

pub fn remove_version(connection: &Connection, version: VersionId) -> Result<(), Error> {
    connection.run(
        "DELETE FROM project_contents WHERE version = ?",
        [Stored(version)],
    )?;
    let sql = "UPDATE project_versions SET removed_time = ?, outline = '' WHERE version = ?";
    connection
        .run(sql, params![now(), Stored(version)])
        .map(drop)
}

fn find(connection: &Connection, path: &ObjectPath) -> Result<Option<Current>, Error> {
    connection.optional(
        &format!("{SELECT_CURRENT} WHERE folders.name_key = ? AND projects.name_key = ?"),
        [path.folder.to_lowercase(), path.name.to_lowercase()],
        Current::read,
    )
}

fn set_current(connection: &Connection, project_id: i64, version: VersionId) -> Result<(), Error> {
    let sql = "UPDATE projects SET current_version = ? WHERE project_id = ?";
    connection
        .run(sql, params![Stored(version), project_id])
        .map(drop)
}

fn insert_package(
    connection: &Connection,
    version: VersionId,
    package: &PackageOutline,
) -> Result<(), Error> {
    let (key, [major, minor, build]) = (package.name.to_lowercase(), package.version);
    connection.run(
        "INSERT INTO packages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'N', NULL)",
        params![
            Stored(version),
            package.name,
            key,
            package.guid.to_string(),
            package.description,
            package.format_version,
            major,
            minor,
            build,
            package.version_comments,
            package.version_guid.to_string(),
            package.entry_point,
        ],
    )?;
    declared::insert(
        connection,
        version,
        &key,
        ParameterScope::Package,
        &package.parameters,
    )
}

fn read(connection: &Connection, version: VersionId) -> Result<Arc<Project>, Error> {
    let project = connection.optional(
        "SELECT folders.name, projects.name, digest, deployed_by, deployed_time, outline
         FROM project_versions JOIN projects USING (project_id) JOIN folders USING (folder_id)
         WHERE version = ?",
        [Stored(version)],
        |row| {
            Ok(Project {
                folder: row.get(0)?,
                project: row.get(1)?,
                version,
                digest: row.get(2)?,
                deployed_by: row.get(3)?,
                deployed_time: row.stored(4)?,
                outline: serde_json::from_str(&row.get::<_, String>(5)?)?,
            })
        },
    )?;
    Ok(Arc::new(
        project.ok_or(rusqlite::Error::QueryReturnedNoRows)?,
    ))
}
