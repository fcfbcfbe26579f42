//! Accepts connections. `axum::serve` would wait for a request's headers forever.

use std::{pin::pin, sync::Arc};

use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use tokio::net::TcpListener;

use super::{Server, routes};

/// Ends once the server is stopping and the last reply has left.
pub async fn serve(mut listener: TcpListener, server: Arc<Server>) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(server.read_timeout);
    let (open, mut stopping) = (GracefulShutdown::new(), pin!(server.feed.closed()));
    let routes = TowerToHyperService::new(routes::router(server));
    loop {
        let (stream, _) = tokio::select! {
            // This one waits out errors, such as too many open files.
            accepted = Listener::accept(&mut listener) => accepted,
            () = &mut stopping => break,
        };
        let _ = stream.set_nodelay(true);
        tokio::spawn(open.watch(http.serve_connection(TokioIo::new(stream), routes.clone())));
    }
    drop(listener);
    open.shutdown().await;
}
