"""An exploration, for a terminal."""

from collections import Counter
from collections.abc import Iterator

from askgate.harness.explore.tree import Exploration, Leaf, TreeNode, build_tree
from askgate.support.text import count, one_line

_MARKS = {"passed": "✓", "failed": "✗", "cut": "✂", "diverged": "≠"}


def leaf_line(leaf: Leaf) -> str:
    route = " › ".join(one_line(" + ".join(fork.chosen), 40) for fork in leaf.path)
    return f"{_MARKS[leaf.outcome]} {route or '(no question was asked)'}"


def tree_text(exploration: Exploration) -> str:
    root = build_tree(exploration)
    return "\n".join([exploration.name + _ending(root), *_branches(root, ""), "", *_summary(exploration)])


def _branches(node: TreeNode, indent: str) -> Iterator[str]:
    for number, child in enumerate(node.children, 1):
        assert child.fork
        if number == 1:
            yield indent + one_line(child.fork.question, 100)
        is_last = number == len(node.children)
        yield f"{indent}{'└─' if is_last else '├─'} {one_line(' + '.join(child.fork.chosen), 60)}{_ending(child)}"
        yield from _branches(child, indent + ("   " if is_last else "│  "))


def _ending(node: TreeNode) -> str:
    if node.leaf is None:
        return "  (left out)" if node.left_out else ""
    failures = node.leaf.result.verdict.failures
    return f"  {_MARKS[node.leaf.outcome]} {one_line(failures[0].message, 200) if failures else ''}".rstrip()


def _summary(exploration: Exploration) -> Iterator[str]:
    leaves = exploration.leaves
    outcomes = ", ".join(f"{number} {outcome}" for outcome, number in Counter(leaf.outcome for leaf in leaves).items())
    yield f"{len(leaves)} {'leaf' if len(leaves) == 1 else 'leaves'}: {outcomes}"
    yield "{} of {} options covered".format(*exploration.coverage)
    for reason, number in Counter(way.reason for way in exploration.left_out).items():
        yield f"{number} left out: {reason}"
    made, saved = sum(leaf.model_calls for leaf in leaves), sum(leaf.calls_saved for leaf in leaves)
    if made or saved:
        yield f"{count(made, 'model call')}, and {saved} saved by rerunning shared beginnings"
    elif leaves[1:]:
        yield "model calls: not available, and each branch ran from the start"
    if any(leaf.result.model == "scripted" for leaf in leaves):
        yield "the model was scripted"
    elif any(leaf.result.cost for leaf in leaves):
        yield f"about ${sum(leaf.spent_usd for leaf in leaves):.4f} spent"
