"""Where each part of an exploration's tree goes: a column for each depth, a row for each ending."""

import unicodedata
from collections.abc import Iterator
from itertools import accumulate

from msgspec import Struct

from askgate.harness.explore.tree import Exploration, Leaf, TreeNode, build_tree
from askgate.support.text import count, one_line

_MARGIN, _ROW, _QUESTION_ROW, _COLUMN_GAP, _PADDING, _BADGE = 24, 34, 24, 52, 12, 28
_WIDEST_LABEL, _WIDEST_ENDING = 210, 330
_NARROW, _WIDE = " fijlrtI.,:;'!|()/", "mwMW@%…—ЖШЩЮФЫжшщюф"
_MOST_CENTRED = 16  # In a taller tree, a centred root would be out of sight.


class FittedText(Struct):
    """A text and its width. `shown` is `full`, shortened to fit."""

    full: str
    shown: str
    width: int


class Box(Struct):
    x: int
    y: int  # Of its middle.
    width: int
    text: FittedText
    state: str  # root, fine, fails or skipped
    question: FittedText | None = None  # Over the first of a fork's options.


class EndLabel(Struct):
    x: int
    y: int
    text: FittedText
    state: str  # A leaf's outcome, or skipped.
    number: int | None  # Of the leaf, from 1.


class Edge(Struct):
    path: str
    state: str


class Drawing(Struct):
    title: str
    width: int = 0
    height: int = _MARGIN
    boxes: list[Box] = []
    edges: list[Edge] = []
    endings: list[EndLabel] = []


def draw_tree(exploration: Exploration, *, fold: bool = False) -> Drawing:
    """The tree's layout. `fold` gives one row to a branch whose paths all pass, so that the others stand out."""
    return _Layout(exploration, fold).drawing


class _Layout:
    def __init__(self, exploration: Exploration, fold: bool) -> None:
        root = build_tree(exploration)
        self._folded = dict(_fold_below(root)) if fold else {}
        self._name = exploration.name
        self._numbers = {id(leaf): number for number, leaf in enumerate(exploration.leaves, 1)}
        self._widths = [max(map(self._room_for, level)) for level in _levels(root)]
        self._lefts = list(accumulate((width + _COLUMN_GAP for width in self._widths), initial=_MARGIN))
        self._is_small = sum(not node.children for level in _levels(root) for node in level) <= _MOST_CENTRED
        self._fork_begins = False
        self.drawing = drawing = Drawing(f"The answers to {exploration.name}, as a tree")
        self._place(root, 0)
        drawing.height += _MARGIN
        rights = [ending.x + _BADGE + ending.text.width for ending in drawing.endings]
        drawing.width = max([self._lefts[-1] - _COLUMN_GAP, *rights]) + _MARGIN
        drawing.edges.sort(key=lambda edge: edge.state == "fails")  # On top, where edges overlap.

    def _label(self, node: TreeNode) -> FittedText:
        return _fit(" + ".join(node.fork.chosen) if node.fork else self._name, _WIDEST_LABEL)

    def _room_for(self, node: TreeNode) -> int:
        question = _fit(node.fork.question, _WIDEST_LABEL).width if node.fork else 0
        return max(self._label(node).width + 2 * _PADDING, question)

    def _place(self, node: TreeNode, depth: int) -> Box:
        x, width = self._lefts[depth], self._widths[depth]
        targets: list[Box | EndLabel] = [self._end(x + width, *ending) for ending in self._endings(node)]
        self._fork_begins |= bool(node.children)
        children = [self._place(child, depth + 1) for child in node.children]
        if children and (fork := node.children[0].fork):
            children[0].question = _fit(fork.question, _WIDEST_LABEL)
        targets += children
        rows = [target.y for target in targets] or [self._next_row()]
        y = (rows[0] + rows[-1]) // 2 if self._is_small else rows[0]
        for target in targets:
            state = "fails" if target.state in ("failed", "diverged") else target.state
            self.drawing.edges.append(Edge(_curve(x + width, y, target.x, target.y), state))
        self.drawing.boxes.append(box := Box(x, y, width, self._label(node), _state(node)))
        return box

    def _endings(self, node: TreeNode) -> Iterator[tuple[str, str, int | None]]:
        if node.leaf:
            yield _in_words(node.leaf), node.leaf.outcome, self._numbers[id(node.leaf)]
        if passed := self._folded.get(id(node)):
            yield f"{count(passed, 'path')} from here, all passed", "passed", None
        if node.left_out:
            yield f"not tried: {node.left_out}", "skipped", None

    def _end(self, right: int, words: str, state: str, number: int | None) -> EndLabel:
        ending = EndLabel(right + _COLUMN_GAP // 2, self._next_row(), _fit(words, _WIDEST_ENDING), state, number)
        self.drawing.endings.append(ending)
        return ending

    def _next_row(self) -> int:
        self.drawing.height += _ROW + _QUESTION_ROW * self._fork_begins
        self._fork_begins = False
        return self.drawing.height - _ROW // 2


def _levels(root: TreeNode) -> Iterator[list[TreeNode]]:
    level = [root]
    while level:
        yield level
        level = [child for node in level for child in node.children]


def _fold_below(node: TreeNode) -> Iterator[tuple[int, int]]:
    """Cut off each branch whose paths all pass, and yield its node's `id` with the number of paths."""
    for child in node.children:
        below = [node for level in _levels(child) for node in level]
        outcomes = [node.leaf.outcome for node in below if node.leaf]
        if len(outcomes) > 1 and set(outcomes) == {"passed"} and not any(node.left_out for node in below):
            child.children, child.leaf = [], None
            yield id(child), len(outcomes)
        else:
            yield from _fold_below(child)


def _curve(left: int, start: int, right: int, end: int) -> str:
    middle = (left + right) // 2
    if abs(end - start) <= 4 * _ROW:
        return f"M{left} {start}C{middle} {start} {middle} {end} {right} {end}"
    bend = _ROW if end > start else -_ROW  # A long curve is hard to follow, so it gets a straight drop.
    return f"M{left} {start}Q{middle} {start} {middle} {start + bend}V{end - bend}Q{middle} {end} {right} {end}"


def _state(node: TreeNode) -> str:
    if node.fork is None:
        return "root"
    if node.fails:
        return "fails"
    return "skipped" if node.left_out and not node.leaf and not node.children else "fine"


def _in_words(leaf: Leaf) -> str:
    reasons = [failure.message for failure in leaf.result.verdict.failures if failure.code != "assertion"]
    reasons += [checked.assertion for checked in leaf.result.assertions if checked.outcome != "passed"]
    if not reasons or leaf.outcome == "passed":
        return leaf.outcome
    return reasons[0] if leaf.outcome == "cut" else f"{leaf.outcome}: {reasons[0]}"


def _fit(text: str, most: int) -> FittedText:
    full = one_line(text, 500)
    widths = list(accumulate(map(_width, full), initial=0.0))
    if widths[-1] <= most:
        return FittedText(full, full, round(widths[-1]))
    keep = sum(width <= most - _width("…") for width in widths) - 1
    return FittedText(full, full[:keep].rstrip() + "…", most)


def _width(character: str) -> float:
    """A character's width in pixels. It is generous: the reader's font is not known."""
    if character in _WIDE or unicodedata.east_asian_width(character) in "WF":
        return 14
    return 4.4 if character in _NARROW else 9.6 if character.isupper() else 7.8
