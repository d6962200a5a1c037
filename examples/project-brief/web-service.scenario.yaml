# yaml-language-server: $schema=../../src/askgate/harness/cases/scenario.schema.json
prompt: Help me start a new project.
session:
  skills: {local: [skill]}
model_script: model-script.yaml
answers:
  - {when_question: What are you building, choose: Web service}
  - {when_question: keep its data, choose: PostgreSQL}
assert:
  - result: success
  - skill_triggered: project-brief
  - question_options: {when_question: keep its data, equals: [PostgreSQL, SQLite]}
  - question_not_asked: Which systems
  - rules_all_used: true
  - artifact_text: {artifact: outputs/brief.md, contains: PostgreSQL, not_contains: SQLite}
