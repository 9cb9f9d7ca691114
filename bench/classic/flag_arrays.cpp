// The twin of flag_arrays.vp.

#include <cstddef>
#include <iostream>
#include <string>
#include <vector>

namespace {

using Flags = std::vector<char>;  // std::vector<bool> packs bits, which is slower.

int twin_primes(std::size_t limit) {
  Flags is_prime(limit + 1, 1);
  int twins = 0;
  for (std::size_t number = 2; number <= limit; ++number) {
    if (is_prime[number]) {
      if (number > 4 && is_prime[number - 2]) ++twins;
      for (std::size_t multiple = number * 2; multiple <= limit; multiple += number) is_prime[multiple] = 0;
    }
  }
  return twins;
}

int count_set(const Flags& flags) {
  int count = 0;
  for (const char flag : flags)
    if (flag) ++count;
  return count;
}

int open_lockers(std::size_t count) {
  Flags is_open(count);
  for (std::size_t stride = 1; stride <= count; ++stride)
    for (std::size_t locker = stride - 1; locker < count; locker += stride) is_open[locker] ^= 1;
  return count_set(is_open);
}

int live_cells(std::size_t width, int generations) {
  Flags cells(width);
  Flags spare(width);
  cells[width / 2] = 1;
  for (int generation = 0; generation < generations; ++generation) {
    for (std::size_t index = 1; index < width - 1; ++index)
      spare[index] = static_cast<char>(cells[index - 1] ^ (cells[index] | cells[index + 1]));
    cells.swap(spare);
  }
  return count_set(cells);
}

}  // namespace

int main(int argc, char** argv) {
  const int scale = argc > 1 ? std::stoi(argv[1]) : 200;
  int twins = 0;
  int lockers = 0;
  int cells = 0;
  for (std::size_t turn = 0; turn < static_cast<std::size_t>(scale); ++turn) {
    twins += twin_primes(50000 + turn % 100 * 10);
    lockers += open_lockers(8000 + turn % 100 * 10);
    cells += live_cells(200 + turn % 50, 300);
  }
  std::cout << "twins " << twins << " lockers " << lockers << " cells " << cells << '\n';
}
