# yaml-language-server: $schema=../../src/askgate/harness/cases/scenario.schema.json
prompt: What did we spend? The expenses are in uploads/expenses.csv.
session:
  skills: {local: [skill]}
  uploads: [inputs/expenses.csv]
model_script: model-script.yaml
answers:
  - when_question: grouped
    choose: Category
  # Used only where there is no sandbox, as shell commands then need permission.
  - when_tool: Bash
    when_input: {command: '^python3 \S+/summarise\.py [\w /.-]+$'}
    decide: allow
assert:
  - result: success
  - asked_before_tool: {question: grouped, tool: Bash}
  - tool_called: {tool: Bash, input: {command: '--by category'}}
  - tool_no_error: Bash
  - artifact_json: {artifact: outputs/summary.json, path: total, equals: 791.5}
  - artifact_json: {artifact: outputs/summary.json, path: groups.0.name, equals: Travel}
  - no_unexpected_files: [outputs/summary.json]
  - input_unmodified: uploads/**
