"""Lists the types and constants of C headers. Clang finds their names, and the build's compiler measures them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tests.support.profilers import output_of

CLANG = "clang-19"
BOUNDARY = "end_of_the_systems_declarations"


def includes_of(headers: list[Path]) -> str:
    """The system's headers come first, so that all after the boundary is the project's, whatever its name."""
    system = sorted({name for path in headers for name in re.findall(r"#include <([^/>]+)>", path.read_text())})
    own = [f"strobo/{path.name}" for path in headers]
    # The others need the main one first.
    own.sort(key=lambda name: name != "strobo/strobo.h")
    lines = [f"#include <{name}>" for name in (*system, "stddef.h", "stdio.h")]
    return "\n".join([*lines, f"typedef int {BOUNDARY};", *(f"#include <{name}>" for name in own), ""])


def printing(text: str, *numbers: str) -> str:
    arguments = "".join(f", (long long)({number})" for number in numbers)
    return f'printf("{text.replace("{}", "%lld")}\\n"{arguments});'


def printing_size(name: str) -> str:
    return printing(name + ": size {}, alignment {}", f"sizeof({name})", f"_Alignof({name})")


def measurements(node: dict[str, Any]) -> Iterator[str]:
    name, members = node.get("name", ""), node.get("inner", [])
    if node["kind"] == "RecordDecl" and node.get("completeDefinition"):
        assert name, f"a public struct needs a tag: {node['loc']}"
        record = f"{node['tagUsed']} {name}"
        yield printing_size(record)
        for member in members:
            if member["kind"] == "FieldDecl":
                field = member["name"]
                yield printing(f"{record}.{field}: offset {{}}, size {{}}, {member['type']['qualType']}",
                               f"offsetof({record}, {field})", f"sizeof((({record}*)0)->{field})")
            yield from measurements(member)
    elif node["kind"] == "EnumDecl":
        if name:
            yield printing_size(f"enum {name}")
        yield from (printing(each["name"] + " = {}", each["name"]) for each in members
                    if each["kind"] == "EnumConstantDecl")
    elif node["kind"] == "TypedefDecl" and not re.fullmatch(f"(struct|union|enum) {name}", node["type"]["qualType"]):
        yield printing(f"typedef {name}: {node['type']['qualType']}")


def layouts_in(include: Path, compiler: str, scratch: Path) -> list[str]:
    source, program = scratch / "layouts.c", scratch / "layouts"
    includes = includes_of(sorted(include.glob("strobo/*.h")))
    source.write_text(includes)
    nodes = json.loads(output_of(CLANG, "-fsyntax-only", "-Xclang", "-ast-dump=json", "-I", include, source))["inner"]
    own = nodes[[node.get("name") for node in nodes].index(BOUNDARY) + 1:]
    statements = "\n".join(statement for node in own for statement in measurements(node))
    source.write_text(f"{includes}int main(void) {{\n{statements}\n}}\n")
    output_of(compiler, "-I", include, source, "-o", program)
    return output_of(program).splitlines()
