"""Where modules are found, and what goes wrong."""

from pathlib import Path

from command import CPYTHON, CommandTest

SHOW = "print(__name__, __package__, __file__, globals().get('__path__'))\n"


class ImportTest(CommandTest):
    def check(self, source, status=0):
        self.assert_like_cpython(self.write("main.py", source), status=status)

    def check_errors(self, *statements):
        self.check(f"""\
            for statement in {statements!r}:
                try:
                    exec(statement)
                except (ImportError, AttributeError, TypeError, ValueError) as error:
                    print(repr(error), getattr(error, "name", None), getattr(error, "path", None))
                else:
                    raise SystemExit(statement)
            """)

    def write_package(self):
        self.write("shop/__init__.py", SHOW + "__all__ = ['cart', 'NAME']\nNAME = 'shop'\n")
        self.write("shop/cart.py", SHOW + "from .stock import shelf\nfrom . import NAME\n")
        self.write("shop/stock/__init__.py", SHOW)
        self.write("shop/stock/shelf.py", SHOW + "from .. import cart\nSIZE = 3\n_hidden = 4\n")

    def test_a_finder_can_pass_on_to_the_others(self):
        for loader in ["spec.loader", "importlib.util.LazyLoader(spec.loader)"]:
            self.check(f"""\
                import importlib.util, sys
                class Passing:
                    def find_spec(self, name, path, target=None):
                        for finder in sys.meta_path[1:]:
                            if spec := finder.find_spec(name, path):
                                spec.loader = {loader}
                                return spec
                sys.meta_path.insert(0, Passing())
                import colorsys
                print(colorsys.rgb_to_hsv(1, 0, 0))
                """)

    def test_a_module_knows_its_spec(self):
        self.write_package()
        self.check("""\
            import importlib.machinery, importlib.util, shop.cart
            for module in shop, shop.cart:
                spec = module.__spec__
                print(spec.name, spec.parent, spec.origin, spec.has_location, spec.submodule_search_locations)
                print(spec is importlib.util.find_spec(spec.name), spec.loader is module.__loader__)
                print(isinstance(spec, importlib.machinery.ModuleSpec), spec.loader.is_package(spec.name))
            """)

    def test_packages(self):
        self.write_package()
        self.check("""\
            import shop.stock.shelf, sys
            import shop.stock.shelf as shelf
            from shop import *
            from shop.stock.shelf import *
            print(shelf is shop.stock.shelf, cart, NAME, SIZE, "_hidden" in globals())
            print(sorted(name for name in sys.modules if name.startswith("shop")))
            print(__import__("shop.cart").__name__, __import__("shop.cart", fromlist=["x"]).__name__)
            """)

    def test_a_folder_without_init(self):
        self.write("plain/part.py", SHOW)
        self.write("more/plain/extra.py", SHOW)
        self.check("import sys\nsys.path.append(sys.path[0] + '/more')\nfrom plain import part, extra\n")

    def test_order_within_a_folder(self):
        for name in ("both.vp", "both.py", "package.vp", "package/__init__.vp", "package/__init__.py"):
            self.write(name, f"print({name!r})")
        self.assert_prints("both.vp\npackage/__init__.vp\n", "-c", "import both, package")

    def test_the_script_folder_counts_and_not_the_current_one(self):
        self.write("app/helper.py", SHOW)
        self.write("stranger.py", SHOW)
        self.assert_like_cpython(self.write("app/main.py", "import helper\nimport stranger\n"), status=1)

    def test_path_from_the_environment(self):
        self.write("lib/helper.vp", "print('found')")
        self.assert_prints("found\n", "-c", "import helper", env={"VJITPATH": "absent::lib"})

    def test_errors(self):
        self.write_package()
        self.write("beyond/__init__.py", "from .. import x")
        self.write("odd.py", "__all__ = [1]")
        self.check_errors("import absent", "import absent.part", "import shop.absent", "import shop.cart.part",
                          "from shop import absent", "from sys import absent", "from . import x", "import beyond",
                          "from odd import *", "import sys; sys.modules['barred'] = None; import barred",
                          "__import__('')", "__import__(1)", "__import__('a/b')")

    def test_circular_imports(self):
        self.write("a.py", "import b\nA = 1\nprint(b.get())")
        self.write("b.py", "import a\ndef get(): return a.A")
        self.check("import a")
        self.write("c.py", "import d\nC = 1")
        self.write("d.py", "from c import C")
        self.write("e.py", "import f\nE = 1")
        self.write("f.py", "import e\ne.E")
        self.check_errors("import c", "import e")

    def test_a_failed_module_is_tried_again(self):
        self.write("flaky.py", "print('running')\nraise ValueError('no')")
        self.check_errors("import flaky", "import flaky")

    def test_sys_modules_is_the_cache(self):
        self.write("once.py", "print('running')")
        self.write("swapped.py", "import sys\nsys.modules[__name__] = 42")
        self.check("import once, once, swapped, sys\ndel sys.modules['once']\nimport once\nprint(swapped)\n")

    def test_a_replaced_import_function(self):
        self.check("import builtins\nbuiltins.__import__ = lambda name, *rest: name.upper()\nimport a\nprint(a)\n")

    def test_built_in_module_names(self):
        self.check("from sys import builtin_module_names as names\n"
                   "print(names == tuple(sorted(names)), [name in names for name in ('sys', 'posix', 'mailbox')])\n")

    def test_the_version_has_the_shape_that_programs_parse(self):
        self.check(r"import re, sys; print(bool(re.fullmatch(r'3\.11\.\d+ \(.+\) \[.+\]', sys.version)))")

    def test_versions_of_distributions(self):
        self.write("Tea_Shop-1.2.dist-info/METADATA", "Name: Tea-Shop\nVersion: 1.2rc1\n\nVersion: 9\n")
        self.write("kettle.egg-info/PKG-INFO", "Name: kettle\nVersion: 3\n")
        self.write("spoon-4.egg-info", "Name: spoon\nVersion: 4\n")
        self.check("""\
            from importlib.metadata import PackageNotFoundError, version
            print(version("tea-shop"), version("tea.shop"), version("Kettle"), version("spoon"))
            try:
                version("tea")
            except PackageNotFoundError as error:
                print(error, error.name)
            """)

    def test_unsupported_modules_say_so(self):
        self.assert_fails(1, "No module named 'socket': it is not supported", "-c", "import socket")
        self.assert_fails(1, "signal.alarm is not supported", "-c", "import signal; signal.alarm(1)")
        self.assert_fails(1, "starting a thread is not supported", "-c", "from threading import *; Thread().start()")
        self.assert_fails(1, "wait() would wait for ever", "-c", "import threading; threading.Event().wait()")

    def test_a_dependency_can_import_a_missing_name_until_it_uses_it(self):
        self.write("helper.py", """\
            import _imp, asyncio.coroutines, multiprocessing.dummy, urllib.response
            from zipfile import PyZipFile, ZipFile
            with multiprocessing.dummy.Lock():
                answers = [ZipFile.__name__, multiprocessing.cpu_count() > 0, asyncio.coroutines.iscoroutinefunction(len)]
            try:
                from zipfile import Absent
            except ImportError:
                answers.append("no such name")
            """)
        self.check("import helper; print(helper.answers)")
        self.assert_fails(1, "zipfile.PyZipFile is not supported", "-c", "import helper; helper.PyZipFile('a.zip')")
        self.assert_fails(1, "has no attribute 'PyZipFile'", "-c", "import helper, zipfile; zipfile.PyZipFile")
        self.assert_fails(1, "cannot import name 'PyZipFile'", "-c", "from zipfile import PyZipFile")

    def test_a_dependency_can_ask_about_the_process_and_the_machine(self):
        self.write("helper.py", """\
            import modulefinder, multiprocessing, os, socket
            process = multiprocessing.current_process()
            print(process.name, process.pid == os.getpid(), process.daemon, multiprocessing.active_children())
            print(socket.gethostname(), multiprocessing.parent_process(), modulefinder.AddPackagePath("a", "b"))
            """)
        self.check("import helper")

    def test_a_dependency_gets_no_stand_in_for_a_name_that_cpython_lacks_too(self):
        self.write("helper.py", "from zipfile import Absent")
        self.assert_fails(1, "cannot import name 'Absent' from 'zipfile'", "-c", "import helper")

    def test_an_uncaught_error_says_if_cpython_has_the_name(self):
        hint = ". CPython has it, but it is not supported in Viper"
        subclass = "import pathlib\nclass Mine(pathlib.PurePosixPath): pass\n"
        for source in ("import os; os.makedev", "from calendar import LocaleTextCalendar", subclass + "Mine('a')._parts",
                       subclass + "Mine._from_parts", "(lambda: 0).__code__.replace", "int.__basicsize__"):
            with self.subTest(source):
                self.assert_fails(1, hint + "\n", "-c", source)
        for source in ("import os; os.absent", "from os import absent", subclass + "Mine('a').makedev", "(1).__flags__",
                       "import os; del os.getcwd; os.getcwd", "raise ImportError('cannot import name ')",
                       "import logging; logging.Logger.__new__(logging.Logger).handlers"):
            with self.subTest(source):
                done = self.vjit("-c", source)
                self.assertRegex(done.stderr, "(Attribute|Import)Error: ")
                self.assertNotIn(hint, done.stderr)

    def test_a_dependency_can_import_what_is_unsupported_until_it_uses_it(self):
        self.write("helper.py", """\
            import abc, asyncio, logging.handlers, multiprocessing.pool, socket
            from subprocess import PIPE, CalledProcessError, run
            from urllib.request import urlopen
            class Server(socket.socket):
                pass
            class Handler(abc.ABC, logging.handlers.SocketHandler):
                pass
            def safe(pipe=PIPE):
                try:
                    return int("x")
                except (CalledProcessError, socket.error):
                    return "wrong"
                except ValueError:
                    return asyncio.iscoroutinefunction(safe), isinstance(1, multiprocessing.pool.Pool)
            """)
        self.check("import helper; print(helper.safe())")
        for use, name in [("run(['true'])", "subprocess.run"), ("print(PIPE)", "subprocess.PIPE"),
                          ("PIPE * 4", "subprocess.PIPE"), ("0 < PIPE", "subprocess.PIPE"),
                          ("PIPE[0] = 1", "subprocess.PIPE"), ("Handler()", "logging.handlers.SocketHandler"),
                          ("Server()", "socket.socket"), ("urlopen('')", "urllib.request.urlopen"),
                          ("logging.handlers.SysLogHandler()", "logging.handlers.SysLogHandler")]:
            self.assert_fails(1, f"{name} is not supported", "-c", f"from helper import *; {use}")
        self.assert_fails(1, "No module named 'socket': it is not supported", "-c", "import helper, socket")

    def test_the_main_script_gets_a_stand_in_unless_it_can_do_without(self):
        self.check("import sqlite3, subprocess, lzma; print('unused')")
        self.assert_fails(1, "subprocess.run is not supported", "-c", "import subprocess; subprocess.run(['true'])")
        self.assert_fails(1, "sqlite3.connect is not supported", "-c", "import sqlite3; sqlite3.connect(':memory:')")
        self.write("tries.py", "try:\n    import ssl\nexcept ImportError:\n    print('helper does without')")
        self.write("insists.py", "import ctypes")
        source = "import tries, insists\ntry:\n    import lzma\nexcept ImportError:\n    print('main does without')"
        for mode in ["--jit=off", "--jit=eager"]:
            self.assert_prints("helper does without\nmain does without\n", mode, "-c", source)
        self.assert_prints("without\n", "-c", "try:\n    import insists\nexcept ImportError:\n    print('without')")

    def test_a_script_named_like_a_module_imports_itself_only_where_cpython_would(self):
        source = "import colorsys\nprint(__name__, hasattr(colorsys, 'rgb_to_hsv'))"
        self.assert_like_cpython(self.write("python/colorsys.py", source))
        self.assert_like_cpython(self.write("viper/colorsys.vp", source))

    def test_the_distribution_is_known(self):
        self.check("import platform; print(platform.freedesktop_os_release())")

    def test_addresses_need_no_socket(self):
        self.write("helper.py", "import socket")
        self.check("""\
            from helper import socket
            print(socket.inet_aton("10.0x10.258"), socket.inet_ntoa(b"abcd"), socket.htons(1), socket.ntohl(1))
            for text in ["0:0::1", "::ffff:102:304", "1::2::3", "fe80::1%0"]:
                try:
                    print(socket.inet_ntop(socket.AF_INET6, socket.inet_pton(socket.AF_INET6, text)))
                except socket.error as error:
                    print(error)
            """)

    def test_a_mock_can_claim_to_be_a_coroutine_function(self):
        self.write("helper.py", """\
            import asyncio
            class Mock:
                _is_coroutine = asyncio.coroutines._is_coroutine
            answers = asyncio.iscoroutinefunction(Mock()), asyncio.iscoroutinefunction(object())
            """)
        self.check("import helper; print(helper.answers)")

    def test_what_is_offered_in_part_refuses_the_rest(self):
        for message, source in [
                ("ProcessPoolExecutor is not supported", "import concurrent.futures as f; f.ProcessPoolExecutor()"),
                ("submit is not supported", "import concurrent.futures as f; f.ThreadPoolExecutor().submit(print)"),
                ("fcntl.flock is not supported", "import fcntl; fcntl.flock(0, fcntl.LOCK_UN)"),
                ("is not supported", "import email.utils; email.utils.parsedate('10:00 2 May 2020')"),
                ("is not supported", "import email.utils; email.utils.parseaddr('group: ann@example.org;')"),
                ("is not supported", "import email; email.message_from_string('Subject: ' + 'word ' * 20).as_bytes()"),
                ("binary property lists are not supported", "import plistlib; plistlib.loads(b'bplist00')"),
                ("'LIBDIR' is not supported", "import sysconfig; sysconfig.get_config_var('LIBDIR')"),
                ("not supported in syntax trees", "import ast; ast.parse('type Pair = tuple')"),
                ("dir_fd is not supported", "import os; os.mkdir('folder', dir_fd=0)"),
                ("dir_fd is not supported", "import os; os.rename('old', 'new', dst_dir_fd=0)"),
                ("seeing callers past", "import traceback; sorted([1], key=lambda _: traceback.extract_stack())"),
                ("seeing callers past", "import traceback; sorted([1], key=lambda _: traceback.extract_stack(limit=2)[0][1])"),
                ("unknown encoding: punycode", "open('file', 'w', encoding='punycode')")]:
            self.assert_fails(1, message, "-c", source)

    def test_finders_on_the_meta_path(self):
        self.write("both.py", "origin = 'file'")
        self.check("""\
            import importlib.abc, importlib.util, sys
            class Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
                def __init__(self, label):
                    self.label = label
                def find_spec(self, name, path, target=None):
                    if name.startswith(("both", self.label)):
                        return importlib.util.spec_from_loader(name, self, is_package=path is None)
                def exec_module(self, module):
                    module.origin = self.label
                    if module.__name__.endswith("broken"):
                        raise KeyError(module.__name__)
            sys.meta_path.append(Finder("late"))
            import both, late.inner
            print(both.origin, late.origin, late.inner.__name__, late.inner.__package__)
            del sys.modules["both"]
            sys.meta_path.insert(0, Finder("early"))
            import both
            for name in "late.broken", "absent":
                try:
                    __import__(name)
                except Exception as error:
                    print(both.origin, repr(error), name in sys.modules)
            """)

    def test_exec_under_another_name_at_the_top_level_of_a_module(self):
        self.write("helper.py", "run = exec\nrun('made = __name__')\ndef later(local):\n    run('local')")
        self.check("import helper; print(helper.made)")
        self.assert_fails(1, "cannot see its caller's variables", "-c", "import helper; helper.later(1)")
        self.write("inner.py", "run = exec\ndef early(local):\n    run('local')\nearly(1)")
        self.assert_fails(1, "cannot see its caller's variables", "-c", "import inner")

    def test_lines_from_several_files(self):
        self.write("one", "a\nb\n")
        self.write("two", "c")
        self.check("""\
            import fileinput
            for line in fileinput.input(["one", "two"]):
                print(repr(line), fileinput.filename(), fileinput.lineno(), fileinput.filelineno(), fileinput.isstdin())
            with fileinput.input("one", inplace=True) as lines:
                for line in lines:
                    print(line.upper(), end="")
            print(open("one").read())
            with open("one", "w") as file:
                file.write("a\\nb\\n")
            """)

    def test_library_modules_as_programs(self):
        self.write("test_sums.py", "import unittest\nclass Sums(unittest.TestCase):\n    def test(self): print(1 + 1)")
        self.assertEqual(self.vjit("-m", "unittest").stdout, "2\n")
        timing = self.vjit("-m", "timeit", "-n", "3", "-r", "2", "-u", "msec", "-s", "x = 1", "x + 1").stdout
        self.assertRegex(timing, r"^3 loops, best of 2: \S+ msec per loop\n$")

    def test_examples_in_a_text_file(self):
        self.write("notes.txt", "Sums:\n\n>>> 1 + 1\n3\n")
        self.check("import doctest; print(doctest.testfile('notes.txt', module_relative=False))")

    def test_source_in_a_code_page(self):
        script = self.write("main.py", "")
        Path(self.folder, script).write_bytes("# coding: windows-1251\nprint('жук')".encode("cp1251"))
        self.assert_like_cpython(script)

    def test_a_dependency_does_without_an_optional_module(self):
        self.write("helper.py", "try:\n    import ctypes\nexcept ImportError:\n    print('without')")
        self.assert_prints("without\n", "-c", "import helper")

    def test_modules_of_the_installed_cpython_run_from_where_they_lie(self):
        source = """\
            import difflib, email.message, ipaddress, json, logging.handlers, optparse, shlex, tomllib, zipfile
            message = email.message.EmailMessage()
            message["Subject"] = shlex.join(difflib.get_close_matches("appel", ["ape", "apple pie", "apple"]))
            print(difflib.__file__, message, ipaddress.ip_network("10.0.0.0/30")[-1], json.dumps(tomllib.loads("a.b=1")))
            import calendar, os, shutil  # The library goes on using its own `zipfile` and `calendar`.
            os.makedirs("tree/inner", exist_ok=True)
            shutil.unpack_archive(shutil.make_archive("packed", "zip", "tree"), "copy")
            print(os.listdir("copy"), zipfile.Path("packed.zip", "inner/").exists(), calendar.HTMLCalendar)
            """
        script = self.write("main.py", source)
        expected = self.run_command(CPYTHON, "-I", script).stdout
        self.assert_prints(expected, script, env={"VJITPATH": str(Path(expected.split()[0]).parent)})


class ShadowingTest(CommandTest):
    def test_a_neighbour_hides_the_library_but_not_what_is_built_in(self):
        for name in ("datetime", "math", "os", "time", "sys"):
            self.write(f"{name}.py", f"print('own {name}')")
        self.assert_like_cpython(self.write("main.py", "import datetime, math, os, time, sys\n"))

    def test_a_later_folder_hides_nothing(self):
        self.write("late/datetime.py", "print('own')")
        self.assert_like_cpython("-c", "import sys; sys.path.append('late'); import datetime; print(datetime.MAXYEAR)")

    def test_the_library_keeps_its_own_modules(self):
        self.write("re.vp", "OWN = True")
        parse = "import time; print(time.strptime('1999', '%Y').tm_year)"
        self.assert_prints("1999\nTrue\n", "-c", parse + "; import re; print(re.OWN)")
        self.assert_prints("True\n1999\n", "-c", "import re; print(re.OWN); " + parse)

    def test_a_script_does_not_hide_the_module_of_its_name(self):
        self.assert_prints("9999\n", self.write("datetime.vp", "import datetime\nprint(datetime.MAXYEAR)"))
