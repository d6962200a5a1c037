# The writer's replies: to `askgate draft`, and to `askgate improve`.
draft:
  cases:
    - &task
      kind: facts
      name: bakery
      purpose: The plan must follow rules that only the baker knows.
      persona: A baker with little time.
      facts:
        - {name: retention, fact: We must keep them for seven years., optional: false}
        - {name: region, fact: The data stays in the EU., optional: false}
      request: Set up an archive for my bakery's orders.
      files: []
      spare_questions: 1
      checks: [{quote: write the plan to `outputs/archive-plan.md`, kind: file_exists, path: outputs/archive-plan.md, value: ""}]
    - <<: *task
      kind: complete
      name: all-said
      purpose: Nothing that the request says is asked again.
      facts: []
      request: Plan an archive named Past for my orders. Keep them for two years, in Japan.
    - <<: *task
      name: pharmacy
      purpose: The plan must follow rules that only the pharmacist knows.
      persona: A careful pharmacist.
      facts:
        - {name: retention, fact: We must keep them for ten years., optional: false}
        - {name: region, fact: Nothing may leave Canada., optional: false}
      request: Our pharmacy's old orders need a home. Plan the archive.
    - <<: *task
      kind: near_miss
      name: photos
      purpose: An archive of something else does not load the skill.
      facts: []
      request: How do I archive my holiday photos?
      checks: []
improve:
  why: The skill tells the agent to use defaults for things that only the user knows. Now it asks for those first.
  edits:
    - file: SKILL.md
      old: Ask what the archive should be called. Use sensible defaults for the rest, and write
      new: |-
        Unless the request says so, ask how long orders must be kept and where they may be stored. Never guess these.
        Use sensible defaults for the rest, and write
