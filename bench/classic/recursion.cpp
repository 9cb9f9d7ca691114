// The twin of recursion.vp.

#include <cstdint>
#include <iostream>
#include <string>

namespace {

int stairways(int steps) {
  if (steps < 3) return steps < 2 ? 1 : 2;
  return stairways(steps - 1) + stairways(steps - 2) + stairways(steps - 3);
}

int partitions(int total, int largest) {
  if (total == 0) return 1;
  if (total < 0 || largest == 0) return 0;
  return partitions(total - largest, largest) + partitions(total, largest - 1);
}

bool second_loses(int stones);

bool first_wins(int stones) {
  if (stones <= 0) return false;
  return second_loses(stones - 1) || second_loses(stones - 3) || second_loses(stones - 4);
}

bool second_loses(int stones) { return stones >= 0 && !first_wins(stones); }

int survivor(int people, int stride) {
  if (people == 1) return 0;
  return (survivor(people - 1, stride) + stride) % people;
}

}  // namespace

int main(int argc, char** argv) {
  const int scale = argc > 1 ? std::stoi(argv[1]) : 180;
  std::int64_t ways = 0;
  std::int64_t splits = 0;
  std::int64_t wins = 0;
  std::int64_t seats = 0;
  for (int turn = 0; turn < scale; ++turn) {
    ways += stairways(17 + turn % 4);
    splits += partitions(22 + turn % 5, 12);
    if (first_wins(21 + turn % 7)) ++wins;
    for (int stride = 2; stride < 42; ++stride) seats += survivor(700 + turn % 100, stride);
  }
  std::cout << "stairways " << ways << " partitions " << splits << '\n';
  std::cout << "wins " << wins << " seats " << seats << '\n';
}
