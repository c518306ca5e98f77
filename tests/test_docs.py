"""Runs every example in the README and the manual, and checks that they and the source point at each other."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tailbound as tb

ROOT = Path(__file__).parent.parent
FENCE = re.compile(r"^```(python|pycon|bash)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = {
    str(page.relative_to(ROOT)): blocks
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if (blocks := FENCE.findall(page.read_text(encoding="utf-8")))
}


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run_in_an_empty_folder(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {"__name__": "example"}
    for language, code in PAGES[page]:
        if language == "python":
            exec(compile(code, page, "exec"), names)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(code, names, page, page, 0)
            assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example, clear_globs=False).failed == 0
            names.update(example.globs)
        else:
            done = subprocess.run(["bash", "-e", "-c", code], capture_output=True, text=True, stdin=subprocess.DEVNULL)
            assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"


def test_every_proof_is_named_by_the_source_and_exists():
    source = "".join(file.read_text(encoding="utf-8") for file in ROOT.glob("src/**/*.py"))
    assert set(re.findall(r"docs/proofs/([\w-]+\.md)", source)) == {page.name for page in ROOT.glob("docs/proofs/*.md")}


def test_every_public_name_is_documented():
    listed = re.findall(r"^::: tailbound\.(\w+)$", (ROOT / "docs/api.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert set(listed) == set(tb.__all__)


@pytest.mark.parametrize("name", tb.__all__)
def test_a_public_name_has_its_parameters_result_errors_and_an_example(name):
    public = getattr(tb, name)
    text = inspect.getdoc(public)
    sections = set(re.findall(r"^(\w+)\n-+$", text, re.MULTILINE))
    assert "Examples" in sections
    if inspect.isfunction(public):
        assert {"Parameters", "Raises"} <= sections
        assert "Returns" in sections or inspect.signature(public).return_annotation is None
        assert [each for each in inspect.signature(public).parameters if not re.search(rf"\b{each}\b", text)] == []
