"""Writing YAML in which every string reads back as that string."""

import re

import msgspec
import yaml

_NEEDS_NO_QUOTES = re.compile(r"(?!(?i:null|true|false)$)[^\W\d][\w ./-]*")


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        quote = "'" if data.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if _NEEDS_NO_QUOTES.fullmatch(data) else quote)


_Dumper.add_representer(str, _Dumper.represent_str)


def dump_yaml(data: object) -> str:
    return yaml.dump(msgspec.to_builtins(data), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 20)
