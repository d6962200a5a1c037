# yaml-language-server: $schema=../../src/askgate/harness/cases/scenario.schema.json
prompt: /small-change Add a discount in percent to the cart.
follow_ups:
  - Now commit it.
model_script: model-script.yaml
session:
  skills: {local: [skill]}
  project: shop
  setup: [git init -q, git add -A, git commit -qm start]
  env: {PYTHONDONTWRITEBYTECODE: 1}
answers:
  - when_question: round
    choose: Down
assert:
  - question_asked: round
  - command: {run: python3 -m unittest, contains: Ran 2 tests}
  - command: {run: 'python3 -c "import cart; print(cart.discounted([999], 10))"', matches: ^899$}
  - command: {run: git log -1 --format=%s, matches: discount}
  - command: {run: git status --short, not_matches: .}
  - no_unexpected_files: []
