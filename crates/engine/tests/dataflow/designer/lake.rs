//! The Azure Feature Pack's components and tasks, on the connection manager `Lake`.

use super::{Design, ERROR_COLUMNS, Rows, properties};
use crate::storage_server::{Storage, manager};

pub type Options<'a> = &'a [(&'a str, &'a str)];

/// Nothing listens there: `PathMap` is to give it a folder.
pub const MAPPED_ACCOUNT: &str = "http://127.0.0.1:1/mapped";

impl Design {
    /// The connection has no credential.
    pub fn on_mapped_account() -> Self {
        Self {
            connections: manager(&format!("BlobEndpoint={MAPPED_ACCOUNT}")),
            ..Self::default()
        }
    }

    pub fn on(storage: &Storage) -> Self {
        Self {
            connections: storage.manager(),
            ..Self::default()
        }
    }

    /// Gives the output and the error output, which has its codes first.
    pub fn lake_source(&mut self, options: Options<'_>, columns: &str) -> (Rows, Rows) {
        let rows = Rows::new("get", "Out", columns);
        let names = rows
            .columns
            .iter()
            .map(|own| format!(" {}:wstr:50", own.name));
        let errors = Rows::new(
            "get",
            "Errors",
            &names.fold(ERROR_COLUMNS.to_owned(), |all, own| all + &own),
        );
        let rules = self.dispositions();
        let own =
            rows.declare(|own| format!(r#"externalMetadataColumnId="get.{}" {rules}>"#, own.name));
        let output = rows.output(&format!(">{own}{}", rows.external("get")));
        let ports = format!("<outputs>{output}{}</outputs>", errors.error_output(""));
        self.managed(
            "get",
            ["AzBlobSrc", "ExtensibleFileSource"],
            options,
            &ports,
        );
        (rows, errors)
    }

    pub fn lake_destination(&mut self, options: Options<'_>, rows: &Rows) {
        let mapped =
            rows.take(|own| Some(format!(r#"externalMetadataColumnId="put.{}">"#, own.name)));
        let input = self.input("put", rows, &(mapped + &rows.external("put")));
        let classes = ["AzBlobDest", "ExtensibleFileDestination"];
        self.managed(
            "put",
            classes,
            options,
            &format!("<inputs>{input}</inputs>"),
        );
    }

    /// It runs before the flow that is being designed.
    pub fn executable(&mut self, class: &str, content: &str) {
        let name = format!("Flow {}", self.tasks.len());
        self.tasks.push(format!(
            r#"<DTS:Executable DTS:refId="Package\{name}" DTS:ObjectName="{name}"
                 DTS:ExecutableType="{class}">{content}</DTS:Executable>"#
        ));
    }

    /// Puts the flow so far in a loop, which gives each blob's name to the source.
    pub fn for_each_blob(&mut self, attributes: &str) {
        self.end_task();
        let flow = self.tasks.pop().unwrap().replace("Flow 0", r"Flow 0\Body").replacen(
            "<DTS:ObjectData>",
            r#"<DTS:PropertyExpression DTS:Name="[get].[Blob Name]">@Blob</DTS:PropertyExpression><DTS:ObjectData>"#,
            1,
        );
        self.variables += r#"<DTS:Variable DTS:Namespace="User" DTS:ObjectName="Blob">
            <DTS:VariableValue DTS:DataType="8"/></DTS:Variable>"#;
        let content = format!(
            r#"<DTS:ForEachEnumerator DTS:CreationName="ForEachBlobEnumerator"><DTS:ObjectData>
               <FEECloudEnumerator Connection="Lake" {attributes}/></DTS:ObjectData></DTS:ForEachEnumerator>
               <DTS:Executables>{flow}</DTS:Executables><DTS:ForEachVariableMappings>
               <DTS:ForEachVariableMapping DTS:ValueIndex="0" DTS:VariableName="User::Blob"/>
               </DTS:ForEachVariableMappings>"#
        );
        self.executable("STOCK:FOREACHLOOP", &content);
    }

    /// Its file is `lake/file`. With a `Blob Format`, it is a Blob component.
    fn managed(&mut self, name: &str, classes: [&str; 2], options: Options<'_>, ports: &str) {
        let (class, folder, file) = match options.iter().any(|own| own.0 == "Blob Format") {
            true => (classes[0], "Blob Container", "Blob Name"),
            false => (classes[1], "Folder Path", "File Name"),
        };
        let usual = [
            ("UserComponentTypeName", class),
            (folder, "lake"),
            (file, "file"),
            ("Column Delimiter", ","),
        ];
        let connection = r#"<connections><connection name="Azure Storage"
            connectionManagerID="Package.ConnectionManagers[Lake]"/></connections>"#;
        let own = properties(&[options, &usual].concat());
        self.add(
            name,
            "ManagedComponentHost",
            &format!("{own}{connection}{ports}"),
        );
    }
}
