#include "runtime/gc/heap.h"

#include "runtime/gc/collector.h"
#include "runtime/vm.h"

namespace viper {

void remember_store(Object* old_owner, Object* young_target) {
  collector_of(old_owner)->remember_store(old_owner, young_target);
}

void write_barrier_for_all(Object* owner) {
  if ((owner->gc_flags & GcFlag::needs_barrier) != 0) collector_of(owner)->remember(owner);
}

Heap::Heap(Vm& vm) : collector_(new Collector(vm)) {}

Heap::~Heap() { delete collector_; }

void Heap::refill(std::size_t size_class) {
  // Short runs are still in the cache when they are used, and leave a new heap's pages untouched.
  const std::size_t run_bytes = collector_->on_allocation != nullptr ? 1 : collector_->is_stressed ? 256 : 4096;
  collector_->collect_if_due();
  const FreeRun run = collector_->space.take_run(size_class, run_bytes);
  collector_->young_bytes += run.end - run.next;
  runs[size_class] = run;
}

void* Heap::allocate_large(std::size_t bytes, std::uint64_t header) {
  collector_->collect_if_due();
  collector_->young_bytes += bytes;
  Object* object = collector_->space.take_large(bytes);
  *object = std::bit_cast<Object>(header);
  object->gc_flags = GcFlag::large;
  if (is_overdrawn()) collector_->vm.execution.request_poll(PollReason::memory_overdrawn);
  return object;
}

bool Heap::has_room_for(std::size_t bytes) {
  constexpr std::size_t worth_asking = std::size_t{1} << 20;
  const Collector& collector = *collector_;
  const auto fits = [&] {
    const SystemMemory& system = collector.space.system;
    if (collector.bytes_held() > collector.limit - bytes || bytes > system.largest_grant) return false;
    return bytes < worth_asking || (!system.is_exhausted() && SystemMemory::would_grant(bytes + worth_asking));
  };
  if (bytes > collector.limit) return false;
  if (fits()) return true;
  collect(false);
  if (fits()) return true;
  collect(true);
  return fits();
}

void Heap::charge(std::ptrdiff_t bytes) {
  collector_->outside_bytes += bytes;
  if (bytes > 0 && is_overdrawn()) collector_->vm.execution.request_poll(PollReason::memory_overdrawn);
}

void Heap::set_limit(std::size_t bytes) { collector_->set_limit(bytes); }
std::size_t Heap::limit() const { return collector_->limit; }
bool Heap::is_overdrawn() const {
  return collector_->bytes_held() > collector_->limit || collector_->space.system.is_exhausted();
}
void Heap::collect(bool major) { collector_->collect(major); }
void Heap::set_stress(bool collect_very_often) { collector_->is_stressed = collect_very_often; }

void Heap::destroy_on_death(Object* object) { collector_->to_destroy.objects.push_back(object); }
void Heap::track_weak_holder(Object* object) { collector_->weak_holders.push_back(object); }
void Heap::finalize_on_death(Object* object) { collector_->to_finalize.objects.push_back(object); }

void Heap::destroy_all() {
  for (Object* object : collector_->to_destroy.objects) collector_->destroy(object);
  collector_->to_destroy = {};
}

Object* Heap::next_to_finalize() {
  std::vector<Object*>& queue = collector_->finalizer_queue;
  if (queue.empty()) return nullptr;
  Object* object = queue.back();
  queue.pop_back();
  return object;
}

void Heap::queue_all_finalizers() {
  const std::vector<Object*>& objects = collector_->to_finalize.objects;
  collector_->finalizer_queue.insert(collector_->finalizer_queue.end(), objects.rbegin(), objects.rend());
  collector_->to_finalize = {};
}

bool Heap::is_live(const Object* object) {
  if (is_large(object)) return LargeObject::of(object)->is_marked != 0;
  return Block::of(object)->is_marked(Block::offset_of(object));
}

std::size_t Heap::bytes_allocated() const {
  std::size_t bytes = collector_->earlier_bytes + collector_->young_bytes;
  for (const FreeRun& run : runs) bytes -= run.end - run.next;
  return bytes;
}
std::size_t Heap::bytes_in_use() const { return collector_->bytes_in_use(); }
std::size_t Heap::collections() const { return collector_->collections; }

}  // namespace viper
