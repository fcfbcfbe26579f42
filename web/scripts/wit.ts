// Reads the verbs out of the WIT. jco's own output has neither the tags nor the `json` fields.

import { readdirSync, readFileSync } from "node:fs";
import type { Field, FieldKind, Verb } from "../src/host/catalog.js";

export interface Declared extends Verb {
  doc: string;
  fields: (Field & { doc: string })[];
}

const KINDS: Record<string, FieldKind> = {
  string: "text",
  json: "json",
  document: "document",
  bool: "switch",
  u32: "count",
  f64: "number",
  "list<string>": "texts",
};
const COMMENT = String.raw`((?:\s*///.*\n)*)\s*`;

export function readContract(folder: string) {
  const files = readdirSync(folder).filter((name) => name.endsWith(".wit"));
  const wit = files.map((name) => readFileSync(`${folder}/${name}`, "utf8")).join("\n");
  const version = /^package .*@(.*);/m.exec(wit)?.[1];
  if (!version) throw new Error(`${folder} declares no package version`);
  const verbs = [...wit.matchAll(/^interface (\S+) \{$(.*?)^\}/gms)].flatMap(([, name = "", body = ""]) =>
    verbsOf(name, body),
  );
  return { version, verbs, codes: cases(wit, "error-code").map((code) => code.toUpperCase()) };
}

function verbsOf(group: string, wit: string): Declared[] {
  const functions = wit.matchAll(new RegExp(String.raw`${COMMENT}%?([\w-]+): func\(.*request: ([\w-]+)\)`, "g"));
  return [...functions].flatMap(([, comment = "", name = "", request = ""]) => {
    const [access] = tag(comment, "access") ?? [];
    if (!access || tag(comment, "local")) return [];
    const aliases = tag(comment, "alias") ?? [];
    return { name, group, aliases, writes: access !== "read", doc: prose(comment), fields: fields(wit, request) };
  });
}

function fields(wit: string, record: string): Declared["fields"] {
  const members = block(wit, `record ${record}`).matchAll(new RegExp(String.raw`${COMMENT}%?([\w-]+): (.*),`, "g"));
  return [...members].map(([, comment = "", name = "", declared = ""]) => {
    const type = declared.replace(/^option<(.*)>$/, "$1");
    const kind = KINDS[type] ?? cases(wit, type);
    return { name: snakeCase(name), kind, optional: type !== declared, doc: prose(comment) };
  });
}

function cases(wit: string, name: string): string[] {
  return [...block(wit, `enum ${name}`).matchAll(/^\s*%?([\w-]+),/gm)].map(([, word = ""]) => snakeCase(word));
}

function block(wit: string, opening: string): string {
  const body = new RegExp(String.raw`^ *${opening} \{(\}|.*?^ *\})`, "ms").exec(wit)?.[1];
  if (body === undefined) throw new Error(`the WIT has no \`${opening}\` where a verb needs it`);
  return body;
}

const snakeCase = (name: string) => name.replaceAll("-", "_");
const lines = (comment: string) => comment.split("\n").map((line) => line.replace("///", "").trim());
const prose = (comment: string) =>
  lines(comment)
    .filter((line) => line && !line.startsWith("@"))
    .join(" ");

function tag(comment: string, name: string): string[] | undefined {
  const tagged = lines(comment)
    .map((line) => line.split(" "))
    .filter(([first]) => first === `@${name}`);
  return tagged.length > 0 ? tagged.flatMap((words) => words.slice(1)) : undefined;
}
