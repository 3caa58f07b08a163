//! A scripted HTTP server on loopback.

use std::net::TcpListener;
use std::sync::Arc;
use std::thread::JoinHandle;

use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use tokio::sync::oneshot;

pub type Request = axum::http::Request<Bytes>;
pub type Reply = axum::response::Response;

pub struct Server {
    pub url: String,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// Each request is handled on a thread of its own, so `handle` may block.
    pub fn start(handle: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let handle = Arc::new(handle);
        let router = Router::new().fallback(move |request: axum::extract::Request| async move {
            let (head, body) = request.into_parts();
            // The client may have given up.
            let Ok(body) = to_bytes(body, usize::MAX).await else { return reply(400, &[], "") };
            let handled = tokio::task::spawn_blocking(move || handle(&Request::from_parts(head, body)));
            handled.await.unwrap_or_else(|_| reply(500, &[], "the test's server panicked"))
        });
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.spawn(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await });
            let _ = runtime.block_on(stopped);
            // A request that is still held up is not waited for.
            runtime.shutdown_background();
        });
        Self { url, running: Some((stop, thread)) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

pub fn reply(status: u16, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Reply {
    let mut reply = axum::http::Response::builder().status(status);
    for &(name, value) in headers {
        reply = reply.header(name, value);
    }
    reply.body(Body::from(body.into())).unwrap()
}

pub fn header(request: &Request, name: &str) -> String {
    request.headers().get(name).map(|value| value.to_str().unwrap().to_owned()).unwrap_or_default()
}

/// The URL of a server that hangs up on everyone.
pub fn unreachable() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    url
}
