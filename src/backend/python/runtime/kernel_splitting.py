"""Splits a very long function of a kernel into parts, because LLVM takes quadratic time on one.

A part is a function that starts at the label whose number it is given, and returns the number of the label to resume
at. Values and variables that are used on both sides of such a label are kept in scratch memory.
"""

import builtins
from collections import defaultdict as _defaultdict
from itertools import accumulate as _accumulate

from .kernel import _BRANCH_SIZE, _find_names, _format_vector_type, _kernel

# A function is split if it exceeds this size, in the units of `_Kernel.size`, or has a longer basic block than this.
_MAX_FUNCTION_SIZE, _MAX_BLOCK_LENGTH = 150000, 12000
# In instructions.
_PART_LENGTH = 2000


def _get_label(line: str) -> str:
    return "%" + line[:-1] if line.endswith(":") else ""


def _needs_splitting(body: list[str]) -> bool:
    block_lengths = _accumulate(body, lambda length, line: 0 if _get_label(line) else length + 1, initial=0)
    size = len(body) + _BRANCH_SIZE * sum(line.startswith("br i1") for line in body)
    return size > _MAX_FUNCTION_SIZE or builtins.max(block_lengths) > _MAX_BLOCK_LENGTH


def _cut_into_parts(body: list[str]) -> list[list[str]]:
    """Each part starts with a label and ends with a branch to the next. The last holds only the label after `body`.

    A cut is never inside a short loop, nor within the lifetime of a scalar or an address.
    """
    last_uses = {name: index for index, line in enumerate(body) for name in _find_names(line)}
    parts, no_cut_before = [[f"{_kernel.allocate_name()[1:]}:"]], 0
    for index, line in enumerate(body):
        if len(parts[-1]) >= _PART_LENGTH and index >= no_cut_before:
            label = _kernel.allocate_name()
            parts[-1].append(f"br label {label}")
            parts.append([f"{label[1:]}:"])
        parts[-1].append(line)
        name = line.partition(" = ")[0]
        if name in last_uses and name not in _kernel.dtypes:
            no_cut_before = builtins.max(no_cut_before, last_uses[name] + 1)
        elif (loop_end := last_uses.get(_get_label(line), 0)) - index < _PART_LENGTH:
            no_cut_before = builtins.max(no_cut_before, loop_end + 2 if loop_end > index else 0)
        if line.startswith("br "):
            no_cut_before = builtins.max(no_cut_before, index + 2)
    label = _kernel.allocate_name()
    parts[-1].append(f"br label {label}")
    return [*parts, [f"{label[1:]}:"]]


def _find_entry_labels(parts: list[list[str]]) -> dict[str, int]:
    """The index of the part of each label that is the first, or that another part branches to."""
    owners = {label: index for index, part in enumerate(parts) for line in part if (label := _get_label(line))}
    entry_labels = {_get_label(parts[0][0]): 0}
    for index, part in enumerate(parts):
        targets = (name for line in part if line.startswith("br ") for name in _find_names(line))
        entry_labels |= {name: owners[name] for name in targets if owners.get(name, index) != index}
    return entry_labels


def _move_to_scratch(sections: list[list[str]], entry_labels: dict[str, int], variables: set[str]) -> list[list[str]]:
    """Rewrites the values and `variables` that are used on both sides of an entry label."""
    segments, segment = _defaultdict[str, set[int]](set), 0
    for line in (line for section in sections for line in section):
        segment += _get_label(line) in entry_labels
        for name in _find_names(line):
            segments[name].add(segment)
    shared = [name for name, users in segments.items() if len(users) > 1 and name not in _kernel.prologue]
    # Two vectors have room for 16 doubles.
    slots = {name: _kernel.allocate_scratch(2) for name in shared if name in _kernel.dtypes or name in variables}

    def rewrite_line(line: str) -> list[str]:
        before, after = [], []
        for name in dict.fromkeys(name for name in _find_names(line) if name in slots):
            replacement = address = _kernel.allocate_name()
            before.append(f"{address} = getelementptr <16 x i32>, ptr {_kernel.scratch}, i64 {slots[name]}")
            if line.startswith(f"{name} = "):
                after.append(f"store {_format_vector_type(_kernel.dtypes[name])} {name}, ptr {address}, align 64")
                continue
            if name not in variables:
                replacement = _kernel.allocate_name()
                before.append(
                    f"{replacement} = load {_format_vector_type(_kernel.dtypes[name])}, ptr {address}, align 64"
                )
            for delimiter in ",) \n":
                line = (line + "\n").replace(name + delimiter, replacement + delimiter)[:-1]
        return [*before, line, *after]

    return [[new_line for line in section for new_line in rewrite_line(line)] for section in sections]


def _define_part(part: list[str], part_labels: list[str], numbers: dict[str, int], entry: dict[str, list[str]]) -> str:
    names = dict.fromkeys(name for line in part for name in _find_names(line))
    cases = " ".join(f"i32 {numbers[label]}, label {label}" for label in part_labels)
    lines = [line for name in names for line in entry.get(name, ())]
    lines += [f"switch i32 %start, label %done [{cases}]", *part, "done:", "ret i32 -1"]
    for label in (name for name in names if name in numbers and name not in part_labels):
        lines += [f"{label[1:]}:", f"ret i32 {numbers[label]}"]
    return _kernel.add_function("i32", "ptr %words, i32 %start", lines)


def _assemble_function(entry: list[str], before: list[str], body: list[str], after: list[str]) -> list[str]:
    """The lines of a function, in which a long `body` is replaced by calls of its parts. `entry` has the variables."""
    if not _needs_splitting(body):
        return [*entry, *before, *body, *after]
    entry_lines = _defaultdict[str, list[str]](list)
    for line in entry:
        entry_lines[_find_names(line)[0]].append(line)
    parts = _cut_into_parts(body)
    owners, last_label = _find_entry_labels(parts), _get_label(parts[-1][0])
    numbers = {label: number for number, label in enumerate(owners)}
    before, *parts, after = _move_to_scratch([before, *parts[:-1], parts[-1] + after], owners, set(entry_lines))
    part_labels: list[list[str]] = [[] for _ in range(len(parts) + 1)]
    for label, index in owners.items():
        part_labels[index].append(label)
    targets = {label: last_label if label == last_label else f"%part{index}" for label, index in owners.items()}
    cases = " ".join(f"i32 {numbers[label]}, label {target}" for label, target in targets.items())
    lines = ["%pending = alloca i32", *entry, *before, "store i32 0, ptr %pending", "br label %dispatch", "dispatch:"]
    lines += ["%number = load i32, ptr %pending", f"switch i32 %number, label %done [{cases}]"]
    for index, part in enumerate(parts):
        function = _define_part(part, part_labels[index], numbers, entry_lines)
        lines += [f"part{index}:", f"%number{index} = call i32 {function}(ptr %words, i32 %number)"]
        lines += [f"store i32 %number{index}, ptr %pending", "br label %dispatch"]
    return [*lines, *after]
