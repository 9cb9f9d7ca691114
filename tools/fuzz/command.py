"""The command line of `./dev fuzz`. Each subcommand has a function that adds its parser and names its action."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import packages
from build import build, build_vjit
from fuzz.calls import compare_calls
from fuzz.coverage import measure_coverage
from fuzz.engines import modes_for
from fuzz.generator import generate
from fuzz.parsers import TARGETS, fuzz_parsers
from fuzz.programs import Campaign
from fuzz.soak import soak
from project import CORES, ROOT, Failure, positive

Subcommands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

FINDINGS = ROOT / "build" / "findings"


def seed_range(text: str) -> range:
    first, dash, last = text.partition("-")
    last = last if dash else first
    if not (first.isdecimal() and last.isdecimal() and int(first) <= int(last)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a seed or a range of them, such as 1-500")
    return range(int(first), int(last) + 1)


def add_vjit_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--vjit", type=Path, metavar="PATH", help="test this binary and build nothing")


def chosen_vjit(options: argparse.Namespace) -> Path:
    vjit: Path = options.vjit.resolve() if options.vjit else build_vjit()
    if not (vjit.is_file() and os.access(vjit, os.X_OK)):
        raise Failure(f"{vjit} is not an executable file")
    return vjit


def add_jobs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=positive, default=CORES, metavar="N", help="(default: one for each core)")


def add_campaign_options(parser: argparse.ArgumentParser, seeds: str) -> None:
    parser.add_argument("--seeds", type=seed_range, default=seeds, metavar="A-B", help=f"(default: {seeds})")
    add_jobs_option(parser)


def add_comparison(parser: argparse.ArgumentParser, choose: Callable[[argparse.Namespace], Path],
                   with_host: bool) -> None:
    def action(options: argparse.Namespace) -> bool:
        campaign = Campaign(choose(options), options.findings, with_host, options.reduce, options.faults)
        return campaign.run(options.seeds, options.jobs)

    add_campaign_options(parser, "1-2000")
    parser.add_argument("--faults", type=positive, default=10, metavar="N", help="stop after about N (default: 10)")
    parser.add_argument("--reduce", type=float, default=60, metavar="SECONDS", help="for each fault (default: 60)")
    parser.add_argument("--findings", type=Path, default=FINDINGS, metavar="FOLDER", help="(default: build/findings)")
    parser.set_defaults(action=action)


def add_programs(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("programs", help="compare CPython, the interpreter and the JIT on random programs")
    add_vjit_option(parser)
    add_comparison(parser, chosen_vjit, with_host=False)


def add_host(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("host", help="the same for programs that use a host's functions, fields and arrays")
    add_comparison(parser, lambda _: build("vjit_fuzz_host") / "vjit_fuzz_host", with_host=True)


def add_soak(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("soak", help="check that memory and code stay flat as code comes and goes")
    parser.add_argument("--seconds", type=positive, default=300, metavar="N", help="(default: 300)")
    parser.set_defaults(action=lambda options: soak(options.seconds))


def add_parsers(subcommands: Subcommands) -> None:
    def action(options: argparse.Namespace) -> bool:
        if not set(options.targets) <= set(TARGETS):
            raise Failure(f"choose from {', '.join(TARGETS)}")
        return fuzz_parsers(options.targets or list(TARGETS), options.seconds, options.jobs, FINDINGS)

    parser = subcommands.add_parser("parsers", help="run libFuzzer on the parsers, under ASan and UBSan")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"any of {', '.join(TARGETS)} (default: all)")
    parser.add_argument("--seconds", type=positive, default=60, metavar="N", help="for each target (default: 60)")
    add_jobs_option(parser)
    parser.set_defaults(action=action)


def add_coverage(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("coverage", help="list the lines of jit/ that the random programs miss")
    add_campaign_options(parser, "1-1000")
    parser.set_defaults(action=lambda options: measure_coverage(options.seeds, options.jobs))


def add_calls(subcommands: Subcommands) -> None:
    def action(options: argparse.Namespace) -> bool:
        return compare_calls(chosen_vjit(options), options.seeds, options.jobs, options.examples, options.all_messages)

    parser = subcommands.add_parser("calls", help="compare CPython and vjit on calls with odd arguments, 5000 a seed")
    add_vjit_option(parser)
    add_campaign_options(parser, "1-100")
    parser.add_argument("--examples", type=positive, default=2, metavar="N", help="for each form of call (default: 2)")
    parser.add_argument("--all-messages", action="store_true", help="compare the wording of uncommon errors too")
    parser.set_defaults(action=action)


def add_show(subcommands: Subcommands) -> None:
    def action(options: argparse.Namespace) -> bool:
        print(generate(options.seed, options.host), end="")
        for mode in modes_for(options.seed, options.host):
            print("#", *mode)
        return True

    parser = subcommands.add_parser("show", help="print the program that a seed gives, and its flags")
    parser.add_argument("seed", type=int)
    parser.add_argument("--host", action="store_true", help="as `./dev fuzz host` has it")
    parser.set_defaults(action=action)


def add_subcommands(parser: argparse.ArgumentParser) -> None:
    subcommands = parser.add_subparsers(metavar="FUZZER")
    for add in add_programs, add_host, add_calls, add_soak, add_parsers, add_coverage, add_show:
        add(subcommands)
    parser.set_defaults(action=run_slice)


# What plain `./dev fuzz` runs, as CI does. The seeds are fixed, so a failure is always the change's.
SLICE = (
    "programs --seeds 1-3000",
    "host --seeds 1-600",
    "calls --seeds 1-20",
)


def run_slice(_: argparse.Namespace) -> bool:
    parser = argparse.ArgumentParser()
    add_subcommands(parser)
    results = []
    for command in SLICE:
        print(f"== ./dev fuzz {command}", flush=True)
        results.append(fuzz(parser.parse_args(command.split())))
    return all(results)


def fuzz(options: argparse.Namespace) -> bool:
    packages.require(packages.ORACLE)
    return bool(options.action(options))
