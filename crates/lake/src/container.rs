//! A container of blobs, which Gen2 calls a file system.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use http::{HeaderMap, Method, StatusCode};
use object_store::azure::{AzureAuthorizer, MicrosoftAzure};
use object_store::client::{HttpRequest, HttpRequestBody, HttpService};
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};
use tokio::runtime::Runtime;

use crate::account::bare;
use crate::transport::{Transport, runtime};
use crate::{Account, Download, Error, Upload};

/// How many containers keep their connections and tokens, for a loop's next turn.
const MOST_KEPT: usize = 16;
const MOST_RETRIES: u32 = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Container {
    account: Account,
    name: String,
    transport: Transport,
    pub(crate) store: Arc<MicrosoftAzure>,
    pub(crate) runtime: &'static Runtime,
}

/// What is directly in a folder, by name.
#[derive(Default)]
pub struct Listing {
    pub files: Vec<Entry>,
    pub folders: Vec<String>,
}

pub struct Entry {
    pub name: String,
    pub modified: SystemTime,
}

impl Container {
    /// Sends nothing: a credential may be good for just one folder or blob.
    pub fn open(account: &Account, name: &str) -> Result<Self, Error> {
        static KEPT: Mutex<Vec<Container>> = Mutex::new(Vec::new());
        let is_allowed = |own| matches!(own, 'a'..='z' | '0'..='9' | '-' | '$');
        if name.is_empty() || !name.chars().all(is_allowed) {
            return Err(Error::ContainerName);
        }
        let mut kept = host::lock(&KEPT);
        let is_same = |own: &&Self| own.account == *account && own.name == name;
        if let Some(container) = kept.iter().find(is_same) {
            return Ok(container.clone());
        }
        let transport = Transport::new()?;
        let builder = account.builder().with_container_name(name);
        let container = Self {
            account: account.clone(),
            name: name.to_owned(),
            store: Arc::new(builder.with_http_connector(transport.clone()).build()?),
            transport,
            runtime: runtime()?,
        };
        kept.insert(0, container.clone());
        kept.truncate(MOST_KEPT);
        Ok(container)
    }

    /// How messages name a blob or a folder.
    pub fn address(&self, name: &str) -> String {
        format!("{}/{}/{name}", bare(&self.account.endpoint), self.name)
    }

    pub fn list(&self, folder: &str) -> Result<Listing, Error> {
        let folder = path(folder)?;
        let listing = self.store.list_with_delimiter(Some(&folder));
        let listing = self.runtime.block_on(listing)?;
        let name = |path: &Path| path.filename().unwrap_or_default().to_owned();
        let entry = |object: &ObjectMeta| Entry {
            name: name(&object.location),
            modified: object.last_modified.into(),
        };
        Ok(Listing {
            files: listing.objects.iter().map(entry).collect(),
            folders: listing.common_prefixes.iter().map(name).collect(),
        })
    }

    pub fn download(&self, name: &str) -> Result<Download, Error> {
        let object = self.runtime.block_on(self.store.head(&path(name)?))?;
        Ok(Download::new(self.clone(), object))
    }

    pub fn upload(&self, name: &str) -> Result<Upload, Error> {
        Upload::new(self.clone(), path(name)?)
    }

    /// Says whether it was there.
    pub fn delete(&self, name: &str) -> Result<bool, Error> {
        Ok(self.ask(&Method::DELETE, name)?.is_some())
    }

    /// Removes an empty folder of Gen2. Elsewhere a folder is only the start of some names, and a
    /// blob that has the same name stays.
    pub fn remove_folder(&self, name: &str) -> Result<(), Error> {
        let headers = self.ask(&Method::HEAD, name)?.unwrap_or_default();
        let mark = headers.get("x-ms-meta-hdi_isfolder");
        if mark.is_some_and(|mark| mark == "true") {
            self.delete(name)?;
        }
        Ok(())
    }

    /// The library deletes only through Blob Batch, a request to the whole container.
    fn ask(&self, method: &Method, name: &str) -> Result<Option<HeaderMap>, Error> {
        let (name, mut retries) = (path(name)?, 0);
        loop {
            let outcome = self.runtime.block_on(self.ask_once(method, &name));
            let may_pass = match &outcome {
                Err(error) if error.is_not_found() => return Ok(None),
                Err(Error::Refused { status, .. }) => {
                    status.is_server_error() || *status == StatusCode::TOO_MANY_REQUESTS
                }
                other => matches!(other, Err(Error::Failed(_))),
            };
            if !may_pass || retries == MOST_RETRIES {
                return outcome.map(Some);
            }
            std::thread::sleep(FIRST_PAUSE * (1 << retries.min(7)));
            retries += 1;
        }
    }

    async fn ask_once(&self, method: &Method, name: &Path) -> Result<HeaderMap, Error> {
        let mut url = self.account.endpoint.clone();
        (url.path_segments_mut().map_err(|()| Error::Name)?)
            .pop_if_empty()
            .push(&self.name)
            .extend(name.parts());
        let mut request = HttpRequest::new(HttpRequestBody::empty());
        *request.method_mut() = method.clone();
        *request.uri_mut() = url.as_str().parse().map_err(|_| Error::Name)?;
        let credential = self.store.credentials().get_credential().await?;
        AzureAuthorizer::new(&credential, &self.account.name).try_authorize(&mut request)?;
        let response = self.transport.call(request).await;
        let (head, body) = response.map_err(|own| Error::failed(&own))?.into_parts();
        if head.status.is_success() {
            return Ok(head.headers);
        }
        let body = body.bytes().await.unwrap_or_default();
        Err(Error::refused(head.status, &String::from_utf8_lossy(&body)))
    }
}

fn path(name: &str) -> Result<Path, Error> {
    Path::parse(name).map_err(|_| Error::Name)
}
