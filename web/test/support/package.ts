// The package as it was built, with the types of its source.

export const { openMemory, openProject }: typeof import("../../src/node.js") = await import(
  new URL("../../dist/node.js", import.meta.url).href
);
