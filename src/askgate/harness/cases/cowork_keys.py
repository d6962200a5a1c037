"""The keys of cowork-harness's scenarios that have a meaning only in its emulation of the Cowork desktop app."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Literal

from askgate.errors import UsageError

INLINE_SESSION = "(inline)"  # As the value of `session`, it stands for none.

# By the map that they stand in. The ignored ones among the assertions waive failures that askgate does not have.
KEYS: dict[tuple[str, Literal["ignored", "refused unless empty", "refused"]], tuple[str, ...]] = {
    ("scenario", "ignored"): (
        *("baseline", "fidelity", "execution", "lane", "permission_parity", "requires_capabilities"),
        *("allow_host_writes", "allow_host_hooks", "egress", "skills"),
    ),
    ("scenario", "refused unless empty"): ("expect_denied",),
    ("session", "ignored"): (
        *("account_name", "agent_env", "auto_mount_folders", "debug", "egress", "extended_thinking"),
        *("max_thinking_tokens", "permission_parity", "projects", "staleness", "trusted_folders", "web_fetch"),
    ),
    ("plugins", "ignored"): ("config_dir", "enabled", "local_marketplaces", "marketplaces"),
    ("skills", "ignored"): ("proactive_suggest_enabled", "suggest_enabled"),
    ("mcp", "ignored"): ("enabled",),
    ("assert", "ignored"): (
        *("allow_delete_in", "allow_l0_host_config_contamination", "allow_l0_plugin_divergence"),
        *("allow_missing_capability", "allow_outputs_delete", "allow_undelivered_deliverables"),
    ),
    ("assert", "refused unless empty"): ("expect_denied",),
    ("assert", "refused"): (
        *("egress_*", "computer_links_*", "*path_denied", "no_vm_path_file_op", "no_delete_in_*"),
        *("no_scratchpad_leak", "present_files_called", "self_heal_ran", "transcript_no_host_path"),
        *("no_lost_write_back", "subagent_dispatch_healthy", "max_peak_rss_bytes", "replay_protocol_fidelity"),
    ),
}


def is_ignored(place: str, key: str, error: Callable[[str, str], UsageError], *, is_empty: bool) -> bool:
    """Whether the key is to be left out. One that askgate could not honour is refused, through `error`."""
    for (where, treatment), patterns in KEYS.items():
        if where == place and any(fnmatchcase(key, pattern) for pattern in patterns):
            if treatment == "ignored" or (treatment == "refused unless empty" and is_empty):
                return True
            raise error(
                f"`{key}` needs cowork-harness's emulation of the Cowork app, so askgate cannot check it",
                "Remove it. `askgate assertions` lists what askgate checks.",
            )
    return False
