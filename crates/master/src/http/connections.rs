//! Accepts connections, within limits that never keep a worker out.
//!
//! A caller is known only once its handshake is over. Until then it is an arrival, and when there
//! are too many the oldest goes, so that silent ones cannot hold the door shut. After it, a worker
//! is served at once, and anyone else needs a seat.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use hyper::body::SizeHint;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::server::TlsStream;
use trust::Certificate;

use super::extract::MEBIBYTE;
use super::problem::Refused;
use super::{Front, Presented, Shared, respond};

const MOST_ARRIVALS: usize = 1024;
const ARRIVAL_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than clients keep an idle connection, so that they are the ones to close it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// Bounds a request's line and headers.
const BUFFER_BYTES: usize = 128 << 10;
const MOST_LARGE_BODIES: usize = 4;
const LONGEST_WAIT_FOR_A_TURN: Duration = Duration::from_secs(20);

#[derive(Clone)]
struct Door {
    acceptor: TlsAcceptor,
    services: Shared,
    seats: Arc<Semaphore>,
    most_clients: usize,
}

struct Admitted {
    /// Boxed, because a task keeps room for it in each place that it is moved through.
    stream: Box<TlsStream<TcpStream>>,
    presented: Option<Arc<Presented>>,
    _seat: Option<OwnedSemaphorePermit>,
}

/// Dropping the future closes every connection.
pub async fn serve(
    listener: TcpListener,
    tls: Arc<ServerConfig>,
    most_clients: usize,
    front: Front,
) {
    let door = Door {
        acceptor: TlsAcceptor::from(tls),
        services: front.services,
        seats: Arc::new(Semaphore::new(most_clients)),
        most_clients,
    };
    let (mut arrivals, mut connections) = (JoinSet::new(), JoinSet::new());
    let mut by_age = VecDeque::<AbortHandle>::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => {
                    by_age.retain(|arrival| !arrival.is_finished());
                    if by_age.len() >= MOST_ARRIVALS && let Some(oldest) = by_age.pop_front() {
                        oldest.abort();
                    }
                    let arrival = timeout(ARRIVAL_TIMEOUT, door.clone().admit(stream));
                    by_age.push_back(arrivals.spawn(arrival));
                }
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    sleep(ACCEPT_PAUSE).await;
                }
            },
            Some(arrived) = arrivals.join_next() => {
                if let Ok(Ok(Some(admitted))) = arrived {
                    connections.spawn(converse(admitted, front.router.clone()));
                }
            }
            Some(_) = connections.join_next() => {}
        }
    }
}

/// Large bodies take turns, which bounds the memory that they hold. One that waits is left unread.
pub async fn take_turn(
    size: Option<SizeHint>,
) -> Result<Option<SemaphorePermit<'static>>, Refused> {
    static TURNS: Semaphore = Semaphore::const_new(MOST_LARGE_BODIES);
    let is_small = |size: SizeHint| size.exact().is_some_and(|size| size <= MEBIBYTE as u64);
    if size.is_none_or(is_small) {
        return Ok(None);
    }
    let turn = timeout(LONGEST_WAIT_FOR_A_TURN, TURNS.acquire()).await;
    let turn = turn.map_err(|_| {
        let text = format!("the master is receiving {MOST_LARGE_BODIES} large requests; try again");
        Refused(StatusCode::TOO_MANY_REQUESTS, text)
    })?;
    Ok(turn.ok())
}

impl Door {
    async fn admit(self, stream: TcpStream) -> Option<Admitted> {
        let _ = stream.set_nodelay(true);
        let handshake = self.acceptor.accept(stream).await;
        let stream = handshake
            .inspect_err(|error| tracing::debug!("a TLS handshake failed: {error}"))
            .ok()?;
        let chain = stream.get_ref().1.peer_certificates();
        let der = chain.and_then(<[_]>::first);
        let presented =
            der.map(|der| Arc::new(Presented::new(Certificate::from_der(der.to_vec()))));
        let is_known = |own: &Arc<Presented>| self.services.gate.admit(own).is_ok();
        let seat = if presented.as_ref().is_some_and(is_known) {
            None
        } else if let Ok(seat) = Arc::clone(&self.seats).try_acquire_owned() {
            Some(seat)
        } else {
            self.turn_away(stream).await;
            return None;
        };
        Some(Admitted {
            stream: Box::new(stream),
            presented,
            _seat: seat,
        })
    }

    async fn turn_away(&self, stream: TlsStream<TcpStream>) {
        let text = &format!(
            "the master has {} clients' connections open; try again, or raise MaxConnections",
            self.most_clients
        );
        let refuse = service_fn(|_| async move {
            let refusal = Refused(StatusCode::TOO_MANY_REQUESTS, text.clone());
            Ok::<_, Infallible>(refusal.into_response())
        });
        let _ = protocol()
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), refuse)
            .await;
    }
}

async fn converse(admitted: Admitted, router: Router) {
    let Admitted {
        stream,
        presented,
        _seat,
    } = admitted;
    let service = service_fn(move |mut request: hyper::Request<_>| {
        if let Some(presented) = &presented {
            request.extensions_mut().insert(Arc::clone(presented));
        }
        // Boxed, because hyper keeps room for it while the connection is idle.
        Box::pin(respond(router.clone(), request.map(Body::new)))
    });
    // A caller that goes away is its own affair.
    let _ = protocol()
        .serve_connection(TokioIo::new(stream), service)
        .await;
}

fn protocol() -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE_TIMEOUT)
        .max_buf_size(BUFFER_BYTES);
    builder
}
