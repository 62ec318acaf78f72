use jiff::Timestamp;
use model::admin::ObjectPath;
use model::api::{
    Environment, Execution, ExecutionFilter, Folder, Parameter, ParameterOutline, ProjectOutline,
    Property, Reference, ShownOverride, StatisticKind, StatisticLine, Variable, Version,
};
use model::{ExecutionId, ParameterScope, VersionId};
use rusqlite::{Connection, Params, Row, params};

use super::{EmbeddedCatalog, declared, environments, executions, projects, references};
use crate::sqlite::{Columns, Statements, Stored};
use crate::statistic::StatisticRow;
use crate::{Error, Listings, Rejection};

impl Listings for EmbeddedCatalog {
    fn folders(&self) -> Result<Vec<Folder>, Error> {
        let sql = "SELECT folder_id, name, description, created_by, created_time FROM folders
                   ORDER BY name_key";
        self.list(sql, [], |row| {
            Ok(Folder {
                id: row.get(0)?,
                name: row.get(1)?,
                description: row.get(2)?,
                created_by: row.get(3)?,
                created_time: row.stored(4)?,
            })
        })
    }

    fn versions(&self, project: &ObjectPath) -> Result<Vec<Version>, Error> {
        let sql = "SELECT version, version = ?, digest, description, deployed_by, deployed_time,
                          restored_by, restored_time
                   FROM project_versions WHERE project_id = ? AND removed_time IS NULL
                   ORDER BY version DESC";
        self.read(|connection| {
            let current = projects::current(connection, project)?;
            connection.all(sql, [current.version.0, current.project_id], |row| {
                Ok(Version {
                    version: row.stored(0)?,
                    current: row.get(1)?,
                    digest: row.get(2)?,
                    description: row.get(3)?,
                    deployed_by: row.get(4)?,
                    deployed_time: row.stored(5)?,
                    restored_by: row.get(6)?,
                    restored_time: row.nullable(7)?,
                })
            })
        })
    }

    fn outline(&self, version: VersionId) -> Result<ProjectOutline, Error> {
        let sql = "SELECT outline FROM project_versions WHERE version = ? AND removed_time IS NULL";
        let mut found = self.list(sql, [Stored(version)], |row| row.json(0))?;
        Ok(found.pop().flatten().ok_or(Rejection::NoVersion(version))?)
    }

    fn parameters(
        &self,
        project: &ObjectPath,
        package: Option<&str>,
        scopes: &[ParameterScope],
    ) -> Result<Vec<Parameter>, Error> {
        self.read(|connection| parameters(connection, project, package, scopes))
    }

    fn environments(&self) -> Result<Vec<Environment>, Error> {
        let sql =
            "SELECT environment_id, f.name, e.name, e.description, e.created_by, e.created_time
                   FROM environments e JOIN folders f USING (folder_id)
                   ORDER BY f.name_key, e.name_key";
        self.list(sql, [], |row| {
            Ok(Environment {
                id: row.get(0)?,
                folder: row.get(1)?,
                name: row.get(2)?,
                description: row.get(3)?,
                created_by: row.get(4)?,
                created_time: row.stored(5)?,
            })
        })
    }

    fn variables(&self, environment: &ObjectPath) -> Result<Vec<Variable>, Error> {
        let sql = "SELECT variable_id, name, value_type, value IS NULL, value, description
                   FROM environment_variables WHERE environment_id = ? ORDER BY name_key";
        self.read(|connection| {
            connection.all(sql, [environments::id(connection, environment)?], |row| {
                Ok(Variable {
                    id: row.get(0)?,
                    name: row.get(1)?,
                    value_type: row.stored(2)?,
                    sensitive: row.get(3)?,
                    value: row.get(4)?,
                    description: row.get(5)?,
                })
            })
        })
    }

    fn references(&self, project: &ObjectPath) -> Result<Vec<Reference>, Error> {
        let stored = self.read(|connection| {
            references::of_project(
                connection,
                projects::current(connection, project)?.project_id,
            )
        })?;
        Ok(stored.iter().map(references::Reference::shown).collect())
    }

    fn properties(&self) -> Result<Vec<Property>, Error> {
        let sql = "SELECT name, value FROM catalog_properties ORDER BY name";
        self.list(sql, [], |row| {
            Ok(Property {
                name: row.get(0)?,
                value: row.get(1)?,
            })
        })
    }

    fn validations(&self, filter: &ExecutionFilter, limit: u32) -> Result<Vec<Execution>, Error> {
        // A few validations may lie among millions of executions.
        let sql = "SELECT operation_id FROM operations INDEXED BY validations_by_id
                   WHERE operation_type IN (300, 301) AND operation_id < ?1
                       AND status = coalesce(?2, status)
                       AND coalesce(folder = ?4 COLLATE NOCASE, ?4 IS NULL) AND coalesce(project = ?5 COLLATE NOCASE, ?5 IS NULL)
                 AND coalesce(package = ?6 COLLATE NOCASE, ?6 IS NULL)
                   ORDER BY operation_id DESC LIMIT ?3";
        let before = filter.before.map_or(i64::MAX, |id| id.0);
        let found = self.read(|connection| {
            connection.all(
                sql,
                params![
                    before,
                    filter.status.map(Stored),
                    limit,
                    filter.folder,
                    filter.project,
                    filter.package
                ],
                |row| executions::detail(connection, row.stored(0)?),
            )
        })?;
        Ok(found
            .into_iter()
            .flatten()
            .map(|own| own.execution)
            .collect())
    }

    fn overrides(&self, execution: ExecutionId) -> Result<Vec<ShownOverride>, Error> {
        let sql = "SELECT path, value FROM execution_overrides WHERE execution_id = ?
                   ORDER BY property_id";
        self.list(sql, [Stored(execution)], |row| {
            Ok(ShownOverride {
                path: row.get(0)?,
                value: row.get(1)?,
            })
        })
    }

    fn statistics(
        &self,
        execution: ExecutionId,
        kind: StatisticKind,
        after: i64,
        limit: u32,
    ) -> Result<Vec<StatisticLine>, Error> {
        let source = match kind {
            StatisticKind::Executable => {
                "name, start_time, end_time, guid AS executable_guid, package_path,
                 result AS execution_result
                 FROM executable_statistics JOIN executables USING (executable_id)"
            }
            StatisticKind::Rows => {
                "task_name AS name, time AS start_time, time AS end_time, rows_sent,
                 path_id AS dataflow_path_id_string, path_name AS dataflow_path_name,
                 source AS source_component_name, destination AS destination_component_name
                 FROM data_statistics"
            }
            StatisticKind::Phase => {
                "task_name AS name, start_time, end_time, component AS subcomponent_name, phase
                 FROM component_phases"
            }
        };
        let sql = format!(
            "SELECT statistics_id AS id, package_name, execution_path, {source}
             WHERE execution_id NOT IN purged_operations
                 AND execution_id = ? AND statistics_id > ? ORDER BY statistics_id LIMIT ?"
        );
        self.list(&sql, params![Stored(execution), after, limit], |row| {
            row.statistic(kind)
        })
    }
}

impl EmbeddedCatalog {
    fn list<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.read(|connection| connection.all(sql, parameters, read))
    }
}

/// An option is declared once, and each package has its own default for it.
fn parameters(
    connection: &Connection,
    project: &ObjectPath,
    package: Option<&str>,
    scopes: &[ParameterScope],
) -> Result<Vec<Parameter>, Error> {
    let current = projects::current(connection, project)?;
    let key = package.map(|name| declared::existing_package_key(connection, current.version, name));
    let sql = "SELECT d.object_type, o.name, d.name, d.value_type, d.required, d.sensitive,
                      d.description, d.design_value, s.name IS NOT NULL, s.value, s.variable
               FROM (SELECT NULL AS name, '' AS name_key, 20 AS object_type
                     UNION ALL SELECT name, name_key, column1 FROM packages, (VALUES (30), (50))
                     WHERE version = ?1 AND name_key = coalesce(?3, name_key)) o
               CROSS JOIN declared_parameters d ON d.version = ?1 AND d.object_type = o.object_type
                   AND d.package_key = iif(o.object_type = 30, o.name_key, '')
               LEFT JOIN server_values s ON s.project_id = ?2 AND s.package_key = o.name_key
                   AND (s.object_type, s.name, s.value_type, s.sensitive)
                       = (d.object_type, d.name, d.value_type, d.sensitive)
               WHERE o.object_type IN (SELECT value FROM json_each(?4))
               ORDER BY o.name_key, d.parameter_id";
    let scopes = Vec::from_iter(scopes.iter().map(|&scope| scope as i64));
    let given = params![
        Stored(current.version),
        current.project_id,
        key.transpose()?,
        serde_json::to_string(&scopes)?
    ];
    connection.all(sql, given, |row| {
        let outline = ParameterOutline {
            name: row.get(2)?,
            value_type: row.stored(3)?,
            required: row.get(4)?,
            sensitive: row.get(5)?,
            description: row.get(6)?,
            design_value: row.get(7)?,
        };
        Ok(Parameter {
            scope: row.stored(0)?,
            package: row.get(1)?,
            outline,
            value_set: row.get(8)?,
            server_value: row.get(9)?,
            variable: row.get(10)?,
        })
    })
}

impl StatisticRow for Row<'_> {
    fn text(&self, column: &str) -> Result<String, Error> {
        Ok(self.get(column)?)
    }

    fn number(&self, column: &str) -> Result<Option<i64>, Error> {
        Ok(self.get(column)?)
    }

    fn time(&self, column: &str) -> Result<Timestamp, Error> {
        Ok(self.get::<_, Stored<Timestamp>>(column)?.0)
    }
}
