//! As much of Blob Storage, and of the two services that give tokens, as the engine asks for.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

pub const TOKEN: &str = "the-token";
pub const SECRET: &str = "c2VjcmV0c2VjcmV0";
const MODIFIED: &str = "Tue, 05 Mar 2024 12:00:00 GMT";

pub struct Storage {
    pub address: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    /// By path, which starts with the container.
    pub blobs: BTreeMap<String, Vec<u8>>,
    blocks: BTreeMap<String, Vec<u8>>,
    /// Each with its headers, and the form if it is one.
    pub requests: Vec<String>,
    /// The next requests that hold this text get this status, once each.
    pub faults: Vec<(&'static str, u16)>,
}

impl Storage {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let storage = Self {
            address: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let state = storage.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                thread::spawn(move || while serve(&stream, &state).is_some() {});
            }
        });
        storage
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn put(&self, path: &str, content: impl Into<Vec<u8>>) {
        self.state().blobs.insert(path.to_owned(), content.into());
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.state().blobs[path].clone()).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        self.state().blobs.keys().cloned().collect()
    }

    /// The connection manager `Lake`, with an account key.
    pub fn manager(&self) -> String {
        let address = &self.address;
        manager(&format!(
            "BlobEndpoint={address};AccountName=a;AccountKey={SECRET}"
        ))
    }
}

pub fn manager(connection_string: &str) -> String {
    format!(
        r#"<DTS:ConnectionManager DTS:CreationName="AzureStorage" DTS:ObjectName="Lake"><DTS:ObjectData>
           <AzureStorageConnectionManager ConnectionString="{connection_string}"/>
           </DTS:ObjectData></DTS:ConnectionManager>"#
    )
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) -> Option<()> {
    let (mut input, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") {
        input.read_line(&mut head).ok().filter(|&read| read > 0)?;
    }
    let length = between(&head, "content-length: ", "\r");
    let mut body = vec![0; length.map_or(0, |own| own.parse().unwrap())];
    input.read_exact(&mut body).ok()?;
    let (status, headers, body) = state.lock().unwrap().answer(&head, body);
    let length = body.len();
    let mut answer = format!(
        "HTTP/1.1 {status} \r\ncontent-length: {length}\r\netag: \"1\"\r\n\
         last-modified: {MODIFIED}\r\n{headers}\r\n"
    )
    .into_bytes();
    answer.extend(body.iter().filter(|_| !head.starts_with("HEAD")));
    stream.write_all(&answer).ok()
}

impl State {
    fn answer(&mut self, head: &str, body: Vec<u8>) -> (u16, String, Vec<u8>) {
        let plain = |status, text: String| (status, String::new(), text.into_bytes());
        let method = head.split(' ').next().unwrap();
        let form = String::from_utf8_lossy(if method == "POST" { &body } else { &[] });
        let request = format!("{head}{form}");
        self.requests.push(request.clone());
        if let Some(at) = self.faults.iter().position(|own| request.contains(own.0)) {
            // As the real services do, it repeats what it was sent.
            let text = format!("<Code>Planned</Code> AADSTS7000215: {request}");
            return plain(self.faults.remove(at).1, text);
        }
        let target = between(head, " /", " ")
            .unwrap()
            .replace("%2F", "/")
            .replace("%5C", "\\")
            + "&";
        let path = target.split(['?', '&']).next().unwrap().to_owned();
        if path.ends_with("token") {
            let life = r#""expires_in":3600,"expires_on":"4102444800""#;
            return plain(200, format!(r#"{{"access_token":"{TOKEN}",{life}}}"#));
        }
        if method == "PUT" {
            self.store(path, &target, body);
            return plain(201, String::new());
        }
        if target.contains("comp=list") {
            return plain(
                200,
                self.list(&path, between(&target, "prefix=", "&").unwrap_or("")),
            );
        }
        let Some(blob) = self.blobs.get(&path).cloned() else {
            return plain(404, "<Code>BlobNotFound</Code>".to_owned());
        };
        if method == "DELETE" {
            self.blobs.remove(&path);
            return plain(202, String::new());
        }
        let Some(range) = between(head, "range: bytes=", "\r") else {
            return (200, String::new(), blob);
        };
        let (first, last) = range.split_once('-').unwrap();
        let part = blob[first.parse().unwrap()..=last.parse().unwrap()].to_vec();
        (
            206,
            format!("content-range: bytes {range}/{}\r\n", blob.len()),
            part,
        )
    }

    fn store(&mut self, path: String, target: &str, body: Vec<u8>) {
        if let Some(id) = between(target, "blockid=", "&") {
            self.blocks
                .insert(id.replace("%2B", "+").replace("%3D", "="), body);
        } else if target.contains("comp=blocklist") {
            let list = String::from_utf8(body).unwrap();
            let ids = list.split("<Uncommitted>").skip(1);
            let blocks =
                ids.map(|rest| self.blocks.remove(between(rest, "", "<").unwrap()).unwrap());
            self.blobs.insert(path, blocks.collect::<Vec<_>>().concat());
        } else {
            self.blobs.insert(path, body);
        }
    }

    fn list(&self, container: &str, prefix: &str) -> String {
        let start = format!("{container}/{prefix}");
        let names = self
            .blobs
            .keys()
            .filter_map(|path| path.strip_prefix(&start));
        let entries = names.map(|name| match name.split_once('/') {
            Some((folder, _)) => format!("<BlobPrefix><Name>{prefix}{folder}/</Name></BlobPrefix>"),
            None => format!(
                "<Blob><Name>{prefix}{name}</Name><Properties><Last-Modified>{MODIFIED}</Last-Modified>\
                 <Content-Length>1</Content-Length><Content-Type>text/plain</Content-Type></Properties></Blob>"
            ),
        });
        let entries = String::from_iter(entries.collect::<BTreeSet<_>>());
        format!(
            "<EnumerationResults><Prefix>{prefix}</Prefix><Blobs>{entries}</Blobs></EnumerationResults>"
        )
    }
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
}
