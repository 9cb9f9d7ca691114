#include "runtime/gc/collector.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "runtime/engine.h"
#include "runtime/gc/stack_padding.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/generator.h"
#include "runtime/objects/list.h"
#include "runtime/objects/set.h"
#include "runtime/objects/shape.h"

namespace viper {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t smallest_nursery = mebibyte;
constexpr std::size_t largest_nursery = 8 * mebibyte;
constexpr std::size_t smallest_major = 8 * mebibyte;
constexpr std::size_t stressed_nursery = std::size_t{16} << 10;
constexpr std::size_t most_pending = 1024;
constexpr int most_nested_drains = 16;

// How many references a remembered object would have traced, for those that can be huge.
std::size_t width_of(const Object* object) {
  switch (object->layout) {
    case Layout::list: return static_cast<const List*>(object)->length;
    case Layout::dict: return static_cast<const Dict*>(object)->used;
    case Layout::set: return static_cast<const Set*>(object)->length;
    default: return size_of_object(object) / sizeof(Value);
  }
}

template <class Action>
void remove_the_dead(Collector::Registry& registry, bool major, Action action) {
  std::size_t kept = major ? 0 : registry.old_count;
  for (std::size_t index = kept; index < registry.objects.size(); ++index) {
    Object* object = registry.objects[index];
    if (Heap::is_live(object)) {
      registry.objects[kept++] = object;
    } else {
      action(object);
    }
  }
  registry.objects.resize(kept);
  registry.old_count = kept;
}

// A buffer of values that a stack refers to. It may fill most of the heap, so its items are noted by one bit each.
struct HeldBuffer {
  const std::uint64_t* words;
  std::vector<bool> is_item;
};

// Code may go on reading a buffer whose owner is dead, and only the owner knows which of its slots are stale. So the
// words of such a buffer are ambiguous roots too. The few that point into the middle of an object are added to `roots`.
std::vector<HeldBuffer> find_held_buffers(const Space& space, std::vector<Object*>& roots, bool major) {
  std::vector<HeldBuffer> buffers;
  for (std::size_t root = 0, direct = roots.size(); root < direct; ++root) {
    const Object* buffer = roots[root];
    if (buffer->layout != Layout::buffer || buffer->flags != static_cast<std::uint8_t>(BufferContents::values))
      continue;
    const auto* words = reinterpret_cast<const std::uint64_t*>(buffer);
    std::vector<bool> is_item(size_of_object(buffer) / sizeof(Value));
    for (std::size_t index = 0; index < is_item.size(); ++index) {
      Object* object = is_padding(words + index) ? nullptr : space.object_at(words[index]);
      if (object == nullptr || (!major && (object->gc_flags & GcFlag::old) != 0)) continue;
      if (reinterpret_cast<std::uintptr_t>(object) == words[index]) {
        is_item[index] = true;
      } else {
        roots.push_back(object);
      }
    }
    buffers.push_back({words, std::move(is_item)});
  }
  return buffers;
}

}  // namespace

void Tracer::mark(Object* object) {
  const std::uint8_t flags = object->gc_flags;
  if (!major_ && (flags & GcFlag::old) != 0) return;
  if (owner_under_check_ != nullptr) [[unlikely]] {
    if ((flags & GcFlag::remembered) != 0) return;
    // Adding an attribute runs no barrier for the new shape, which the one before it keeps alive.
    const auto* shape = object->layout == Layout::shape ? static_cast<const Shape*>(object) : nullptr;
    if (shape != nullptr && shape->id == owner_under_check_->shape && shape->parent) return;
    std::fprintf(stderr, "vjit: a store of layout %d into layout %d missed the write barrier\n",
                 static_cast<int>(object->layout), static_cast<int>(owner_under_check_->layout));
    std::abort();
  }
  if ((flags & GcFlag::large) != 0) {
    if (std::exchange(LargeObject::of(object)->is_marked, 1) != 0) return;
  } else {
    Block* block = Block::of(object);
    if (block->is_marked(Block::offset_of(object))) return;
    block->mark(Block::offset_of(object));
  }
  object->gc_flags = (flags & GcFlag::large) | GcFlag::old | GcFlag::needs_barrier;
  if (object->layout == Layout::buffer) return;
  pending_.push_back(object);
  // Otherwise a wide container would list all its items at once, when memory may be short, and out of the cache.
  if (pending_.size() >= most_pending && drains_running_ < most_nested_drains) drain();
}

void Tracer::drain() {
  ++drains_running_;
  while (!pending_.empty()) {
    Object* object = pending_.back();
    pending_.pop_back();
    trace_object(vm_, object, *this);
  }
  --drains_running_;
}

// Without a limit from the host, refuse what the machine could never hold: the allocator would grant it all the same.
Collector::Collector(Vm& owner)
    : vm(owner),
      limit(static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / 4 * 3),
      nursery_bytes_(smallest_nursery),
      next_major_bytes_(smallest_major) {
  // The other half is for the program, its stacks, the allocators' slack and the collector's own lists.
  if (const std::size_t half = address_space_allowed() / 2; half < limit) set_limit(half);
}

void Collector::set_limit(std::size_t bytes) {
  limit = std::min(bytes, std::size_t{1} << 46);
  space.system.returns_promptly = true;
  if (!Execution::is_running(vm.execution.call_number)) vm.execution.stack_end = 0;  // The next call measures anew.
}

std::size_t Collector::bytes_held() const {
  const std::size_t free_allowed = limit / 8 + mebibyte;
  return std::max(bytes_in_use(), std::max(space.footprint(), free_allowed) - free_allowed + outside_bytes);
}

void Collector::remember(Object* object) {
  object->gc_flags = (object->gc_flags & ~GcFlag::needs_barrier) | GcFlag::remembered;
  remembered_.push_back(object);
}

// Tracing a huge container for the sake of a few stores would make each minor collection slow. So its targets are
// remembered in its place, until there are so many that tracing it is cheap in comparison.
void Collector::remember_store(Object* owner, Object* target) {
  constexpr std::size_t wide = 256;
  const std::size_t width = width_of(owner);
  if (width >= wide) {
    if ((target->gc_flags & GcFlag::remembered) != 0) return;
    StoreCount& stores = store_counts_[reinterpret_cast<std::uintptr_t>(owner) / 32 % store_counts_.size()];
    if (stores.owner != owner) stores = {owner, 0};
    if (++stores.count * 16 < width) return remember(target);
  }
  remember(owner);
}

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] void Collector::scan_ambiguous(
    std::span<const std::uint64_t> words, std::vector<Object*>& found) {
  const std::uint64_t* word = words.data();
  for (const std::uint64_t* end = word + words.size(); word != end; ++word) {
    Object* object = space.object_at(*word);
    if (object == nullptr || is_padding(word)) continue;
    if (tracer_.major_ || (object->gc_flags & GcFlag::old) == 0) found.push_back(object);
  }
  scanned_bytes_ += words.size_bytes();
}

[[gnu::noinline]] std::vector<Object*> Collector::find_ambiguous_roots(bool major) {
  tracer_.major_ = major;
  scanned_bytes_ = 0;
  space.index_large_objects();
  std::vector<std::span<const std::uint64_t>> ranges;
  ranges.emplace_back(reinterpret_cast<const std::uint64_t*>(stack_position()),
                      (vm.execution.stack_base - stack_position()) / sizeof(std::uint64_t));
  if (vm.engine != nullptr) vm.engine->list_ambiguous_roots(ranges);
  std::vector<Object*> found;
  for (const auto range : ranges) scan_ambiguous(range, found);
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

void Collector::check_barriers() {
  tracer_.major_ = false;
  space.for_each_marked([&](Object* object) {
    if (object->layout == Layout::buffer || (object->gc_flags & GcFlag::remembered) != 0) return;
    tracer_.owner_under_check_ = object;
    trace_object(vm, object, tracer_);
  });
  tracer_.owner_under_check_ = nullptr;
}

void Collector::destroy(Object* object) { shape_with_id(vm, object->shape)->native->destroy(vm, object); }

void Collector::handle_the_dead(bool major) {
  const std::size_t queued = finalizer_queue.size();
  remove_the_dead(to_finalize, major, [&](Object* object) {
    if (!is_finished_generator(object)) finalizer_queue.push_back(object);
  });
  for (std::size_t index = queued; index < finalizer_queue.size(); ++index) tracer_.visit(finalizer_queue[index]);
  tracer_.drain();
  if (finalizer_queue.size() != queued) vm.execution.request_poll(PollReason::finalizers);

  std::erase_if(weak_holders, [](Object* holder) { return !Heap::is_live(holder); });
  for (Object* holder : weak_holders) shape_with_id(vm, holder->shape)->native->forget_dead(vm, holder);
  remove_the_dead(to_destroy, major, [&](Object* object) { destroy(object); });
  vm.forget_dead(major);
}

void Collector::collect(bool major) {
  if (vm.execution.stack_base == 0 || is_collecting_) return;
  is_collecting_ = true;
  const auto start = std::chrono::steady_clock::now();
  __builtin_unwind_init();  // Puts the callee-saved registers on the stack, where the scan finds them.
  for (FreeRun& run : vm.heap.runs) young_bytes -= space.give_back(run);
  if (is_stressed && collections % 16 == 0) check_barriers();

  // Before the marks are cleared, as they tell objects from free cells.
  std::vector<Object*> ambiguous_roots = find_ambiguous_roots(major);
  const std::vector<HeldBuffer> held_buffers = find_held_buffers(space, ambiguous_roots, major);
  if (major) space.clear_marks();
  for (Object* object : remembered_) {
    object->gc_flags &= ~GcFlag::remembered;
    if (major) continue;
    if ((object->gc_flags & GcFlag::old) == 0) {
      tracer_.mark(object);
    } else {
      object->gc_flags |= GcFlag::needs_barrier;
      tracer_.pending_.push_back(object);
    }
  }
  remembered_.clear();
  store_counts_.fill({});
  for (const HeldBuffer& buffer : held_buffers) {
    for (std::size_t index = 0; index < buffer.is_item.size(); ++index)
      if (buffer.is_item[index]) tracer_.visit(Value::from_bits(buffer.words[index]));
  }
  for (Object* object : ambiguous_roots) tracer_.mark(object);
  for (Object* object : finalizer_queue) tracer_.mark(object);
  vm.trace_roots(tracer_, major);
  tracer_.drain();

  handle_the_dead(major);
  plan_next_collection(major);
  const double pause = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  pause_seconds += pause;
  longest_pause_seconds = std::max(longest_pause_seconds, pause);
  is_collecting_ = false;
}

void Collector::plan_next_collection(bool major) {
  const std::size_t old_bytes = space.marked_bytes();
  space.sweep(major, is_stressed);
  if (major) {
    space.system.try_to_recover();
    next_major_bytes_ = std::max(smallest_major, (space.marked_bytes() + outside_bytes) * 2);
  } else {
    // A small nursery stays in the cache; a large one gives objects more time to die.
    const std::size_t survivors = space.marked_bytes() - old_bytes;
    if (survivors * 16 > young_bytes) nursery_bytes_ = std::min(largest_nursery, nursery_bytes_ * 2);
    if (survivors * 256 < young_bytes) nursery_bytes_ = std::max(smallest_nursery, nursery_bytes_ / 2);
  }
  earlier_bytes += std::exchange(young_bytes, 0);
  ++collections;
}

void Collector::collect_if_due() {
  if (on_allocation != nullptr) [[unlikely]]
    return on_allocation(vm);
  // Each collection scans the stacks whole, so deep recursion earns a longer nursery.
  const std::size_t wanted =
      is_stressed ? stressed_nursery + space.marked_bytes() / 16 + scanned_bytes_ : nursery_bytes_ + 8 * scanned_bytes_;
  const std::size_t old_bytes = space.marked_bytes() + outside_bytes;
  std::size_t room = std::max(limit - std::min(limit, old_bytes), reserve() / 4);
  if (space.system.is_exhausted()) room = mebibyte;
  if (old_bytes > limit + reserve()) room = mebibyte / 16;
  if (young_bytes < std::min({wanted, room, limit / 8})) return;
  // Just over the limit, the major collection is left to the poll.
  collect(old_bytes > std::min(next_major_bytes_, limit + reserve()) || (is_stressed && collections % 32 == 31));
  if (vm.heap.is_overdrawn()) vm.execution.request_poll(PollReason::memory_overdrawn);
}

}  // namespace viper
