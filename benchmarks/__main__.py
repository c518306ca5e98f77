"""Regenerates docs/benchmarks.md, or only the named sections of it."""

import argparse
import importlib
import re
import textwrap
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
# The page names the module that writes each section, in a comment before it.
SECTION = re.compile(r"<!-- (?P<group>accuracy|speed)\.(?P<name>\w+) -->\n.*?<!-- end -->", re.DOTALL)


def wrapped(text: str) -> str:
    blocks = text.strip().split("\n\n")
    return "\n\n".join(each if each[0] == "|" else textwrap.fill(each, 120, break_on_hyphens=False) for each in blocks)


def regenerate(group: str, name: str, data: Path) -> None:
    text = wrapped(importlib.import_module(f"benchmarks.{group}.{name}").report(data))
    print(text, end="\n\n", flush=True)
    section = f"<!-- {group}.{name} -->\n\n{text}\n\n<!-- end -->"
    page = SECTION.sub(lambda old: section if old["name"] == name else old[0], PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(page, encoding="utf-8")


def main() -> None:
    sections = SECTION.findall(PAGE.read_text(encoding="utf-8"))
    choices = list(dict.fromkeys(word for section in sections for word in section))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(choices)}; all by default")
    parser.add_argument("--data", type=Path, required=True, help="the folder of real data sets")
    arguments = parser.parse_args()
    wanted = set(arguments.sections or choices)
    if unknown := wanted - set(choices):
        parser.error(f"no such section: {', '.join(unknown)}")
    for group, name in sections:
        if wanted & {group, name}:
            regenerate(group, name, arguments.data)


if __name__ == "__main__":
    main()
