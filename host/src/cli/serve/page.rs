//! The dashboard's files. They hold nothing of the project, so they need no token.

use axum::{Router, http::header::CONTENT_TYPE, routing::get};

/// The page may load its own files and call this server. No other page may frame it.
pub const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

static FILES: [(&str, &str, &[u8]); 3] = [
    ("/", "text/html; charset=utf-8", include_bytes!("../../../dashboard/index.html")),
    ("/app.css", "text/css; charset=utf-8", include_bytes!("../../../dashboard/app.css")),
    ("/app.js", "text/javascript; charset=utf-8", include_bytes!("../../../dashboard/app.js")),
];

pub fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, &(path, kind, content)| {
        router.route(path, get(([(CONTENT_TYPE, kind)], content)))
    })
}
