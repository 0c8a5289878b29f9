"""The folders depend one way, in the order of the table in docs/architecture.md."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = re.findall(r"^\| `(\S+/)` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
KERNEL_SETS = ["portable", "scalar", "dsp", "helium"]
TOPS = ("include", "runtime", "boards", "src")
SOURCES = [
    path
    for top in TOPS
    for path in (ROOT / top).rglob("*")
    if path.suffix in (".c", ".h", ".S", ".inc")
]


def rank(path):
    """The folder's row, and then the kernel set; what the sets share comes before them all."""
    name = path.relative_to(ROOT).as_posix()
    rows = [row for row, folder in enumerate(FOLDERS) if name.startswith(folder)]
    assert rows, f"docs/architecture.md has no row for {name}"
    return rows[0], KERNEL_SETS.index(path.parent.name) if path.parent.name in KERNEL_SETS else -1


def included(path):
    for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
        places = [folder / name for folder in (path.parent, *(ROOT / top for top in TOPS))]
        yield from [place.resolve() for place in places if place.exists()][:1]


def test_a_file_includes_nothing_from_a_later_folder():
    pairs = [(source, header) for source in SOURCES for header in included(source)]
    assert len(pairs) > len(SOURCES)
    backwards = [
        f"{source.relative_to(ROOT)} includes {header.relative_to(ROOT)}"
        for source, header in pairs
        if rank(header) > rank(source)
    ]
    assert not backwards
