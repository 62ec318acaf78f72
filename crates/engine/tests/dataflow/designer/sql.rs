//! SQL Server's connection managers, tasks and components.

use super::{Design, ERROR_COLUMNS, Rows, passing, properties};

pub const FAST_LOAD: [(&str, &str); 2] = [
    ("AccessMode", "3"),
    ("FastLoadOptions", "TABLOCK,CHECK_CONSTRAINTS"),
];
pub const ROW_BY_ROW: [(&str, &str); 1] = [("AccessMode", "0")];

fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;");
    text.replace('"', "&quot;").replace('\n', "&#xA;")
}

fn connection(class: &str) -> String {
    let is_ado_net = class.contains("ADONET") || class.contains("DataReader");
    let name = if is_ado_net { "ado" } else { "db" };
    format!(
        r#"<connections><connection name="Connection"
             connectionManagerID="Package.ConnectionManagers[{name}]"/></connections>"#
    )
}

/// Of Execute SQL. The type is OLE DB's or ADO.NET's number.
pub fn parameter(name: &str, direction: &str, data_type: u32, variable: &str) -> String {
    format!(
        r#"<ParameterBinding ParameterName="{name}" ParameterDirection="{direction}"
             DataType="{data_type}" ParameterSize="-1" DtsVariableName="User::{variable}"/>"#
    )
}

pub fn result(name: &str, variable: &str) -> String {
    format!(r#"<ResultBinding ResultName="{name}" DtsVariableName="User::{variable}"/>"#)
}

impl Design {
    pub fn add_manager(&mut self, name: &str, kind: &str, string: &str) {
        self.connections += &format!(
            r#"<DTS:ConnectionManager DTS:CreationName="{kind}" DTS:ObjectName="{name}" DTS:DTSID="{{{name}}}"><DTS:ObjectData>
               <DTS:ConnectionManager DTS:ConnectionString="{}"/></DTS:ObjectData></DTS:ConnectionManager>"#,
            escape(string)
        );
    }

    /// The type is a variant's number, such as 8 for a String.
    pub fn variable_of(&mut self, name: &str, data_type: u32, value: &str) {
        self.variables += &format!(
            r#"<DTS:Variable DTS:Namespace="User" DTS:ObjectName="{name}" DTS:DTSID="{{{name}}}">
               <DTS:VariableValue DTS:DataType="{data_type}">{value}</DTS:VariableValue></DTS:Variable>"#
        );
    }

    /// It runs after the tasks before it, and before the flow that is being designed.
    pub fn task(&mut self, class: &str, data: &str) {
        let content = format!("<DTS:ObjectData>{data}</DTS:ObjectData>");
        self.executable(&format!("Microsoft.{class}"), &content);
    }

    pub fn sql_with(&mut self, manager: &str, sql: &str, attributes: &str, bindings: &[String]) {
        let (sql, bindings) = (escape(sql), bindings.concat());
        let data = format!(
            r#"<SqlTaskData Connection="{{{manager}}}" SqlStatementSource="{sql}" {attributes}>{bindings}</SqlTaskData>"#
        );
        self.task("ExecuteSQLTask", &data);
    }

    pub fn sql(&mut self, sql: &str) {
        self.sql_with("db", sql, "", &[]);
    }

    /// Puts the last task in a For Loop.
    pub fn repeat_last_task(&mut self, condition: &str, step: &str) {
        let body = self
            .tasks
            .pop()
            .unwrap()
            .replace(r"Package\Flow", r"Package\Loop\Flow");
        let class = format!(
            r#"STOCK:FORLOOP" DTS:EvalExpression="{condition}" DTS:AssignExpression="{step}"#
        );
        self.executable(
            &class,
            &format!("<DTS:Executables>{body}</DTS:Executables>"),
        );
    }

    /// Gives the output and the error output.
    pub fn read_with(
        &mut self,
        class: &str,
        name: &str,
        settings: &[(&str, &str)],
        columns: &str,
    ) -> (Rows, Rows) {
        let rows = Rows::new(name, "Out", columns);
        let errors = Rows::new(name, "Errors", &format!("{columns} {ERROR_COLUMNS}"));
        let own = rows.declare(|column| {
            let dispositions = self.dispositions();
            format!(
                r#"externalMetadataColumnId="{name}.{}" {dispositions}>"#,
                column.name
            )
        });
        let outputs =
            rows.output(&format!(">{own}{}", rows.external(name))) + &errors.error_output("");
        let body = format!(
            "{}{}<outputs>{outputs}</outputs>",
            properties(settings),
            connection(class)
        );
        self.add(name, class, &body);
        (rows, errors)
    }

    pub fn select(&mut self, name: &str, query: &str, columns: &str) -> Rows {
        let settings = [("AccessMode", "2"), ("SqlCommand", query)];
        self.read_with("OLEDBSource", name, &settings, columns).0
    }

    /// Maps every column to its namesake, and gives the error output.
    pub fn write_with(
        &mut self,
        class: &str,
        name: &str,
        settings: &[(&str, &str)],
        rows: &Rows,
    ) -> Rows {
        let mapped = rows.take(|column| {
            Some(format!(
                r#"externalMetadataColumnId="{name}.{}">"#,
                column.name
            ))
        });
        let input = self.input(name, rows, &(mapped + &rows.external(name)));
        let input = input.replacen("<input ", &format!("<input {} ", self.dispositions()), 1);
        let errors = Rows::new(name, "Errors", ERROR_COLUMNS);
        let (settings, output) = (properties(settings), errors.error_output(&passing(name)));
        let body = format!(
            "{settings}{}<inputs>{input}</inputs><outputs>{output}</outputs>",
            connection(class)
        );
        self.add(name, class, &body);
        errors.after(rows)
    }

    /// An OLE DB Destination that is named after its table.
    pub fn fill(&mut self, table: &str, settings: &[(&str, &str)], rows: &Rows) -> Rows {
        let settings = [settings, &[("OpenRowset", table)]].concat();
        self.write_with("OLEDBDestination", table, &settings, rows)
    }
}
