//! One client's socket: its login, and then requests in and packets out.
//!
//! Each session has a thread of its own. A request may wait for hours, as `WAITFOR` and a
//! synchronized execution do, so a shared pool would let some clients hold up the rest.

use std::sync::Arc;
use std::{io, thread};

use model::sql::{Cancellation, Message};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};
use tokio::time::timeout;
use tokio_rustls::server::TlsStream;

use crate::error::{Error, Result, fatal};
use crate::handshake::Offer;
use crate::packet::{self, kind, status};
use crate::response::Outlet;
use crate::server::Server;
use crate::session::{self, Request};
use crate::{Progress, login, token};

/// A session parses nested SQL by recursion. Pages that it does not touch cost nothing.
pub const STACK_BYTES: usize = 16 << 20;
/// How far a session may run ahead of its client.
const QUEUED_PACKETS: usize = 16;
/// A client waits for each answer, so only attentions can queue up behind a request.
const QUEUED_REQUESTS: usize = 4;

/// The ends of the channels to a session's thread.
struct Link {
    requests: mpsc::Sender<Request>,
    packets: mpsc::Receiver<Vec<u8>>,
}

/// `arrival` is this connection's place among those that have not logged in.
pub async fn run(
    server: Arc<Server>,
    socket: TcpStream,
    arrival: OwnedSemaphorePermit,
) -> Result<()> {
    let (stream, link) = timeout(server.limits.patience, log_in(&server, socket))
        .await
        .map_err(|_| Error::Slow("log in"))??;
    drop(arrival);
    let (reader, writer) = tokio::io::split(stream);
    tokio::select! {
        outcome = read_requests(&server, BufReader::new(reader), link.requests) => outcome,
        outcome = write_packets(writer, link.packets) => outcome,
    }
}

async fn log_in(server: &Server, socket: TcpStream) -> Result<(TlsStream<TcpStream>, Link)> {
    let (mut stream, offer) = server.encryption.accept(socket).await?;
    let (kind::LOGIN, message) = packet::read_small(&mut stream).await? else {
        return Err(Error::Malformed("a login was expected"));
    };
    match open_session(server, &mut stream, &offer, &message).await {
        Ok((welcome, link)) => {
            packet::write(&mut stream, kind::RESPONSE, &welcome).await?;
            Ok((stream, link))
        }
        Err(error) => {
            packet::write(
                &mut stream,
                kind::RESPONSE,
                &token::refusal(&error.to_message()),
            )
            .await?;
            stream.shutdown().await?;
            Err(error)
        }
    }
}

/// Exchanges tokens until the gate knows who the client is.
async fn authenticate(
    server: &Server,
    stream: &mut TlsStream<TcpStream>,
    first: &[u8],
) -> Result<String> {
    let mut acceptor = server.gate.acceptor().ok_or_else(login::only_sql_logins)?;
    let mut progress = acceptor.step(first);
    loop {
        let Progress { reply, user } = progress.map_err(Error::Refused)?;
        if !reply.is_empty() {
            packet::write(stream, kind::RESPONSE, &token::sspi(&reply)).await?;
        }
        if let Some(user) = user {
            return Ok(user);
        }
        let (kind::SSPI, next) = packet::read_small(stream).await? else {
            return Err(Error::Malformed("an SSPI message was expected"));
        };
        progress = acceptor.step(&next);
    }
}

async fn open_session(
    server: &Server,
    stream: &mut TlsStream<TcpStream>,
    offer: &Offer,
    message: &[u8],
) -> Result<(Vec<u8>, Link)> {
    if offer.wants_mars {
        return Err(Error::unsupported(
            "Multiple active result sets (MARS) are not supported. Remove MARS_Connection or MultipleActiveResultSets from the connection string.",
        ));
    }
    let (mut login, terms, first_token) = login::parse(message)?;
    if login.is_integrated {
        login.user = authenticate(server, stream, first_token).await?;
    }
    let seat = server.seats.clone().try_acquire_owned().map_err(|_| {
        let text = format!(
            "The server has its limit of {} connections. Close one, or try again later.",
            server.limits.sessions
        );
        Error::Refused(fatal(17809, text))
    })?;
    let (requests, inbox) = mpsc::channel(QUEUED_REQUESTS);
    let (outbox, packets) = mpsc::channel(QUEUED_PACKETS);
    let (verdict, awaited) = oneshot::channel();
    let gate = server.gate.clone();
    let serve = move || {
        let _seat = seat;
        let route = gate.route(&login);
        match gate.login(login) {
            Ok((mut session, database)) => {
                let stays = route.is_none();
                if verdict
                    .send(Ok(token::welcome(terms, &database, route)))
                    .is_ok()
                    && stays
                {
                    session::run(
                        session.as_mut(),
                        inbox,
                        Outlet::new(outbox, terms.packet_size, database),
                    );
                }
            }
            Err(refusal) => drop(verdict.send(Err(Error::Refused(refusal)))),
        }
    };
    thread::Builder::new()
        .name("sql-session".into())
        .stack_size(STACK_BYTES)
        .spawn(serve)?;
    let welcome = awaited.await.map_err(io::Error::other)??;
    Ok((welcome, Link { requests, packets }))
}

/// Cancels the requests that it has been shared with, once it is replaced or its connection ends.
#[derive(Default)]
struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Goes on reading while a request runs, to see an attention or the client's going.
async fn read_requests(
    server: &Server,
    mut stream: impl AsyncBufRead + Unpin,
    requests: mpsc::Sender<Request>,
) -> Result<()> {
    let mut current = CancelOnDrop::default();
    while !stream.fill_buf().await?.is_empty() {
        let mut request = read_request(server, &mut stream).await?;
        if request.header.kind == kind::ATTENTION {
            current = CancelOnDrop::default();
        }
        request.cancellation = current.0.clone();
        // If the session has ended, its last packets are still to be written.
        if let Err(mpsc::error::TrySendError::Full(_)) = requests.try_send(request) {
            return Err(Error::Malformed(
                "it was sent before earlier requests were answered",
            ));
        }
    }
    Ok(())
}

async fn read_request(
    server: &Server,
    stream: &mut (impl AsyncBufRead + Unpin),
) -> Result<Request> {
    let limits = &server.limits;
    let (mut payload, mut flags, mut first_kind) = (Vec::new(), 0, None);
    let (mut turn, mut is_too_long) = (None, false);
    loop {
        let mut header = timeout(limits.patience, packet::read(stream, &mut payload))
            .await
            .map_err(|_| Error::Slow("send the rest of a request"))??;
        if *first_kind.get_or_insert(header.kind) != header.kind && header.kind != kind::ATTENTION {
            return Err(Error::Malformed("its packets are of different kinds"));
        }
        flags |= header.status;
        is_too_long |= payload.len() > limits.request_bytes;
        if is_too_long {
            // A client reads nothing until it has sent everything, so the rest is passed over.
            (payload, turn) = (Vec::new(), None);
        } else if payload.len() > limits.large_request_bytes && turn.is_none() {
            turn = server.large_turns.clone().acquire_owned().await.ok();
        }
        if header.has(status::LAST) {
            header.status = flags;
            let payload = if is_too_long {
                Err(too_long(limits.request_bytes))
            } else {
                Ok(payload)
            };
            return Ok(Request {
                header,
                payload,
                cancellation: Cancellation::default(),
                _turn: turn,
            });
        }
    }
}

fn too_long(limit: usize) -> Error {
    let text = format!(
        "The request is longer than the limit of {} MiB. Split it, and send binary data as a parameter.",
        limit >> 20
    );
    Error::Refused(Message::error(7119, text))
}

async fn write_packets(
    mut stream: impl AsyncWrite + Unpin,
    mut packets: mpsc::Receiver<Vec<u8>>,
) -> Result<()> {
    while let Some(packet) = packets.recv().await {
        stream.write_all(&packet).await?;
        stream.flush().await?;
    }
    Ok(stream.shutdown().await?)
}
