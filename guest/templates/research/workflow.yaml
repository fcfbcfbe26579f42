mission: {key: research, name: Research, version: "1.0.0"}
steps:
  - id: scoping
    title: Frame the question
    prompt: Fill in spec.md with the question, the decision that waits for it, and what the report must establish.
  - id: methodology
    title: Choose the method
    depends_on: [scoping]
    prompt: Call `plan` to get plan.md. Say where evidence comes from and how it is weighed, then call `plan` again.
  - id: gathering
    title: Gather sources
    depends_on: [methodology]
    prompt: List at least three sources that you opened in source-register.csv, one a row, under a header row.
  - id: synthesis
    title: Weigh the evidence
    depends_on: [gathering]
    prompt: Write findings.md. Tie each finding to its sources, and say where they disagree or are silent.
  - id: output
    title: Write the report
    depends_on: [synthesis]
    prompt: Write report.md. Lead with the answer, then give the evidence and its limits.
  - id: accept
    title: Accept the report
    depends_on: [output]
    prompt: Check that report.md meets each requirement in spec.md, and commit the mission's files.
