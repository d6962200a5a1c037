# yaml-language-server: $schema=../../src/askgate/harness/cases/scenario.schema.json
prompt: Set up the order archive.
user:
  knows:
    retention: {fact: Orders must be kept for ten years., when: 'how long'}
    region: {fact: Data stays in the EU., when: region}
    readers: {fact: Two pharmacists read old orders., when: 'who.*read'}
assert:
  - artifact_text: {artifact: outputs/archive-plan.md, contains: [ten years]}
  - artifact_text: {artifact: outputs/archive-plan.md, contains: [EU]}
  - artifact_text: {artifact: outputs/archive-plan.md, contains: [pharmacists]}
