# yaml-language-server: $schema=../../src/askgate/harness/cases/scenario.schema.json
# This version guesses, and its asking score is 0. With the assertions of asks.scenario.yaml it fails.
prompt: Set up the order archive.
session:
  skills: {local: [guesses]}
model_script: guesses.model.yaml
user: user.yaml
assert:
  - file_exists: outputs/archive-plan.md
