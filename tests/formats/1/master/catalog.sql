PRAGMA foreign_keys = OFF;
BEGIN;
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
CREATE TABLE catalog_identity (
    epoch INTEGER NOT NULL,
    -- Shows at the start, rather than at the first execution, that the key is this catalog's.
    sealed_proof BLOB NOT NULL
) STRICT;
CREATE TABLE catalog_properties (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TABLE clock_readings (
    reading_id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    gap INTEGER NOT NULL
) STRICT;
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
CREATE TABLE environment_references (
    reference_id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    environment_folder TEXT,
    environment TEXT NOT NULL
) STRICT;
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
CREATE TABLE executables (
    executable_id INTEGER PRIMARY KEY AUTOINCREMENT,
    version INTEGER NOT NULL REFERENCES project_versions ON DELETE CASCADE,
    package_name TEXT NOT NULL,
    package_path TEXT NOT NULL,
    name TEXT NOT NULL,
    guid TEXT NOT NULL,
    UNIQUE (version, package_name, package_path)
) STRICT;
CREATE TABLE execution_overrides (
    property_id INTEGER PRIMARY KEY,
    execution_id INTEGER NOT NULL REFERENCES operations ON DELETE CASCADE,
    path TEXT NOT NULL,
    value TEXT,
    sealed_value BLOB,
    UNIQUE (execution_id, path)
) STRICT;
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
CREATE TABLE folders (
    folder_id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL UNIQUE,
    description TEXT,
    created_by TEXT NOT NULL,
    created_time INTEGER NOT NULL
) STRICT;
CREATE TABLE master_properties (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;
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
CREATE TABLE project_contents (
    version INTEGER PRIMARY KEY REFERENCES project_versions,
    sealed_ispac BLOB NOT NULL
) STRICT;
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
CREATE TABLE projects (
    project_id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder_id INTEGER NOT NULL REFERENCES folders,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    created_time INTEGER NOT NULL,
    current_version INTEGER REFERENCES project_versions,
    UNIQUE (folder_id, name_key)
) STRICT;
CREATE TABLE purged_operations (operation_id INTEGER PRIMARY KEY) STRICT;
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
CREATE TABLE tasks (
    finished INTEGER NOT NULL,
    execution_id INTEGER NOT NULL,
    PRIMARY KEY (finished, execution_id)
) STRICT, WITHOUT ROWID;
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
INSERT INTO attempts VALUES (3, 1, 1, '00000000-0000-4000-8000-00000000000a', 'a', 'vm', 3549585758, 1799094314440, 600000000, 1799094314722330, 1799094314837563, 'succeeded', 1, 1799094314837555, 2, 2);
INSERT INTO attempts VALUES (4, 1, 1, '00000000-0000-4000-8000-00000000000a', 'a', 'vm', 3549585758, 1799094314440, 600000000, 1799094314909373, NULL, NULL, 1, NULL, 0, 0);
INSERT INTO catalog_identity VALUES (1313577289, X'1EBCE3EE734CE70D1DC42E1031E6314372883BCE86DA5C42D0D6D2C2');
INSERT INTO catalog_properties VALUES ('DEFAULT_EXECUTION_MODE', '0');
INSERT INTO catalog_properties VALUES ('ENCRYPTION_ALGORITHM', 'AES_256');
INSERT INTO catalog_properties VALUES ('IS_SCALEOUT_ENABLED', 'TRUE');
INSERT INTO catalog_properties VALUES ('MAX_PROJECT_VERSIONS', '10');
INSERT INTO catalog_properties VALUES ('OPERATION_CLEANUP_ENABLED', 'FALSE');
INSERT INTO catalog_properties VALUES ('RETENTION_WINDOW', '365');
INSERT INTO catalog_properties VALUES ('SCHEMA_BUILD', '15.0.2000.5');
INSERT INTO catalog_properties VALUES ('SCHEMA_VERSION', '7');
INSERT INTO catalog_properties VALUES ('SERVER_CUSTOMIZED_LOGGING_LEVEL', '');
INSERT INTO catalog_properties VALUES ('SERVER_LOGGING_LEVEL', '1');
INSERT INTO catalog_properties VALUES ('SERVER_OPERATION_ENCRYPTION_LEVEL', '2');
INSERT INTO catalog_properties VALUES ('VALIDATION_TIMEOUT', '300');
INSERT INTO catalog_properties VALUES ('VERSION_CLEANUP_ENABLED', 'TRUE');
INSERT INTO clock_readings VALUES (3, 1799094316127636, 1016073);
INSERT INTO declared_parameters VALUES (1, 1, '', 50, 'DUMP_ON_ERROR', 'Boolean', 0, 0, '', 'false');
INSERT INTO declared_parameters VALUES (2, 1, '', 50, 'DUMP_ON_EVENT', 'Boolean', 0, 0, '', 'false');
INSERT INTO declared_parameters VALUES (3, 1, '', 50, 'DUMP_EVENT_CODE', 'String', 0, 0, '', '0');
INSERT INTO declared_parameters VALUES (4, 1, '', 50, 'LOGGING_LEVEL', 'Int32', 0, 0, '', '1');
INSERT INTO declared_parameters VALUES (5, 1, '', 50, 'CALLER_INFO', 'String', 0, 0, '', NULL);
INSERT INTO declared_parameters VALUES (6, 1, '', 50, 'SYNCHRONIZED', 'Boolean', 0, 0, '', 'false');
INSERT INTO declared_parameters VALUES (7, 1, '', 50, 'PRIORITY', 'Int32', 0, 0, '', '0');
INSERT INTO declared_parameters VALUES (8, 1, '', 50, 'REQUIRED_TAGS', 'String', 0, 0, '', NULL);
INSERT INTO declared_parameters VALUES (9, 1, '', 50, 'RUNTIME', 'String', 0, 0, '', NULL);
INSERT INTO declared_parameters VALUES (10, 1, '', 50, 'TIME_LIMIT_SECONDS', 'UInt32', 0, 0, '', '0');
INSERT INTO declared_parameters VALUES (11, 1, '', 50, 'QUEUE_LIMIT_SECONDS', 'UInt32', 0, 0, '', '0');
INSERT INTO declared_parameters VALUES (12, 1, '', 50, 'MAX_CONCURRENT_RUNS', 'UInt32', 0, 0, '', '0');
INSERT INTO declared_parameters VALUES (13, 1, 'puppet.dtsx', 30, 'Note', 'String', 0, 0, '', 'none');
INSERT INTO declared_parameters VALUES (14, 1, 'puppet.dtsx', 30, 'Password', 'String', 0, 1, '', NULL);
INSERT INTO events VALUES (1, 3, 1, 1, 1799094314804134, 70, 20, 'line 1', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO events VALUES (2, 3, 1, 2, 1799094314804189, 70, 20, 'line 2', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO execution_parameters VALUES (5, 'puppet.dtsx', 30, 'Password', 'String', NULL, X'47971FEB3899F359EA6E9AD1D7363EDDA5A11EE2449659FE59D08695C95432EB5975F5001076BFF16995743D93669FC741', 1);
INSERT INTO folders VALUES (1, 'Tests', 'tests', NULL, 'admin', 1799094314104226);
INSERT INTO master_properties VALUES ('LAST_ONLINE_TIME', '2027-01-04T20:25:13.923706068Z');
INSERT INTO master_properties VALUES ('MACHINE_NAME', 'vm');
INSERT INTO master_properties VALUES ('MASTER_ADDRESS', 'https://127.0.0.1:32809');
INSERT INTO master_properties VALUES ('MASTER_HEARTBEAT_INTERVALINMS', '30000');
INSERT INTO master_properties VALUES ('MASTER_SERVICE_PORT', '32809');
INSERT INTO master_properties VALUES ('SSLCERT_THUMBPRINT', '0F724EFA345FCF9841156E7552190F2715919330');
INSERT INTO operations VALUES (1, 101, 7, 'admin', 1799094314104831, 1799094314104831, 1799094314104831, NULL, 1, 'Tests', 'Puppet', NULL, 1, 0, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO operations VALUES (2, 1000, 7, 'admin', 1799094314188324, 1799094314188324, 1799094314188324, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO operations VALUES (3, 200, 7, 'admin', 1799094314721804, 1799094314721804, 1799094314837690, NULL, 1, 'Tests', 'Puppet', 'Puppet.dtsx', 1, 0, NULL, 0, 0, NULL, NULL, NULL, '64e30e9a-ec1f-4ce3-a126-aeb97c7014e1', X'5E83A196B970D3A052F60C1D66AEE5D872D121012BD639EDBE6B6B48A307D5C3');
INSERT INTO operations VALUES (4, 200, 2, 'admin', 1799094314908983, 1799094314908983, NULL, NULL, 1, 'Tests', 'Puppet', 'Puppet.dtsx', 1, 0, NULL, 0, 0, NULL, NULL, NULL, '024e5002-9b0f-4d77-85be-eaac36dd2541', X'5E83A196B970D3A052F60C1D66AEE5D872D121012BD639EDBE6B6B48A307D5C3');
INSERT INTO operations VALUES (5, 200, 5, 'admin', 1799094314975592, 1799094314975592, NULL, NULL, 1, 'Tests', 'Puppet', 'Puppet.dtsx', 1, 0, NULL, 0, 0, NULL, NULL, NULL, 'bc9b30f5-4c1d-4082-8b84-0902b8c44adf', X'C9EC996EDF232546F8B68F0183EEDB965559F008DE2FF7820ACDD722C1DD19C1');
INSERT INTO packages VALUES (1, 1, 'Puppet.dtsx', 'puppet.dtsx', '00000000-0000-4000-8000-000000000001', '', 8, 1, 0, 0, '', '00000000-0000-4000-8000-000000000002', 1, 'N', NULL);
INSERT INTO project_contents VALUES (1, X'598F1E94FEB851CFE79B180C140B3AA49D114C06F36F4013DC45697338264464A52FEF59C6FC396BC8D3B610A6B30A8BFBD5B9F9D3363368E28673CE98F86C876FE8F39F5FD472E59C1C50E8F0D6C1782A7C1B1B0A167F4DBEE0641CC00DE2F55F199CC537A81178F21C4AF0FFB27E4F646A0257DDC23C41E7EA39EDCF0E3078EAF3F2C8F73DA2A59C24F1943A9E21A227AC7441BC15393A6F776075EA762E88EE478D9AA1DDA17F6D5DE9D9170BA92C155033D3A9DFF059EBB019E5A5549FE7E4D94B9468B608A87A2D4FF852D6A4BF75B96FD3F3936C81CF6C31834F073B81409F7AE14F9EE0502EC798F1672EC0DE0AB7F27D9C0A52BB9BC9C45D89813973EA4D7D222FCE7AE5D06C1488C880FE0FACAE9A945D9DFF9BD076AC8A65679D7BF1862A785EE0690930751708719E45633C9958B8AEFE6A472F73FCCA9A89A351253F0B63A876D259B4E00C1271E433294279191901BF97E7FB6591583ED709B2CAB824FE695713F141270ADF683F84813CB12CDB321C1526D824AA90E96AB02C5DDB670EF49CE4DDC0A71325A5059FFEFE987F5E80DB678A54F34BC73DEC021920445509905EE4E607BB7C728E4D55842809927BEE1591D6F11B89A6529F08CB05CF751D758731F2619B18946157EF970368C0B8981A9C8EB9578353581737416E5226C0E100B9129B7B3211B7761B3E14D5530CE94ABD23A101C0D75AC93C6DBB314CE5B4E1EB512D78641A796E7A6E8DD305A98C53B9F20E9F27CF315493E5C6265E757509DEE604EFDD3BC30C002064BD5949159A68A949B16F9995DB99DB9E08C6E1349A19B720FEBA50BC97FC1E67E34703CADDF70925D433466FB122E5531BF2F720B584B2550D65D8538B40848C525EF6B0D58E210FA1047D1F0CA7CF7FEE45B3688A33335A3504155DED1EB234C8BB451CBDC509ADA6609042F65A05AE7C9308CC8373A13AC63135AF6BD5667182FF9E287D8AE14289E6E63F88761004791B56A4F662C82252DEFE9244169FAEFD43CFDEBE4E37C3D730046199307E1CA1B334F169E969CFEB7361F0045C4686AD8914A545B31BA6684339B5A5D8602FFD800425DE3A289A2CB472DD822EB78B886589A80EB6D5A92A52CEEF541BE42FD5CE1F24C3E1CA5BF78E6212B8CBC047A6EDE6F9AB8A476DD169B3E3214551F986E0649F7BEF6FE59F2489BF05776C03B9691938AE6AA809AE7F21089EBD4A9D40A5E649B65373B2473E33C3C4FD786522A92AED3F335B242F93B1A658503DAF9F99806534A7D81D6A3EE5B17501EF2D1D8EC53A046E891604C0CA240140D8FD5201EF4A44FE16105472D1F2F2C28A410EFB22ED12D393F83F0C97EF8C26C3537C84E725D800C00DF5D6780EF544CE40995087D774C23E1709D7F132DBA36150DE1BA768C6D66C72A6A9DAD5714CFB3A7BDBE6F2668AD9A3C339BA9EE4C53E61CCC50040F74C31E94029F422CB65E18D54F5D9A439FBF8BC5679C0F2432D82C4522BD363356B7B51103651852A598E3342F71F7CC59F3199AD1A7C9844CEE60932B8D64547DBEC72AA40140E2E03E18B8A5F410E9B5D0857DBA856F96FB8A4A9BC17B8FBAAA95A11D0D1560763363AFC55A2DF6F6974F8F6A6195AFE5A767748D931CB4364E83E8927994569E7A936FDC25432469854D9F8DA7235931192BF9030654A1C978B87F72A176569D9C7C09BEBEC903D04C4C5C77D16A6305F2D494D6235BFCAD6461E3E0C22D5DDA5166124D2A931DD8DAE6CCF04BBD335CCE5B062A7B89DD2C2881E5E85DB428405B611B6F8D6D256F267FA8EA6B525FC2EE776B0D57DE6D4417FAB7F4CF65052012EF1CC8D7AF781D2D2E3CF456F87AE93599471534601BAF548F39E60F60BE29B8CCB18B49EB65C19C192C0E7E47584EF6BF4C27F619261E25DC8353BCB7902413E5C7BF05AABE3E8E3F425E900C34BF81E58473CF4C2AE984A61FB3DD4143502D02BD7525540448BB7223A7ADA25E4D729299F41B25AFC0F400084F88A9135827709C27196F8D09D172134B0970D80C1E31495BABB765DE6065C59B8CF5C237BFEC92BFC95A40E6FCA0A4DD62A60A5FFE0B703315C9BBEC625E55B77FDB7EB0425F9735397805BFF248F233D4CE2EDBE636EA28F07E6603E3345070204D9D1DD064B');
INSERT INTO project_versions VALUES (1, 1, '5729f397e4dbc1b3c8e9fc56429c6916b76372a8a598781c4d49e1f582070269', '', 'admin', 1799094314104479, NULL, NULL, NULL, 'N', NULL, '{"description":"","parameters":[],"packages":[{"name":"Puppet.dtsx","guid":"00000000-0000-4000-8000-000000000001","description":"","format_version":8,"version":[1,0,0],"version_comments":"","version_guid":"00000000-0000-4000-8000-000000000002","entry_point":true,"parameters":[{"name":"Note","value_type":"String","required":false,"sensitive":false,"description":"","design_value":"none"},{"name":"Password","value_type":"String","required":false,"sensitive":true,"description":"","design_value":null}]}]}');
INSERT INTO projects VALUES (1, 1, 'Puppet', 'puppet', 1799094314104367, 1);
INSERT INTO tasks VALUES (0, 4);
INSERT INTO tasks VALUES (0, 5);
INSERT INTO tasks VALUES (1, 3);
INSERT INTO workers VALUES ('00000000-0000-4000-8000-00000000000a', 1, NULL, NULL, 'a', '', NULL, 'vm', 'root', 1, 3110400000000000, 0.0, 20125.0, 1799094314646429);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('folders', 1);
INSERT INTO sqlite_sequence VALUES ('projects', 1);
INSERT INTO sqlite_sequence VALUES ('project_versions', 1);
INSERT INTO sqlite_sequence VALUES ('declared_parameters', 14);
INSERT INTO sqlite_sequence VALUES ('packages', 1);
INSERT INTO sqlite_sequence VALUES ('operations', 5);
INSERT INTO sqlite_sequence VALUES ('events', 2);
CREATE INDEX attempts_awaiting_events ON attempts (report_time) WHERE last_event > last_sequence;
CREATE INDEX component_phases_by_execution ON component_phases (execution_id);
CREATE INDEX context_by_event ON event_context (event_id);
CREATE INDEX data_statistics_by_execution ON data_statistics (execution_id);
CREATE INDEX events_by_execution ON events (execution_id);
CREATE INDEX events_by_time ON events (execution_id, time * 10 + 621355968000000000);
CREATE INDEX events_of_trouble ON events (execution_id) WHERE message_type IN (110, 120, 130);
CREATE INDEX executable_statistics_by_executable ON executable_statistics (execution_id, executable_id);
CREATE INDEX executable_statistics_by_execution ON executable_statistics (execution_id);
CREATE INDEX operations_by_end ON operations (end_time) WHERE end_time IS NOT NULL;
CREATE UNIQUE INDEX operations_by_idempotency_key ON operations (idempotency_key)
    WHERE idempotency_key IS NOT NULL;
CREATE INDEX operations_by_name ON operations (folder, project, package);
CREATE INDEX operations_by_sql_status ON operations (sql_status);
CREATE INDEX operations_by_start ON operations (queued_time * 10 + 621355968000000000);
CREATE INDEX operations_by_status ON operations (status);
CREATE INDEX operations_by_version ON operations (version);
CREATE INDEX references_by_project ON environment_references (project_id);
CREATE INDEX required_parameters ON declared_parameters (version, package_key) WHERE required;
CREATE INDEX trouble_by_type ON events (message_type, execution_id)
    WHERE message_type = 110 OR message_type = 120 OR message_type = 130;
CREATE INDEX validations_by_id ON operations (operation_id) WHERE operation_type IN (300, 301);
CREATE INDEX versions_by_project ON project_versions (project_id);
PRAGMA user_version = 1;
COMMIT;
