//! HTTP: who may ask, how much they may send, and what each address gives.

use std::io::{self, Cursor};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use downslope::{Error, Result};
use serde::Serialize;
use tiny_http::{Header, Method, Request};

use super::assets::asset;
use super::reply::Outcome;
use super::scene::Question;
use super::tables::Tables;
use super::views::{self, Context, Memory};
use super::work::Workers;

/// A port that stays the same lets bookmarks work.
const USUAL_PORT: u16 = 8642;
const MOST_IN_QUESTION: usize = 256 << 10;
const MOST_IN_TABLE: usize = 64 << 20;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

type Response = tiny_http::Response<Cursor<Vec<u8>>>;

/// An HTTP status, and the reason for it.
type Refusal = (u16, String);

pub struct Server {
    pub address: SocketAddr,
    http: tiny_http::Server,
    tables: Tables,
    memory: Memory,
    workers: Workers,
}

impl Server {
    pub fn bind(port: Option<u16>, tables: Tables) -> Result<Arc<Server>> {
        let ports = port.map_or([USUAL_PORT, 0], |port| [port; 2]);
        let bind = || -> io::Result<Server> {
            let listener =
                TcpListener::bind(&ports.map(|port| (Ipv4Addr::LOCALHOST, port).into())[..])?;
            // Connections inherit this. Without it, a body waits 40 ms behind its headers.
            socket2::SockRef::from(&listener).set_tcp_nodelay(true)?;
            Ok(Server {
                address: listener.local_addr()?,
                http: tiny_http::Server::from_listener(listener, None).map_err(io::Error::other)?,
                tables,
                memory: Memory::default(),
                workers: Workers::default(),
            })
        };
        let refusal = |error| Error::Input(format!("cannot serve on port {}: {error}", ports[0]));
        bind().map(Arc::new).map_err(refusal)
    }

    pub fn serve(self: Arc<Self>) {
        for mut request in self.http.incoming_requests() {
            let server = self.clone();
            std::thread::spawn(move || {
                let response = server.route(&mut request).unwrap_or_else(|(status, reason)| {
                    response("text/plain", reason.into()).with_status_code(status)
                });
                // A page that has gone needs no answer.
                let _ = request.respond(response);
            });
        }
    }

    fn route(self: Arc<Self>, request: &mut Request) -> std::result::Result<Response, Refusal> {
        admit(request)?;
        let url = request.url().to_owned();
        match (request.method(), url.split_once('?').unwrap_or((&url, ""))) {
            (Method::Get, (path, _)) => match asset(path) {
                Some((kind, text)) => Ok(response(kind, text.into_owned().into())),
                None => Err((404, "there is no such page".into())),
            },
            (Method::Post, ("/scene", _)) => {
                Ok(json(self.answer(&body(request, MOST_IN_QUESTION)?, views::show)))
            }
            (Method::Post, ("/download", query)) => {
                let name = name_in(query);
                let text = move |context: &Context| views::download(context, &name);
                Ok(json(self.answer(&body(request, MOST_IN_QUESTION)?, text)))
            }
            (Method::Post, ("/table", query)) => {
                let (bytes, name) = (body(request, MOST_IN_TABLE)?, name_in(query));
                let server = self.clone();
                let add =
                    move |_: downslope::Watcher| Outcome::of(server.tables.add(&name, &bytes), "");
                Ok(json(self.workers.run(None, add).unwrap_or_else(Outcome::fault)))
            }
            _ => Err((405, "the server does not do that".into())),
        }
    }

    fn answer<T: Send + 'static>(
        self: Arc<Self>,
        question: &[u8],
        view: impl FnOnce(&Context) -> Result<T> + Send + 'static,
    ) -> Outcome<T> {
        let Question { turn, scene, screen } = match serde_json::from_slice(question) {
            Ok(question) => question,
            Err(error) => return Outcome::fault(format!("the address cannot be read: {error}")),
        };
        let server = self.clone();
        let draw = move |watcher: downslope::Watcher| {
            let Server { tables, memory, .. } = &*server;
            let context = Context { scene: &scene, screen: &screen, tables, memory, watcher };
            Outcome::of(view(&context), &scene.formula)
        };
        self.workers.run(turn, draw).unwrap_or_else(Outcome::fault)
    }
}

/// Lets in only the page itself. `Host` shows up a site whose name was pointed at loopback, and
/// `Origin` one that sends requests from its own address.
fn admit(request: &Request) -> std::result::Result<(), Refusal> {
    let header = |name| {
        let header = request.headers().iter().find(|header| header.field.equiv(name));
        header.map(|header| header.value.as_str())
    };
    let host = header("Host").unwrap_or_default();
    let port = |(_, port): &(&str, &str)| port.parse::<u16>().is_ok();
    let name = host.split_once(':').filter(port).map_or(host, |(name, _)| name);
    let from_page = match header("Origin") {
        Some(origin) => origin.strip_prefix("http://") == Some(host),
        None => *request.method() == Method::Get,
    };
    match (name, from_page) {
        ("127.0.0.1" | "localhost", true) => Ok(()),
        _ => Err((403, "only the explorer's own page may ask, at 127.0.0.1 or localhost".into())),
    }
}

fn name_in(query: &str) -> String {
    let name = form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == "name");
    name.map_or("table".into(), |(_, name)| name.into_owned())
}

fn body(request: &mut Request, most: usize) -> std::result::Result<Vec<u8>, Refusal> {
    let length = request.body_length().ok_or((411, "a request must state its length".into()))?;
    if length > most {
        let limit = indicatif::HumanBytes(most as u64);
        return Err((413, format!("the page takes at most {limit}; the command line takes more")));
    }
    let mut bytes = vec![0; length];
    request.as_reader().read_exact(&mut bytes).map_err(|error| (400, error.to_string()))?;
    Ok(bytes)
}

fn json(value: impl Serialize) -> Response {
    response("application/json", serde_json::to_vec(&value).expect("a reply is plain data"))
}

fn response(kind: &str, body: Vec<u8>) -> Response {
    let headers = [
        ("Content-Type", &*format!("{kind}; charset=utf-8")),
        ("Content-Security-Policy", POLICY),
        ("Cross-Origin-Resource-Policy", "same-origin"),
        ("X-Content-Type-Options", "nosniff"),
        ("Cache-Control", "no-store"),
    ]
    .map(|(name, value)| Header::from_bytes(name, value).expect("the header is valid"));
    let response = Response::from_data(body).with_chunked_threshold(usize::MAX);
    headers.into_iter().fold(response, Response::with_header)
}
