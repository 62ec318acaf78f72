//! The system views that describe this server's own objects and sessions.

use std::sync::Arc;

use model::sql::SqlType::{self, Bit, Char, Int, SmallInt, TinyInt};
use model::sql::SqlValue;
use tsql::extension::Facts;
use tsql::query::{SCHEMAS, TableColumn};
use tsql::value::type_name;

use crate::connection::Connection;
use crate::ssisdb::Cell;
use crate::store::{Definition, Entry, Name, Object, Table};
use crate::{SYSNAME, locked};

const TABLE_TYPE_ID: i64 = 243;
const TYPE_COLUMNS: [(&str, SqlType); 5] = [
    ("system_type_id", TinyInt),
    ("user_type_id", Int),
    ("max_length", SmallInt),
    ("precision", TinyInt),
    ("scale", TinyInt),
];

macro_rules! cells {
    ($($cell:expr),*) => { vec![$(Cell::into_value($cell)),*] };
}

pub fn table_of(
    heading: &[(&str, SqlType)],
    rows: impl IntoIterator<Item = Vec<SqlValue>>,
) -> Table {
    let columns = heading.iter().map(|&(name, sql_type)| TableColumn {
        name: name.to_owned(),
        sql_type,
        nullable: true,
        default: None,
        identity: None,
    });
    let mut table = Table::empty(Arc::new(Definition {
        columns: columns.collect(),
        ..Definition::default()
    }));
    rows.into_iter().for_each(|row| table.push(row));
    table
}

impl Connection {
    pub fn system_view(&self, name: &Name) -> Option<Table> {
        let entries = || self.entries(name.database);
        Some(match &*name.to_string().to_lowercase() {
            "sys.objects" | "sys.all_objects" => self.objects(name.database, ""),
            "sys.tables" => self.objects(name.database, "U"),
            "sys.views" => self.objects(name.database, "V"),
            "sys.procedures" => self.objects(name.database, "P"),
            "sys.schemas" => table_of(
                &[("name", SYSNAME), ("schema_id", Int)],
                self.schemas()
                    .into_iter()
                    .zip(1..)
                    .map(|(name, id): (_, i64)| cells![name, id]),
            ),
            "sys.databases" => table_of(
                &[("name", SYSNAME), ("database_id", Int)],
                locked(&self.server.databases)
                    .iter()
                    .zip(1..)
                    .map(|(name, id): (_, i64)| cells![*name, id]),
            ),
            "sys.dm_exec_sessions" => self.sessions(),
            "sys.parameters" | "sys.all_parameters" => parameters(&entries()),
            "sys.columns" | "sys.all_columns" => columns(&entries()),
            "information_schema.tables" => standard_tables(&entries()),
            "information_schema.columns" => standard_columns(&entries()),
            _ => return None,
        })
    }

    /// In the order of their ids, from 1.
    pub fn schemas(&self) -> Vec<String> {
        let mut entries: Vec<_> = self.server.store.all().into_values().collect();
        entries.sort_by_key(|entry| entry.id);
        let mut schemas: Vec<_> = SCHEMAS.map(|(name, _)| name.to_owned()).into();
        for Entry { name, .. } in entries {
            if !schemas
                .iter()
                .any(|known| known.eq_ignore_ascii_case(&name.schema))
            {
                schemas.push(name.schema);
            }
        }
        schemas
    }

    fn objects(&self, database: &str, wanted: &str) -> Table {
        let heading = [
            ("name", SYSNAME),
            ("object_id", Int),
            ("schema_id", Int),
            ("type", Char(2)),
            ("type_desc", SYSNAME),
            ("is_ms_shipped", Bit),
        ];
        let schemas = self.schemas();
        let rows = self
            .entries(database)
            .into_iter()
            .filter_map(|Entry { name, id, object }| {
                let (kind, description) = object.kind();
                let row = cells![
                    name.name,
                    id,
                    id_among(&schemas, &name.schema),
                    format!("{kind} "),
                    description,
                    false
                ];
                kind.contains(wanted).then_some(row)
            });
        table_of(&heading, rows)
    }

    fn sessions(&self) -> Table {
        let heading = [
            ("session_id", SmallInt),
            ("login_name", SYSNAME),
            ("host_name", SYSNAME),
            ("program_name", SYSNAME),
            ("is_user_process", Bit),
            ("transaction_isolation_level", SmallInt),
        ];
        let own_level = self.state().isolation as i64;
        let sessions = locked(&self.server.sessions);
        let seen = sessions
            .iter()
            .filter(|(id, _)| self.is_sysadmin() || **id == self.id);
        table_of(
            &heading,
            seen.map(|(id, login)| {
                cells![
                    i64::from(*id),
                    &*login.name,
                    &*login.client_host,
                    &*login.application,
                    true,
                    (*id == self.id).then_some(own_level)
                ]
            }),
        )
    }
}

/// From 1.
pub fn id_among(names: &[impl AsRef<str>], name: &str) -> Option<i64> {
    let found = names
        .iter()
        .zip(1..)
        .find(|(known, _)| known.as_ref().eq_ignore_ascii_case(name));
    found.map(|(_, id)| id)
}

fn type_cells(sql_type: SqlType) -> Vec<SqlValue> {
    let facts = Facts::of(sql_type);
    let id = i64::from(facts.system_type_id);
    cells![
        id,
        id,
        i64::from(facts.max_length),
        i64::from(facts.precision),
        i64::from(facts.scale)
    ]
}

fn parameters(entries: &[Entry]) -> Table {
    let heading = [
        ("object_id", Int),
        ("name", SYSNAME),
        ("parameter_id", Int),
        ("is_output", Bit),
        ("is_readonly", Bit),
        ("has_default_value", Bit),
    ];
    let mut rows = Vec::new();
    for entry in entries {
        let Object::Routine(routine) = &entry.object else {
            continue;
        };
        for (parameter, place) in routine.parameters.iter().zip(1_i64..) {
            let formal = &parameter.formal;
            // SQL Server records no default for a procedure that is written in T-SQL.
            let own = cells![
                entry.id,
                &*formal.name,
                place,
                formal.is_output,
                parameter.is_table,
                false
            ];
            let of_type = if parameter.is_table {
                cells![TABLE_TYPE_ID, TABLE_TYPE_ID, -1, 0, 0]
            } else {
                type_cells(formal.sql_type)
            };
            rows.push([own, of_type].concat());
        }
    }
    table_of(&[&heading[..], &TYPE_COLUMNS].concat(), rows)
}

fn each_column(entries: &[Entry]) -> impl Iterator<Item = (&Entry, &TableColumn, i64)> {
    entries.iter().flat_map(|entry| {
        let columns = match &entry.object {
            Object::Table(table) => &table.definition.columns[..],
            _ => &[],
        };
        columns
            .iter()
            .zip(1..)
            .map(move |(column, place)| (entry, column, place))
    })
}

fn columns(entries: &[Entry]) -> Table {
    let heading = [
        ("object_id", Int),
        ("name", SYSNAME),
        ("column_id", Int),
        ("is_nullable", Bit),
        ("is_identity", Bit),
        ("is_computed", Bit),
        ("default_object_id", Int),
    ];
    let rows = each_column(entries).map(|(entry, column, place)| {
        let own = cells![
            entry.id,
            &*column.name,
            place,
            column.nullable,
            column.identity.is_some(),
            false,
            i64::from(column.default.is_some())
        ];
        [own, type_cells(column.sql_type)].concat()
    });
    table_of(&[&heading[..], &TYPE_COLUMNS].concat(), rows)
}

fn standard_tables(entries: &[Entry]) -> Table {
    let heading =
        ["TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "TABLE_TYPE"].map(|name| (name, SYSNAME));
    let rows = entries.iter().filter_map(|Entry { name, object, .. }| {
        let kind = match object {
            Object::Table(_) => "BASE TABLE",
            Object::View(_) => "VIEW",
            Object::Routine(_) => return None,
        };
        Some(cells![name.database, &*name.schema, &*name.name, kind])
    });
    table_of(&heading, rows)
}

fn standard_columns(entries: &[Entry]) -> Table {
    let heading = [
        ("TABLE_SCHEMA", SYSNAME),
        ("TABLE_NAME", SYSNAME),
        ("COLUMN_NAME", SYSNAME),
        ("ORDINAL_POSITION", Int),
        ("IS_NULLABLE", SYSNAME),
        ("DATA_TYPE", SYSNAME),
    ];
    let rows = each_column(entries).map(|(Entry { name, .. }, column, place)| {
        cells![
            &*name.schema,
            &*name.name,
            &*column.name,
            place,
            if column.nullable { "YES" } else { "NO" },
            type_name(column.sql_type)
        ]
    });
    table_of(&heading, rows)
}
