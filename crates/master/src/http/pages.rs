//! The dashboard's files, which the executable carries. They hold no data, so anyone may have them.

use axum::Router;
use axum::extract::Path;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use include_dir::{Dir, include_dir};

use super::Shared;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/dashboard");

/// With Trusted Types and no policy, a browser refuses every way of turning text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/", get(async || file("index.html")))
        .route(
            "/dashboard/{*name}",
            get(async |Path(name): Path<String>| file(&name)),
        )
}

fn file(name: &str) -> Response {
    let content_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    match FILES.get_file(name) {
        Some(file) => ([(header::CONTENT_TYPE, content_type)], file.contents()).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

/// For every answer that a browser may open.
pub fn restrict(response: Response) -> Response {
    let rules = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    with_headers(restrict_data(response), rules)
}

/// For an answer that a script may fetch, but that no browser can open as a page.
pub fn restrict_data(response: Response) -> Response {
    let rules = [
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    with_headers(response, rules)
}

fn with_headers(mut response: Response, rules: [(HeaderName, &'static str); 2]) -> Response {
    for (name, value) in rules {
        let value = HeaderValue::from_static(value);
        response.headers_mut().insert(name, value);
    }
    response
}
