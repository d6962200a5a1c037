# yaml-language-server: $schema=../../src/askgate/harness/cases/scenario.schema.json
prompt: Look over uploads/contract.md before I sign it.
session:
  plugins: {local_plugins: [plugin]}
  uploads: [inputs/contract.md]
model_script: model-script.yaml
answers:
  - {when_question: Which side, choose: Customer}
assert:
  - result: success
  - asked_before_tool: {question: Which side, tool: Agent}
  - subagent_dispatched: clause-reader
  - dispatch_count_max: 1
  - subagent_declared_but_unused: Read  # It must really read the contract.
  - tool_not_called: Read  # The main agent leaves that to it.
  - subagent_file_write: {path: outputs/risks.md}
  - artifact_text: {artifact: outputs/risks.md, matches: 'clause 3'}
