//! `purrser serve` and `purrser dashboard`: the verbs over HTTP, and the page that uses them.

mod browser;
mod connections;
mod events;
mod gate;
mod openapi;
mod page;
mod places;
mod rejection;
mod routes;
mod token;
mod watch;

use std::{
    io::{self, IsTerminal, Write},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use purrser::program::StopRequests;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use self::{events::Feed, gate::Gate, places::Places, token::Token};
use crate::{
    service::{self, Service},
    tools::Tool,
};

pub const SERVE: Tool = Tool {
    name: "serve",
    command: || command("serve", "7877").about("Offers the verbs over HTTP, to callers that hold its token"),
    run: |matches| run(matches, Service::new(matches)?, false),
};

pub const DASHBOARD: Tool = Tool {
    name: "dashboard",
    command: || {
        let no_open = Arg::new("no-open").long("no-open").action(ArgAction::SetTrue).help("Only print the address");
        command("dashboard", "0").about("Shows the project in a browser, and keeps it up to date").arg(no_open)
    },
    run: |matches| {
        let mut service = Service::new(matches)?;
        service.policy.get_or_insert_with(dashboard_policy);
        run(matches, service, !matches.get_flag("no-open") && io::stdout().is_terminal())
    },
};

/// How long replies may take to leave, once the server is stopping and the last write has ended.
const FAREWELL: Duration = Duration::from_secs(1);

/// What every request shares.
struct Server {
    service: Service,
    gate: Gate,
    feed: Feed,
    /// For a request's headers, and again for its body.
    read_timeout: Duration,
}

fn command(name: &'static str, default_port: &'static str) -> Command {
    let flag = |name: &'static str, value: &'static str| Arg::new(name).long(name).value_name(value);
    Command::new(name)
        .arg(flag("port", "N").value_parser(value_parser!(u16)).default_value(default_port).help("0 picks a free one"))
        .arg(flag("bind", "IP").value_parser(value_parser!(IpAddr)).default_value("127.0.0.1").help("Where to listen"))
        .arg(flag("allow-host", "NAME").action(ArgAction::Append).help("A host name that callers reach this server by"))
        .arg(
            flag("read-timeout", "SECONDS")
                .value_parser(value_parser!(u32).range(1..))
                .default_value("30")
                .help("How long a request's headers may take to arrive, and then its body"),
        )
        .args(token::arguments())
        .args(service::arguments())
}

/// A person at the dashboard is the one who approves.
fn dashboard_policy() -> Value {
    json!({
        "orchestrator_id": "purrser-dashboard", "orchestrator_version": env!("CARGO_PKG_VERSION"),
        "agent_family": "human", "approval_mode": "manual", "sandbox_mode": "local", "network_mode": "local",
        "dangerous_flags": [],
    })
}

fn run(matches: &ArgMatches, service: Service, open_browser: bool) -> Result<ExitCode> {
    let address =
        SocketAddr::new(*matches.get_one("bind").context("no IP")?, *matches.get_one("port").context("no port")?);
    let names = matches.get_many::<String>("allow-host").into_iter().flatten().cloned().collect();
    let gate = Gate { token: Token::choose(matches)?, names };
    let read_timeout = Duration::from_secs(u64::from(*matches.get_one::<u32>("read-timeout").context("no timeout")?));
    let feed = Feed::new(Places::new(&service.missions, &service.tasks));
    let server = Arc::new(Server { service, gate, feed, read_timeout });

    // This thread only moves bytes. The verbs run on others.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(listen(server, address, open_browser));
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS)
}

async fn listen(server: Arc<Server>, address: SocketAddr, open_browser: bool) -> Result<()> {
    let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    let mut stop = StopRequests::listen()?;
    if !address.ip().is_loopback() {
        eprintln!("purrser: other machines can reach this server, and HTTP does not hide the token. Put TLS in front.");
    }
    let url = url(listener.local_addr()?, &server.gate.token);
    writeln!(io::stdout(), "{url}")?;
    let _launcher = open_browser.then(|| browser::open(&url).map_err(|why| eprintln!("purrser: no browser: {why}")));

    let serving = tokio::spawn(connections::serve(listener, server.clone()));
    stop.next().await;

    server.feed.close();
    tokio::select! {
        () = server.service.finish_writes() => drop(tokio::time::timeout(FAREWELL, serving).await),
        // Asked twice. The journal makes even this safe.
        () = stop.next() => {}
    }
    Ok(())
}

/// The token is in the fragment, which a browser sends to nobody.
fn url(mut address: SocketAddr, token: &Token) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    format!("http://{address}/#token={}", token.for_url())
}
