// The collector frees what nothing reaches, and nothing else.
#include <doctest/doctest.h>

#include <vector>

#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"
#include "runtime/objects/list.h"
#include "runtime/objects/tuple.h"

namespace viper {
namespace {

// An object that counts its own death.
struct Probe : Object {
  static constexpr Layout own_layout = Layout::native;
  Field<Value> next;
  int* deaths;
};

constexpr TypeSpec probe_type{
    .name = "Probe",
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<Probe*>(self)->next); },
    .destroy = [](Vm&, Object* self) { ++*static_cast<Probe*>(self)->deaths; },
};

// A stale word on the stack may keep any one object alive, so the tests make many and allow for a few.
constexpr int many = 100;
constexpr int nearly_all = 90;

// Collects only when asked to, and then the tests' own variables are no roots.
struct HeapFixture {
  ~HeapFixture() { vm.heap.destroy_all(); }

  Probe* probe(std::size_t extra = 0) {
    auto* made = allocate_instance<Probe>(vm, class_for(vm, probe_type), extra);
    made->deaths = &deaths;
    vm.heap.destroy_on_death(made);
    return made;
  }

  [[gnu::noinline]] void collect(bool major, const std::vector<const void*>& stack_words = {}) {
    std::array<const void* volatile, many> on_the_stack{};
    for (std::size_t index = 0; index < stack_words.size(); ++index) on_the_stack.at(index) = stack_words[index];
    vm.execution.stack_base = reinterpret_cast<std::uintptr_t>(on_the_stack.data() + many);
    vm.heap.collect(major);
    vm.execution.stack_base = 0;
  }

  Value& root() { return vm.state(&probe_type); }

  int deaths = 0;
  Vm vm;
};

TEST_CASE_FIXTURE(HeapFixture, "unreachable objects die young, cycles too") {
  for (int count = 0; count < many; ++count) {
    Probe* made = probe();
    made->next.set(made, made);
  }
  collect(false);
  CHECK(deaths >= nearly_all);
}

TEST_CASE_FIXTURE(HeapFixture, "a survivor becomes old, and only a major collection frees it") {
  List* list = new_list(vm);
  root() = list;
  for (int count = 0; count < many; ++count) append(vm, list, probe());
  collect(false);
  CHECK((list->at(0).as_object()->gc_flags & GcFlag::old) != 0);
  list->length = 0;
  collect(false);
  CHECK(deaths == 0);
  collect(true);
  CHECK(deaths >= nearly_all);
}

TEST_CASE_FIXTURE(HeapFixture, "the write barrier keeps what only an old object refers to") {
  std::int64_t length = 0;
  SUBCASE("a small owner is remembered") { length = many; }
  SUBCASE("the targets of a huge owner are remembered in its place") { length = 100'000; }
  List* list = new_list(vm);
  root() = list;
  while (list->length < length) append(vm, list, Value::none());
  // The barrier must be armed again after each collection.
  for (int round = 0; round < 2; ++round) {
    collect(false);
    list->set(0, Value::small_int(1));
    CHECK((list->gc_flags & GcFlag::remembered) == 0);
    for (int index = 0; index < many; ++index) list->set(index, probe());
    CHECK(((list->gc_flags & GcFlag::remembered) != 0) == (length == many));
  }
  collect(false);
  CHECK(deaths == 0);
}

TEST_CASE_FIXTURE(HeapFixture, "a word on the stack keeps the object that it points into") {
  for (const std::size_t extra : {std::size_t{0}, std::size_t{1000}, 3 * largest_cell}) {
    for (const std::size_t offset : {std::size_t{0}, std::size_t{9}, sizeof(Probe) + extra - 1}) {
      INFO("extra bytes: ", extra, ", offset: ", offset);
      std::vector<const void*> words;
      int lost = 0;
      for (int count = 0; count < many; ++count) {
        Probe* made = probe(extra);
        made->deaths = &lost;
        words.push_back(reinterpret_cast<char*>(made) + offset);
      }
      collect(false, words);
      collect(true, words);
      CHECK(lost == 0);
      for (const void* word : words)
        reinterpret_cast<Probe*>(reinterpret_cast<std::uintptr_t>(word) - offset)->deaths = &deaths;
      deaths = 0;
      collect(true);
      CHECK(deaths >= nearly_all);
    }
  }
}

TEST_CASE_FIXTURE(HeapFixture, "a pointer to the end of a dead list's items keeps them") {
  List* list = new_list(vm, many);
  for (int count = 0; count < many; ++count) append(vm, list, probe());
  collect(true, {list->items + many});
  CHECK(deaths == 0);
}

TEST_CASE_FIXTURE(HeapFixture, "a stale word does not revive a dead cell") {
  std::vector<const void*> words;
  root() = probe();  // keeps the block in use
  for (int count = 0; count < many; ++count) words.push_back(probe());
  collect(true);
  const std::size_t in_use = vm.heap.bytes_in_use();
  collect(true, words);
  CHECK(vm.heap.bytes_in_use() <= in_use);
}

TEST_CASE_FIXTURE(HeapFixture, "marking a long chain needs no deep recursion") {
  for (int count = 0; count < 300'000; ++count) {
    Probe* link = probe();
    link->next.set(link, root());
    root() = link;
  }
  collect(true);
  CHECK(deaths == 0);
}

TEST_CASE_FIXTURE(HeapFixture, "reused memory comes back zeroed") {
  for (const std::int64_t length : {3, 5000}) {
    int dirty = 0;
    for (int count = 0; count < 3 * many; ++count) {
      if (count % many == 0) collect(true);
      Tuple* tuple = allocate_tuple(vm, length);
      if (tuple->at(0) || tuple->at(length - 1)) ++dirty;
      tuple->set(0, Value::none());
      tuple->set(length - 1, Value::none());
    }
    CHECK(dirty == 0);
  }
}

TEST_CASE_FIXTURE(HeapFixture, "an object with a finalizer is revived once") {
  for (int count = 0; count < many; ++count) vm.heap.finalize_on_death(probe());
  collect(false);
  CHECK(deaths == 0);
  CHECK(vm.execution.poll_is_due());
  int queued = 0;
  while (vm.heap.next_to_finalize() != nullptr) ++queued;
  CHECK(queued >= nearly_all);
  collect(true);
  CHECK(deaths >= nearly_all);
}

TEST_CASE_FIXTURE(HeapFixture, "every byte is accounted for") {
  collect(true);
  const std::size_t allocated = vm.heap.bytes_allocated();
  const std::size_t in_use = vm.heap.bytes_in_use();
  constexpr std::size_t small = 32;
  constexpr std::size_t large = 80'016;
  for (int count = 0; count < many; ++count) {
    allocate_tuple(vm, 2);
    allocate_tuple(vm, 10'000);
  }
  CHECK(vm.heap.bytes_allocated() - allocated == many * (small + large));
  CHECK(vm.heap.bytes_in_use() - in_use >= many * (small + large));
  collect(false);
  CHECK(vm.heap.bytes_allocated() - allocated == many * (small + large));
  CHECK(vm.heap.bytes_in_use() - in_use <= (many - nearly_all) * (small + large));
}

TEST_CASE_FIXTURE(HeapFixture, "memory outside the heap counts against the limit") {
  vm.heap.set_limit(vm.heap.bytes_in_use() + 1000);
  CHECK(vm.heap.has_room_for(1000));
  CHECK_FALSE(vm.heap.has_room_for(1001));
  CHECK_FALSE(vm.heap.has_room_for(SIZE_MAX));
  vm.heap.charge(1001);
  CHECK(vm.heap.is_overdrawn());
  vm.heap.charge(-1001);
  CHECK_FALSE(vm.heap.is_overdrawn());
}

TEST_CASE("making garbage collects it without being asked") {
  Vm vm;
  vm.execution.stack_base = stack_position();
  for (int count = 0; count < 400'000; ++count) allocate_tuple(vm, 14);
  CHECK(vm.heap.collections() > 10);
  CHECK(vm.heap.bytes_in_use() < vm.heap.bytes_allocated() / 10);
}

}  // namespace
}  // namespace viper
