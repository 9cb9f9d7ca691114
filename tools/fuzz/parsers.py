"""`./dev fuzz parsers`: libFuzzer, under ASan and UBSan, on each parser that is written here."""

import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import packages
from build import build_variant
from project import short_name

HERE = Path(__file__).parent
TARGETS = ("source", "format", "regex", "json", "struct", "trace")
OPTIONS = ("-DCMAKE_CXX_COMPILER=clang++-19", "-DVJIT_SANITIZE=ON", "-DVJIT_LIBFUZZER=ON")


def report(text: str) -> None:
    """Prints in one piece, since targets run side by side."""
    print(text + "\n", end="", flush=True)


def prepare_corpus(target: str, corpus: Path) -> Path:
    """Splits corpus/TARGET.txt into a dictionary, which it returns, and seeds. What earlier runs found is kept."""
    words, *seeds = (HERE / "corpus" / f"{target}.txt").read_text().removesuffix("\n").split("\n----\n")
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed_{number}").write_text(seed)
    dictionary = corpus.with_suffix(".dictionary")
    dictionary.write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n'
                                  for word in words.split()))
    return dictionary


def run_target(directory: Path, target: str, seconds: int, findings: Path) -> bool:
    corpus = directory / "corpus" / target
    dictionary = prepare_corpus(target, corpus)
    findings.mkdir(parents=True, exist_ok=True)
    # Leaks are looked for only at exit: until the VM is destroyed, what its heap points to would look lost.
    replay = [short_name(directory / "vjit_fuzz_parsers"), f"--script={short_name(HERE / 'native' / 'parsers.vp')}",
              f"--target={target}", "-detect_leaks=0"]
    command = [*replay, f"-dict={dictionary}", f"-max_total_time={seconds}", "-max_len=2048", "-timeout=30",
               f"-artifact_prefix={findings}/{target}-", str(corpus)]
    report(f"{target}: running for {seconds} s")
    done = subprocess.run(command, cwd=directory.parent, stdin=subprocess.DEVNULL, capture_output=True,
                          errors="replace", env={"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ})
    progress = list(re.finditer(r"^#(\d+)\t\w+ +cov: (\d+).*\n", done.stderr, re.MULTILINE))
    if done.returncode == 0:
        report(f"{target}: {progress[-1][1]} inputs, {progress[-1][2]} edges, no fault")
        return True
    details = done.stderr[progress[-1].end() if progress else 0:]
    saved = re.search(r"Test unit written to (.*)", details)
    replay.append(short_name(Path(saved[1])) if saved else short_name(corpus))
    report(f"{details}\n{target}: FAULT. Replay it with {shlex.join(replay)}")
    return False


def fuzz_parsers(targets: list[str], seconds: int, jobs: int, findings: Path) -> bool:
    packages.require(packages.LIBFUZZER)
    directory = build_variant("libfuzzer", OPTIONS, "vjit_fuzz_parsers")
    with ThreadPoolExecutor(jobs) as pool:
        return all(list(pool.map(lambda target: run_target(directory, target, seconds, findings), targets)))
