use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use model::executor::{ExecutorMessage, ExecutorRequest, Scratch, Verdict};
use model::{Event, ExecutionId, MessageType, ParameterScope, ParameterValue, Value};
use tempfile::TempDir;

/// A folder that packages know as `C:\Data`.
pub struct Workbench {
    folder: TempDir,
    parameters: Vec<ParameterValue>,
    pub scratch: Scratch,
    pub path_map: Vec<(String, PathBuf)>,
}

pub struct Log(pub Vec<Event>);

impl Workbench {
    /// With a file named `in`.
    pub fn new(input: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let bench = Self {
            path_map: vec![(r"C:\Data".to_owned(), folder.path().to_owned())],
            folder,
            parameters: Vec::new(),
            scratch: Scratch::default(),
        };
        bench.write("in", input);
        bench
    }

    /// Gives a package parameter to every later run.
    pub fn set(&mut self, name: &str, text: &str) {
        self.parameters.push(ParameterValue {
            scope: ParameterScope::Package,
            name: name.to_owned(),
            value: Value::String(text.to_owned()),
            sensitive: false,
        });
    }

    pub fn set_secret(&mut self, name: &str, text: &str) {
        self.set(name, text);
        self.parameters.last_mut().unwrap().sensitive = true;
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    pub fn files(&self) -> usize {
        fs::read_dir(&self.folder).unwrap().count()
    }

    #[track_caller]
    pub fn succeed(&self, package: &str) -> Log {
        let (verdict, log) = self.execute(package);
        let errors = log.messages(MessageType::Error);
        assert_eq!(verdict, Verdict::Succeeded, "{errors:?}");
        log
    }

    /// Gives the one error, after its component's name and with the folder left out.
    #[track_caller]
    pub fn fail(&self, package: &str) -> String {
        let (verdict, Log(events)) = self.execute(package);
        assert_eq!(verdict, Verdict::Failed);
        let is_error = |event: &&Event| event.message_type == MessageType::Error;
        let errors: Vec<_> = events.iter().filter(is_error).collect();
        assert_eq!(errors.len(), 1, "{errors:?}");
        let component = errors[0].subcomponent_name.as_deref().unwrap_or_default();
        format!("[{component}] {}", errors[0].message).replace(&self.path(""), "")
    }

    /// For a test that gathers all that is wrong before it fails.
    pub fn errors(&self, package: &str) -> Vec<String> {
        match self.execute(package) {
            (Verdict::Declined { reasons }, _) => reasons,
            (_, log) => (log
                .messages(MessageType::Error)
                .into_iter()
                .map(str::to_owned))
            .collect(),
        }
    }

    #[track_caller]
    pub fn refuse(&self, package: &str) -> Vec<String> {
        match self.execute(package) {
            (Verdict::Declined { reasons }, _) => reasons,
            (verdict, log) => panic!("{verdict:?}: {:?}", log.messages(MessageType::Error)),
        }
    }

    fn execute(&self, package: &str) -> (Verdict, Log) {
        let project = tempfile::tempdir().unwrap();
        let [dtsx, ispac] = ["Package.dtsx", "Project.ispac"].map(|name| project.path().join(name));
        fs::write(&dtsx, package).unwrap();
        fs::write(&ispac, package::build(&dtsx).unwrap().ispac).unwrap();
        let request = ExecutorRequest {
            scratch: self.scratch.clone(),
            manner: Default::default(),
            execution_id: ExecutionId(1),
            project_path: ispac,
            package: "Package.dtsx".to_owned(),
            parameters: self.parameters.clone(),
            path_map: self.path_map.clone(),
        };
        let events = Mutex::new(Vec::new());
        let report = |message| {
            if let ExecutorMessage::Event(event) = message {
                events.lock().unwrap().push(event);
            }
        };
        let verdict = scaleout_engine::execute(&request, &report);
        (verdict, Log(events.into_inner().unwrap()))
    }
}

impl Log {
    pub fn messages(&self, message_type: MessageType) -> Vec<&str> {
        let events = self.0.iter();
        let events = events.filter(|event| event.message_type == message_type);
        events.map(|event| event.message.as_str()).collect()
    }

    #[track_caller]
    pub fn expect(&self, message_type: MessageType, part: &str) {
        assert_mentions(&self.messages(message_type).join("\n"), part);
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// What a package writes to `out` from this `in`.
#[track_caller]
pub fn output_of(package: &str, input: &str) -> String {
    let bench = Workbench::new(input);
    bench.succeed(package);
    bench.read("out")
}
