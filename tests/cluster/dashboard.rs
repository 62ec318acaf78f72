//! A browser's session, and what machines watch. `cargo xtask interop browser` uses the pages.

use model::Status;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use crate::support::*;

const PROOF: &str = "Scaleout-Proof";

/// The status, headers and text of the answer.
pub fn fetch(
    contact: &master::Contact,
    call: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> (u16, HeaderMap, String) {
    let (method, path) = call.split_once(' ').unwrap();
    let tls = trust::client_config(&contact.trust, None).unwrap();
    let client = reqwest::Client::builder().tls_backend_preconfigured(tls);
    let client = client.no_proxy().build().unwrap();
    let request = client.request(method.parse().unwrap(), contact.address.clone() + path);
    let request = (headers.iter()).fold(request, |own, (name, value)| own.header(*name, *value));
    block_on(async {
        let response = request.body(body.to_owned()).send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        (status, headers, response.text().await.unwrap())
    })
}

pub fn metrics(contact: &master::Contact) -> String {
    let bearer = format!("Bearer {}", contact.token);
    fetch(contact, "GET /metrics", &[("Authorization", &bearer)], "").2
}

struct Session<'a> {
    cluster: &'a Cluster,
    cookie: String,
    proof: String,
}

impl<'a> Session<'a> {
    fn open(cluster: &'a Cluster, token: &str) -> Self {
        let body = json!({"token": token}).to_string();
        let (_, headers, text) = fetch(&cluster.contact, "POST /session", &[(PROOF, "-")], &body);
        let given = headers["set-cookie"].to_str().unwrap();
        let (cookie, attributes) = given.split_once("; ").unwrap();
        assert_eq!(attributes, "Path=/; Secure; HttpOnly; SameSite=Strict");
        let answer: Value = serde_json::from_str(&text).unwrap();
        Self {
            cluster,
            cookie: format!("other=1; {cookie}"),
            proof: answer["proof"].as_str().unwrap().to_owned(),
        }
    }

    fn status(&self, call: &str) -> u16 {
        let headers = [("Cookie", &*self.cookie), (PROOF, &self.proof)];
        fetch(&self.cluster.contact, call, &headers, "").0
    }
}

#[test]
fn a_session_needs_both_its_halves_and_ends_when_it_signs_out() {
    let cluster = Cluster::new();
    let [session, other] = [(); 2].map(|()| Session::open(&cluster, &cluster.contact.token));
    let status = |call, headers: &[_], body: &str| fetch(&cluster.contact, call, headers, body).0;
    let cookie = ("Cookie", &*session.cookie);

    for headers in [
        &[cookie][..],
        &[(PROOF, &session.proof)],
        &[cookie, (PROOF, &other.proof)],
    ] {
        assert_eq!(status("GET /api/v1/tokens", headers, ""), 401);
    }
    let token = json!({"token": cluster.contact.token}).to_string();
    assert_eq!(status("POST /session", &[], &token), 403);
    assert_eq!(status("DELETE /session", &[cookie], ""), 403);
    for body in [r#"{"token": "so_x"}"#, r#"{"link": "so_x"}"#] {
        assert_eq!(status("POST /session", &[(PROOF, "-")], body), 401);
    }

    assert_eq!(session.status("GET /api/v1/tokens"), 200);
    assert_eq!(session.status("DELETE /session"), 204);
    assert_eq!(
        [&session, &other].map(|own| own.status("GET /api/v1/tokens")),
        [401, 200]
    );
}

#[test]
fn a_session_can_do_what_its_token_can_and_for_no_longer() {
    let cluster = Cluster::new();
    let id = cluster.submit("run Tests/Puppet/Puppet.dtsx");
    let stop = format!("POST /api/v1/executions/{id}/stop");
    for (options, status) in [
        ("reader", 403),
        ("admin --folder Other", 404),
        ("operator", 200),
    ] {
        let created: Value = cluster
            .call(&format!("tokens create --json --role {options}"))
            .json(0);
        let session = Session::open(&cluster, created["token"].as_str().unwrap());
        assert_eq!(session.status(&stop), status, "{options}");
        cluster.ok(&format!("tokens revoke {}", created["id"]));
        assert_eq!(session.status("GET /api/v1/caller"), 401);
    }

    let brief = Session::open(&cluster, &cluster.token("reader --expires-in 10s"));
    wait_until("the token to expire", || {
        brief.status("GET /api/v1/caller") == 401
    });
}

#[test]
fn the_pages_are_served_to_anyone_under_a_strict_policy() {
    let cluster = Cluster::empty(Site::new(), &[]);
    for (path, status, kind) in [
        ("/", 200, "text/html"),
        ("/dashboard/lib/dom.js", 200, "text/javascript"),
        ("/api/v1/workers", 401, "application/json"),
        ("/nothing", 404, "application/json"),
    ] {
        let (given, headers, _) = fetch(&cluster.contact, &format!("GET {path}"), &[], "");
        assert_eq!(given, status, "{path}");
        assert_contains(headers["content-type"].to_str().unwrap(), kind);
        let policy = headers["content-security-policy"].to_str().unwrap();
        assert_contains(policy, "default-src 'none'; script-src 'self';");
    }
    assert_eq!(
        fetch(&cluster.contact, "GET /dashboard/..%2FCargo.toml", &[], "").0,
        404
    );
}

#[test]
fn what_a_script_posts_is_answered_with_data_that_is_neither_kept_nor_sniffed() {
    let cluster = Cluster::empty(Site::new(), &[]);
    let bearer = format!("Bearer {}", cluster.contact.token);
    let post = |headers: &[_]| {
        let body = r#"{"role": "reader"}"#;
        let (status, headers, _) = fetch(&cluster.contact, "POST /api/v1/tokens", headers, body);
        assert_eq!(headers["content-type"], "application/json");
        assert_eq!(headers["x-content-type-options"], "nosniff");
        assert_eq!(headers["cache-control"], "no-store");
        (status, headers.contains_key("content-security-policy"))
    };
    assert_eq!(post(&[("Authorization", &*bearer)]), (200, false));
    // All that a form can get.
    assert_eq!(post(&[]), (401, true));
}

#[test]
fn metrics_count_workers_the_queue_and_what_has_ended() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("a", &[("MaxTaskCount", "1")]);
    let (id, puppet) = cluster.run_puppet("");
    puppet.exit(1);
    cluster.assert_ends(id, Status::Failed, &["failed on a"]);
    let _running = cluster.run_puppet("");
    cluster.submit("run Tests/Puppet/Puppet.dtsx");

    let page = metrics(&cluster.contact);
    let agent = cluster.wait_for_worker("a", |_| true).id;
    for line in [
        "ready 1",
        "executions_pending 1",
        r#"executions_ended_total{status="failed"} 1"#,
        r#"executions_ended_total{status="succeeded"} 0"#,
        &format!(r#"worker_running{{worker="a",id="{agent}"}} 1"#),
    ] {
        assert_contains(&page, &format!("\nscaleout_{line}\n"));
    }
    let limited = cluster.token("reader --folder Tests");
    assert_eq!(cluster.http("GET /metrics", |own| own).0, 401);
    assert_eq!(
        cluster
            .http("GET /metrics", |own| own.bearer_auth(limited))
            .0,
        403
    );
    for call in ["GET /healthz", "GET /readyz"] {
        assert_eq!(cluster.http(call, |own| own).0, 200);
    }
}

#[test]
fn a_service_logs_json_on_request() {
    let cluster = Cluster::empty(Site::new(), &[("LogFormat", "json")]);

    let said = cluster.master.stderr();
    let mut lines = said
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let ready = lines.find(|line| line["message"].as_str().unwrap().contains("is ready"));
    let ready = ready.unwrap();
    assert_eq!(ready["level"], "info");
    ready["time"]
        .as_str()
        .unwrap()
        .parse::<jiff::Timestamp>()
        .unwrap();
    let wrong = cluster
        .site
        .command("master", &[("LogFormat", "xml")])
        .finish();
    wrong.assert_refused("must be text or json");
}
