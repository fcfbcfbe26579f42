// The worker's side of the protocol: one instance of the component, and the calls made on it.

import { type Envelope, type ErrorCode, failure, messageOf } from "../envelope.js";
import { contractVersion, coreModules, instantiate, verbs } from "../generated/component.js";
import type { Context, Envelope as Lifted } from "../generated/interfaces/purrser-core-types.js";
import type { Call, Message, Opened, Outcome, Storage } from "../protocol.js";
import { camelCase } from "./catalog.js";
import { imports } from "./imports.js";
import type { Place } from "./place.js";
import { lower, UsageError } from "./request.js";
import { Sandbox } from "./sandbox.js";

interface Platform {
  compile(url: URL): Promise<WebAssembly.Module>;
  place(storage: Storage): Place;
}

type Exports = Record<string, Record<string, (context: Context, request: object) => Lifted>>;

export function answerer(platform: Platform): (message: Message) => Promise<Opened | Outcome | null> {
  let place: Place;
  let call: (call: Call) => Outcome;
  return async (message) => {
    if ("verb" in message) return { ...call(message), missed: place.memory?.takeMissed() };
    if ("updates" in message) {
      for (const update of message.updates) place.memory?.update(update);
      return null;
    }
    const compiled = Object.entries(coreModules).map(async ([name, url]) => [name, await platform.compile(url)]);
    place = platform.place(message.storage);
    call = caller(Object.fromEntries(await Promise.all(compiled)), place, message.policy);
    return { contractVersion };
  };
}

function caller(modules: Record<string, WebAssembly.Module>, place: Place, policy: object | undefined) {
  let sandbox: Sandbox;
  const moduleNamed = (name: string) => modules[name] as WebAssembly.Module;
  const instance = instantiate(
    moduleNamed,
    imports(() => sandbox),
  ) as unknown as Exports;

  return ({ verb: name, request }: Call): Outcome => {
    const verb = verbs.find((verb) => verb.name === name || verb.aliases.includes(name));
    const refuse = (code: ErrorCode, message: string, trapped = false): Outcome => {
      return { envelope: failure(contractVersion, verb ? name : "unknown", code, message), updates: [], trapped };
    };
    const exported = verb && instance[camelCase(verb.group)]?.[camelCase(verb.name)];
    if (!exported) return refuse("USAGE_ERROR", `There is no verb \`${name}\`. \`contract-version\` lists them.`);

    sandbox = new Sandbox(place, verb.writes);
    try {
      const lowered = lower(verb, request, policy);
      const refusal = sandbox.openStateFolders();
      if (refusal) return refuse("PATH_REFUSED", refusal);
      const envelope = toWire(name, exported(sandbox.context(), lowered));
      return { envelope, updates: sandbox.updates, trapped: false };
    } catch (error) {
      if (error instanceof UsageError) return refuse("USAGE_ERROR", error.message);
      const { code = "INTERNAL_ERROR", message = `The component stopped: ${messageOf(error)}.` } = sandbox.stop ?? {};
      return refuse(code, message, true);
    }
  };
}

function toWire(verb: string, reply: Lifted): Envelope {
  return {
    contract_version: reply.contractVersion,
    // A caller that used an alias finds it in the reply.
    command: `orchestrator-api.${verb}`,
    timestamp: reply.timestamp,
    correlation_id: reply.correlationId,
    success: reply.success,
    error_code: reply.errorCode?.replaceAll("-", "_").toUpperCase() ?? null,
    data: JSON.parse(reply.data),
  } as Envelope;
}
