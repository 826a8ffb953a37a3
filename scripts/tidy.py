#!/usr/bin/env python3
"""Runs clang-tidy on the given sources. Usage: tidy.py BUILD_FOLDER SOURCE...

Most of clang-tidy's time goes into library headers, so the sources of a target are joined and checked as one.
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
# Formatted code starts what it defines in a namespace at the margin.
DEFINITION = re.compile(r"^(?:(?:class|struct|enum class|#define) (\w+)|\w[^(=\n]* (\w+)(?:\(| =|\{))", re.MULTILINE)
USING_DECLARATION = re.compile(r"^ *using [\w:]*::(\w+);", re.MULTILINE)
UNITY_MEMBER = re.compile(r'^#include "(.*)"', re.MULTILINE)

Flags = tuple[str, ...]


@dataclass
class Batch:
    flags: Flags
    sources: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


def sources_by_target(build: Path) -> dict[tuple[str, Flags], set[Path]]:
    groups: dict[tuple[str, Flags], set[Path]] = defaultdict(set)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        output = words.index("-o")
        target = words[output + 1].partition(".dir/")[0]
        source = Path(entry["file"])
        members = UNITY_MEMBER.findall(source.read_text()) if source.parent.name == "Unity" else [entry["file"]]
        groups[target, tuple(words[1:output])].update(Path(member).resolve() for member in members)
    return groups


def must_be_alone(text: str) -> bool:
    """An open namespace would reach later sources, and they could make an unused declaration seem used."""
    declared = USING_DECLARATION.findall(text)
    return "\nusing namespace" in text or any(not re.search(rf"(?<!:)\b{name}\b", text) for name in declared)


def make_batches(flags: Flags, sources: set[Path]) -> list[Batch]:
    """Keeps apart sources that define the same name."""
    batches: list[Batch] = []
    alone: list[Batch] = []
    for source in sorted(sources):
        text = source.read_text()
        if must_be_alone(text):
            alone.append(Batch(flags, [source]))
            continue
        names = {kind or other for kind, other in DEFINITION.findall(text)}
        batch = next((each for each in batches if each.names.isdisjoint(names)), None)
        if batch is None:
            batches.append(batch := Batch(flags))
        batch.sources.append(source)
        batch.names |= names
    return batches + alone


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
    groups = {key: sources & wanted for key, sources in sources_by_target(build).items()}
    batches = [batch for (_, flags), sources in groups.items() for batch in make_batches(flags, sources)]
    batches.sort(key=lambda batch: -len(batch.sources))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [pool.submit(check_batch, batch) for batch in batches]
        jobs += [pool.submit(check_unbuilt, source, build) for source in wanted.difference(*groups.values())]
        report = "".join(job.result() for job in jobs)
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main())
