"""Runs the commands that a page shows. Usage: docs_test.py BUILD_FOLDER PAGE, where `help` stands for every --help.

A block that opens with "```sh elsewhere" needs GPUs, a launcher, root or minutes. Of its commands, as of those in
tables and sentences, only the options are checked.
"""

import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
MAY_FIND_SOMETHING = re.compile(r"tutti (diff|doctor|check|calibrate host)\b")  # This host may be too noisy to fit.
BUILDS_OR_TESTS = re.compile(r"scripts/(build|test)\b")
MATRIX = "\tGPU0\tGPU1\tNIC0\nGPU0\t X \tNV18\tPXB\nGPU1\tNV18\t X \tPXB\nNIC0\tPXB\tPXB\t X \n"
HUNG_JOB = (
    '{"format":"tutti-flight-record","schema":1,"communicator":"00000000000000ab","ranks":2,'
    '"rank":0,"state":"waiting","collectives":4,"waiting":{"call":3,"seconds":30}}'
)


def tutti(*arguments):
    return subprocess.run([BUILD / "bin/tutti", *arguments], check=True, capture_output=True, text=True).stdout


@functools.cache
def help_of(*command):
    return tutti(*command, "--help")


def commands_under(*command):
    return re.findall(r"^  ([a-z]+) ", help_of(*command).partition("Subcommands:")[2].partition("\n\n")[0], re.M)


def check_options(text):
    for line in re.findall(r"(?:^|[ `/(])tutti ([a-z][^`\n|&>#)]*)", text, re.M):
        command = []
        for word in line.split():
            if word not in commands_under(*command):
                break
            command.append(word)
        for option in re.findall(r"(?<= )--?[a-z][a-z0-9-]*", line) if command else []:
            assert re.search(rf"(?<![a-z-]){option}(?![a-z0-9-])", help_of(*command)), f"no {option} in: tutti {line}"


def check_help(*command):
    assert re.search("Examples?: ", help_of(*command)), f"tutti {' '.join(command)} --help has no example"
    check_options(help_of(*command))
    for inner in commands_under(*command):
        check_help(*command, inner)


@functools.cache
def times_of(collective):
    return tutti("sim", "hgx-h100", "-b", "1K", "-e", "1G", "-f", "8", "--collective", collective, "--format", "csv")


def furnish(folder, commands):
    """Makes the checkout, and those of a user's own files that the commands name."""
    (folder / "scripts").mkdir()
    (folder / "build").mkdir()
    for name, target in {
        "scripts/tutti": BUILD / "bin/tutti",
        "build/bin": BUILD / "bin",
        "build/lib": BUILD / "lib",
        "examples": ROOT / "examples",
        "runtime": ROOT / "runtime",
    }.items():
        (folder / name).symlink_to(target)
    shutil.copy(ROOT / "examples/my-cluster.yaml", folder)
    for name in set(re.findall(r"[\w*-]+(?:\.txt|\.csv|/)(?= |$)", commands, re.M)):
        path = folder / name.replace("*", "1") / ("run.txt" if name.endswith("/") else "")
        path.parent.mkdir(exist_ok=True)
        if name.startswith("node"):
            path.write_text(MATRIX)
        else:
            path.write_text(HUNG_JOB if "logs" in name else times_of("all_to_all" if "toall" in name else "all_reduce"))


def check_page(text):
    check_options(text)
    commands = "".join(re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S)).replace("\\\n", "")
    with tempfile.TemporaryDirectory() as scratch:
        furnish(Path(scratch), commands)
        environment = {**os.environ, "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}", "PWD": scratch}
        for line in commands.splitlines():
            if BUILDS_OR_TESTS.match(line):
                continue
            run = subprocess.run(["bash", "-c", line], cwd=scratch, env=environment, stdout=subprocess.DEVNULL)
            assert run.returncode <= bool(MAY_FIND_SOMETHING.search(line)) and run.returncode >= 0, line


def check_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], link


if sys.argv[2] == "help":
    check_help()
else:
    check_links(ROOT / sys.argv[2])
    check_page((ROOT / sys.argv[2]).read_text())
