// The weak table of interned strings: open addressing, rebuilt when it fills up and after a major collection.
#include "runtime/objects/intern.h"

#include <vector>

#include "runtime/gc/tracer.h"
#include "runtime/objects/str_storage.h"

namespace viper {

struct InternTable {
  static constexpr std::size_t smallest_size = 1024;

  std::vector<Str*> slots = std::vector<Str*>(smallest_size);  // a power of two, at most half of them used
  std::size_t count = 0;
  std::vector<Str*> recent;

  // The slot that holds the match, or else the empty one where it belongs.
  template <class Key>
  Str*& find(std::int64_t hash, Key key) {
    for (auto index = static_cast<std::size_t>(hash);; ++index) {
      Str*& slot = slots[index & (slots.size() - 1)];
      if (slot == nullptr || (slot->hash == hash && str_equal(slot, key))) return slot;
    }
  }

  void rebuild(Heap& heap) {
    std::vector<Str*> old_slots(std::max(smallest_size, std::bit_ceil(count * 3)));
    constexpr std::ptrdiff_t copies = 2;  // while it is rebuilt
    heap.charge((std::ssize(old_slots) - std::ssize(slots)) * copies * static_cast<std::ptrdiff_t>(sizeof(Value)));
    slots.swap(old_slots);
    for (Str* text : old_slots)
      if (text != nullptr) find(text->hash, text) = text;
  }
};

InternTable* new_intern_table() { return new InternTable; }
void delete_intern_table(InternTable* table) { delete table; }

void trace_interned(Vm& vm, Tracer& tracer, bool major) {
  if (major) return;
  for (Str* text : intern_table(vm)->recent) tracer.visit(text);
}

void forget_dead_interned(Vm& vm, bool major) {
  InternTable& table = *intern_table(vm);
  table.recent.clear();
  if (!major) return;
  const std::size_t count_before = table.count;
  for (Str*& slot : table.slots) {
    if (slot == nullptr || Heap::is_live(slot)) continue;
    slot = nullptr;
    --table.count;
  }
  if (table.count != count_before) table.rebuild(vm.heap);
}

Str* intern(Vm& vm, std::string_view utf8) {
  if (utf8.size() > 1 && is_ascii(utf8))
    if (Str* known = intern_table(vm)->find(hash_bytes(vm, utf8), utf8)) return known;
  return intern(vm, new_str(vm, utf8));
}

Str* intern(Vm& vm, Str* text) {
  if (text->shape != exact_shape(Layout::str)) text = exact_str(vm, text);
  if ((text->spare & StrState::interned) != 0) return text;
  InternTable& table = *intern_table(vm);
  Str*& slot = table.find(str_hash(vm, text), text);
  if (slot != nullptr) return slot;
  slot = text;
  text->spare |= StrState::interned;
  table.recent.push_back(text);
  if (++table.count * 2 > table.slots.size()) table.rebuild(vm.heap);
  return text;
}

}  // namespace viper
