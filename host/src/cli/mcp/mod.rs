//! `purrser mcp`: each verb as a tool of the Model Context Protocol, on standard input and output.

mod stdio;

use std::{process::ExitCode, sync::Arc};

use anyhow::Result;
use clap::{ArgMatches, Command};
use purrser::{
    catalog::{Access, Verb},
    schema,
};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        self, CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
    },
    service::{RequestContext, ServerInitializeError},
};
use serde_json::json;

use self::stdio::Stdio;
use crate::{
    service::{self, Service},
    tools::Tool,
};

pub const MCP: Tool = Tool {
    name: "mcp",
    command: || Command::new("mcp").about("Offers the verbs as MCP tools, on stdio").args(service::arguments()),
    run,
};

const INSTRUCTIONS: &str = "Each tool replies with an envelope. If `success` is false, `error_code` and \
    `data.message` say why. Begin with `list-missions`; `design-status` and `list-ready` say what a mission needs next.";

fn run(matches: &ArgMatches) -> Result<ExitCode> {
    let service = Arc::new(Service::new(matches)?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        match Server(service.clone()).serve(Stdio::open()?).await {
            // A client may only look, as with `server/discover`, and leave.
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            running => drop(running?.waiting().await?),
        }
        Ok(ExitCode::SUCCESS)
    });
    runtime.block_on(service.finish_writes());
    // Neither a read that nobody awaits nor a client that has stopped reading may hold up the exit.
    runtime.shutdown_background();
    outcome
}

struct Server(Arc<Service>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("purrser", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if page.is_some_and(|page| page.cursor.is_some()) {
            return Err(ErrorData::invalid_params("The tools fit on one page, so there is no cursor.", None));
        }
        let tools = ListToolsResult::with_all_items(self.0.verbs().map(tool).collect());
        // The list depends on this server's flags, and costs little to ask for again.
        Ok(tools.with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // A call that is cancelled while it waits its turn never starts. One that has started runs to its end.
        let turn = context.ct.run_until_cancelled(self.0.turn(&request.name)).await;
        let turn = turn.ok_or_else(|| ErrorData::internal_error("The call was cancelled.", None))?;
        // An unknown tool is an error of the protocol. Bad arguments are a result, which the model gets to see.
        let turn = turn.map_err(|unknown| ErrorData::invalid_params(unknown.to_string(), Some(json!(unknown))))?;
        let reply = turn.call(request.arguments.unwrap_or_default().into()).await;
        let result = if reply.success { CallToolResult::structured } else { CallToolResult::structured_error };
        Ok(result(json!(reply)).into())
    }
}

fn tool(verb: &'static Verb) -> model::Tool {
    // Only a push reaches past the project.
    let hints = ToolAnnotations::new().read_only(verb.access == Access::Read).open_world(verb.field("push").is_some());
    model::Tool::new(verb.name, verb.doc, model::object(schema::request(verb)))
        .with_raw_output_schema(Arc::new(model::object(schema::reply(verb))))
        .with_annotations(hints)
}
