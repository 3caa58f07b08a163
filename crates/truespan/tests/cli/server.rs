//! A scripted HTTP server on loopback.

use std::io::Cursor;
use std::sync::Arc;

use tiny_http::{Header, Request, Response};

pub type Reply = Response<Cursor<Vec<u8>>>;

pub struct Server {
    pub url: String,
    inner: Arc<tiny_http::Server>,
}

impl Server {
    /// Each request is handled on a thread of its own.
    pub fn start(handle: impl Fn(&mut Request) -> Reply + Send + Sync + 'static) -> Self {
        let inner = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let (listener, handle) = (Arc::clone(&inner), Arc::new(handle));
        std::thread::spawn(move || {
            for mut request in listener.incoming_requests() {
                let handle = Arc::clone(&handle);
                std::thread::spawn(move || {
                    let reply = handle(&mut request).with_chunked_threshold(usize::MAX);
                    // The client may have given up.
                    let _ = request.respond(reply);
                });
            }
        });
        Self { url: format!("http://{}", inner.server_addr()), inner }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.inner.unblock();
    }
}

pub fn reply(status: u16, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Reply {
    let add = |reply: Reply, &(name, value): &(&str, &str)| {
        reply.with_header(Header::from_bytes(name, value).unwrap())
    };
    headers.iter().fold(Response::from_data(body).with_status_code(status), add)
}

pub fn header(request: &Request, name: &'static str) -> String {
    let found = request.headers().iter().find(|header| header.field.equiv(name));
    found.map(|header| header.value.to_string()).unwrap_or_default()
}

/// The URL of a server that hangs up on everyone.
pub fn unreachable() -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    url
}
