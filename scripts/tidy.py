#!/usr/bin/env python3
"""Runs clang-tidy on the given sources. Usage: tidy.py BUILD_FOLDER SOURCE...

Most of clang-tidy's time goes into library headers, so sources with the same flags are joined and checked as one.
A batch that fails is checked again file by file, and only that verdict counts.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

CONFIG = Path(__file__).resolve().parent.parent / ".clang-tidy"
MAX_BATCH = 20
# Formatted code starts what it defines in a namespace at the margin.
DEFINITION = re.compile(r"^(?:(?:class|struct|enum class|#define) (\w+)|\w[^(=\n]* (\w+)(?:\(| =|\{))", re.MULTILINE)
USING_DECLARATION = re.compile(r"^ *using \w*::", re.MULTILINE)
UNITY_MEMBER = re.compile(r'^#include "(.*)"', re.MULTILINE)

Flags = tuple[str, ...]


@dataclass
class Batch:
    flags: Flags
    sources: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    closed: bool = False


def sources_by_flags(build: Path) -> dict[Flags, list[Path]]:
    groups: dict[Flags, list[Path]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        source = Path(entry["file"])
        members = UNITY_MEMBER.findall(source.read_text()) if source.parent.name == "Unity" else [entry["file"]]
        groups[tuple(words[1 : words.index("-o")])] += [Path(member).resolve() for member in members]
    return groups


def make_batches(flags: Flags, sources: list[Path]) -> list[Batch]:
    """Keeps apart sources that define the same name, and neighbours together."""
    batches: list[Batch] = []
    for source in sorted(sources, key=lambda path: (path.parent, path.name)):
        text = source.read_text()
        names = {kind or other for kind, other in DEFINITION.findall(text)}
        batch = next((each for each in batches if not each.closed and each.names.isdisjoint(names)), None)
        if batch is None:
            batches.append(batch := Batch(flags))
        batch.sources.append(source)
        batch.names |= names
        # A later source could make an unused declaration seem used.
        batch.closed = len(batch.sources) == MAX_BATCH or USING_DECLARATION.search(text) is not None
    return batches


def findings(source: Path, *arguments: str) -> str:
    command = ["clang-tidy", "--quiet", f"--config-file={CONFIG}", str(source), *arguments]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    return f"{run.stdout}clang-tidy refuses {source}\n" if run.returncode != 0 else ""


def check_batch(batch: Batch) -> str:
    if len(batch.sources) > 1:
        with tempfile.NamedTemporaryFile("w", suffix=batch.sources[0].suffix) as joined:
            joined.writelines(source.read_text() for source in batch.sources)
            joined.flush()
            if not findings(Path(joined.name), "--", *batch.flags):
                return ""
        print(f"Checking {batch.sources[0]} and {len(batch.sources) - 1} more one by one", flush=True)
    return "".join(findings(source, "--", *batch.flags) for source in batch.sources)


def check_unbuilt(source: Path, build: Path) -> str:
    """A source that this configuration leaves out borrows a neighbour's flags, and may lack its library."""
    found = findings(source, "-p", str(build))
    if "file not found [clang-diagnostic-error]" not in found:
        return found
    print(f"Skipped {source}, whose headers are not installed", flush=True)
    return ""


def main() -> int:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    build = Path(sys.argv[1])
    wanted = {Path(name).resolve() for name in sys.argv[2:]}
    groups = {flags: wanted.intersection(sources) for flags, sources in sources_by_flags(build).items()}
    batches = [batch for flags, sources in groups.items() for batch in make_batches(flags, list(sources))]
    batches.sort(key=lambda batch: -len(batch.sources))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [pool.submit(check_batch, batch) for batch in batches]
        jobs += [pool.submit(check_unbuilt, source, build) for source in wanted.difference(*groups.values())]
        report = "".join(job.result() for job in jobs)
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main())
