// The collected heap of one Vm: generational, with sticky mark bits; objects never move.
//
// The native stack and the interpreter's frames are scanned conservatively, so C++ code needs no handles.
// A value must not live only in malloc'd memory such as a std::vector: use a List.
#pragma once

#include <array>
#include <span>

#include "runtime/object.h"

namespace viper {

inline constexpr std::array<std::uint16_t, 27> cell_sizes{16,  24,  32,  40,  48,   56,   64,   72,   80,
                                                          96,  112, 128, 160, 192,  224,  256,  320,  384,
                                                          448, 512, 640, 800, 1024, 1328, 1776, 2664, 4000};
inline constexpr std::size_t largest_cell = cell_sizes.back();

inline constexpr auto size_class_by_words = [] {
  std::array<std::uint8_t, largest_cell / 8 + 1> table{};
  std::uint8_t size_class = 0;
  for (std::size_t words = 0; words < table.size(); ++words) {
    if (words * 8 > cell_sizes[size_class]) ++size_class;
    table[words] = size_class;
  }
  return table;
}();
constexpr std::size_t size_class_of(std::size_t bytes) { return size_class_by_words[(bytes + 7) / 8]; }

// Zeroed cells of one size, handed out by bumping `next`.
struct FreeRun {
  char* next = nullptr;
  char* end = nullptr;
};

class Collector;

class Heap {
 public:
  explicit Heap(Vm& vm);
  ~Heap();
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  // Zeroed memory under the given header. May collect, but never fails and never runs script code:
  // ask `check_allocation` first when a script chooses the size.
  Object* allocate(std::size_t bytes, std::uint64_t header) {
    void* cell = bytes > largest_cell ? allocate_large(bytes, header) : allocate_cell(size_class_of(bytes), header);
    return static_cast<Object*>(cell);
  }
  void* allocate_cell(std::size_t size_class, std::uint64_t header) {
    FreeRun& run = runs[size_class];
    if (run.next == run.end) [[unlikely]]
      refill(size_class);
    char* cell = run.next;
    run.next += cell_sizes[size_class];
    *reinterpret_cast<std::uint64_t*>(cell) = header;
    return cell;
  }
  void refill(std::size_t size_class);

  // Whether that many more bytes are within the memory limit, after collecting if need be.
  bool has_room_for(std::size_t bytes);
  // Accounts for memory held outside the heap, such as bytecode and machine code. Negative to give it back.
  void charge(std::ptrdiff_t bytes);
  void set_limit(std::size_t bytes);
  std::size_t limit() const;
  bool is_overdrawn() const;

  void collect(bool major);
  void set_stress(bool collect_very_often);

  // Calls the type's `destroy` when the object dies, or when the heap does.
  void destroy_on_death(Object* object);
  void destroy_all();
  // Calls the type's `forget_dead` after each marking, for as long as the object lives.
  void track_weak_holder(Object* object);
  // When the object dies, revives it once for `next_to_finalize` and asks for a poll.
  void finalize_on_death(Object* object);
  Object* next_to_finalize();
  void queue_all_finalizers();
  // Only meaningful inside `forget_dead`.
  static bool is_live(const Object* object);

  std::size_t bytes_allocated() const;  // ever
  std::size_t bytes_in_use() const;
  std::size_t collections() const;
  Collector& collector() const { return *collector_; }

  std::array<FreeRun, cell_sizes.size()> runs{};  // compiled code allocates from these too

 private:
  void* allocate_large(std::size_t bytes, std::uint64_t header);
  Collector* collector_;
};

enum class BufferContents : std::uint8_t { bytes, values };

}  // namespace viper
