// Builds dist/, which is both the npm package and the dashboard as a static site.

import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { GENERATED, generate } from "./generate.js";

const PAGE_LIBRARIES = ["preact", "marked", "@dagrejs/dagre", "eventsource-parser"];
const WORKER_LIBRARIES = ["ignore", "@noble/hashes"];

/** All that depends on the component stays in one file, so the embedded dashboard outlives a new verb. */
const componentApart: Plugin = {
  name: "component-apart",
  setup: (bundler) =>
    bundler.onResolve({ filter: /generated\/component\.js$/ }, () => ({ path: "./component.js", external: true })),
};

function bundle(entryPoints: Record<string, string>, options: BuildOptions) {
  return build({ entryPoints, outdir: "dist", bundle: true, format: "esm", target: "es2022", ...options });
}

function licenceOf(library: string): string {
  const folder = `node_modules/${library}`;
  const file = readdirSync(folder).find((name) => name.startsWith("LICENSE"));
  return `/*! ${library}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n*/`;
}

const crediting = (libraries: string[]): BuildOptions => ({
  legalComments: "none",
  footer: { js: libraries.map(licenceOf).join("\n") },
});

rmSync("dist", { recursive: true, force: true });
const modules = await generate();
const asWorker = { plugins: [componentApart], ...crediting(WORKER_LIBRARIES) };
await Promise.all([
  bundle({ component: `${GENERATED}/component.ts` }, { minify: true }),
  bundle({ node: "src/node.ts" }, { platform: "node" }),
  bundle({ "node-worker": "src/node-worker.ts" }, { platform: "node", ...asWorker }),
  bundle({ browser: "src/browser.ts" }, {}),
  bundle({ worker: "src/worker.ts" }, { minify: true, ...asWorker }),
  bundle({ app: "dashboard/main.tsx" }, { minify: true, ...crediting(PAGE_LIBRARIES) }),
  bundle({ app: "dashboard/styles/main.css" }, { minify: true }),
]);
for (const name of modules) copyFileSync(`${GENERATED}/${name}`, `dist/${name}`);
writeFileSync("dist/index.html", readFileSync("dashboard/index.html", "utf8").replace("data-live", "data-static"));
