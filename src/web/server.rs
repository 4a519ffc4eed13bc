//! Serves the site to this computer alone.

use cellsim_course::parts::Files;
use cellsim_files::{Error, Result};
use std::net::Ipv4Addr;
use tiny_http::{Header, Request, Response};

const USUAL_PORTS: std::ops::Range<u16> = 8641..8661;

pub struct Server(tiny_http::Server);

fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next().unwrap_or_default() {
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript",
        "css" => "text/css",
        "json" => "application/json",
        "svg" => "image/svg+xml",
        "wasm" => "application/wasm",
        "md" | "ron" | "s" | "c" | "txt" => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    }
}

/// Only what is in `files` can be had, so no path leads to the disk.
fn answer(request: Request, files: &Files) -> std::io::Result<()> {
    let path = request.url().split('?').next().unwrap_or_default().trim_start_matches('/');
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned();
    let path = if path.is_empty() { "index.html" } else { &path };
    let Some(bytes) = files.get(path) else { return request.respond(Response::empty(404)) };
    let headers = [("Content-Type", content_type(path)), ("Cache-Control", "no-cache")];
    let headers = headers.iter().filter_map(|(name, value)| Header::from_bytes(*name, *value).ok());
    let response =
        Response::new(200.into(), headers.collect(), &bytes[..], Some(bytes.len()), None);
    request.respond(response.with_chunked_threshold(usize::MAX))
}

impl Server {
    pub fn on(port: Option<u16>) -> Result<Server> {
        let bind = |port| tiny_http::Server::http((Ipv4Addr::LOCALHOST, port));
        let usual = || USUAL_PORTS.into_iter().find_map(|port| bind(port).ok());
        let server = port.map_or_else(|| usual().map_or_else(|| bind(0), Ok), bind);
        server
            .map(Server)
            .map_err(|error| Error::host(format!("cannot serve: {error}; choose another --port")))
    }

    pub fn address(&self) -> String {
        format!("http://{}/", self.0.server_addr())
    }

    pub fn serve(&self, files: &Files) {
        std::thread::scope(|scope| {
            for request in self.0.incoming_requests() {
                // A browser that hangs up is no failure.
                scope.spawn(|| _ = answer(request, files));
            }
        })
    }
}
