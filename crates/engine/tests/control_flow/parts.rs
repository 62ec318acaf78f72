//! Fragments of packages for loops, handlers and the tasks that touch the world outside.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use crate::harness::*;

pub const NO_LIMIT: &str = "MaxErrorCount='0'";

/// A temporary folder that packages know as `D:\Data`.
pub struct Disk(tempfile::TempDir);

impl Disk {
    /// Each file holds its own name. A name that ends in a slash is a folder.
    pub fn with(names: &[&str]) -> Self {
        let disk = Self(tempfile::tempdir().unwrap());
        for name in names {
            match name.ends_with('/') {
                true => fs::create_dir_all(disk.at(name)).unwrap(),
                false => disk.write(name, name),
            }
        }
        disk
    }

    pub fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.at(name).parent().unwrap()).unwrap();
        fs::write(self.at(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.at(name)).unwrap()
    }

    /// Each file as `path=content` and each empty folder as `path/`, in order.
    pub fn listing(&self) -> String {
        let (mut lines, mut folders) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            let entries: Vec<_> = fs::read_dir(self.at(&folder)).unwrap().flatten().collect();
            lines.extend(entries.is_empty().then(|| folder.clone()));
            for entry in entries {
                let name = format!("{folder}{}", entry.file_name().display());
                match entry.path().is_dir() {
                    true => folders.push(name + "/"),
                    false => lines.push(format!("{name}={}", self.read(&name))),
                }
            }
        }
        lines.sort();
        lines.join(" ")
    }

    pub fn launch(&self) -> Launch<'static> {
        Launch {
            path_map: vec![(r"D:\Data".to_owned(), self.0.path().to_owned())],
            ..Launch::default()
        }
    }

    pub fn run(&self, attributes: &str, parts: &[String]) -> Ran {
        self.launch().text(&package(attributes, parts))
    }
}

pub fn text(name: &str, value: &str) -> String {
    variable(name, 8, value, "")
}

/// A task that adds a text and a space to the variable `Trace`.
pub fn trace(name: &str, expression: &str) -> String {
    task(name, &format!(r#"@Trace = @Trace + {expression} + " ""#))
}

/// Declares `Trace`, and starts the task `Ok` once the other has ended, if `Trace` is this then.
pub fn expect_trace(after: &str, expected: &str) -> String {
    let expected = expected.replace('\\', r"\\");
    let condition = format!(r#"Value='2' EvalOp='3' Expression='TRIM(@Trace) == "{expected}"'"#);
    text("Trace", "") + &good("Ok") + &link(after, "Ok", &condition)
}

pub fn with_data(class: &str, name: &str, data: &str, parts: &[String]) -> String {
    let data = format!("<ObjectData>{data}</ObjectData>");
    executable(class, name, "", &[data, parts.concat()])
}

/// Counts the variable `I` from 1.
pub fn repeat(name: &str, times: u32, attributes: &str, parts: &[String]) -> String {
    let attributes = format!(
        "InitExpression='@I = 1' EvalExpression='@I &lt;= {times}' \
         AssignExpression='@I = @I + 1' MaxConcurrent='1' {attributes}"
    );
    let parts = [number("I", 0), parts.concat()];
    executable("STOCK:FORLOOP", name, &attributes, &parts)
}

pub fn handler(event: &str, parts: &[String]) -> String {
    format!(
        "<EventHandlers><EventHandler EventID='0' EventName='{event}'>{}</EventHandler>\
         </EventHandlers>",
        parts.concat()
    )
}

pub fn no_propagation() -> String {
    variable("Propagate", 11, "0", "Namespace='System'")
}

/// Its id is its name in braces.
pub fn manager(kind: &str, name: &str, connection_string: &str, parts: &[String]) -> String {
    format!(
        "<ConnectionManagers><ConnectionManager ObjectName='{name}' DTSID='{{{name}}}' \
         CreationName='{kind}'>{}<ObjectData><ConnectionManager \
         ConnectionString='{connection_string}' /></ObjectData></ConnectionManager>\
         </ConnectionManagers>",
        parts.concat()
    )
}

pub fn configuration(name: &str, kind: u32, location: &str, target: &str) -> String {
    format!(
        "<Configurations><Configuration ObjectName='{name}' ConfigurationType='{kind}' \
         ConfigurationString='{location}' ConfigurationVariable='{target}' /></Configurations>"
    )
}

pub fn for_each(enumerator: &str, data: &str, mapped: &[&str], parts: &[String]) -> String {
    let mappings = mapped.iter().enumerate().map(|(index, name)| {
        format!("<ForEachVariableMapping ValueIndex='{index}' VariableName='User::{name}' />")
    });
    let own = format!(
        "<ForEachEnumerator CreationName='{enumerator}'>{data}</ForEachEnumerator>\
         <ForEachVariableMappings>{}</ForEachVariableMappings>",
        mappings.collect::<String>()
    );
    executable("STOCK:FOREACHLOOP", "Each", "", &[own, parts.concat()])
}

/// Answers one client, and gives all that it said.
pub fn serve_mail(listener: &TcpListener, to_recipient: &str) -> String {
    let (mut stream, _) = listener.accept().unwrap();
    let (mut heard, mut in_data) = (String::new(), false);
    drop(stream.write_all(b"220 test\r\n"));
    for line in BufReader::new(&stream).lines().map_while(Result::ok) {
        heard += &format!("{line}\n");
        let reply = match &*line {
            "." => "250 queued",
            _ if in_data => continue,
            "DATA" => "354 go on",
            "QUIT" => "221 bye",
            _ if line.starts_with("RCPT") => to_recipient,
            _ => "250 ok",
        };
        in_data = line == "DATA";
        drop((&stream).write_all(format!("{reply}\r\n").as_bytes()));
    }
    heard
}

pub fn log_provider(class: &str, file: &str) -> String {
    manager("FILE", "Log", &format!(r"D:\Data\{file}"), &[])
        + &format!(
            "<LogProviders><LogProvider ObjectName='Text' DTSID='{{L}}' ConfigString='Log' \
             CreationName='Microsoft.LogProvider{class}' /></LogProviders>"
        )
}

pub fn logging(mode: u32, events: &str) -> String {
    format!(
        "<LoggingOptions LoggingMode='{mode}' FilterKind='0'>\
         <Property Name='EventFilter'>{events}</Property>\
         <Property Name='ColumnFilter' EventName='OnPostExecute'>\
         <Property Name='SourceName'>0</Property></Property><SelectedLogProviders>\
         <SelectedLogProvider InstanceID='{{L}}' /></SelectedLogProviders></LoggingOptions>"
    )
}
