//! Leads each [`Edit`] to its tables.

use model::admin::Edit;
use rusqlite::Connection;
use trust::Sealer;

use super::launch;
use super::{declared, environments, folders, projects, properties, references, workers};
use crate::{Error, GIVEN_MASTER_ADDRESS};

pub fn apply(
    connection: &Connection,
    sealer: &Sealer,
    caller: &str,
    edit: &Edit,
) -> Result<i64, Error> {
    match edit {
        Edit::CreateFolder {
            folder,
            description,
        } => folders::create(connection, folder, description.as_deref(), caller),
        Edit::ChangeFolder { folder, change } => folders::change(connection, folder, change),
        Edit::DeleteFolder { folder } => folders::delete(connection, folder),
        Edit::MoveProject { project, to_folder } => {
            projects::move_to(connection, project, to_folder)
        }
        Edit::RestoreProject { project, version } => {
            projects::restore(connection, project, *version, caller)
        }
        Edit::DeleteProject { project } => projects::delete(connection, project),
        Edit::SetServerValue {
            project,
            parameter,
            value,
        } => declared::set_server_value(connection, sealer, project, parameter, value.as_ref()),
        Edit::CreateEnvironment {
            environment,
            description,
        } => environments::create(connection, environment, description.as_deref(), caller),
        Edit::ChangeEnvironment {
            environment,
            change,
        } => environments::change(connection, environment, change),
        Edit::DeleteEnvironment { environment } => environments::delete(connection, environment),
        Edit::CreateVariable {
            environment,
            variable,
        } => environments::create_variable(connection, sealer, environment, variable),
        Edit::ChangeVariable {
            environment,
            name,
            change,
        } => environments::change_variable(connection, sealer, environment, name, change),
        Edit::DeleteVariable { environment, name } => {
            environments::delete_variable(connection, environment, name)
        }
        Edit::CreateReference {
            project,
            environment,
            folder,
            id,
        } => references::create(connection, project, environment, folder.as_deref(), *id),
        Edit::ChangeReference { reference, folder } => {
            references::change(connection, *reference, folder.as_deref())
        }
        Edit::DeleteReference { reference } => references::delete(connection, *reference),
        Edit::SetExecutionValue {
            execution,
            scope,
            name,
            value,
        } => {
            let created = launch::created(connection, *execution)?;
            created
                .target(connection, sealer)
                .set(*scope, name, value)
                .map(|()| execution.0)
        }
        Edit::SetOverride {
            execution,
            property,
        } => {
            let created = launch::created(connection, *execution)?;
            created
                .target(connection, sealer)
                .set_override(property)
                .map(|()| execution.0)
        }
        Edit::AddWorker { execution, agent } => {
            launch::add_worker(connection, *execution, *agent).map(|()| execution.0)
        }
        Edit::ChangeWorker { agent, change } => {
            workers::change(connection, *agent, change).map(|()| 0)
        }
        Edit::Configure { property, value } => {
            properties::configure(connection, property, value, caller)
        }
        Edit::SetMasterAddress { address } => {
            properties::set_of_master(connection, GIVEN_MASTER_ADDRESS, address).map(|()| 0)
        }
    }
}
