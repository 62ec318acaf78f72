-- Times are microseconds since 1970, in UTC, and durations are microseconds.
-- A name_key is the name in lower case. An id of a worker is a GUID in lower case.
-- An object_type is SSIS's: 20 for a project, 30 for a package, 50 for an execution's option.
--
-- A value is text in the form that ValueType::parse reads, and only as much as may be shown: NULL
-- if it is sensitive, and without its password if it is a connection string. In those two cases
-- sealed_value has the whole, encrypted with catalog.key.

CREATE TABLE catalog_identity (
    epoch INTEGER NOT NULL,
    -- Shows at the start, rather than at the first execution, that the key is this catalog's.
    sealed_proof BLOB NOT NULL
) STRICT;

CREATE TABLE master_properties (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE catalog_properties (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

INSERT INTO catalog_properties VALUES
    ('DEFAULT_EXECUTION_MODE', '0'),
    ('ENCRYPTION_ALGORITHM', 'AES_256'),
    ('IS_SCALEOUT_ENABLED', 'TRUE'),
    ('MAX_PROJECT_VERSIONS', '10'),
    ('OPERATION_CLEANUP_ENABLED', 'TRUE'),
    ('RETENTION_WINDOW', '365'),
    ('SCHEMA_BUILD', '15.0.2000.5'),
    ('SCHEMA_VERSION', '7'),
    ('SERVER_CUSTOMIZED_LOGGING_LEVEL', ''),
    ('SERVER_LOGGING_LEVEL', '1'),
    ('SERVER_OPERATION_ENCRYPTION_LEVEL', '2'),
    ('VALIDATION_TIMEOUT', '300'),
    ('VERSION_CLEANUP_ENABLED', 'TRUE');

CREATE TABLE folders (
    folder_id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL UNIQUE,
    description TEXT,
    created_by TEXT NOT NULL,
    created_time INTEGER NOT NULL
) STRICT;

CREATE TABLE projects (
    project_id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder_id INTEGER NOT NULL REFERENCES folders,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    created_time INTEGER NOT NULL,
    current_version INTEGER REFERENCES project_versions,
    UNIQUE (folder_id, name_key)
) STRICT;

-- A version that was removed, alone or with its project, keeps its row while history refers to it.
CREATE TABLE project_versions (
    version INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL,
    digest TEXT NOT NULL,
    description TEXT NOT NULL,
    deployed_by TEXT NOT NULL,
    deployed_time INTEGER NOT NULL,
    restored_by TEXT,
    restored_time INTEGER,
    removed_time INTEGER,
    -- N for never validated, S for succeeded, F for failed.
    validation_status TEXT NOT NULL DEFAULT 'N',
    validation_time INTEGER,
    outline TEXT NOT NULL
) STRICT;

CREATE INDEX versions_by_project ON project_versions (project_id);

-- Only of versions that have not been removed.
CREATE TABLE project_contents (
    version INTEGER PRIMARY KEY REFERENCES project_versions,
    sealed_ispac BLOB NOT NULL
) STRICT;

CREATE TABLE packages (
    package_id INTEGER PRIMARY KEY AUTOINCREMENT,
    version INTEGER NOT NULL REFERENCES project_versions ON DELETE CASCADE,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    guid TEXT NOT NULL,
    description TEXT NOT NULL,
    format_version INTEGER NOT NULL,
    version_major INTEGER NOT NULL,
    version_minor INTEGER NOT NULL,
    version_build INTEGER NOT NULL,
    version_comments TEXT NOT NULL,
    version_guid TEXT NOT NULL,
    entry_point INTEGER NOT NULL,
    validation_status TEXT NOT NULL DEFAULT 'N',
    validation_time INTEGER,
    UNIQUE (version, name_key)
) STRICT;

-- Each version's parameters, and the options. package_key is '' except for a package's parameter.
CREATE TABLE declared_parameters (
    parameter_id INTEGER PRIMARY KEY AUTOINCREMENT,
    version INTEGER NOT NULL REFERENCES project_versions ON DELETE CASCADE,
    package_key TEXT NOT NULL,
    object_type INTEGER NOT NULL,
    name TEXT NOT NULL,
    value_type TEXT NOT NULL,
    required INTEGER NOT NULL,
    sensitive INTEGER NOT NULL,
    description TEXT NOT NULL,
    design_value TEXT,
    UNIQUE (version, package_key, object_type, name)
) STRICT;

CREATE INDEX required_parameters ON declared_parameters (version, package_key) WHERE required;

-- They outlive a deployment, and count wherever the version declares that name with that
-- value_type and sensitivity. package_key is '' for a project's parameter, and names the package
-- for an option. Each has a value or the name of an environment's variable.
CREATE TABLE server_values (
    project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    package_key TEXT NOT NULL,
    object_type INTEGER NOT NULL,
    name TEXT NOT NULL,
    value_type TEXT NOT NULL,
    sensitive INTEGER NOT NULL,
    value TEXT,
    sealed_value BLOB,
    variable TEXT,
    PRIMARY KEY (project_id, package_key, object_type, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE environments (
    environment_id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder_id INTEGER NOT NULL REFERENCES folders,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    description TEXT,
    created_by TEXT NOT NULL,
    created_time INTEGER NOT NULL,
    UNIQUE (folder_id, name_key)
) STRICT;

-- One is sensitive when its value is NULL.
CREATE TABLE environment_variables (
    variable_id INTEGER PRIMARY KEY AUTOINCREMENT,
    environment_id INTEGER NOT NULL REFERENCES environments ON DELETE CASCADE,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    description TEXT,
    value_type TEXT NOT NULL,
    value TEXT,
    sealed_value BLOB,
    UNIQUE (environment_id, name_key)
) STRICT;

-- By name, as in SSIS. One without an environment_folder is relative to its project's folder.
CREATE TABLE environment_references (
    reference_id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    environment_folder TEXT,
    environment TEXT NOT NULL
) STRICT;

CREATE INDEX references_by_project ON environment_references (project_id);

CREATE TABLE workers (
    agent_id TEXT PRIMARY KEY,
    enabled INTEGER NOT NULL DEFAULT 0,
    -- What an administrator has given comes before what the worker says of itself.
    given_name TEXT,
    given_description TEXT,
    own_name TEXT NOT NULL,
    own_description TEXT NOT NULL,
    name TEXT NOT NULL AS (coalesce(given_name, own_name)),
    description TEXT NOT NULL AS (coalesce(given_description, own_description)),
    tags TEXT,
    machine_name TEXT NOT NULL,
    user_account TEXT NOT NULL,
    max_task_count INTEGER NOT NULL,
    log_retry_timeout INTEGER NOT NULL,
    cpu_percent REAL NOT NULL,
    free_memory_mb REAL NOT NULL,
    last_online_time INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- As in SSIS, an execution is an operation, and execution_id is its operation_id. So are
-- validations, which workers run too. Names are copied in, so that history outlives the project.
CREATE TABLE operations (
    operation_id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- SSIS's: 101 deploy, 106 restore, 200 execute, 202 stop, 300 and 301 validate a project and a
    -- package, 1000 configure.
    operation_type INTEGER NOT NULL,
    status INTEGER NOT NULL,
    caller TEXT NOT NULL,
    created_time INTEGER NOT NULL,
    -- When it was queued, which SSIS calls its start_time.
    queued_time INTEGER,
    end_time INTEGER,
    stopped_by TEXT,
    project_id INTEGER,
    folder TEXT,
    project TEXT,
    -- '' for the validation of a project.
    package TEXT,
    version INTEGER,
    retries INTEGER NOT NULL DEFAULT 0,
    -- A JSON array of agent ids. NULL means any worker.
    chosen_workers TEXT,
    -- 1 if it was created with @runinscaleout = 1. T-SQL shows no other as pending.
    in_scale_out INTEGER NOT NULL DEFAULT 0,
    use_32_bit INTEGER NOT NULL DEFAULT 0,
    reference_id INTEGER,
    -- NULL for a relative reference.
    environment_folder TEXT,
    environment TEXT,
    idempotency_key TEXT,
    request_fingerprint BLOB,
    -- The status that T-SQL shows.
    sql_status INTEGER NOT NULL AS (iif(status = 5 AND NOT in_scale_out, 2, status))
) STRICT;

CREATE INDEX operations_by_status ON operations (status);

CREATE INDEX operations_by_sql_status ON operations (sql_status);

-- In the form in which T-SQL compares times: tenths of a microsecond since the year 1.
CREATE INDEX operations_by_start ON operations (queued_time * 10 + 621355968000000000);

CREATE INDEX operations_by_end ON operations (end_time) WHERE end_time IS NOT NULL;

CREATE INDEX operations_by_version ON operations (version);

CREATE INDEX operations_by_name ON operations (folder, project, package);

CREATE INDEX validations_by_id ON operations (operation_id) WHERE operation_type IN (300, 301);

CREATE UNIQUE INDEX operations_by_idempotency_key ON operations (idempotency_key)
    WHERE idempotency_key IS NOT NULL;

-- Only those that were set: by the caller, by a server value, or for the logging level by the
-- catalog. package_key is as in declared_parameters.
CREATE TABLE execution_parameters (
    execution_id INTEGER NOT NULL REFERENCES operations ON DELETE CASCADE,
    package_key TEXT NOT NULL,
    object_type INTEGER NOT NULL,
    name TEXT NOT NULL,
    value_type TEXT NOT NULL,
    value TEXT,
    sealed_value BLOB,
    -- 1 when it was given for this execution.
    runtime_override INTEGER NOT NULL,
    PRIMARY KEY (execution_id, package_key, object_type, name),
    CHECK (value IS NOT NULL OR sealed_value IS NOT NULL)
) STRICT, WITHOUT ROWID;

CREATE TABLE execution_overrides (
    property_id INTEGER PRIMARY KEY,
    execution_id INTEGER NOT NULL REFERENCES operations ON DELETE CASCADE,
    path TEXT NOT NULL,
    value TEXT,
    sealed_value BLOB,
    UNIQUE (execution_id, path)
) STRICT;

-- The queue. Unfinished tasks sort first, so a start reads only those.
CREATE TABLE tasks (
    finished INTEGER NOT NULL,
    execution_id INTEGER NOT NULL,
    PRIMARY KEY (finished, execution_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE attempts (
    execution_id INTEGER NOT NULL REFERENCES operations ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    number INTEGER NOT NULL,
    agent_id TEXT NOT NULL,
    worker_name TEXT NOT NULL,
    machine_name TEXT NOT NULL,
    boot_lineage INTEGER NOT NULL,
    boot_number INTEGER NOT NULL,
    hold INTEGER NOT NULL,
    start_time INTEGER NOT NULL,
    end_time INTEGER,
    outcome TEXT,
    -- 0 when it was handed back.
    counted INTEGER NOT NULL DEFAULT 1,
    -- When the worker's own result arrived.
    report_time INTEGER,
    -- The last event that the worker has announced, and the last that is accounted for.
    last_event INTEGER NOT NULL DEFAULT 0,
    last_sequence INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (execution_id, turn)
) STRICT, WITHOUT ROWID;

CREATE INDEX attempts_awaiting_events ON attempts (report_time) WHERE last_event > last_sequence;

CREATE TABLE events (
    event_id INTEGER PRIMARY KEY AUTOINCREMENT,
    execution_id INTEGER NOT NULL,
    -- Both are NULL on the master's own lines.
    attempt INTEGER,
    sequence INTEGER,
    time INTEGER NOT NULL,
    message_type INTEGER NOT NULL,
    source_type INTEGER NOT NULL,
    message TEXT NOT NULL,
    package_name TEXT,
    source_name TEXT,
    source_id TEXT,
    subcomponent_name TEXT,
    package_path TEXT,
    execution_path TEXT,
    message_code INTEGER
) STRICT;

CREATE INDEX events_by_execution ON events (execution_id);

-- Warnings, errors and failed tasks, which may be few in a long log.
CREATE INDEX events_of_trouble ON events (execution_id) WHERE message_type IN (110, 120, 130);

-- The same, of all executions. SQLite sees that one type is among these only in this form.
CREATE INDEX trouble_by_type ON events (message_type, execution_id)
    WHERE message_type = 110 OR message_type = 120 OR message_type = 130;

-- In the form of operations_by_start.
CREATE INDEX events_by_time ON events (execution_id, time * 10 + 621355968000000000);

CREATE TABLE event_context (
    context_id INTEGER PRIMARY KEY,
    event_id INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    package_path TEXT NOT NULL,
    -- SSIS's context_type.
    context_type INTEGER NOT NULL,
    source_name TEXT NOT NULL,
    source_id TEXT NOT NULL,
    property_name TEXT NOT NULL,
    property_value TEXT
) STRICT;

CREATE INDEX context_by_event ON event_context (event_id);

CREATE TABLE executables (
    executable_id INTEGER PRIMARY KEY AUTOINCREMENT,
    version INTEGER NOT NULL REFERENCES project_versions ON DELETE CASCADE,
    package_name TEXT NOT NULL,
    package_path TEXT NOT NULL,
    name TEXT NOT NULL,
    guid TEXT NOT NULL,
    UNIQUE (version, package_name, package_path)
) STRICT;

-- A validation has one for each package.
CREATE TABLE executable_statistics (
    statistics_id INTEGER PRIMARY KEY,
    execution_id INTEGER NOT NULL,
    executable_id INTEGER NOT NULL,
    execution_path TEXT NOT NULL,
    start_time INTEGER NOT NULL,
    end_time INTEGER NOT NULL,
    -- SSIS's execution_result.
    result INTEGER NOT NULL
) STRICT;

CREATE INDEX executable_statistics_by_execution ON executable_statistics (execution_id);

CREATE INDEX executable_statistics_by_executable ON executable_statistics (execution_id, executable_id);

CREATE TABLE data_statistics (
    statistics_id INTEGER PRIMARY KEY,
    execution_id INTEGER NOT NULL,
    package_name TEXT NOT NULL,
    task_name TEXT NOT NULL,
    execution_path TEXT NOT NULL,
    path_id TEXT NOT NULL,
    path_name TEXT NOT NULL,
    source TEXT NOT NULL,
    destination TEXT NOT NULL,
    rows_sent INTEGER NOT NULL,
    time INTEGER NOT NULL
) STRICT;

CREATE INDEX data_statistics_by_execution ON data_statistics (execution_id);

CREATE TABLE component_phases (
    statistics_id INTEGER PRIMARY KEY,
    execution_id INTEGER NOT NULL,
    package_name TEXT NOT NULL,
    task_name TEXT NOT NULL,
    execution_path TEXT NOT NULL,
    component TEXT NOT NULL,
    phase TEXT NOT NULL,
    start_time INTEGER NOT NULL,
    end_time INTEGER NOT NULL
) STRICT;

CREATE INDEX component_phases_by_execution ON component_phases (execution_id);

-- Operations that are gone, but may still have events and statistics. Nothing may show those.
CREATE TABLE purged_operations (operation_id INTEGER PRIMARY KEY) STRICT;

-- The purge's last reading of the clock, and the recent ones that came long after the one before.
CREATE TABLE clock_readings (
    reading_id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    gap INTEGER NOT NULL
) STRICT;
