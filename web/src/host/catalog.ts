// The shape of the table of verbs, which the build derives from the WIT.

/** A list stands for a choice among its words. */
export type FieldKind = "text" | "json" | "document" | "switch" | "count" | "number" | "texts" | string[];

export interface Field {
  name: string;
  kind: FieldKind;
  /** Whether its WIT type is an `option`. */
  optional: boolean;
}

export interface Verb {
  name: string;
  /** The WIT interface that exports it. */
  group: string;
  aliases: string[];
  writes: boolean;
  fields: Field[];
}

export const isRequired = ({ kind, optional }: Field) => !optional && kind !== "switch" && kind !== "texts";

/** As jco spells a name. */
export const camelCase = (name: string) => name.replace(/[-_](.)/g, (_, letter: string) => letter.toUpperCase());
