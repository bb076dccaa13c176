//! Serves the dashboard's pages over HTTP, on loopback only.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, HOST, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tokio::{net, runtime};

use super::address::FIRST_PAGE;
use super::layout;
use super::page::Page;
use super::site::Site;
use crate::present::output::print;
use crate::present::progress::announce;

const DEFAULT_PORT: u16 = 8390;
const ANY_FREE_PORT: u16 = 0;
const HTML: &str = "text/html; charset=utf-8";

/// Prints the address, and serves until the process is ended.
pub fn serve(site: Site, port: Option<u16>) -> Result<()> {
    let listener = listen(port)?;
    listener.set_nonblocking(true)?;
    let folder = site.history.folder.display();
    announce("Serving", &format!("{folder}; Ctrl-C stops it"));
    print(format!("http://{}/\n", listener.local_addr()?))?;

    let site = Arc::new(Mutex::new(site));
    let handler = async move |uri: Uri, headers: HeaderMap| {
        let mut site = site.lock().unwrap_or_else(PoisonError::into_inner);
        respond(&mut site, &uri, &headers)
    };
    let runtime = runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(async {
        let listener = net::TcpListener::from_std(listener)?;
        axum::serve(listener, Router::new().fallback(get(handler))).await?;
        Ok(())
    })
}

fn listen(port: Option<u16>) -> Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    match port {
        Some(port) => bind(port)
            .with_context(|| format!("cannot listen on port {port}; choose another with --port")),
        None => bind(DEFAULT_PORT)
            .or_else(|_| bind(ANY_FREE_PORT))
            .context("cannot listen on loopback"),
    }
}

fn respond(site: &mut Site, uri: &Uri, headers: &HeaderMap) -> Response {
    if !is_addressed_to_loopback(headers) {
        let advice = "Use the address 127.0.0.1 or localhost.\n".to_owned();
        return response(StatusCode::FORBIDDEN, "text/plain", advice);
    }
    let name = match uri.path().strip_prefix('/') {
        None | Some("") => FIRST_PAGE,
        Some(name) => name,
    };
    match render(site, name) {
        Ok(Some(bytes)) => response(StatusCode::OK, content_type(name), bytes),
        Ok(None) => response(StatusCode::NOT_FOUND, HTML, layout::not_found_page(site)),
        Err(error) => {
            let page = layout::error_page(site, &error);
            response(StatusCode::INTERNAL_SERVER_ERROR, HTML, page)
        }
    }
}

/// Guards against DNS rebinding: a page from elsewhere could read ours by pointing a name of its
/// own at this machine.
fn is_addressed_to_loopback(headers: &HeaderMap) -> bool {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok());
    host.is_none_or(|host| pattern!(r"^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$").is_match(host))
}

fn render(site: &mut Site, name: &str) -> Result<Option<Vec<u8>>> {
    // Only an HTML page reloads the history. Pages refer to test cases by their index in
    // `cases.js`. A reload may change those, so none must come between a page and its script.
    if content_type(name) == HTML {
        site.refresh()?;
    }
    match Page::named(site, name) {
        Some(page) => Ok(page.render(site)?.map(|rendered| rendered.bytes)),
        None => Ok(None),
    }
}

fn content_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("txt") => "text/plain; charset=utf-8",
        Some("bin") => "application/octet-stream",
        _ => HTML,
    }
}

fn response(status: StatusCode, content_type: &'static str, body: impl IntoResponse) -> Response {
    let headers = [
        (CONTENT_TYPE, content_type),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-cache"),
    ];
    (status, headers, body).into_response()
}
