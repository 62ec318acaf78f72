//! The Azure Storage connection, and the tasks that move files.

use std::fs;

use model::MessageType;

use crate::designer::{Design, edit};
use crate::storage_server::{SECRET, Storage, TOKEN};
use crate::workbench::{Workbench, assert_mentions};

fn task(storage: &Storage, class: &str, attributes: &str) -> String {
    let mut design = Design::on(storage);
    design.executable(
        class,
        &format!("<DTS:ObjectData><{class} {attributes}/></DTS:ObjectData>"),
    );
    design.package()
}

/// A place is a folder, which is local if it starts with `C:`, and a file name.
fn place(prefix: &str, (folder, name): (&str, &str)) -> String {
    let service = if folder.starts_with("C:") {
        "LocalFileSystem"
    } else {
        "DataLakeStorageGen2"
    };
    format!(
        r#"{prefix}ConnectionType="{service}" {prefix}Connection="Lake"
           {prefix}FolderPath="{folder}" {prefix}FileName="{name}" "#
    )
}

fn copying(storage: &Storage, from: (&str, &str), to: (&str, &str), recurses: bool) -> String {
    let places = place("Source", from) + &place("Destination", to);
    task(
        storage,
        "ExtensibleFileTask",
        &format!(r#"{places} SearchRecursively="{recurses}""#),
    )
}

fn deleting(storage: &Storage, what: (&str, &str), recurses: bool) -> String {
    let own = format!(r#"Operation="Delete" DeleteRecursively="{recurses}""#);
    task(storage, "ExtensibleFileTask", &(place("", what) + &own))
}

/// Copies `in` with this in place of the account key.
fn with_credential(storage: &Storage, credential: &str) -> String {
    let package = copying(storage, (r"C:\Data", "in"), ("lake/folder", ""), false);
    edit(&package, &format!("AccountKey={SECRET}"), credential)
}

#[test]
fn lake_files_are_copied_by_wildcard_and_recursion() {
    let (storage, bench) = (Storage::start(), Workbench::new(""));
    for name in ["a.csv", "a1.csv", "a12.csv", "A2.csv", "sub/a3.csv"] {
        storage.put(&format!("lake/in/{name}"), name);
    }
    bench.succeed(&copying(
        &storage,
        ("lake/in", "a?.csv"),
        (r"C:\Data\got", ""),
        true,
    ));
    assert_eq!(bench.read("got/sub/a3.csv"), "sub/a3.csv");
    bench.succeed(&copying(
        &storage,
        (r"C:\Data\got", "*.CSV"),
        ("other", ""),
        false,
    ));
    bench.succeed(&copying(
        &storage,
        ("lake/in", "a^12.csv"),
        ("other", "new"),
        false,
    ));
    assert_eq!(
        storage.names()[5..],
        ["other/a.csv", "other/a1.csv", "other/new"]
    );
    assert_eq!(storage.text("other/new"), "a12.csv");
    for (name, cause) in [("*", "each would replace the last"), ("gone", "404")] {
        let package = copying(&storage, ("lake/in", name), ("other", "new"), false);
        assert_mentions(&bench.fail(&package), cause);
    }
}

#[test]
fn lake_downloads_that_fail_leave_the_folder_as_it_was() {
    let (storage, bench) = (Storage::start(), Workbench::new("old"));
    let package = copying(&storage, ("lake", "*"), (r"C:\Data", ""), false);
    storage.put("lake/in", vec![b'x'; 5 << 20]);
    storage.state().faults = vec![("range: bytes=4", 412)];
    assert_mentions(&bench.fail(&package), "changed while it was being read");
    storage.put(r"lake/..\out", "x");
    assert_mentions(&bench.fail(&package), "cannot have that name");
    assert_eq!((bench.read("in"), bench.files()), ("old".to_owned(), 1));
}

#[test]
fn lake_deletes_take_only_what_is_named() {
    let (storage, bench) = (Storage::start(), Workbench::new(""));
    for name in ["in/a.tmp", "in/b.csv", "in/sub/c.tmp", "inner/d.tmp"] {
        storage.put(&format!("lake/{name}"), "");
    }
    storage.state().faults = vec![("DELETE", 503)];
    bench.succeed(&deleting(&storage, ("lake/in", "*.tmp"), false));
    assert_mentions(
        &bench.fail(&deleting(&storage, ("lake/in", ""), false)),
        "not empty",
    );
    assert_mentions(
        &bench.fail(&deleting(&storage, ("lake", ""), true)),
        "a container",
    );
    assert_eq!(
        storage.names(),
        ["lake/in/b.csv", "lake/in/sub/c.tmp", "lake/inner/d.tmp"]
    );
    bench.succeed(&deleting(&storage, ("lake/in", ""), true));
    assert_eq!(storage.names(), ["lake/inner/d.tmp"]);
    fs::create_dir(bench.path("sub")).unwrap();
    bench.write("sub/a", "");
    bench.succeed(&deleting(&storage, (r"C:\Data\sub", ""), true));
    bench.succeed(&deleting(&storage, (r"C:\Data", "IN"), false));
    assert_eq!(bench.files(), 0);
}

#[test]
fn lake_blob_tasks_filter_by_name_and_time() {
    let (storage, bench) = (Storage::start(), Workbench::new(""));
    bench.write("a.txt", "one");
    let transfer = |class, local: &str, from: &str| {
        let attributes = format!(
            r#"ConnectionId="Lake" BlobContainer="lake" BlobDirectory="dir/" FileNameFilter="*.txt"
               LocalDirectory="C:\Data{local}" TimeRangeFrom="{from}"
               TimeRangeTo="12/31/2200 12:00:00 AM +08:00""#
        );
        bench.succeed(&task(&storage, class, &attributes))
    };
    transfer("CopyToBlobTask", "", "1/1/1900 12:00:00 AM +08:00");
    assert_eq!(storage.names(), ["lake/dir/a.txt"]);
    let log = transfer("CopyFromBlobTask", r"\got", "2024-03-05 13:00:01 +01:00");
    log.expect(MessageType::Warning, "nothing to do");
    transfer("CopyFromBlobTask", r"\got", "05.03.2024 12:59:59 +01:00");
    assert_eq!(bench.read("got/a.txt"), "one");
}

#[test]
fn lake_tokens_come_from_where_the_connection_says() {
    let (storage, bench) = (Storage::start(), Workbench::new("x"));
    let address = &storage.address;
    let principal =
        format!("ApplicationId=app;TenantId=t;ApplicationKey={SECRET};AuthorityHost={address}");
    let identity = format!(
        "ConnectUsingManagedIdentity=True;ManagedIdentityClientId=app;ManagedIdentityEndpoint={address}/token"
    );
    for (credential, start, proof) in [
        (principal, "POST /t/oauth2/v2.0/token", SECRET),
        (identity, "GET /token?", "metadata: true"),
    ] {
        let package = with_credential(&storage, &credential);
        storage.state().faults = vec![(start, 401)];
        let error = bench.fail(&package);
        assert_mentions(&error, "401 Unauthorized (AADSTS7000215)");
        assert!(!error.contains(SECRET), "{error}");
        storage.state().requests.clear();
        bench.succeed(&package);
        bench.succeed(&package);
        let requests = storage.state().requests.clone();
        assert_eq!(
            requests.len(),
            3,
            "one token serves both, and nothing is listed"
        );
        for part in [start, proof, "client_id=app"] {
            assert_mentions(&requests[0], part);
        }
        assert_mentions(&requests[2], &format!("authorization: Bearer {TOKEN}"));
    }
}

#[test]
fn lake_secrets_stay_out_of_errors_and_nothing_is_tried_without_one() {
    let (storage, mut bench) = (Storage::start(), Workbench::new("x"));
    for (credential, cause) in [
        (String::new(), "no credential"),
        (format!("{SECRET}=="), "part 3 of its connection string"),
        (
            format!("AccountKey=!{SECRET}"),
            "AccountKey must be in Base64",
        ),
        (
            format!("ApplicationId=a;TenantId=t;ApplicationKey={SECRET}"),
            "AuthorityHost is missing",
        ),
    ] {
        let error = bench.fail(&with_credential(&storage, &credential));
        assert_mentions(&error, cause);
        assert!(!error.contains(SECRET), "{error}");
    }
    assert!(storage.state().requests.is_empty());
    bench.set_secret(
        "CM.Lake.SharedAccessSignature",
        &format!("?sv=1&sig={SECRET}"),
    );
    storage.state().faults = vec![(SECRET, 403)];
    let error = bench.fail(&with_credential(&storage, ""));
    assert_mentions(&error, "403 Forbidden (Planned)");
    assert!(!error.contains(SECRET), "{error}");
}

/// Reading a connection string sends nothing.
#[test]
fn lake_connections_keep_secrets_off_plain_http_and_out_of_addresses() {
    use lake::AccountError::{Invalid, SeveralCredentials, Unencrypted};
    let refusal = |text| lake::Account::new(text, &[("SharedAccessSignature", "sig=x")]).err();
    assert_eq!(refusal(" accountname = a ;EndpointSuffix=invalid;"), None);
    let plain = refusal("DefaultEndpointsProtocol=http;AccountName=a;EndpointSuffix=invalid");
    assert!(matches!(plain, Some(Unencrypted(_))));
    let signed = refusal("BlobEndpoint=https://a.invalid/?sig=x");
    assert!(matches!(signed, Some(Invalid("BlobEndpoint", _))));
    let elsewhere = refusal("AccountName=a.invalid/");
    assert!(matches!(elsewhere, Some(Invalid("AccountName", _))));
    let both = refusal("BlobEndpoint=https://a.invalid;AccountKey=AAAA");
    assert_eq!(both, Some(SeveralCredentials));
}

#[test]
fn lake_tasks_use_the_folder_that_the_path_map_gives() {
    let (storage, mut bench) = (Storage::start(), Workbench::new("rows"));
    fs::create_dir(bench.path("store")).unwrap();
    let mapping = (storage.address.clone(), bench.path("store").into());
    bench.path_map.push(mapping);
    let copy = |from, to| bench.succeed(&copying(&storage, from, to, true));
    copy(("lake/in", "*"), (r"C:\Data", "")).expect(MessageType::Warning, "nothing to do");
    copy((r"C:\Data", "in"), ("lake/in", "a.csv"));
    copy(("lake", "*.csv"), ("kept", ""));
    assert_eq!(bench.read("store/kept/in/a.csv"), "rows");
    let error = bench.fail(&deleting(&storage, ("lake", ""), true));
    assert_mentions(&error, "it is a container");
    bench.succeed(&deleting(&storage, ("lake/in", ""), true));
    assert_eq!(fs::read_dir(bench.path("store/lake")).unwrap().count(), 0);
    assert!(storage.state().requests.is_empty());
}
