mission: {key: documentation, name: Documentation, version: "1.0.0"}
steps:
  - id: discover
    title: Find the readers
    prompt: Fill in spec.md with who reads the documentation, and what they must be able to do afterwards.
  - id: audit
    title: Find the gaps
    depends_on: [discover]
    prompt: Compare what is documented with what readers need. List what is missing or wrong in gap-analysis.md.
  - id: design
    title: Plan the pages
    depends_on: [audit]
    prompt: Call `plan` to get plan.md. Name the tools and give each page one job, then call `plan` again.
  - id: generate
    title: Write the pages
    depends_on: [design]
    prompt: Write the pages as Markdown under docs/. Run every example that you show.
  - id: validate
    title: Check the pages
    depends_on: [generate]
    prompt: Follow each page as a new reader would. Record what you ran, and what failed, in audit-report.md.
  - id: publish
    title: Publish
    depends_on: [validate]
    prompt: Publish the pages. Record where they are, and what changed, in release.md.
  - id: accept
    title: Accept the documentation
    depends_on: [publish]
    prompt: Check the pages against each requirement in spec.md, and commit the mission's files.
