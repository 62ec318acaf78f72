//! The Execute Process task.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{mem, thread};

use package::Executable;

use super::Work;
use super::properties::{Current, Properties, Property};
use super::simple::{self, Action};
use crate::dataflow::RunContext;
use crate::paths::{self, SEPARATORS};
use crate::plan::Site;
use crate::run::Frame;

const EXECUTABLE: Property = Property::new("Executable", "");
const ARGUMENTS: Property = Property::new("Arguments", "");
const FOLDER: Property = Property::new("WorkingDirectory", "");
const INPUT: Property = Property::new("StandardInputVariable", "");
const OUTPUT: Property = Property::new("StandardOutputVariable", "");
const ERRORS: Property = Property::new("StandardErrorVariable", "");
const CHECKS_CODE: Property = Property::new("FailTaskIfReturnCodeIsNotSuccessValue", "True");
const SUCCESS: Property = Property::new("SuccessValue", "0");
const TIME_OUT: Property = Property::new("TimeOut", "0");
const TERMINATES: Property =
    Property::new("TerminateProcessAfterTimeOut", "True").saved_as("TerminateAfterTimeout");

const PROPERTIES: &[Property] = &[
    EXECUTABLE,
    ARGUMENTS,
    FOLDER,
    INPUT,
    OUTPUT,
    ERRORS,
    CHECKS_CODE,
    SUCCESS,
    TIME_OUT,
    TERMINATES,
    // A program that is not found fails the task either way, and a service has no windows.
    Property::new("RequireFullFileName", "True"),
    Property::new("WindowStyle", "Normal"),
];

/// What a variable takes of a program's output.
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

struct ExecuteProcess;

/// One of a program's outputs, on its way to a variable. A file serves better than a pipe, which
/// the program's own children could hold open after it has ended.
struct Capture {
    variable: String,
    file: File,
}

pub fn plan(executable: &Executable, site: &mut Site<'_>) -> Option<Box<dyn Work>> {
    let properties = Properties::read(PROPERTIES, &[], executable.data.as_ref(), site);
    for (variable, writes) in [(INPUT, false), (OUTPUT, true), (ERRORS, true)] {
        properties.check_variable(variable, writes, executable, site);
    }
    simple::work(properties, ExecuteProcess)
}

impl Action for ExecuteProcess {
    /// No message has the arguments, which often hold a password.
    fn perform(&self, properties: Current<'_>) -> Result<(), String> {
        let frame = properties.frame;
        let (seconds, terminates) = (properties.number(TIME_OUT)?, properties.flag(TERMINATES)?);
        let success: i32 = properties.number(SUCCESS)?;
        let checks_code = properties.flag(CHECKS_CODE)?;
        frame.spares_of_loops().for_each(|spares| spares.clear());
        let mut command = command(properties)?;
        let program = format!("\"{}\"", command.get_program().display());
        let output = Capture::new(properties, OUTPUT)?;
        let errors = Capture::new(properties, ERRORS)?;
        let input = match properties.text(INPUT)? {
            name if name.is_empty() => None,
            name => Some(frame.text_of(&name)?),
        };
        let mut start = || {
            let input = input.as_deref().map(input_file);
            command.stdin(input.transpose()?.map_or_else(Stdio::null, Stdio::from));
            command.stdout(Capture::stdio(output.as_ref())?);
            command.stderr(Capture::stdio(errors.as_ref())?);
            command.spawn()
        };
        let mut child = start().map_err(|error| format!("cannot start {program}: {error}"))?;
        let status = wait(&mut child, seconds, terminates);
        let status = status.map_err(|error| format!("cannot wait for {program}: {error}"))?;
        for capture in [output, errors].into_iter().flatten() {
            capture.deliver(frame)?;
        }
        match status.map(|status| (status, status.code())) {
            None => Err(format!(
                "{program} did not end within its TimeOut of {seconds} s, and was {}",
                if terminates { "ended" } else { "left running" }
            )),
            Some((status, None)) => Err(format!("{program} was ended by {status}")),
            Some((_, Some(code))) if checks_code && code != success => Err(format!(
                "{program} exited with the code {code}, and SuccessValue is {success}"
            )),
            Some(_) => Ok(()),
        }
    }
}

fn command(properties: Current<'_>) -> Result<Command, String> {
    let frame = properties.frame;
    let folder = properties.text(FOLDER)?;
    let folder = Some(unquoted(&folder)).filter(|written| !written.is_empty());
    let folder = folder.map(|written| frame.local_path(written)).transpose();
    let folder = folder.map_err(|cause| format!("WorkingDirectory: {cause}"))?;
    if let Some(missing) = folder.as_ref().filter(|folder| !folder.is_dir()) {
        let missing = missing.display();
        return Err(format!("the WorkingDirectory \"{missing}\" does not exist"));
    }
    let written = properties.text(EXECUTABLE)?;
    let program = program(unquoted(&written), folder.as_ref(), frame);
    let mut command = Command::new(program.map_err(|cause| format!("Executable: {cause}"))?);
    if let Some(folder) = folder {
        command.current_dir(folder);
    }
    let arguments = properties.text(ARGUMENTS)?;
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut command, &arguments);
    if cfg!(not(windows)) {
        for argument in split(&arguments) {
            // One that is all a Windows path could mean nothing else to a program here.
            let mapped = paths::is_of_windows(&argument).then(|| frame.local_path(&argument));
            command.arg(mapped.and_then(Result::ok).unwrap_or(argument.into()));
        }
    }
    Ok(command)
}

/// A relative name is looked for in the working folder, and a bare one then on the `PATH`.
fn program(written: &str, folder: Option<&PathBuf>, frame: &Frame<'_>) -> Result<PathBuf, String> {
    if written.is_empty() {
        return Err("it is empty".to_owned());
    }
    let is_relative = !written.starts_with('/') && !paths::is_of_windows(written);
    if let Some(folder) = folder.filter(|_| is_relative) {
        let names: Vec<_> = written.split(SEPARATORS).collect();
        let beside = paths::find(folder, &names).map_err(|error| error.to_string())?;
        if beside.is_file() || names.len() > 1 {
            return Ok(beside);
        }
    }
    match written.contains(SEPARATORS) {
        true => frame.local_path(written),
        false => Ok(written.into()),
    }
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches('"')
}

/// By the rules of Microsoft's C runtime, which is how a Windows program would have read them.
fn split(line: &str) -> Vec<String> {
    let (mut arguments, mut argument) = (Vec::new(), None::<String>);
    let (mut is_quoted, mut backslashes) = (false, 0);
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter == '\\' {
            backslashes += 1;
            continue;
        }
        let before = mem::take(&mut backslashes);
        let is_separator = matches!(letter, ' ' | '\t') && !is_quoted;
        if is_separator && before == 0 {
            arguments.extend(argument.take());
            continue;
        }
        let text = argument.get_or_insert_default();
        text.push_str(&"\\".repeat(if letter == '"' { before / 2 } else { before }));
        let is_literal =
            letter != '"' || before % 2 == 1 || (is_quoted && letters.next_if_eq(&'"').is_some());
        match (is_separator, is_literal) {
            (true, _) => arguments.extend(argument.take()),
            (_, true) => text.push(letter),
            (_, false) => is_quoted = !is_quoted,
        }
    }
    if backslashes > 0 {
        *argument.get_or_insert_default() += &"\\".repeat(backslashes);
    }
    arguments.extend(argument);
    arguments
}

/// One line, as `Console.ReadLine` expects.
fn input_file(text: &str) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    write!(file, "{text}{}", if cfg!(windows) { "\r\n" } else { "\n" })?;
    file.rewind()?;
    Ok(file)
}

/// Gives `None` when the time is up.
fn wait(child: &mut Child, seconds: u32, terminates: bool) -> io::Result<Option<ExitStatus>> {
    if seconds == 0 {
        return child.wait().map(Some);
    }
    let deadline = Instant::now() + Duration::from_secs(seconds.into());
    let mut pause = Duration::from_millis(1);
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(50));
    }
    let status = child.try_wait()?;
    if status.is_none() && terminates {
        child.kill()?;
        child.wait()?;
    }
    Ok(status)
}

impl Capture {
    fn new(properties: Current<'_>, property: Property) -> Result<Option<Self>, String> {
        let variable = properties.text(property)?;
        if variable.is_empty() {
            return Ok(None);
        }
        let file = tempfile::tempfile();
        let file = file.map_err(|error| format!("cannot make a temporary file: {error}"))?;
        Ok(Some(Self { variable, file }))
    }

    /// The executor's own output is its line to the worker, so the program may not inherit it.
    fn stdio(capture: Option<&Self>) -> io::Result<Stdio> {
        capture.map_or(Ok(Stdio::null()), |own| {
            own.file.try_clone().map(Stdio::from)
        })
    }

    fn deliver(mut self, frame: &Frame<'_>) -> Result<(), String> {
        let mut read = || {
            if self.file.metadata()?.len() > MAX_OUTPUT_BYTES {
                let limit = MAX_OUTPUT_BYTES >> 20;
                return Err(io::Error::other(format!("it is over {limit} MiB")));
            }
            let mut bytes = Vec::new();
            self.file.rewind()?;
            (&self.file)
                .take(MAX_OUTPUT_BYTES)
                .read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        let name = &self.variable;
        let bytes = read().map_err(|why| format!("cannot put the output into {name}: {why}"))?;
        frame.write_text(name, &host::console_text(&bytes))
    }
}

#[cfg(test)]
mod tests {
    /// The table in Microsoft's "Parsing C command-line arguments", and empty arguments.
    #[test]
    fn arguments_are_split_as_by_the_c_runtime() {
        for (line, expected) in [
            (r#""a b c" d e"#, &["a b c", "d", "e"][..]),
            (r#""ab\"c" "\\" d"#, &["ab\"c", "\\", "d"]),
            (r#"a\\\b d"e f"g h"#, &[r"a\\\b", "de fg", "h"]),
            (r#"a\\\"b c d"#, &[r#"a\"b"#, "c", "d"]),
            (r#"a\\\\"b c" d e"#, &[r"a\\b c", "d", "e"]),
            (r#"a"b"" c d"#, &["ab\" c d"]),
            (r#"  "" C:\in\  x\"#, &["", r"C:\in\", r"x\"]),
        ] {
            assert_eq!(super::split(line), expected, "{line}");
        }
    }
}
