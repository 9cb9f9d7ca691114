// The command leaves through `_Exit`, which would lose the counts of a coverage build. The linker sends it here first.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
void __gcov_dump();
[[noreturn]] void __real__Exit(int status);

[[noreturn]] void __wrap__Exit(int status) {
  __gcov_dump();
  __real__Exit(status);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
