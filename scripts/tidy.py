#!/usr/bin/env python3
"""Runs clang-tidy on the given sources. Usage: tidy.py BUILD_FOLDER SOURCE...

Most of clang-tidy's time goes into library headers, so the sources of a folder are joined and checked as one.
A batch that does not compile, as where two sources clash, is checked again in halves.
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

ROOT = Path(__file__).resolve().parent.parent
CONFIG = ROOT / ".clang-tidy"
# Its own stable_sort calls a deprecated function. The compiler warns of our uses.
LIBSTDCXX_12 = "--extra-arg=-Wno-deprecated-declarations"
# Formatted code starts what it defines in a namespace at the margin.
DEFINITION = re.compile(r"^(?:(?:class|struct|enum class|#define) (\w+)|\w[^(=\n]* (\w+)(?:\(| =|\{))", re.MULTILINE)
USING_NAMESPACE = re.compile(r"^using namespace ([\w:]+);", re.MULTILINE)
USING_DECLARATION = re.compile(r"^ *using [\w:]*::(\w+);", re.MULTILINE)
UNITY_MEMBER = re.compile(r'^#include "(.*)"', re.MULTILINE)

Flags = tuple[str, ...]


@dataclass
class Batch:
    flags: Flags
    sources: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    opened: list[str] = field(default_factory=list)


def sources_by_folder(build: Path) -> list[tuple[Flags, set[Path]]]:
    """Tests stay apart from the rest, and HIP from CUDA. Each group gets the flags of all its targets."""
    flags: dict[tuple[object, ...], dict[str, None]] = defaultdict(dict)
    sources: dict[tuple[object, ...], set[Path]] = defaultdict(set)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        own = words[1 : words.index("-o")]
        source = Path(entry["file"])
        for member in UNITY_MEMBER.findall(source.read_text()) if source.parent.name == "Unity" else [entry["file"]]:
            path = Path(member).resolve()
            folders = Path(os.path.relpath(path, ROOT)).parts
            key = (folders[0], "tests" in folders, path.suffix, "-DTUTTI_HAS_HIP" in own)
            flags[key].update(dict.fromkeys(own))
            sources[key].add(path)
    # Joined sources shadow each other's names, and the compiler has warned of real cases.
    return [((*flags[key], "-Wno-shadow"), sources[key]) for key in sources]


def must_be_alone(text: str) -> bool:
    """Other sources could declare its C functions differently, or make an unused declaration seem used."""
    declared = USING_DECLARATION.findall(text)
    return 'extern "C"' in text or any(not re.search(rf"(?<!:)\b{name}\b", text) for name in declared)


def make_batches(flags: Flags, sources: set[Path]) -> list[Batch]:
    """Keeps apart sources that define the same name. An open namespace reaches later sources, so those come last."""
    batches: list[Batch] = []
    alone: list[Batch] = []
    texts = {source: source.read_text() for source in sources}
    for opened, source in sorted((USING_NAMESPACE.findall(text), source) for source, text in texts.items()):
        if must_be_alone(texts[source]):
            alone.append(Batch(flags, [source]))
            continue
        names = {kind or other for kind, other in DEFINITION.findall(texts[source])}
        batch = next((each for each in batches if each.names.isdisjoint(names) and each.opened in ([], opened)), None)
        if batch is None:
            batches.append(batch := Batch(flags))
        batch.sources.append(source)
        batch.names |= names
        batch.opened = opened
    return batches + alone


def findings(source: Path, *arguments: str) -> str:
    command = ["clang-tidy-22", "--quiet", f"--config-file={CONFIG}", LIBSTDCXX_12, str(source), *arguments]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    return f"{run.stdout}clang-tidy refuses {source}\n" if run.returncode != 0 else ""


def check_batch(batch: Batch) -> str:
    if len(batch.sources) == 1:
        return findings(batch.sources[0], "--", *batch.flags)
    with tempfile.NamedTemporaryFile("w", suffix=batch.sources[0].suffix) as joined:
        joined.writelines(source.read_text() for source in batch.sources)
        joined.flush()
        found = findings(Path(joined.name), "--", *batch.flags)
    if "[clang-diagnostic-" not in found:
        places = [f"{path}:{line + 1}" for path in batch.sources for line in range(path.read_text().count("\n"))]
        return re.sub(rf"{re.escape(joined.name)}:(\d+)", lambda match: places[int(match[1]) - 1], found)
    cause = next(line for line in found.splitlines() if "[clang-diagnostic-" in line)
    print(f"Checking {batch.sources[0]} and {len(batch.sources) - 1} more in halves: {cause}", flush=True)
    middle = len(batch.sources) // 2
    return "".join(check_batch(Batch(batch.flags, half)) for half in (batch.sources[:middle], batch.sources[middle:]))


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
    groups = [(flags, sources & wanted) for flags, sources in sources_by_folder(build)]
    batches = [batch for flags, sources in groups for batch in make_batches(flags, sources)]
    batches.sort(key=lambda batch: -len(batch.sources))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [pool.submit(check_batch, batch) for batch in batches]
        unbuilt = wanted.difference(*(sources for _, sources in groups))
        jobs += [pool.submit(check_unbuilt, source, build) for source in unbuilt]
        report = "".join(job.result() for job in jobs)
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main())
