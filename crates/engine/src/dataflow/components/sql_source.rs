//! The OLE DB Source and the ADO.NET Source.

use std::sync::{Arc, Mutex};

use arrow_array::new_null_array;
use expression::{DataType, Locale, Scalar};
use host::lock;
use mssql::Session;
use mssql::session::{Column, Rows};

use super::{Kind, Plan};
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{Ending, Opened, Operator, Outlet, Piece, Planned, Reporter};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::file_connection::external_column;
use crate::dataflow::room::Room;
use crate::dataflow::server::{
    ACCESS_MODE, ALWAYS_DEFAULT_CODE_PAGE, COMMAND_TIMEOUT, DEFAULT_CODE_PAGE, MANAGED_TYPE,
    OPEN_ROWSET, OPEN_ROWSET_VARIABLE, SQL_COMMAND, Server, TABLE_OR_VIEW, Text,
};
use crate::dataflow::site::{OutputColumns, Site};
use crate::dataflow::spool::Spool;
use crate::dataflow::triage::{Rule, Rules, Triage};
use crate::dataflow::workbook::WorkbookTable;
use crate::dataflow::{RunContext, codes};
use crate::sql::{self, Access, Database, Decoder, Statement};
use crate::variables::Origin;

const SQL_COMMAND_VARIABLE: &str = "SqlCommandVariable";
const PARAMETER_MAPPING: &str = "ParameterMapping";

pub const OLE_DB: Kind = Kind {
    class: "Microsoft.OLEDBSource",
    properties: &[
        ACCESS_MODE,
        ALWAYS_DEFAULT_CODE_PAGE,
        COMMAND_TIMEOUT,
        DEFAULT_CODE_PAGE,
        OPEN_ROWSET,
        OPEN_ROWSET_VARIABLE,
        PARAMETER_MAPPING,
        SQL_COMMAND,
        SQL_COMMAND_VARIABLE,
    ],
    plan: |site| match WorkbookTable::is_used_by(site) {
        true => super::excel_source::plan(site),
        false => plan(site, OPEN_ROWSET),
    },
};

pub const ADO_NET: Kind = Kind {
    class: "Microsoft.DataReaderSourceAdapter",
    properties: &[
        ACCESS_MODE,
        "AllowImplicitStringConversion",
        COMMAND_TIMEOUT,
        MANAGED_TYPE,
        SQL_COMMAND,
        TABLE_OR_VIEW,
    ],
    plan: |site| plan(site, TABLE_OR_VIEW),
};

struct SqlSource {
    name: Arc<str>,
    server: Server,
    text: Text,
    is_table: bool,
    /// By marker. The designer leaves those of deleted markers behind, with variables that are gone.
    parameters: Vec<Result<Origin, String>>,
    columns: Vec<SourceColumn>,
    /// Those of the error output, without its last two.
    error_columns: Vec<SourceColumn>,
    locale: Locale,
    validates: bool,
    output: usize,
    rules: Rules,
}

struct SourceColumn {
    name_on_server: String,
    /// Where the designer saw it.
    place: Option<usize>,
    data_type: DataType,
}

struct Reading<'a> {
    source: &'a SqlSource,
    database: Database,
    statement: Statement,
    values: Vec<Scalar>,
    room: Room,
    /// `None` until the query has been sent.
    progress: Mutex<Option<Progress>>,
    triage: Triage<'a>,
}

struct Progress {
    decoders: Arc<Decoders>,
    /// The whole result, where the query could not stay open.
    spool: Option<Spool>,
    sent: u64,
}

struct Decoders {
    of_output: Vec<Decoder>,
    of_errors: Vec<Option<Decoder>>,
    /// How many columns the result has.
    width: usize,
}

fn plan(site: &Site<'_>, table_property: &str) -> Plan {
    if !site.inputs.is_empty() {
        return Err(Refusal::Shape("no input"));
    }
    site.expect_outputs(OutputColumns::Own)?;
    let (port, properties) = (site.only_output()?, &site.component.properties);
    let (text, is_table) = match properties.get(ACCESS_MODE) {
        Some("0") => (Text::property(site, table_property), true),
        Some("1") => (Text::variable(site, OPEN_ROWSET_VARIABLE)?, true),
        Some("2") | None => (Text::property(site, SQL_COMMAND), false),
        Some("3") => (Text::variable(site, SQL_COMMAND_VARIABLE)?, false),
        _ => return Err(Refusal::Value(ACCESS_MODE)),
    };
    let external = &port.output.external_columns;
    let column_of = |own: &package::Column, data_type| {
        let found = external_column(own, external)?;
        Ok(SourceColumn {
            name_on_server: found.name.clone(),
            place: external.iter().position(|column| column.id == found.id),
            data_type,
        })
    };
    let columns = port
        .fields
        .iter()
        .map(|field| column_of(field.column, field.data_type));
    let errors = site
        .outputs
        .iter()
        .filter(|port| port.output.is_error && port.has_path);
    let errors = errors
        .flat_map(|port| port.fields)
        .filter(|field| field.column.special_flags == 0);
    let error_columns = errors.map(|field| {
        let mut twins = port.output.columns.iter();
        match twins.find(|twin| twin.name == field.column.name) {
            Some(twin) => column_of(twin, field.data_type),
            None => Ok(SourceColumn {
                name_on_server: field.column.name.clone(),
                place: None,
                data_type: field.data_type,
            }),
        }
    });
    let mapping = properties.get(PARAMETER_MAPPING).filter(|_| !is_table);

    let variables = mapped_variables(mapping.unwrap_or_default());
    let variables = variables
        .ok_or(Refusal::Value(PARAMETER_MAPPING))?
        .into_iter();
    let parameters: Vec<_> = variables
        .map(|variable| site.context.origin(variable))
        .collect();
    if let Text::Property(_) = text {
        let markers = Statement::new(properties.get(SQL_COMMAND).unwrap_or_default()).markers();
        let mut used = parameters.iter().take(markers).cloned();
        used.try_for_each(|origin| origin.map(drop))
            .map_err(Refusal::Context)?;
    }
    let rules = port.fields.iter().map(Rule::of_field).collect();
    Ok(Box::new(SqlSource {
        name: site.component.name.as_str().into(),
        server: Server::plan(site)?,
        text,
        is_table,
        parameters,
        columns: columns.collect::<Result<_, Refusal>>()?,
        error_columns: error_columns.collect::<Result<_, Refusal>>()?,
        locale: site.locale,
        validates: site.component.validate_external_metadata,
        output: port.index,
        rules: Rules::with_columns(site, rules, |_| true, codes::of_server_column)?,
    }))
}

/// From `"Parameter0:Input",User::Day;"Parameter1",{GUID};`, in the order of the markers.
fn mapped_variables(mapping: &str) -> Option<Vec<&str>> {
    let entries = mapping
        .split(';')
        .map(str::trim)
        .filter(|entry| !entry.is_empty());
    let mut variables = Vec::new();
    for entry in entries {
        let (parameter, variable) = entry.strip_prefix('"')?.split_once("\",")?;
        let (name, direction) = parameter.split_once(':').unwrap_or((parameter, "Input"));
        let number = name
            .strip_prefix("Parameter")
            .unwrap_or(name)
            .parse::<usize>();
        variables.push(Some((number.ok(), variable)).filter(|_| direction == "Input")?);
    }
    if variables.iter().all(|(number, _)| number.is_some()) {
        variables.sort_by_key(|(number, _)| *number);
    }
    Some(
        variables
            .into_iter()
            .map(|(_, variable)| variable)
            .collect(),
    )
}

impl SqlSource {
    fn decoders(&self, columns: &[Column]) -> Result<Decoders, sql::Error> {
        let decoder = |own: &SourceColumn| {
            let position = sql::position(columns, &own.name_on_server, own.place)?;
            Decoder::new(columns, position, own.data_type, self.locale)
        };
        Ok(Decoders {
            of_output: self.columns.iter().map(decoder).collect::<Result<_, _>>()?,
            of_errors: self
                .error_columns
                .iter()
                .map(|own| decoder(own).ok())
                .collect(),
            width: columns.len(),
        })
    }
}

impl Planned for SqlSource {
    fn can_set(&self, property: &str) -> bool {
        self.text.can_set(property) || self.server.can_set(property)
    }

    /// A query is not tried, since it may call a procedure that changes something.
    fn validate(&self, Reporter { context, .. }: Reporter<'_>) -> Result<(), Fault> {
        if !self.validates {
            return Ok(());
        }
        if !self.is_table {
            return self.server.log_in(context);
        }
        let table = self.text.value(context)?;
        let subject = format!("{} {table}", self.name);
        let check =
            |session: &mut Session| self.decoders(&sql::columns_of(session, &table)?).map(drop);
        self.server.open(context)?.validate(context, subject, check)
    }

    fn open_in(
        &self,
        Reporter { context, .. }: Reporter<'_>,
        room: &Room,
    ) -> Result<Opened<'_>, Fault> {
        let mut query = self.text.value(context)?;
        if self.is_table {
            // Naming the columns could lead the server to an index with another order.
            query.insert_str(0, "SELECT * FROM ");
        }
        let statement = Statement::new(&query);
        let used = self.parameters.iter().take(statement.markers());
        let values = used.map(|origin| sql::value_of(context.read(origin.clone()?)?));
        let reading = Reading {
            source: self,
            database: self.server.open(context)?,
            statement,
            values: values.collect::<Result<_, _>>().map_err(Fault::Context)?,
            room: room.clone(),
            progress: Mutex::new(None),
            triage: self.rules.start(),
        };
        reading.database.join(room, Access::Reads(query));
        Ok(Box::new(reading))
    }
}

/// At the end, fails for any error that cut the rows short or came after them.
fn next_rows(session: &mut Session, most: usize) -> Result<Option<Rows>, sql::Error> {
    let rows = session.next_rows(most)?;
    if rows.is_none() {
        session.finish()?;
    }
    Ok(rows)
}

impl Reading<'_> {
    fn start(&self, most_rows: usize) -> Result<Progress, Fault> {
        let mut spool = (!self.database.may_stay_busy()).then(|| Spool::new(&self.room));
        let decoders = self.database.with(|session| {
            self.statement.send(session, &self.values)?;
            let decoders = self.source.decoders(&sql::first_result(session)?)?;
            while let Some(spool) = &mut spool
                && let Some(rows) = next_rows(session, most_rows)?
            {
                rows.columns
                    .iter()
                    .try_for_each(|column| spool.push(column))?;
            }
            Ok::<_, Fault>(Arc::new(decoders))
        })?;
        Ok(Progress {
            decoders,
            spool,
            sent: 0,
        })
    }

    fn send(
        &self,
        rows: &Rows,
        decoders: &Decoders,
        sent: u64,
        outlet: &mut Outlet<'_>,
    ) -> Result<(), Fault> {
        let mut rejects = self.triage.rejects();
        let mut columns = Vec::with_capacity(decoders.of_output.len());
        for (rule, decoder) in decoders.of_output.iter().enumerate() {
            let outcome = decoder.decode(rows);
            rejects.apply(rule, outcome.failures);
            columns.push(outcome.values);
        }
        let as_found = |batch: &Batch| {
            let errors = decoders.of_errors.iter().zip(&self.source.error_columns);
            let columns = errors.map(|(decoder, column)| match decoder {
                Some(decoder) => decoder.decode(rows).values,
                None => new_null_array(&column.data_type.arrow(), rows.count),
            });
            batch.with_columns(columns.collect())
        };
        let batch = Batch::numbered(&self.source.name, sent, rows.count, columns);
        rejects.deliver(batch, self.source.output, as_found, outlet)
    }
}

impl Operator for Reading<'_> {
    fn pull(&self, most_rows: usize) -> Result<Option<Piece<'_>>, Fault> {
        let mut held = lock(&self.progress);
        let progress = match &mut *held {
            Some(progress) => progress,
            None => held.insert(self.start(most_rows)?),
        };
        let rows = match &mut progress.spool {
            Some(spool) => {
                let columns = (0..progress.decoders.width).map(|_| spool.pop());
                columns
                    .collect::<Result<Option<_>, _>>()?
                    .map(Rows::from_columns)
            }
            None => self
                .database
                .with(|session| next_rows(session, most_rows))?,
        };
        let Some(rows) = rows else {
            return Ok(None);
        };
        let (decoders, sent) = (progress.decoders.clone(), progress.sent);
        progress.sent += rows.count as u64;
        Ok(Some(Box::new(move |outlet| {
            self.send(&rows, &decoders, sent, outlet)
        })))
    }

    fn finish(self: Box<Self>, _: &dyn RunContext) -> Result<Ending, Fault> {
        Ok(self.triage.notes().into())
    }
}
