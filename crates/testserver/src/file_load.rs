//! `BULK INSERT`, from a delimited file. Whatever `MAXERRORS` says, one bad row fails it.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use encoding_rs::{UTF_8, UTF_16LE, WINDOWS_1252};
use model::sql::{Message, SqlValue, Typed};
use sqlparser::tokenizer::Token;
use tsql::extension::{Frame, ObjectName, Parser, Request, Step};
use tsql::value::unsupported;

use crate::bulk::BulkInsert;
use crate::connection::Connection;
use crate::{LONG_TEXT, Result};

const OPTIONS: [&str; 14] = [
    "BATCHSIZE",
    "CHECK_CONSTRAINTS",
    "CODEPAGE",
    "DATAFILETYPE",
    "FIELDTERMINATOR",
    "FIRE_TRIGGERS",
    "FIRSTROW",
    "KEEPIDENTITY",
    "KEEPNULLS",
    "LASTROW",
    "MAXERRORS",
    "ORDER",
    "ROWTERMINATOR",
    "TABLOCK",
];

struct FileLoad {
    table: Arc<ObjectName>,
    file: String,
    /// By name in upper case. A switch's value is empty.
    options: BTreeMap<String, String>,
}

impl Connection {
    pub fn parse_file_load(&self, parser: &mut Parser) -> Result<()> {
        let table = Arc::new(parser.object_name()?);
        parser.expect(&["FROM"])?;
        let mut load = FileLoad {
            table,
            file: literal(parser)?,
            options: BTreeMap::new(),
        };
        if parser.takes(&["WITH"]) {
            parser.expect_token(&Token::LParen)?;
            load.options.extend(parser.list(option)?);
            parser.expect_token(&Token::RParen)?;
        }
        self.emit(parser, move |connection, request, frame| {
            load.run(connection, request, frame)
        });
        Ok(())
    }
}

fn literal(parser: &mut Parser) -> Result<String> {
    let (Token::Number(text, _)
    | Token::SingleQuotedString(text)
    | Token::NationalStringLiteral(text)) = parser.peek().clone()
    else {
        return Err(parser.unexpected());
    };
    parser.at += 1;
    Ok(text)
}

fn option(parser: &mut Parser) -> Result<(String, String)> {
    let name = parser.name()?.to_uppercase();
    if !OPTIONS.contains(&&*name) {
        return Err(unsupported(format_args!("The option {name}")));
    }
    if *parser.peek() == Token::LParen {
        parser.at = parser.group_end(parser.at);
    }
    Ok((
        name,
        if parser.takes_token(&Token::Eq) {
            literal(parser)?
        } else {
            String::new()
        },
    ))
}

impl FileLoad {
    fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }

    fn text(&self) -> Result<String> {
        let bytes = fs::read(&self.file).map_err(|_| {
            Message::error(
                4860,
                format!(
                    "Cannot bulk load. The file \"{}\" does not exist.",
                    self.file
                ),
            )
        })?;
        let [kind, code_page] = ["DATAFILETYPE", "CODEPAGE"]
            .map(|name| self.option(name).unwrap_or_default().to_lowercase());
        let encoding = match (&*kind, &*code_page) {
            ("widechar", _) => UTF_16LE,
            ("" | "char", "65001") => UTF_8,
            ("" | "char", "" | "raw" | "acp" | "1252") => WINDOWS_1252,
            _ => return Err(unsupported("That type of file, or its code page,")),
        };
        Ok(encoding.decode_with_bom_removal(&bytes).0.into_owned())
    }

    /// As on Windows, the escape `\n` alone stands for both characters of a line end.
    fn terminator(&self, name: &str, default: &str) -> String {
        match &*self
            .option(name)
            .unwrap_or(default)
            .replace("0x0A", "0x0a")
            .replace("0x0D", "0x0d")
        {
            "\\n" | "0x0d0a" | "0x0d0A" => "\r\n".to_owned(),
            "0x0a" => "\n".to_owned(),
            "0x0d" => "\r".to_owned(),
            written => written
                .replace("\\t", "\t")
                .replace("\\r", "\r")
                .replace("\\n", "\n"),
        }
    }

    fn run(&self, connection: &Connection, request: &mut Request<'_>, frame: &Frame) -> Step {
        let table = connection.stored(
            &connection
                .qualify(&self.table, request.session.database())?
                .key(),
        )?;
        let columns = &table.definition.columns;
        let is_loaded: Vec<_> = columns
            .iter()
            .map(|column| column.identity.is_none() || self.option("KEEPIDENTITY").is_some())
            .collect();
        let [first, last] = ["FIRSTROW", "LASTROW"].map(|name| {
            self.option(name)?
                .parse::<usize>()
                .ok()
                .filter(|row| *row > 0)
        });
        let (text, between_fields, between_rows) = (
            self.text()?,
            self.terminator("FIELDTERMINATOR", "\\t"),
            self.terminator("ROWTERMINATOR", "\\n"),
        );
        let mut rows = Vec::new();
        for line in text
            .split_terminator(&between_rows)
            .take(last.unwrap_or(usize::MAX))
            .skip(first.unwrap_or(1) - 1)
        {
            let fields: Vec<_> = line.splitn(columns.len(), &between_fields).collect();
            if fields.len() < columns.len() {
                return Err(Message::error(
                    4832,
                    "Bulk load: An unexpected end of file was encountered in the data file.",
                )
                .into());
            }
            let value = |field: &str| {
                if field.is_empty() {
                    SqlValue::Null
                } else {
                    SqlValue::Text(field.to_owned())
                }
            };
            rows.push(
                chosen(fields, &is_loaded)
                    .map(|field| Typed {
                        sql_type: LONG_TEXT,
                        value: value(field),
                    })
                    .collect(),
            );
        }
        let insert = BulkInsert {
            table: self.table.clone(),
            columns: chosen(columns, &is_loaded)
                .map(|column| column.name.clone())
                .collect(),
            checks_constraints: self.option("CHECK_CONSTRAINTS").is_some(),
            keeps_nulls: self.option("KEEPNULLS").is_some(),
            fires_triggers: self.option("FIRE_TRIGGERS").is_some(),
        };
        connection.insert_all(&insert, &rows, request, frame)
    }
}

fn chosen<T>(items: impl IntoIterator<Item = T>, is_chosen: &[bool]) -> impl Iterator<Item = T> {
    items
        .into_iter()
        .zip(is_chosen)
        .filter_map(|(item, is_chosen)| is_chosen.then_some(item))
}
