// Builds dist/, which is both the npm package and the dashboard as a static site.

import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { GENERATED, generate } from "./generate.js";

const BUNDLED_LIBRARIES = ["preact", "marked", "@dagrejs/dagre", "eventsource-parser"];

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

rmSync("dist", { recursive: true, force: true });
const modules = await generate();
const plugins = [componentApart];
await Promise.all([
  bundle({ component: `${GENERATED}/component.ts` }, { minify: true }),
  bundle({ node: "src/node.ts", "node-worker": "src/node-worker.ts" }, { platform: "node", plugins }),
  bundle({ browser: "src/browser.ts" }, {}),
  bundle({ worker: "src/worker.ts" }, { minify: true, plugins }),
  bundle(
    { app: "dashboard/main.tsx" },
    { minify: true, legalComments: "none", footer: { js: BUNDLED_LIBRARIES.map(licenceOf).join("\n") } },
  ),
  bundle({ app: "dashboard/styles/main.css" }, { minify: true }),
]);
for (const name of modules) copyFileSync(`${GENERATED}/${name}`, `dist/${name}`);
writeFileSync("dist/index.html", readFileSync("dashboard/index.html", "utf8").replace("data-live", "data-static"));
