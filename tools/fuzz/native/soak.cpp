// Runs the given programs over and over, until it is killed: each in one lasting VM, and some in VMs of their own.
// After each pass it prints the process's resident bytes, and the lasting VM's bytes of code and of heap.
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <iterator>
#include <span>
#include <vector>
#include <vjit/vjit.hpp>

namespace {

constexpr std::size_t programs_for_each_new_vm = 4;

std::size_t resident_bytes() {
  std::size_t mapped = 0;
  std::size_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * static_cast<std::size_t>(getpagesize());
}

std::string read_file(const char* path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

[[noreturn]] void soak(const std::string& driver, const std::vector<std::string>& programs) {
  const vjit::Options options{.tuning = "--jit-param=threshold=5 --jit-param=bridge_threshold=2"};
  vjit::Vm lasting(options);
  lasting.run(driver);
  for (;;) {
    for (std::size_t index = 0; index < programs.size(); ++index) {
      lasting.call<void>("churn", programs[index]);
      if (index % programs_for_each_new_vm == 0) vjit::Vm(options).run(programs[index]);
    }
    lasting.collect();
    std::printf("%zu %.0f %zu\n", resident_bytes(), lasting.counter("code_bytes"), lasting.memory_used());
    std::fflush(stdout);
  }
}

}  // namespace

// The first file defines `churn`.
int main(int count, char** arguments) {
  if (count < 3) return 2;
  std::vector<std::string> programs;
  for (const char* path : std::span(arguments + 2, count - 2)) programs.push_back(read_file(path));
  try {
    soak(read_file(arguments[1]), programs);
  } catch (const vjit::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
