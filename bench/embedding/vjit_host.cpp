// Crossings between C++ and vjit, with a time limit and a memory limit in force.
#include <span>
#include <vjit/vjit.hpp>

#include "measure.h"

constexpr const char* script = R"(
import host

def distances(count):
    total = 0.0
    for number in range(1, count + 1):
        total += host.distance(number, 4)
    return total

def additions(count):
    total = 0.0
    for number in range(1, count + 1):
        total = host.add(total, number)
    return total

def update(dt):
    return dt * 2 + 1

def move(particles, steps):
    for step in range(steps):
        for index in range(len(particles)):
            particle = particles[index]
            particle.position += particle.speed * 0.5
    return particles[-1].position
)";

int main() {
  const vjit::Options options{.time_limit = 10s, .memory_limit = 64 << 20};
  report_fresh_vm("vjit", 500, [&] { return new vjit::Vm(options); }, [](const vjit::Vm* vm) { delete vm; });

  vjit::Vm vm(options);
  vjit::Module host = vm.module("host");
  host.def("distance", [](double x, double y) { return std::hypot(x, y); });
  host.def("add", [](double x, double y) { return x + y; });
  host.class_<Particle>("Particle").field("position", &Particle::position).field("speed", &Particle::speed);
  vm.run(script);

  report_nanoseconds("vjit", "distance", sum_of_distances,
                     [&](long count) { return vm.call<double>("distances", count); });
  report_nanoseconds("vjit", "add", sum_of_numbers, [&](long count) { return vm.call<double>("additions", count); });
  report_nanoseconds("vjit", "update", sum_of_updates, [update = vm.global("update")](long count) {
    double total = 0;
    for (long frame = 0; frame < count; ++frame) total += update.call<double>(0.5);
    return total;
  });
  const auto move = [&](long steps) {
    std::vector<Particle> particles(particle_count);
    return vm.call<double>("move", std::span(particles), steps);
  };
  report_nanoseconds("vjit", "field", last_position, move, particle_count);
}
