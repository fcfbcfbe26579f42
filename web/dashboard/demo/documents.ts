// The Markdown that an author would write for a story.

import { label } from "../words.js";
import type { Story } from "./missions.js";

export const packageId = (number: number) => `WP${String(number).padStart(2, "0")}`;
const requirementId = (number: number) => `FR-${String(number).padStart(3, "0")}`;

export function specification({ name, purpose, packages }: Story): string {
  return `# ${label(name)}

${purpose}

## Requirements

| ID | Requirement |
|---|---|
${packages.map(([title], at) => `| ${requirementId(at + 1)} | ${title} |`).join("\n")}

## Success criteria

- A reader needs **no help from the desk**.
- Nothing is lost if the service restarts halfway.

> Fees are out of scope.
`;
}

export function plan({ name, packages }: Story): string {
  return `# Plan: ${label(name).toLowerCase()}

## Technical Context

**Language/Version**: TypeScript 5

**Storage**: SQLite, in \`library.db\`

## Order of work

${packages.map(([title], at) => `${at + 1}. ${title}.`).join("\n")}

## Checks

\`\`\`sh
npm test -- ${name}
\`\`\`
`;
}

export const outline = ({ packages }: Story) =>
  packages.map(([title], at) => `## ${packageId(at + 1)} - ${title}\n`).join("\n");

export function workPackage({ name, purpose }: Story, [title, needs]: Story["packages"][number], number: number) {
  return `---
work_package_id: ${packageId(number)}
title: ${title}
dependencies: [${needs.map(packageId).join(", ")}]
requirement_refs: [${requirementId(number)}]
execution_mode: code_change
owned_files: [src/${name}/part-${number}/**]
---

## Goal

${title}. It meets \`${requirementId(number)}\`, as part of this: ${purpose}
`;
}

export function analysis({ findings = [] }: Story): string {
  const listed = findings.map(([severity, category, summary], at) => ({
    id: `A${at + 1}`,
    severity,
    category,
    summary,
  }));
  return `---
schema: analysis-findings/v1
findings: ${JSON.stringify(listed)}
---

# Analysis

The spec, the plan and the packages were read against each other. Every requirement has a package.
`;
}
