# yaml-language-server: $schema=../../src/askgate/harness/cases/scenario.schema.json
prompt: Help me start a new project.
session:
  skills: {local: [skill]}
model_script: model-script.yaml
answers:
  - {when_question: What are you building, choose: Command-line tool}
  - {when_question: Which systems, choose: [Linux, macOS]}
assert:
  - result: success
  - asked_before_tool: {question: Which systems, tool: Write}
  - question_not_asked: keep its data
  - questions_count_max: 2
  - artifact_text: {artifact: outputs/brief.md, contains: [Linux, macOS], not_contains: Windows}
