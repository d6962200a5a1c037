import pytest

from askgate.errors import UsageError
from askgate.harness.endpoints.script import load_script


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: a model script is a map"),
        ("- say: Hi", ":1: a model script is a map"),
        ("turns:\n  - say: Hi\n  - sya: Hi", ":3: unknown key 'sya'; the nearest is 'say'"),
        ("turns:\n  - delay_ms: 5", ":2: a turn needs one of"),
        ("turns:\n  - call: {tool: Bash, shell: ls}", ":2: a call takes exactly one"),
        ("turns:\n  - ask: []", ":2: this must not be empty"),
        ("turns:\n  - if_read: a(b", ":2: `if_read` is no regular expression"),
        ("turns:\n  - branch: Which?\n    cases:\n      A: [{ask: {header: H}}]", ":4: the key 'question' is"),
        ("turns:\n  - say: Hi\n  - say: 'In {{worksapce}}'", ":3: unknown placeholder {{worksapce}}"),
        ("turns:\n  - say: {{last_user}}", ":2: a key must be text"),
    ],
)
def test_a_mistake_is_reported_at_its_line(tmp_path, text, message):
    (path := tmp_path / "model.yaml").write_text(text)
    with pytest.raises(UsageError) as raised:
        load_script(path)
    assert f"{path}{message}" in raised.value.message


def test_labels_stay_as_typed_and_other_templates_are_text(tmp_path):
    (path := tmp_path / "model.yaml").write_text(
        "turns: [{say: 'Dear {{name}}', ask: {question: 'Sure?', options: [Yes, no, 1.10]}}]"
    )
    (step,) = load_script(path).turns
    assert [choice.label for choice in step.turn.ask.choices] == ["Yes", "no", "1.10"]
