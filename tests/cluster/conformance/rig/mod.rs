//! A master on one of the two catalogs, and an administrator of that catalog.

mod admin;
mod queue;
mod server;

use std::ops::Deref;
use std::path::Path;

use model::executor::ExecutorRequest;
use model::{AgentId, ExecutionId};

use crate::support::{
    BUILTIN, Cluster, Puppet, Relay, SALES, Settings, Site, Worker, numbered, package, wait_until,
};
pub use admin::Admin;
pub use queue::Stage;
pub use server::Server;

/// All that a test creates is in this folder.
pub const FOLDER: &str = "Conformance";
/// The description of every worker of a test, by which they are removed from an outside server.
pub const WORKER_MARK: &str = "A worker of the conformance suite";
pub const RUN: &str = "run Conformance/Puppet/Puppet.dtsx";
pub const ONE_SLOT: (&str, &str) = ("MaxTaskCount", "1");

#[derive(Clone, Copy, PartialEq)]
pub enum Catalog {
    Embedded,
    Ssisdb,
}

pub struct Rig {
    pub cluster: Cluster,
    pub admin: Admin,
    admin_login: String,
    settings: Vec<(String, String)>,
    /// Last, so that it is cleaned up once the master has gone.
    server: Option<Server>,
}

/// An execution as an administrator creates and starts it.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    pub project: &'a str,
    pub package: &'a str,
    /// Names. None means any worker.
    pub workers: &'a [&'a str],
    pub retries: u32,
    /// An expression for `@reference_id`.
    pub reference: &'a str,
    /// Statements on `@id`, between its creation and its start.
    pub prepare: &'a str,
}

pub const PUPPET: Start = Start {
    project: "Puppet",
    package: "Puppet.dtsx",
    workers: &[],
    retries: 0,
    reference: "NULL",
    prepare: "",
};

impl Rig {
    /// On SSISDB the master has only `ssis_admin`. The puppet is deployed.
    pub fn new(catalog: Catalog) -> Self {
        Self::with(catalog, &[])
    }

    pub fn ssisdb() -> Self {
        Self::new(Catalog::Ssisdb)
    }

    pub fn with(catalog: Catalog, settings: Settings) -> Self {
        Self::start_on((catalog == Catalog::Ssisdb).then(Server::start), settings)
    }

    /// The master has the administrator's login, as it must to deploy and start for its own callers.
    pub fn privileged(catalog: Catalog) -> Self {
        let server = (catalog == Catalog::Ssisdb).then(|| {
            let mut server = Server::start();
            server.master = server.admin.clone();
            server
        });
        Self::start_on(server, &[])
    }

    pub fn on(server: Server) -> Self {
        Self::start_on(Some(server), &[])
    }

    pub fn start_on(server: Option<Server>, settings: Settings) -> Self {
        let login = server.as_ref().map(|server| server.linked(&server.master));
        let mut settings = settings.to_vec();
        settings.extend(login.as_deref().map(|login| ("SqlConnectionString", login)));
        let cluster = Cluster::empty(Site::new(), &settings);
        let admin_login = match &server {
            Some(server) => server.admin.clone(),
            None => format!(
                "Server={};Database=SSISDB;User ID=dba;Password={};TrustServerCertificateCA={}",
                cluster
                    .site
                    .read("master/sql-address")
                    .trim()
                    .replace(':', ","),
                cluster.contact.token,
                cluster.site.path("master/certs/ca.pem").display()
            ),
        };
        let rig = Self {
            cluster,
            admin: Admin::connect(&admin_login),
            admin_login,
            settings: settings
                .iter()
                .map(|&(key, value)| (key.to_owned(), value.to_owned()))
                .collect(),
            server,
        };
        rig.admin
            .run(&format!("EXEC catalog.create_folder N'{FOLDER}'"));
        rig.deploy_package("Puppet", &package(&[]));
        rig
    }

    pub fn server(&self) -> &Server {
        self.server.as_ref().expect("the catalog is SSISDB")
    }

    /// Between the master and SSISDB.
    pub fn link(&self) -> &Relay {
        &self.server().link
    }

    pub fn another_admin(&self) -> Admin {
        Admin::connect(&self.admin_login)
    }

    pub fn restart_master(&mut self) {
        let settings = self.settings.iter().map(|(key, value)| (&**key, &**value));
        self.cluster.restart_master(&Vec::from_iter(settings));
    }

    /// A project of one package, both of that name. Returns the `.ispac`.
    pub fn deploy_package(&self, name: &str, content: &str) -> Vec<u8> {
        let file = format!("{name}.dtsx");
        self.site.write(&file, content);
        self.deploy(&self.site.path(&file))
    }

    pub fn deploy(&self, path: &Path) -> Vec<u8> {
        let package::Built { name, ispac } = package::build(path).unwrap();
        let hex: String = ispac.iter().map(|byte| format!("{byte:02X}")).collect();
        self.admin.run(&format!(
            "EXEC catalog.deploy_project N'{FOLDER}', N'{name}', 0x{hex}"
        ));
        ispac
    }

    /// Deploys the example, and starts a worker that runs it into the site's folder `output`.
    pub fn sales_worker(&self, settings: Settings) -> Worker {
        self.deploy(&Path::new(SALES).join("Sales.dtproj"));
        let output = self.site.folder("output");
        let map = format!(
            r"C:\Sales\Input={SALES}/data;C:\Sales\Output={}",
            output.display()
        );
        self.worker("a", &[&[BUILTIN, ("PathMap", &map)], settings].concat())
    }

    /// It has registered, and is not enabled.
    #[track_caller]
    pub fn join(&self, name: &str, settings: Settings) -> Worker {
        let settings = [&[("Description", WORKER_MARK)], settings].concat();
        let worker = self.cluster.join(name, &self.token("worker"), &settings);
        self.admin.wait_for(&worker_row(name, "IsEnabled"), "0");
        worker
    }

    #[track_caller]
    pub fn worker(&self, name: &str, settings: Settings) -> Worker {
        let worker = self.join(name, settings);
        self.switch("enable", name);
        worker.process.wait_to_say("connected and enabled");
        worker
    }

    /// `verb` is `enable`, `disable` or `delete`.
    #[track_caller]
    pub fn switch(&self, verb: &str, name: &str) {
        self.admin.run(&format!(
            "EXEC catalog.{verb}_worker_agent '{}'",
            self.agent(name)
        ));
    }

    #[track_caller]
    pub fn agent(&self, name: &str) -> AgentId {
        self.admin
            .value(&worker_row(name, "WorkerAgentId"))
            .parse()
            .unwrap()
    }

    /// Leaves the id in `@id`.
    pub fn creation(&self, start: Start) -> String {
        let Start {
            project,
            package,
            workers,
            reference,
            prepare,
            ..
        } = start;
        let add = |name: &&str| {
            format!(
                "EXEC catalog.add_execution_worker @id, '{}';",
                self.agent(name)
            )
        };
        format!(
            "DECLARE @id bigint, @reference bigint = {reference};
             EXEC catalog.create_execution N'{FOLDER}', N'{project}', N'{package}', @reference,
                 @runinscaleout = 1, @useanyworker = {}, @execution_id = @id OUTPUT;
             {} {prepare}\n",
            u8::from(workers.is_empty()),
            String::from_iter(workers.iter().map(add)),
        )
    }

    #[track_caller]
    pub fn start(&self, start: Start) -> ExecutionId {
        let batch = format!(
            "{} EXEC catalog.start_execution @id, @retry_count = {}; SELECT @id",
            self.creation(start),
            start.retries
        );
        self.admin.value(&batch).parse().unwrap()
    }

    /// A package of the example, at that logging level.
    #[track_caller]
    pub fn start_sales(&self, package: &str, level: u8, prepare: &str) -> ExecutionId {
        let prepare = &format!(
            "EXEC catalog.set_execution_parameter_value @id, 50, N'LOGGING_LEVEL', {level}; {prepare}"
        );
        self.start(Start {
            project: "Sales",
            package,
            prepare,
            ..PUPPET
        })
    }

    /// Starts it and waits for its first attempt.
    #[track_caller]
    pub fn run(&self, start: Start) -> (ExecutionId, Puppet) {
        let id = self.start(start);
        (id, self.puppet(id, 1))
    }

    #[track_caller]
    pub fn stop(&self, id: ExecutionId) {
        self.admin.run(&format!("EXEC catalog.stop_operation {id}"));
    }

    /// Columns of its row in `catalog.executions`.
    #[track_caller]
    pub fn shows(&self, id: ExecutionId, columns: &str) -> String {
        self.admin.value(&format!(
            "SELECT {columns} FROM catalog.executions WHERE execution_id = {id}"
        ))
    }

    /// Waits for an end time, and checks the status.
    #[track_caller]
    pub fn assert_status_at_end(&self, id: ExecutionId, status: u8) {
        wait_until(&format!("execution {id} to end"), || {
            self.shows(id, "COUNT(end_time)") == "1"
        });
        assert_eq!(
            self.shows(id, "status"),
            status.to_string(),
            "{:#?}",
            self.messages(id)
        );
    }

    /// Of executables, of phases and of paths.
    pub fn count_statistics(&self, id: ExecutionId) -> String {
        let views = [
            "executable_statistics",
            "execution_component_phases",
            "execution_data_statistics",
        ];
        let counts = views.map(|view| {
            format!(
                "(SELECT COUNT(*) FROM catalog.{view} WITH (READPAST) WHERE execution_id = {id})"
            )
        });
        self.admin.value(&format!("SELECT {}", counts.join(", ")))
    }

    /// As SSMS's reports read them.
    pub fn messages(&self, id: ExecutionId) -> Vec<String> {
        self.admin.rows(&format!(
            "SELECT message FROM catalog.event_messages WITH (READPAST) WHERE operation_id = {id} ORDER BY event_message_id"
        ))
    }

    #[track_caller]
    pub fn wait_for_message(&self, id: ExecutionId, part: &str) {
        wait_until(&format!("{part:?} in the messages"), || {
            self.messages(id).iter().any(|own| own.contains(part))
        });
    }

    /// Waits for the last of the puppet's lines, and checks that each is there once and in order.
    #[track_caller]
    pub fn assert_lines(&self, id: ExecutionId, last: u32) {
        self.wait_for_message(id, &format!("line {last}"));
        let mut lines = self.messages(id);
        lines.retain(|own| own.starts_with("line "));
        assert_eq!(lines, numbered(1..=last));
    }
}

impl Deref for Rig {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

pub fn worker_row(name: &str, columns: &str) -> String {
    format!(
        "SELECT {columns} FROM catalog.worker_agents WHERE DisplayName = N'{name}' AND Description = N'{WORKER_MARK}'"
    )
}

#[track_caller]
pub fn request_of(puppet: &Puppet) -> ExecutorRequest {
    serde_json::from_str(&puppet.input()).unwrap()
}
