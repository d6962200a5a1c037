"""Keys of cowork-harness's scenarios that have a meaning only in its emulation of the Cowork desktop app."""

from fnmatch import fnmatchcase

# Keys that only steer the emulation, by the map that they stand in.
IGNORED_KEYS = {
    "scenario": (
        *("baseline", "fidelity", "execution", "lane", "permission_parity", "requires_capabilities"),
        *("allow_host_writes", "allow_host_hooks", "egress", "skills"),
    ),
    "session": (
        *("account_name", "agent_env", "auto_mount_folders", "debug", "egress", "extended_thinking"),
        *("max_thinking_tokens", "permission_parity", "projects", "staleness", "trusted_folders", "web_fetch"),
    ),
    "plugins": ("config_dir", "enabled", "local_marketplaces", "marketplaces"),
    "skills": ("proactive_suggest_enabled", "suggest_enabled"),
    "mcp": ("enabled",),
}
# These stand among the assertions but assert nothing: they waive failures that askgate does not have.
IGNORED_WAIVERS = (
    *("allow_delete_in", "allow_l0_host_config_contamination", "allow_l0_plugin_divergence"),
    *("allow_missing_capability", "allow_outputs_delete", "allow_undelivered_deliverables"),
)
_NEEDING_EMULATION = (
    *("egress_*", "expect_denied", "computer_links_*", "*path_denied", "no_vm_path_file_op", "no_delete_in_*"),
    *("no_scratchpad_leak", "present_files_called", "self_heal_ran", "transcript_no_host_path"),
    *("no_lost_write_back", "subagent_dispatch_healthy", "max_peak_rss_bytes", "replay_protocol_fidelity"),
)


def asserts_nothing(key: str, value: object) -> bool:
    return key in IGNORED_WAIVERS or (key == "expect_denied" and not value)


def needs_emulation(key: str) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in _NEEDING_EMULATION)


def refusal(key: str) -> tuple[str, str]:
    """A message and its hint."""
    return (
        f"`{key}` needs cowork-harness's emulation of the Cowork app, so askgate cannot check it",
        "Remove it. `askgate assertions` lists what askgate checks.",
    )
