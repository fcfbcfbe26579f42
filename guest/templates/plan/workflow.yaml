mission: {key: plan, name: Planning, version: "1.0.0"}
steps:
  - id: specify
    title: State the goal
    prompt: Fill in spec.md with the goal, the limits, and what the plan must settle.
  - id: research
    title: Learn the options
    depends_on: [specify]
    prompt: Write research.md with the options, and what each would cost.
  - id: plan
    title: Write the plan
    depends_on: [research]
    prompt: Call `plan` to get plan.md. Break the problem down and put the work in order, then call `plan` again.
  - id: review
    title: Review the plan
    depends_on: [plan]
    prompt: Check that plan.md settles each requirement in spec.md, and raise what is left with `open-decision`.
