//! Serves the pages on loopback.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, HOST, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::routing::get;

use super::{FIRST_PAGE, Site, layout};
use crate::present::output::print;
use crate::present::progress::announce;

const USUAL_PORT: u16 = 8390;
const HTML: &str = "text/html; charset=utf-8";

pub fn serve(site: Site, port: Option<u16>) -> Result<()> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = match port {
        Some(port) => bind(port)
            .with_context(|| format!("cannot listen on port {port}; choose another with --port"))?,
        None => bind(USUAL_PORT)
            .or_else(|_| bind(0))
            .context("cannot listen on loopback")?,
    };
    listener.set_nonblocking(true)?;
    announce(
        "Serving",
        &format!("{}; Ctrl-C stops it", site.history.folder.display()),
    );
    print(format!("http://{}/\n", listener.local_addr()?))?;
    let site = Arc::new(Mutex::new(site));
    let handle = async move |uri: Uri, headers: HeaderMap| {
        let (status, kind, body) = respond(
            &mut site.lock().unwrap_or_else(PoisonError::into_inner),
            &uri,
            &headers,
        );
        (
            status,
            [
                (CONTENT_TYPE, kind),
                (X_CONTENT_TYPE_OPTIONS, "nosniff"),
                (CACHE_CONTROL, "no-cache"),
            ],
            body,
        )
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(async {
        Ok(axum::serve(
            tokio::net::TcpListener::from_std(listener)?,
            Router::new().fallback(get(handle)),
        )
        .await?)
    })
}

fn respond(site: &mut Site, uri: &Uri, headers: &HeaderMap) -> (StatusCode, &'static str, String) {
    // A page from elsewhere could otherwise read these, through a name of its own that leads here.
    let host = headers
        .get(HOST)
        .and_then(|host| host.to_str().ok())
        .unwrap_or("localhost");
    if !pattern!(r"^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$").is_match(host) {
        return (
            StatusCode::FORBIDDEN,
            "text/plain",
            "Use the address 127.0.0.1 or localhost.\n".into(),
        );
    }
    let name = uri
        .path()
        .strip_prefix('/')
        .filter(|name| !name.is_empty())
        .unwrap_or(FIRST_PAGE);
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        _ => HTML,
    };
    // A page's scripts go by the numbers that the page was made with.
    match if kind == HTML { site.refresh() } else { Ok(()) }.and_then(|()| site.page(name)) {
        Ok(Some(page)) => (StatusCode::OK, kind, page),
        Ok(None) => (
            StatusCode::NOT_FOUND,
            HTML,
            layout::message(site, "No such page", "Its run may have left the history."),
        ),
        Err(error) => (
            StatusCode::INTERNAL_SERVER_ERROR,
            HTML,
            layout::failure(site, &error),
        ),
    }
}
