//! The port, which stays this server's while it is down.

use std::convert::Infallible;
use std::error::Error;
use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::{fs, io, thread};

use rustls::ServerConfig;
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use trust::{Authority, Identity};

use crate::locks::NAP;
use crate::server::Server;
use crate::session::Door;
use crate::{browser, locked};

/// With a channel that closes when it has ended.
type Task = (JoinHandle<io::Result<()>>, mpsc::Receiver<Infallible>);

pub struct Listener {
    pub host: Ipv4Addr,
    pub port: u16,
    pub ca_file: PathBuf,
    socket: TcpListener,
    tls: Arc<ServerConfig>,
    server: Arc<Server>,
    runtime: Option<Runtime>,
    task: Mutex<Option<Task>>,
    _folder: TempDir,
}

impl Listener {
    pub fn start(
        server: Arc<Server>,
        host: Ipv4Addr,
        identity: Option<&Path>,
    ) -> Result<Self, Box<dyn Error>> {
        let folder = tempfile::tempdir()?;
        let authority = Authority::open_or_create(folder.path())?;
        let identity = match identity {
            Some(file) => Identity::load(file, file)?,
            None => authority.server_identity(&["localhost".into(), host.to_string()])?,
        };
        let ca_file = folder.path().join("authority.pem");
        fs::write(&ca_file, authority.certificate().to_pem())?;
        let socket = TcpListener::bind((host, 0))?;
        socket.set_nonblocking(true)?;
        let listener = Self {
            host,
            port: socket.local_addr()?.port(),
            ca_file,
            socket,
            tls: trust::server_config(&identity)?,
            server,
            runtime: Some(
                Builder::new_multi_thread()
                    .worker_threads(1)
                    .enable_all()
                    .build()?,
            ),
            task: Mutex::default(),
            _folder: folder,
        };
        listener.come_up();
        Ok(listener)
    }

    pub fn browse(&self, instance: &str, lost: usize) -> io::Result<()> {
        let socket = UdpSocket::bind((self.host, browser::PORT))?;
        socket.set_nonblocking(true)?;
        if let Some(runtime) = &self.runtime {
            runtime.spawn(browser::serve(socket, instance.to_owned(), self.port, lost));
        }
        Ok(())
    }

    pub fn come_up(&self) {
        let (tls, door) = (self.tls.clone(), Arc::new(Door(self.server.clone())));
        self.switch_to(|socket| tds::serve(socket, tls, door));
    }

    pub fn go_down(&self) {
        self.switch_to(|socket| async move { while socket.accept().await.is_ok() {} });
        while !locked(&self.server.sessions).is_empty() {
            thread::sleep(NAP);
        }
    }

    fn switch_to<Serving: Future<Output = ()> + Send>(
        &self,
        serve: impl FnOnce(tokio::net::TcpListener) -> Serving + Send + 'static,
    ) {
        let mut task = locked(&self.task);
        if let Some((running, ended)) = task.take() {
            running.abort();
            let _closed = ended.recv();
        }
        let (socket, (alive, ended)) = (self.socket.try_clone(), mpsc::channel());
        let serving = async move {
            let _alive = alive;
            serve(tokio::net::TcpListener::from_std(socket?)?).await;
            Ok(())
        };
        *task = self
            .runtime
            .as_ref()
            .map(|runtime| (runtime.spawn(serving), ended));
    }
}

impl Drop for Listener {
    /// The test may be inside a runtime, where dropping another is not allowed.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
