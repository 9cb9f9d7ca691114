"""vjit inside another CMake project, fetched from a git repository as the embedding guide shows."""

import json
import shutil

from package import BUILD, ROOT, ScratchTest, build_project, promised_output, run, snippets

# Compiling vjit again would take minutes, so this launcher takes its objects from the main build. That is sound
# because the test also checks that they would have been compiled with the same flags.
REUSE_OBJECTS = f"""#!/bin/sh
for word; do [ "$previous" = -o ] && object=$word; previous=$word; done
case $object in
  */generated/*) exec "$@" ;;
  *vjit-build/*) exec cp "{BUILD}/${{object#*vjit-build/}}" "$object" ;;
  *) exec "$@" ;;
esac
"""


def flags_for(build, source):
    """Other than paths."""
    commands = json.loads((build / "compile_commands.json").read_text())
    (command,) = (entry["command"] for entry in commands if entry["file"].endswith(source))
    return {word for word in command.split() if word.startswith("-") and not word.startswith(("-I", "-isystem"))} - {"-o", "-c"}


class SubprojectTest(ScratchTest):
    def setUp(self):
        super().setUp()
        repository = self.folder / "repository"
        shutil.copytree(ROOT, repository, ignore=lambda folder, names: [
            name for name in names if folder == str(ROOT) and name.startswith((".", "build", "bench"))])
        for command in ("init --initial-branch=main", "add .",
                        "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -m test"):
            run("git", *command.split(), cwd=repository)
        self.fetch = snippets("cmake")[1].replace("https://example.com/vjit.git", repository.as_uri())

    def build(self, project, *options):
        launcher = self.write("reuse_objects", REUSE_OBJECTS)
        launcher.chmod(0o755)
        source = self.write("parent/CMakeLists.txt", project).parent
        return build_project(source, self.folder / "build", f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}",
                             "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)

    def assert_compiled_as_usual(self, built):
        ours = flags_for(built, "/runtime/vm.cpp")
        self.assertLessEqual({"-O2", "-DNDEBUG"}, ours)
        self.assertNotIn("-Werror", ours)
        if "CMAKE_BUILD_TYPE:STRING=Release\n" in (BUILD / "CMakeCache.txt").read_text():
            self.assertEqual(ours, flags_for(BUILD, "/runtime/vm.cpp") - {"-Werror"})

    def test_cpp_parent_and_vjit_keep_their_own_flags(self):
        source = snippets("cpp")[0]
        self.write("parent/host.cpp", source)
        own_settings = "add_compile_options(-ffast-math)\nadd_library(mimalloc INTERFACE)\n"
        project = snippets("cmake")[0].replace("find_package(vjit 0.1 CONFIG REQUIRED)\n", own_settings + self.fetch)
        built = self.build(project, "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CXX_FLAGS=-Wpedantic")
        self.assertEqual(run(built / "host"), promised_output(source))
        self.assertEqual(flags_for(built, "/parent/host.cpp"), {"-g", "-Wpedantic", "-ffast-math", "-std=gnu++20"})
        self.assert_compiled_as_usual(built)

    def test_c_parent_gets_the_library_and_nothing_else(self):
        shutil.copy(ROOT / "examples/embedding/minimal.c", self.write("parent/host.c", ""))
        built = self.build(f"cmake_minimum_required(VERSION 3.25)\nproject(host LANGUAGES C)\n{self.fetch}"
                           "add_executable(host host.c)\ntarget_link_libraries(host PRIVATE vjit::static)\n")
        self.assertIn("333833500", run(built / "host"))
        self.assertEqual(flags_for(built, "/parent/host.c"), set())
        self.assert_compiled_as_usual(built)
        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", (built / "CMakeCache.txt").read_text())
        self.assertNotRegex(run("cmake", "--build", built, "--target", "help"), r"(?m)vjit_tests|^package:")
        self.assertFalse((built / "_deps/vjit-build/vjit").exists())
        run("cmake", "--install", built, "--prefix", self.folder / "prefix")
        self.assertFalse((self.folder / "prefix").exists())
