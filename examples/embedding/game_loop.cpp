// A game loop whose entities are scripted. The host owns the arrays; the script works on them in place.
//
// usage: game_loop [SCRIPT]

#include <cstddef>
#include <cstdio>
#include <vector>
#include <vjit/vjit.hpp>

namespace {

struct Entity {
  double x = 0;
  double y = 0;
  double speed = 0;
  bool is_active = false;
};

constexpr std::size_t entity_count = 1000;
constexpr int frame_count = 600;
constexpr double frame_seconds = 1.0 / 60;

void play(const char* script) {
  std::vector<Entity> entities(entity_count);
  std::vector<float> health(entity_count);
  int arrivals = 0;

  // The limit applies to each call, so no frame can hang the game.
  vjit::Vm vm({.time_limit = 1s, .memory_limit = 32 << 20, .allow_console = true});
  vjit::Module game = vm.module("game");
  game.class_<Entity>("Entity")
      .field("x", &Entity::x)
      .field("y", &Entity::y)
      .field("speed", &Entity::speed)
      .field("is_active", &Entity::is_active);
  game.def("distance", [](double x, double y) { return std::hypot(x, y); }, {"x", "y"}, vjit::leaf);
  game.def("arrive", [&arrivals] { ++arrivals; }, vjit::leaf);

  // Nothing is copied, so the vectors must not be resized while the loans last.
  const vjit::Loan lent_entities = vm.lend(entities);
  const vjit::Loan lent_health = vm.lend(health);
  game.set("entities", lent_entities).set("health", lent_health);
  vm.run_file(script);

  const vjit::Value update = vm.global("update");
  const vjit::Value director = vm.call("direct");  // A generator: each frame runs it to its next `yield`.
  for (int frame = 0; frame < frame_count; ++frame) {
    director.resume();
    update.call<void>(frame_seconds);
    vm.collect_step();  // Small collections between frames, instead of a larger one in the middle of some frame.
  }

  int active = 0;
  for (const Entity& entity : entities) active += entity.is_active ? 1 : 0;
  std::printf("after %d frames: %d arrived, %d on their way\n", frame_count, arrivals, active);
}

}  // namespace

#ifndef DEFAULT_SCRIPT
#define DEFAULT_SCRIPT "entities.vp"
#endif

int main(int argument_count, char** arguments) {
  try {
    play(argument_count > 1 ? arguments[1] : DEFAULT_SCRIPT);
  } catch (const vjit::Error& error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
