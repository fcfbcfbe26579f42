mission: {key: software-dev, name: Software development, version: "1.0.0"}
steps:
  - id: discovery
    title: Understand the problem
    prompt: >-
      Read the request, and the code that it touches. Find out who needs the change, what exists already,
      and what must not break. Keep findings that later steps need in research.md. Raise whatever only a
      person can settle with `open-decision`.
  - id: specify
    title: Write the spec
    depends_on: [discovery]
    prompt: >-
      Fill in spec.md. Give each requirement an id such as FR-001 and a behaviour that a test could check.
      Say what is out of scope. Leave the design to the plan.
  - id: plan
    title: Write the plan
    depends_on: [specify]
    prompt: >-
      Call `plan` to get plan.md. Fill in the technical context, the approach and the risks, so that every
      requirement has a place in the design. Then call `plan` again to commit it.
  - id: tasks
    title: Split the work
    depends_on: [plan]
    prompt: >-
      Write tasks.md, and one file in tasks/ for each work package. Make each small enough for one review,
      with its own files, its dependencies and the requirements that it covers. Call `tasks`, and fix what
      it reports until it succeeds.
  - id: implement
    title: Implement a work package
    depends_on: [tasks]
    prompt: >-
      Call `start-implementation`, and work in the workspace that it gives. Change only the files that the
      package owns, test the work, and commit it. Mark each subtask with `mark-subtask`, then call
      `transition --to for_review`.
  - id: review
    title: Review a work package
    depends_on: [implement]
    prompt: >-
      Call `start-review`. Compare the lane's commits with the package and its requirements, and run the
      tests. Call `transition` with `--review-result-json`: to `approved`, or back to `in_progress` with a
      note that says what must change.
  - id: accept
    title: Accept and merge
    depends_on: [review]
    prompt: >-
      Check the result against the success criteria in spec.md. Call `accept-mission`, then `merge-mission`.
