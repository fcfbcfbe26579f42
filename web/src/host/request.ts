// Turns a JSON request into the record that jco takes.

import { camelCase, type Field, isRequired, type Verb } from "./catalog.js";

export class UsageError extends Error {}

export function lower(verb: Verb, request: unknown, policy: object | undefined): object {
  if (typeof request !== "object" || request === null || Array.isArray(request)) {
    throw new UsageError("The request must be a JSON object.");
  }
  const given = new Map(Object.entries(request).filter(([, value]) => value !== undefined));
  const known = verb.fields.map((field) => field.name);
  const unknown = [...given.keys()].find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new UsageError(`\`${verb.name}\` has no field \`${unknown}\`. It takes: ${known.join(", ")}.`);
  }
  given.set("policy", given.get("policy") ?? policy);
  const members = verb.fields.map((field) => {
    const value = given.get(field.name) ?? undefined;
    return [camelCase(field.name), value === undefined ? absent(verb, field) : present(field, value)];
  });
  return Object.fromEntries(members);
}

function absent(verb: Verb, field: Field) {
  if (isRequired(field)) throw new UsageError(`\`${verb.name}\` needs \`${field.name}\`.`);
  if (field.optional) return undefined;
  return field.kind === "switch" ? false : [];
}

function present({ name, kind }: Field, value: unknown): unknown {
  const checked = (isValid: boolean, wanted: string) => {
    if (!isValid) throw new UsageError(`\`${name}\` must be ${wanted}.`);
    return value;
  };
  switch (kind) {
    case "text":
      return checked(typeof value === "string", "a string");
    case "document":
      return { tag: "text", val: checked(typeof value === "string", "a string") };
    case "json":
      try {
        return typeof value === "string" ? value : JSON.stringify(value);
      } catch {
        return checked(false, "a JSON value");
      }
    case "switch":
      return checked(typeof value === "boolean", "true or false");
    case "count":
      return checked(typeof value === "number" && value >>> 0 === value, "a whole number from 0");
    case "number":
      return checked(Number.isFinite(value), "a number");
    case "texts":
      return checked(Array.isArray(value) && value.every((item) => typeof item === "string"), "a list of strings");
    default:
      return String(checked(kind.includes(value as string), `one of ${kind.join(", ")}`)).replaceAll("_", "-");
  }
}
