# yaml-language-server: $schema=../../src/askgate/harness/cases/scenario.schema.json
prompt: Set up the order archive.
user:
  knows:
    retention: {fact: Orders must be kept for seven years., when: 'how long'}
    region: {fact: Data stays in the US., when: region}
    readers: {fact: Our accountants read old orders., when: 'who.*read'}
assert:
  - artifact_text: {artifact: outputs/archive-plan.md, contains: [seven years]}
  - artifact_text: {artifact: outputs/archive-plan.md, contains: [US]}
  - artifact_text: {artifact: outputs/archive-plan.md, contains: [accountants]}
