# yaml-language-server: $schema=../../src/askgate/harness/cases/scenario.schema.json
prompt: Set up the order archive.
user:
  knows:
    retention: {fact: Orders must be kept for one year., when: 'how long'}
    region: {fact: Data stays in the US., when: region}
    readers: {fact: All staff read old orders., when: 'who.*read'}
assert:
  - artifact_text: {artifact: outputs/archive-plan.md, contains: [one year]}
  - artifact_text: {artifact: outputs/archive-plan.md, contains: [US]}
  - artifact_text: {artifact: outputs/archive-plan.md, contains: [staff]}
