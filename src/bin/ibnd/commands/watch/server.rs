//! Serves the latest metrics over HTTP, on one thread of its own.

use std::convert::Infallible;
use std::future::ready;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result};
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode, header};
use hyper_util::rt::TokioIo;
use prometheus_client::encoding::prometheus_text::CONTENT_TYPE;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

use crate::report::warn;

/// Beyond this, each new client takes the place of an old one.
const MOST_CLIENTS: usize = 64;

/// How long a client has to ask and to read. Until then it keeps its round's text in memory.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub struct Server {
    latest: Arc<Mutex<Option<Bytes>>>,
}

struct Client {
    task: JoinHandle<()>,
    has_asked: Arc<AtomicBool>,
}

impl Server {
    pub fn start(address: SocketAddr) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind(address));
        let listener = listener.with_context(|| format!("cannot listen on {address} (--listen names another)"))?;
        warn(&format!("serving http://{}/metrics", listener.local_addr()?));
        let server = Self::default();
        let accepting = server.clone().accept(listener);
        std::thread::Builder::new().name("http".into()).spawn(move || runtime.block_on(accepting))?;
        Ok(server)
    }

    pub fn publish(&self, text: String) {
        *self.latest() = Some(text.into());
    }

    fn latest(&self) -> MutexGuard<'_, Option<Bytes>> {
        self.latest.lock().expect("no holder panics")
    }

    async fn accept(self, listener: TcpListener) {
        let mut clients: Vec<Client> = Vec::new();
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // The machine is short of descriptors or memory, which may pass.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            clients.retain(|client| !client.task.is_finished());
            if clients.len() == MOST_CLIENTS {
                // The newest have not had the time to ask.
                let mut older = clients[..MOST_CLIENTS / 2].iter();
                let idlest = older.position(|client| !client.has_asked.load(Ordering::Relaxed)).unwrap_or(0);
                let Client { task, .. } = clients.remove(idlest);
                task.abort();
                let _closed = task.await;
            }
            let has_asked = Arc::new(AtomicBool::new(false));
            clients.push(Client { task: tokio::spawn(self.clone().serve(stream, Arc::clone(&has_asked))), has_asked });
        }
    }

    async fn serve(self, stream: TcpStream, has_asked: Arc<AtomicBool>) {
        let service = service_fn(|request| {
            has_asked.store(true, Ordering::Relaxed);
            ready(Ok::<_, Infallible>(self.respond(&request)))
        });
        let mut builder = http1::Builder::new();
        let connection = builder.keep_alive(false).half_close(true).serve_connection(TokioIo::new(stream), service);
        let _is_the_clients_loss = tokio::time::timeout(PATIENCE, connection).await;
    }

    fn respond(&self, request: &Request<Incoming>) -> Response<Full<Bytes>> {
        let (status, body) = match (request.method(), request.uri().path(), self.latest().clone()) {
            (&Method::GET | &Method::HEAD, "/metrics", Some(text)) => (StatusCode::OK, text),
            (&Method::GET | &Method::HEAD, "/metrics", None) => {
                (StatusCode::SERVICE_UNAVAILABLE, "The first round has not ended.\n".into())
            }
            _ => (StatusCode::NOT_FOUND, "Only GET /metrics is served.\n".into()),
        };
        let response = Response::builder().status(status).header(header::CONTENT_TYPE, CONTENT_TYPE);
        response.body(Full::new(body)).expect("a valid header")
    }
}
