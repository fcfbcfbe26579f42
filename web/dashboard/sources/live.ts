// The server that `purrser dashboard` starts.

import { EventSourceParserStream } from "eventsource-parser/stream";
import { failure, messageOf } from "../../src/envelope.js";
import type { Source, Watcher } from "./source.js";

const TOKEN = "purrser.token";
const RETRY_MS = 1000;

/** Moves the token out of the address, where history and screenshots would keep it. */
export function takeToken(): string | null {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) {
    sessionStorage.setItem(TOKEN, given);
    history.replaceState(null, "", "#/");
  }
  return sessionStorage.getItem(TOKEN);
}

export function liveSource(token: string): Source {
  const closing = new AbortController();
  const authorization = `Bearer ${token}`;

  async function follow(watcher: Watcher) {
    while (!closing.signal.aborted) {
      let why = "The server does not answer.";
      try {
        const response = await fetch("v1/events", { headers: { authorization }, signal: closing.signal });
        if (response.status === 401) {
          return watcher.lost("The server refuses this page's token. Open the address that it printed.");
        }
        if (response.ok && response.body) await relay(response.body, watcher);
        else why = (await response.json()).data.message;
      } catch {
        // A refused connection and a broken one have the same remedy.
      }
      watcher.lost(`${why} This page may be out of date. Trying again…`);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  return {
    kind: "live",
    name: location.host,
    writable: true,
    async call(verb, request) {
      try {
        const headers = { authorization, "content-type": "application/json" };
        const response = await fetch(`v1/${verb}`, { method: "POST", headers, body: JSON.stringify(request) });
        return await response.json();
      } catch (error) {
        return failure("", verb, "OUTCOME_UNKNOWN", `The server gave no reply: ${messageOf(error)}.`);
      }
    },
    watch: follow,
    close: () => closing.abort(),
  };
}

async function relay(body: ReadableStream<BufferSource>, watcher: Watcher) {
  const events = body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  for (let next = await events.read(); !next.done; next = await events.read()) {
    if (next.value.event === "ready") watcher.ready();
    if (next.value.event === "change") watcher.changed(JSON.parse(next.value.data));
  }
}
