"""The command line of ./dev."""

import argparse
import os
import signal
import sys
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import NoReturn

import bench
import engines
import lint
import packages
from build import build_vjit
from chart import draw_chart
from embedding import compare_embedding
from fuzz.command import add_subcommands, fuzz
from project import Failure, positive
from report import print_results
from results import Results
from scripts import write_expected_output
from startup import compare_startup
from targets import print_targets
from testing import test, test_threads


def engine_names(text: str) -> list[str]:
    names = text.split(",")
    if not set(names) <= set(engines.NAMES):
        raise argparse.ArgumentTypeError(f"choose from {','.join(engines.NAMES)}")
    return names


def scales(text: str) -> list[Fraction]:
    with suppress(ValueError, ZeroDivisionError):
        factors = [Fraction(part) for part in text.split(",")]
        if min(factors) > 0:
            return factors
    raise argparse.ArgumentTypeError(f"{text!r} is not a list of positive factors, such as 1/20,1,10")


def executable(text: str) -> Path:
    path = Path(text).resolve()
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise argparse.ArgumentTypeError(f"{path} is not an executable file")
    return path


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev", description="Build, run, test, check and measure vjit. "
                                     "Missing Debian packages are installed. The manual is docs/development.md.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands.add_parser("build", help="build build/vjit")
    commands.add_parser("run", help="build, then pass all the arguments to vjit: [flags] FILE [args]")

    command = commands.add_parser("test", help="build and run the tests")
    command.add_argument("filter", nargs="?", default="", help="run only the tests with this text in their path")
    command.add_argument("--sanitize", action="store_true", help="under ASan and UBSan, in build-sanitize/")
    command.add_argument("--threads", action="store_true", help="the tests of threads under TSan, in build-threads/")

    command = commands.add_parser("expect", help="write each script's .out file with CPython")
    command.add_argument("scripts", nargs="+", type=Path, metavar="FILE")

    command = commands.add_parser("lint", help="run the static checks")
    command.add_argument("checks", nargs="*", metavar="CHECK", help=f"any of {', '.join(lint.CHECKS)} (default: all)")
    commands.add_parser("format", help="reformat the C++ files")

    add_subcommands(commands.add_parser("fuzz", help="run a fuzzer, or with none the slice that CI runs"))

    command = commands.add_parser("bench", help="compare vjit with its peers, or with another build")
    command.add_argument("names", nargs="*", metavar="NAME", help="suites or programs in bench/, or all (default: core)")
    command.add_argument("--runs", type=positive, metavar="N", help="run each N times (default: 3; --startup: 300)")
    command.add_argument("--scale", type=scales, default=[Fraction(1)], metavar="FACTORS",
                         help="multiples of each program's usual size, such as 1/20,1,10")
    command.add_argument("--vjit", type=executable, metavar="PATH", help="measure this binary and build nothing")
    command.add_argument("--save", type=Path, metavar="FILE", help="also write the results as JSON, for ./dev report")
    choice = command.add_mutually_exclusive_group()
    choice.add_argument("--only", type=engine_names, default=engines.NAMES, metavar="ENGINES",
                        help=f"some of {','.join(engines.NAMES)}")
    choice.add_argument("--against", type=executable, metavar="PATH", help="compare with this other build of vjit")
    choice.add_argument("--passes", action="store_true", help="show the slowdown without each optimizer pass")
    choice.add_argument("--startup", action="store_true", help="compare a one-line script with luajit")
    choice.add_argument("--embedding", action="store_true", help="compare crossings and fresh VMs with the peers")

    command = commands.add_parser("report", help="print the tables and targets from saved benchmark results")
    command.add_argument("files", nargs="+", type=Path, metavar="FILE", help="where two overlap, the later one counts")
    command.add_argument("--chart", type=Path, metavar="SVG", help="also draw the speed-ups over CPython")
    return parser


def run_vjit(arguments: list[str]) -> NoReturn:
    vjit = build_vjit()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on.
    os.execv(vjit, [str(vjit), *arguments])


def run_benchmarks(options: argparse.Namespace) -> bool:
    if options.embedding:
        compare_embedding(options.runs or 3)
        return True
    programs = bench.select_programs(options.names)
    packages.require(packages.MEASURE)
    vjit = options.vjit or build_vjit()
    if options.startup:
        compare_startup(vjit, options.runs or 300)
        return True
    if options.against:
        chosen = engines.two_builds(vjit, options.against)
    elif options.passes:
        chosen = engines.without_each_pass(vjit)
    else:
        chosen = engines.select(vjit, options.only)
    results = bench.run(chosen, programs, options.scale, options.runs or 3, options.save)
    print_results(results)
    return results.all_worked()


def report(files: list[Path], chart: Path | None) -> None:
    results = Results.load(files)
    print_results(results)
    print_targets(results)
    if chart:
        chart.write_text(draw_chart(results))


def run_command(arguments: list[str]) -> bool:
    if arguments[:1] == ["run"]:  # Before parsing, because the flags that follow belong to vjit.
        run_vjit(arguments[1:])
    options = make_parser().parse_args(arguments or ["--help"])
    match options.command:
        case "build":
            build_vjit()
        case "test":
            return test_threads() if options.threads else test(options.filter, options.sanitize)
        case "expect":
            packages.require(packages.ORACLE)
            for script in options.scripts:
                write_expected_output(script)
        case "lint":
            return lint.lint(options.checks)
        case "format":
            return lint.format_sources()
        case "fuzz":
            return fuzz(options)
        case "bench":
            return run_benchmarks(options)
        case "report":
            report(options.files, options.chart)
    return True


if __name__ == "__main__":
    try:
        sys.exit(0 if run_command(sys.argv[1:]) else 1)
    except (Failure, OSError) as failure:
        sys.exit(f"dev: {failure}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
