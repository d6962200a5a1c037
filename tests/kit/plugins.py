"""Plugins for tests."""

import json


def write_plugin(folder, files, name="tools"):
    """`files` are texts or JSON values, by path."""
    for path, content in ({".claude-plugin/plugin.json": {"name": name}} | files).items():
        file = folder / name / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))
    return folder / name


def write_hooks(folder, **commands):
    """A plugin with a shell command for each hook event."""
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}] for event, command in commands.items()}
    return write_plugin(folder, {"hooks/hooks.json": {"hooks": hooks}})
