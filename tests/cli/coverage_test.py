"""Keeps the tables of docs/language.md true, by comparing the names that vjit has with those that CPython has."""

import json
import re
from fnmatch import fnmatchcase
from pathlib import Path

from command import CPYTHON, VJIT, CommandTest

ROOT = Path(__file__).parents[2]

# Reads subjects, and prints the names of each. Those of a module are its public ones and its classes' public methods.
LIST_NAMES = """
import builtins, importlib, json, sys, types

def public(names):
    return [name for name in names if not name.startswith("_")]

def module_names(module):
    for name in public(getattr(module, "__all__", dir(module))):
        value = getattr(module, name)
        if isinstance(value, types.ModuleType) and not value.__name__.endswith("path"):
            continue  # Merely imported by it.
        yield name
        if isinstance(value, type) and module not in (builtins, types):
            yield from (f"{name}.{each}" for each in public(dir(value)) if callable(getattr(value, each, None)))

request = json.load(sys.stdin)
print(json.dumps({**{name: dir(eval(name)) for name in request["types"]},
                  **{name: list(module_names(importlib.import_module(name))) for name in request["modules"]}}))
"""

# Reads names by subject, and prints those that exist. A class that is absent stands for its methods.
FIND_NAMES = """
import importlib, json, sys, types

def exists(owner, name):
    first, _, rest = name.partition(".")
    if rest:
        return exists(getattr(owner, first), rest) if exists(owner, first) else None
    if isinstance(owner, type):
        return name in dir(owner)
    return hasattr(owner, name) and type(getattr(owner, name)).__module__ != "_unsupported"  # not a mere stand-in

request = json.load(sys.stdin)
owners = {**{name: eval(name) for name in request["types"]},
          **{name: importlib.import_module(name) for name in request["modules"]}}
print(json.dumps({subject: {name: exists(owners[subject], name) for name in names}
                  for subject, names in request["names"].items()}))
"""


def read_table(heading):
    """The table under a heading, as the names in each row's second cell for each name in its first."""
    section = (ROOT / "docs/language.md").read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    rows = [[re.findall("`(.+?)`", cell) for cell in line.split("|")[1:3]]
            for line in section.splitlines() if line.startswith("| `")]
    return {subject: names for subjects, names in rows for subject in subjects}


class CoverageTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.types = read_table("Built-in types")
        self.whole_modules = read_table("Modules")
        self.partial_modules = read_table("Modules offered in part")
        self.modules = self.whole_modules | self.partial_modules

    def ask(self, command, **request):
        done = self.run_command(*command, input=json.dumps(request))
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def compare(self, table, **subjects):
        """For each subject: its listed names, then the names that vjit has and lacks, of CPython's and those listed."""
        request = {"types": [], "modules": [], **subjects}
        # Without `site`, nothing that is installed can add a name.
        names = self.ask([CPYTHON, "-I", "-S", "-c", LIST_NAMES], **request)
        for subject, listed in table.items():
            names[subject] += [name for name in listed if "*" not in name]
        found = self.ask([VJIT, "-c", FIND_NAMES], names=names, **request)
        for subject, listed in table.items():
            yield subject, listed, *({name for name in found[subject] if found[subject][name] is answer}
                                     for answer in (True, False))

    def assert_lists_what_is_missing(self, table, **subjects):
        for subject, listed, present, absent in self.compare(table, **subjects):
            with self.subTest(subject):
                covered = {name for name in present | absent if any(fnmatchcase(name, each) for each in listed)}
                self.assertEqual(sorted(absent - covered), [], "vjit lacks these, and the manual does not say so")
                self.assertEqual(sorted(present & covered), [], "vjit has these, but the manual lists them as missing")

    def test_built_in_types(self):
        # What `object` lacks, every type does.
        table = {name: listed + self.types["object"] for name, listed in self.types.items()}
        self.assert_lists_what_is_missing(table, types=list(table))

    def test_modules(self):
        self.assert_lists_what_is_missing(self.whole_modules, modules=list(self.whole_modules))

    def test_modules_offered_in_part(self):
        for subject, listed, present, absent in self.compare(self.partial_modules, modules=list(self.partial_modules)):
            with self.subTest(subject):
                self.assertEqual(sorted(name for name in present if "." not in name), sorted(listed))

    def test_every_class_in_builtins_is_listed(self):
        source = ("import builtins, json; print(json.dumps([name for name, value in vars(builtins).items() "
                  "if isinstance(value, type) and name[0] != '_' and not issubclass(value, BaseException)]))")
        self.assertEqual([name for name in self.ask([CPYTHON, "-I", "-S", "-c", source]) if name not in self.types], [])

    def test_every_module_is_listed(self):
        folder = ROOT / "runtime/modules"
        names = {path.stem for path in folder.glob("*.vp")}
        names.update(path.parent.name for path in folder.glob("*/__init__.vp"))
        for path in folder.rglob("*_module.cpp"):
            names.update(re.findall(r'ModuleSpec \w+\{\s*\.name = "(\w+)"', path.read_text()))
        listed = {name.partition(".")[0] for name in self.modules}
        unlike_cpython = {"vjit", "posix"}  # described in the text
        self.assertEqual({name for name in names if not re.match("_[a-z]", name)} - unlike_cpython,
                         listed - {"builtins", "sys"})
