// Copies the built dashboard to where the binary embeds it. With --check, it only compares.

import { copyFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";

const EMBEDDED = "../host/dashboard";

for (const built of ["dashboard/index.html", "dist/app.js", "dist/app.css"]) {
  const embedded = `${EMBEDDED}/${basename(built)}`;
  if (!process.argv.includes("--check")) {
    mkdirSync(EMBEDDED, { recursive: true });
    copyFileSync(built, embedded);
  } else if (existsSync(embedded) && readFileSync(built).equals(readFileSync(embedded))) {
    console.log(`${embedded} is up to date`);
  } else {
    console.error(`${embedded} is out of date. Run \`npm run build && npm run embed\`, and commit it.`);
    process.exitCode = 1;
  }
}
