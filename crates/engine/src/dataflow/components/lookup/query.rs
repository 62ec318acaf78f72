//! Reference rows that come from a database.

use expression::{DataType, Facets};
use package::same_name;
use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion};

use super::{Link, METADATA, QUERY};
use crate::dataflow::RunContext;
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::reference::{Gathering, Reference};
use crate::dataflow::row_query::{Question, unbounded};
use crate::dataflow::server::{Server, Text};
use crate::dataflow::site::Site;
use crate::sql::Statement;

/// The query that fills a full cache.
pub struct FullQuery {
    pub sql: Text,
    pub question: Question,
}

impl FullQuery {
    pub fn plan<'a>(
        site: &Site<'_>,
        links: impl IntoIterator<Item = &'a Link>,
    ) -> Result<Self, Refusal> {
        Ok(Self {
            sql: Text::property(site, QUERY),
            question: question(site, links)?,
        })
    }

    pub fn load(&self, context: &dyn RunContext) -> Result<Reference, Fault> {
        let Question {
            server,
            columns,
            locale,
            ..
        } = &self.question;
        let sql = self.sql.value(context)?;
        let mut rows = Gathering::new(columns);
        let keep = |_, arrays: Vec<_>| -> Result<(), Fault> {
            rows.add(&arrays);
            Ok(())
        };
        let database = server.open(context)?;
        database.query(&Statement::new(&sql), &[], columns, *locale, keep)?;
        Ok(rows.finish())
    }
}

/// Asks for the links' columns, each once, in the types that the package last saw in them.
pub fn question<'a>(
    site: &Site<'_>,
    links: impl IntoIterator<Item = &'a Link>,
) -> Result<Question, Refusal> {
    let metadata = site.component.properties.get(METADATA);
    let declared = declared_types(metadata.unwrap_or_default());
    let mut columns = Vec::<(String, _)>::new();
    for link in links {
        if columns.iter().all(|(name, _)| *name != link.reference) {
            let found = declared
                .iter()
                .find(|(name, _)| same_name(name, &link.reference));
            let data_type = found.map_or(link.data_type, |(_, data_type)| *data_type);
            columns.push((link.reference.clone(), unbounded(data_type)));
        }
    }
    Ok(Question {
        server: Server::plan(site)?,
        parameters: Vec::new(),
        columns,
        locale: site.locale,
    })
}

/// As many as can be read. A column that is not among them takes the type of the flow's.
fn declared_types(xml: &str) -> Vec<(String, DataType)> {
    let (mut reader, mut columns) = (Reader::from_str(xml), Vec::new());
    loop {
        let tag = match reader.read_event() {
            Ok(Event::Start(tag) | Event::Empty(tag)) => tag,
            Ok(Event::Eof) | Err(_) => return columns,
            Ok(_) => continue,
        };
        let text = |name| {
            let attribute = tag.try_get_attribute(name).ok()??;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
            Some(value.into_owned())
        };
        let number = |name| text(name).and_then(|text| text.parse().ok()).unwrap_or(0);
        let facets = Facets {
            length: number("length"),
            precision: number("precision"),
            scale: number("scale"),
            code_page: number("codePage"),
        };
        let data_type = text("dataType")
            .and_then(|name| DataType::from_pipeline_name(name.strip_prefix("DT_")?, facets).ok());
        columns.extend(text("name").zip(data_type));
    }
}
