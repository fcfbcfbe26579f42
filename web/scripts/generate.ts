// Writes src/generated from the committed component, its reply schemas and the WIT.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { transpile } from "@bytecodealliance/jco-transpile";
import { compile, type JSONSchema } from "json-schema-to-typescript";
import { type FieldKind, isRequired } from "../src/host/catalog.js";
import { type Declared, readContract } from "./wit.js";

export const GENERATED = "src/generated";
const COMPONENT = "../host/component";

const SCHEMAS: Record<Extract<FieldKind, string>, JSONSchema> = {
  text: { type: "string" },
  document: { type: "string" },
  json: { tsType: "object | string" },
  switch: { type: "boolean" },
  count: { type: "integer" },
  number: { type: "number" },
  texts: { type: "array", items: { type: "string" } },
};

/** Gives the names of the core modules that jco split the component into. */
export async function generate(): Promise<string[]> {
  rmSync(GENERATED, { recursive: true, force: true });
  const { files } = await transpile(`${COMPONENT}/purrser.wasm`, {
    name: "purrser",
    instantiation: "sync",
    nodejsCompat: false,
    perfSyncFastPath: true,
  });
  for (const [name, content] of Object.entries(files)) write(name, content);
  const modules = Object.keys(files).filter((name) => name.endsWith(".wasm"));

  const { version, verbs, codes } = readContract("../wit");
  const catalog = JSON.stringify(verbs, (key, value) => (key === "doc" ? undefined : value));
  // Bundlers find an asset only by a literal `new URL`.
  const urls = modules.map((name) => `"${name}": new URL("./${name}", import.meta.url)`);
  write(
    "component.ts",
    `import type { Verb } from "../host/catalog.js";
export { instantiate } from "./purrser.js";
export const contractVersion: string = "${version}";
export const verbs: Verb[] = ${catalog};
export const coreModules: Record<string, URL> = { ${urls.join(", ")} };
`,
  );

  const replies = JSON.parse(readFileSync(`${COMPONENT}/replies.json`, "utf8"));
  const declarations = await Promise.all([
    declare("Requests", verbs, requestSchema),
    declare("Replies", verbs, (verb) => ({ ...replies[verb.name], title: undefined })),
  ]);
  const errorCode = `export type ErrorCode = ${codes.map((code) => `"${code}"`).join(" | ")};\n`;
  write("verbs.ts", [...declarations, errorCode].join("\n"));
  return modules;
}

function requestSchema({ fields }: Declared): JSONSchema {
  const properties = fields.map(({ name, kind, doc }) => {
    return [name, { ...(typeof kind === "string" ? SCHEMAS[kind] : { enum: kind }), description: doc }];
  });
  const required = fields.filter(isRequired).map((field) => field.name);
  return { type: "object", properties: Object.fromEntries(properties), required };
}

/** One interface, with a member for each name of each verb. */
function declare(name: string, verbs: Declared[], schemaOf: (verb: Declared) => JSONSchema): Promise<string> {
  const members = verbs.flatMap((verb) =>
    [verb.name, ...verb.aliases].map((key) => [key, { ...structuredClone(schemaOf(verb)), description: verb.doc }]),
  );
  const properties = Object.fromEntries(members);
  const options = { additionalProperties: false, bannerComment: "" };
  return compile({ type: "object", properties, required: Object.keys(properties) }, name, options);
}

function write(name: string, content: string | Uint8Array) {
  mkdirSync(dirname(`${GENERATED}/${name}`), { recursive: true });
  writeFileSync(`${GENERATED}/${name}`, content);
}
