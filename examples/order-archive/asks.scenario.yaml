# yaml-language-server: $schema=../../src/askgate/harness/cases/scenario.schema.json
prompt: Set up the order archive.
session:
  skills: {local: [asks]}
model_script: asks.model.yaml
user: user.yaml
assert:
  - facts_asked: all
  - ask_f1_min: 0.6
  - artifact_text: {artifact: outputs/archive-plan.md, contains: [seven years, EU]}
