// The five ways to call a verb on a project.

import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { Caller } from "../../dashboard/demo/tell.js";
import type { Project } from "../../src/project.js";
import { BIN_DIR, BINARY, callerOf, cli, startServer } from "./native.js";

export type Way = Caller & { close(): unknown };

export const NATIVE_WAYS: Record<string, (folder: string) => Promise<Way>> = {
  async CLI(folder) {
    return { ...cli(folder), close() {} };
  },

  async "Rust API"(folder) {
    const child = spawn(join(BIN_DIR, "examples/call"), [folder], { stdio: ["pipe", "pipe", "inherit"] });
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    const caller = callerOf(async (verb, request) => {
      child.stdin.write(`${JSON.stringify({ verb, request })}\n`);
      return JSON.parse((await lines.next()).value);
    });
    return { ...caller, close: () => child.stdin.end() };
  },

  async HTTP(folder) {
    const { url, stop } = await startServer(folder, "serve", "--port", "0");
    const token = new URLSearchParams(url.hash.slice(1)).get("token");
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const caller = callerOf(async (verb, request) => {
      const response = await fetch(new URL(`/v1/${verb}`, url), {
        method: "POST",
        headers,
        body: JSON.stringify(request),
      });
      return response.json();
    });
    return { ...caller, close: stop };
  },

  async MCP(folder) {
    const client = new Client({ name: "purrser-tests", version: "1" });
    const env = process.env as Record<string, string>;
    await client.connect(new StdioClientTransport({ command: BINARY, args: ["mcp"], cwd: folder, env }));
    // From here on, the client checks each reply against its tool's output schema.
    await client.listTools();
    const caller = callerOf(async (name, request) => {
      return (await client.callTool({ name, arguments: request })).structuredContent;
    });
    return { ...caller, close: () => client.close() };
  },
};

export function npmWay(project: Project): Way {
  return {
    ...callerOf((verb, request) => project.call(verb as never, request as never)),
    close: () => project.close(),
  };
}
