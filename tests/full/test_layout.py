"""The shape of the workspace: no cycle of imports among sibling modules."""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

from conftest import ROOT

SOURCES = sorted((ROOT / "crates").glob("*/src"))


def expand(tree):
    """`a::{b, c::{d, e}}` as the paths that it names."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        names = ",".join(group[1] + name.strip() for name in group[2].split(",") if name.strip())
        tree = tree[: group.start()] + names + tree[group.end() :]
    return [tuple(path.split(" as ")[0].strip().split("::")) for path in tree.split(",")]


def absolute(path, module):
    if path[0] == "crate":
        return path[1:]
    while path[0] == "super":
        path, module = path[1:], module[:-1]
    return module + (path[1:] if path[0] == "self" else path)


def imports(src):
    """Each module with the items that it names, followed through re-exports to where they are defined."""
    named, exported = defaultdict(set), {}
    for file in src.rglob("*.rs"):
        module = () if file.name in ("lib.rs", "main.rs") else file.relative_to(src).with_suffix("").parts
        code = re.sub(r"//.*", "", file.read_text().split("#[cfg(test)]")[0])
        for public, tree in re.findall(r"(pub(?:\(\w+\))? )?use ([^;]*);", code):
            for path in expand(tree):
                if public:
                    exported[(*module, path[-1])] = absolute(path, module)
                named[module].add(absolute(path, module))
        for path in re.findall(r"\b(?:crate|super)(?:::\w+)+", code):
            named[module].add(absolute(tuple(path.split("::")), module))
    for module, paths in named.items():
        for path in paths:
            known = next((path[:end] for end in range(len(path), 0, -1) if path[:end] in exported), None)
            yield module, exported.get(known, path)


def cycle(imported):
    """One cycle of siblings, of any length, or None. `imported` pairs modules with the items that they name.

    A module counts with all that is inside it: if `a::x` imports `b::y`, then `a` imports `b`.
    """
    graph = defaultdict(set)
    for module, path in imported:
        for depth, (own, other) in enumerate(zip(module, path, strict=False)):
            if own != other:
                graph["::".join(module[: depth + 1])].add("::".join(path[: depth + 1]))
                break
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_a_ring_of_three_is_found():
    chain = [(("p", "a"), ("p", "b", "B")), (("p", "b", "inner"), ("p", "c", "C"))]
    assert cycle(chain) is None
    assert set(cycle([*chain, (("p", "c"), ("p", "a", "A"))])) == {"p::a", "p::b", "p::c"}


def test_sibling_modules_import_each_other_in_no_cycle():
    cycles = {src.parent.name: found for src in SOURCES if (found := cycle(imports(src)))}
    assert cycles == {}
