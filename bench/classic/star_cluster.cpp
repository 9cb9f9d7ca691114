// The twin of star_cluster.vp.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

namespace {

constexpr double softening = 0.05;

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

struct Star {
  double mass, x, y, z, vx, vy, vz = 0;

  explicit Star(Random& random)
      : mass(0.5 + random.below(100) / 100.0),
        x(random.below(2000) / 100.0 - 10),
        y(random.below(2000) / 100.0 - 10),
        z(random.below(400) / 100.0 - 2),
        vx(-0.08 * y),
        vy(0.08 * x) {}

  void drift(double time) {
    x += vx * time;
    y += vy * time;
    z += vz * time;
  }

  void kick(double dx, double dy, double dz, double strength) {
    vx += dx * strength;
    vy += dy * strength;
    vz += dz * strength;
  }

  void attract(Star& other, double time) {
    const double dx = other.x - x;
    const double dy = other.y - y;
    const double dz = other.z - z;
    const double square = dx * dx + dy * dy + dz * dz + softening;
    const double pull = time / (square * std::sqrt(square));
    kick(dx, dy, dz, pull * other.mass);
    other.kick(dx, dy, dz, -pull * mass);
  }
};

class Cluster {
 public:
  Cluster(int count, Random random) {
    for (int index = 0; index < count; ++index) stars_.emplace_back(random);
  }

  void step(double time) {
    for (Star& star : stars_) star.drift(time / 2);
    for (std::size_t first = 0; first < stars_.size(); ++first)
      for (std::size_t second = 0; second < first; ++second) stars_[first].attract(stars_[second], time);
    for (Star& star : stars_) star.drift(time / 2);
  }

  double kinetic_energy() const {
    double energy = 0;
    for (const Star& star : stars_)
      energy += 0.5 * star.mass * (star.vx * star.vx + star.vy * star.vy + star.vz * star.vz);
    return energy;
  }

 private:
  std::vector<Star> stars_;
};

}  // namespace

int main(int argc, char** argv) {
  const int scale = argc > 1 ? std::stoi(argv[1]) : 140;
  Cluster cluster(16, Random(83));
  std::cout << std::fixed << std::setprecision(6) << "before " << cluster.kinetic_energy() << '\n';
  for (int step = 0; step < 150 * scale; ++step) cluster.step(0.001);
  std::cout << "after " << cluster.kinetic_energy() << '\n';
}
