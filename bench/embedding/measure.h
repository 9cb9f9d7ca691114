// What the hosts share. Each prints one line for each figure: the engine, the case and the number, with tabs between.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

struct Particle {
  double position = 0;
  double speed = 1;
};
inline constexpr long particle_count = 1000;

inline double cpu_seconds() {
  timespec now{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

// The seconds for one of the `count` steps that `run(count)` takes, at best.
template <class Run>
double seconds_per_step(Run run) {
  constexpr double long_enough = 0.002;  // Many short rounds find a quiet moment even on a busy machine.
  constexpr int rounds = 100;
  const auto time = [&](long count) {
    const double start = cpu_seconds();
    run(count);
    return cpu_seconds() - start;
  };
  long count = 1;
  while (time(count) < long_enough) count *= 2;
  double best = time(count);
  for (int round = 1; round < rounds; ++round) best = std::min(best, time(count));
  return best / static_cast<double>(count);
}

// `run(count)` gives a number, which must be `expected` for a count of 1000.
template <class Run>
void report_nanoseconds(const char* engine, const char* name, double expected, Run run, long items_per_step = 1) {
  if (const double result = run(1000); std::abs(result - expected) > 1e-6 * expected) {
    std::fprintf(stderr, "%s, %s: got %f and not %f\n", engine, name, result, expected);
    std::exit(EXIT_FAILURE);
  }
  std::printf("%s\t%s\t%f\n", engine, name, seconds_per_step(run) * 1e9 / static_cast<double>(items_per_step));
}

// What each case gives for a count of 1000.
inline constexpr double sum_of_distances = 500551.804;
inline constexpr double sum_of_numbers = 500'500;
inline constexpr double sum_of_updates = 2000;
inline constexpr double last_position = 500;

inline double resident_kibibytes() {
  long pages = 0;
  if (std::FILE* file = std::fopen("/proc/self/statm", "r")) {
    if (std::fscanf(file, "%*d %ld", &pages) != 1) pages = 0;
    std::fclose(file);
  }
  return static_cast<double>(pages * sysconf(_SC_PAGESIZE)) / 1024;
}

// Call it first, while the allocators have nothing to use again.
template <class Create, class Destroy>
void report_fresh_vm(const char* engine, int how_many, Create create, Destroy destroy) {
  std::vector all{create()};  // The first one also brings in the library's code.
  all.reserve(how_many + 1);
  const double before = resident_kibibytes();
  for (int count = 0; count < how_many; ++count) all.push_back(create());
  std::printf("%s\tmemory\t%f\n", engine, (resident_kibibytes() - before) / how_many);
  for (const auto& vm : all) destroy(vm);

  const double seconds = seconds_per_step([&](long count) {
    for (long step = 0; step < count; ++step) destroy(create());
  });
  std::printf("%s\tcreate\t%f\n", engine, seconds * 1e6);
}
