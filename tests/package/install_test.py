"""What is installed, what the libraries show of themselves, and what they leave alone in a host."""

import re
import sys

from package import BUILD, HERE, ROOT, InstalledTest, ScratchTest, run

MINIMAL = ROOT / "examples/embedding/minimal.c"


def defined_symbols(*arguments):
    return set(run("nm", "--defined-only", "--format=just-symbols", *arguments).split()) - {"vjit.o:"}


class InstallTest(InstalledTest):
    def test_command_runs(self):
        self.assertEqual(run(self.prefix / "bin/vjit", "-c", "import json; print(json.dumps([2**70]))"), f"[{2**70}]\n")

    def test_no_file_names_where_it_was_built_or_installed(self):
        for path in (*self.libraries.glob("cmake/vjit/*"), *self.libraries.glob("pkgconfig/*")):
            for place in (self.first_prefix, BUILD, "/usr/local"):
                self.assertNotIn(str(place), path.read_text(), path)
        for binary in (self.prefix / "bin/vjit", self.libraries / "libvjit.so"):
            self.assertNotRegex(run("readelf", "--dynamic", binary), "RPATH|RUNPATH|TEXTREL")

    def test_libraries_export_exactly_the_api(self):
        api = set(re.findall(r"^VJIT_API [^(]*?(\w+)\(", (self.prefix / "include/vjit/vjit.h").read_text(), re.M))
        self.assertIn("vjit_create", api)
        self.assertEqual(defined_symbols("--dynamic", self.libraries / "libvjit.so"), api)
        self.assertEqual(defined_symbols("--extern-only", self.libraries / "libvjit.a"), api)

    def test_notices_are_installed(self):
        for library in ("asmjit", "pcre2", "utf8proc", "mimalloc", "gmp"):
            self.assertIn("Copyright", (self.prefix / f"share/doc/vjit/licenses/{library}.txt").read_text())

    def test_host_keeps_its_allocator_exceptions_and_names(self):
        run("c++", "-std=c++17", "-c", HERE / "wary_host.cpp", f"-I{self.prefix}/include", cwd=self.folder)
        self.write("own.c", "void* __libc_malloc(unsigned long);\n"
                            "void* malloc(unsigned long size) { return __libc_malloc(size); }\n")
        run("cc", "-shared", "-fPIC", "own.c", "-o", "libown.so", cwd=self.folder)
        own_allocator = ["-Wl,--no-as-needed", self.folder / "libown.so"]  # Last on the line, where it is weakest.
        for library in ("vjit", "vjit-static"):
            for extra, provider in (([], "libc.so.6"), (own_allocator, "libown.so")):
                with self.subTest(library, malloc=provider):
                    run("c++", "wary_host.o", "-o", "host", *self.flags(library), *extra, cwd=self.folder)
                    self.assertEqual(run(self.folder / "host").split(),
                                     ["ran", provider, "libstdc++.so.6", "bad_alloc", "out_of_range"])

    def test_scripts_memory_comes_from_mimalloc_or_else_from_malloc(self):
        run("cc", MINIMAL, "-o", "host", *self.flags("vjit"), cwd=self.folder)
        report = ("sh", "-c", "MIMALLOC_VERBOSE=1 ./host 2>&1")
        self.assertIn("mimalloc", run(*report, cwd=self.folder))
        self.write("libmimalloc.so.2", "not a library")
        self.assertEqual(run(*report, cwd=self.folder, env={"LD_LIBRARY_PATH": str(self.folder)}),
                         "sum of squares: 333833500\nrefused: TypeError\n")

    def test_project_with_only_c_links_both_libraries(self):
        self.write("CMakeLists.txt", f"""
            cmake_minimum_required(VERSION 3.16)
            project(host LANGUAGES C)
            find_package(vjit CONFIG REQUIRED)
            foreach(kind vjit static)
              add_executable(with_${{kind}} "{MINIMAL}")
              target_link_libraries(with_${{kind}} PRIVATE vjit::${{kind}})
            endforeach()""")
        built = self.build(self.folder)
        for kind in ("vjit", "static"):
            self.assertIn("333833500", run(built / f"with_{kind}"))
        self.assertNotIn("libvjit", run("readelf", "--dynamic", built / "with_static"))

    def test_either_library_works_in_a_plugin(self):
        for library in ("vjit", "vjit-static"):
            run("cc", "-shared", "-fPIC", "-Dmain=start", MINIMAL, "-o", "plugin.so", *self.flags(library), cwd=self.folder)
            self.assertIn("333833500", run(sys.executable, "-c", "import ctypes; ctypes.CDLL('./plugin.so').start()",
                                           cwd=self.folder))


class DebianPackageTest(ScratchTest):
    def test_package_has_the_files_and_the_dependencies(self):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder, cwd=self.folder)
        (package,) = self.folder.glob("vjit_*_amd64.deb")
        needs = {entry.split()[0] for entry in run("dpkg-deb", "--field", package, "Depends").split(",")}
        self.assertEqual(needs, {"libc6", "libgcc-s1", "libgmp10", "libmimalloc2.0", "libstdc++6"})
        run("dpkg-deb", "--extract", package, self.folder / "root")
        prefix = self.folder / "root/usr"
        self.assertEqual(run(prefix / "bin/vjit", "-c", "print(6 * 7)"), "42\n")
        search = {"PKG_CONFIG_PATH": str(next(prefix.rglob("pkgconfig")))}
        flags = run("pkg-config", "--cflags", "--libs", "vjit-static", env=search).split()
        run("cc", MINIMAL, "-o", self.folder / "host", *flags)
        self.assertIn("333833500", run(self.folder / "host"))
