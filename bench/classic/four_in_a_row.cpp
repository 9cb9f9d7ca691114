// The twin of four_in_a_row.vp.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <string>

namespace {

constexpr int columns = 7;
constexpr int rows = 6;
constexpr int stride = rows + 2;  // The board has an empty border, so that walking a line needs no bounds test.
constexpr std::array directions{1, stride - 1, stride, stride + 1};
constexpr std::array centre_first{4, 3, 5, 2, 6, 1, 7};
constexpr int win = 10000;

class Random {
 public:
  explicit Random(std::int64_t seed) : seed_(seed) {}

  int below(int limit) {
    seed_ = seed_ * 48271 % 2147483647;
    return static_cast<int>(seed_ % limit);
  }

 private:
  std::int64_t seed_;
};

class Board {
 public:
  bool has_room(int column) const { return heights_[column] < rows; }
  bool is_full() const { return moves_ == columns * rows; }

  int run_length(int cell, int step) const {
    int length = 0;
    while (cells_[cell + step * (length + 1)] == player_) ++length;
    return length;
  }

  int merit(int column) const {
    const int cell = column * stride + heights_[column] + 1;
    int merit = 0;
    for (const int step : directions) {
      const int length = run_length(cell, step) + run_length(cell, -step);
      if (length >= 3) return win;
      merit += length * length;
    }
    return merit;
  }

  void play(int column) {
    ++heights_[column];
    cells_[column * stride + heights_[column]] = player_;
    player_ = 3 - player_;
    ++moves_;
  }

  void take_back(int column) {
    cells_[column * stride + heights_[column]] = 0;
    --heights_[column];
    player_ = 3 - player_;
    --moves_;
  }

 private:
  std::array<int, std::size_t{stride} * (columns + 2)> cells_{};
  std::array<int, columns + 1> heights_{};
  int player_ = 1;
  int moves_ = 0;
};

struct Search {
  Board& board;
  int nodes = 0;

  int score_move(int column, int depth, int alpha, int beta) {
    ++nodes;
    const int merit = board.merit(column);
    if (merit == win || depth == 0) return merit;
    board.play(column);
    const int reply = score_position(depth - 1, merit - beta, merit - alpha);
    board.take_back(column);
    return merit - reply;
  }

  int score_position(int depth, int alpha, int beta) {
    if (board.is_full()) return 0;
    for (const int column : centre_first) {
      if (board.has_room(column)) {
        alpha = std::max(alpha, score_move(column, depth, alpha, beta));
        if (alpha >= beta) break;
      }
    }
    return alpha;
  }

  int best_move(int depth) {
    int best = 0;
    int best_score = -2 * win;
    for (const int column : centre_first) {
      if (board.has_room(column)) {
        const int score = score_move(column, depth, best_score, 2 * win);
        if (score > best_score) {
          best = column;
          best_score = score;
        }
      }
    }
    return best;
  }
};

}  // namespace

int main(int argc, char** argv) {
  const int scale = argc > 1 ? std::stoi(argv[1]) : 40;
  Random random(97);
  std::int64_t nodes = 0;
  std::int64_t checksum = 0;
  for (int game = 0; game < scale; ++game) {
    Board board;
    for (int move = 0; move < 4; ++move) board.play(1 + random.below(columns));
    Search search{.board = board};
    while (!board.is_full()) {
      const int column = search.best_move(4);
      checksum = (checksum * 31 + column) % 1000000007;
      if (board.merit(column) == win) break;
      board.play(column);
    }
    nodes += search.nodes;
  }
  std::cout << "nodes " << nodes << " checksum " << checksum << '\n';
}
