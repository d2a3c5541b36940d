//! The HTTP server that one program calls. It listens on loopback, and serves only its own token.

use futures_util::future::OptionFuture;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::json;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

pub const REQUEST_LIMIT: usize = 64 << 20;
/// Where the SDKs put a key. Gemini's may also be in the query.
pub const KEY_HEADERS: [&str; 4] = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];

pub type Outbound = Response<UnsyncBoxBody<Bytes, io::Error>>;

/// Dropping it closes its address and every connection.
pub struct LoopbackServer {
    pub address: SocketAddr,
    pub token: Arc<str>,
    /// `None` once it has failed, so that the program is turned away and does not wait.
    listener: Option<TcpListener>,
    connections: JoinSet<()>,
    sender: mpsc::UnboundedSender<Arrival>,
    arrivals: mpsc::UnboundedReceiver<Arrival>,
}

pub enum Arrival {
    /// The sender closes if the program stops waiting.
    Request(Box<Request<Bytes>>, oneshot::Sender<Outbound>),
    WrongKey,
    TooLarge,
    /// The server cannot take a connection.
    Broken(io::Error),
}

impl LoopbackServer {
    pub async fn open() -> io::Result<LoopbackServer> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|cause| io::Error::other(cause.to_string()))?;
        let token = format!("sk-roledrift-{:032x}", u128::from_le_bytes(random)).into();
        let (sender, arrivals) = mpsc::unbounded_channel();
        let (address, connections) = (listener.local_addr()?, JoinSet::new());
        Ok(LoopbackServer {
            address,
            token,
            listener: Some(listener),
            connections,
            sender,
            arrivals,
        })
    }

    /// Nothing is lost if this is cancelled.
    pub(super) async fn next(&mut self) -> Arrival {
        loop {
            let accepted = tokio::select! {
                biased;
                Some(arrival) = self.arrivals.recv() => return arrival,
                Some(_) = self.connections.join_next() => continue,
                Some(accepted) = OptionFuture::from(self.listener.as_ref().map(TcpListener::accept)) => accepted,
            };
            let stream = match accepted {
                Ok((stream, _)) => stream,
                Err(cause) if cause.kind() == io::ErrorKind::ConnectionAborted => continue,
                Err(cause) => {
                    self.listener = None;
                    return Arrival::Broken(cause);
                }
            };
            // Otherwise a stream's small pieces would wait for each other.
            let _ = stream.set_nodelay(true);
            let (token, sender) = (self.token.clone(), self.sender.clone());
            let service = service_fn(move |it| receive(it, token.clone(), sender.clone()));
            let connection = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
            // A program may hang up whenever it likes.
            self.connections.spawn(async move { drop(connection.await) });
        }
    }
}

async fn receive(
    request: Request<Incoming>,
    token: Arc<str>,
    arrivals: mpsc::UnboundedSender<Arrival>,
) -> io::Result<Outbound> {
    let refuse = |arrival, status, message| {
        let _ = arrivals.send(arrival);
        Ok(refusal(status, message))
    };
    let headers = KEY_HEADERS.iter().filter_map(|name| request.headers().get(*name)?.to_str().ok());
    let query = request.uri().query().unwrap_or_default().split('&');
    let mut keys = headers.chain(query.filter_map(|pair| pair.strip_prefix("key=")));
    if !keys.any(|key| key.rsplit(' ').next() == Some(&*token)) {
        let message = "the key is not this run's token, which is in the SDK's usual variable";
        return refuse(Arrival::WrongKey, StatusCode::UNAUTHORIZED, message);
    }
    let (head, body) = request.into_parts();
    let body = match Limited::new(body, REQUEST_LIMIT).collect().await {
        Ok(body) => body.to_bytes(),
        Err(cause) if cause.is::<LengthLimitError>() => {
            return refuse(Arrival::TooLarge, StatusCode::PAYLOAD_TOO_LARGE, "too large a request");
        }
        Err(cause) => return Err(io::Error::other(cause)),
    };
    let (respond, response) = oneshot::channel();
    let _ = arrivals.send(Arrival::Request(Request::from_parts(head, body).into(), respond));
    response.await.map_err(io::Error::other)
}

pub fn whole(bytes: Bytes) -> UnsyncBoxBody<Bytes, io::Error> {
    Full::new(bytes).map_err(|never| match never {}).boxed_unsync()
}

/// An error of roledrift's own, in a shape that every SDK shows.
pub fn refusal(status: StatusCode, message: &str) -> Outbound {
    let message = format!("roledrift: {message}");
    let error = json!({"type": "roledrift_error", "code": status.as_u16(), "message": message});
    let body = whole(json!({"type": "error", "error": error}).to_string().into());
    let response = Response::builder().status(status).header(CONTENT_TYPE, "application/json");
    response.body(body).expect("the header is valid")
}
