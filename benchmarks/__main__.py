"""Regenerates the pages of docs/benchmarks/, or only the named ones."""

import argparse
import importlib
from pathlib import Path

PAGES = Path(__file__).parent.parent / "docs" / "benchmarks"
SECTIONS = sorted(file.stem for file in Path(__file__).parent.glob("[a-z]*.py") if "def report(" in file.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--data", type=Path, help="the folder of real data sets")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    for name in arguments.sections or SECTIONS:
        text = importlib.import_module(f"benchmarks.{name}").report(arguments.data)
        print(text, flush=True)
        (PAGES / f"{name}.md").write_text(text.strip() + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
