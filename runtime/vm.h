// One virtual machine. All mutable state hangs off it, and one thread at a time may use it.
#pragma once

#include <string_view>

#include "runtime/errors.h"
#include "runtime/execution.h"
#include "runtime/gc/heap.h"
#include "runtime/grants.h"
#include "runtime/names.h"
#include "runtime/type_spec.h"
#include "runtime/watchpoint.h"

namespace viper {

class Engine;
struct VmTables;  // what only a few files need: interned strings, the shape and class registries, lookup caches

// What the embedding program provides.
class Host {
 public:
  virtual ~Host() = default;
  enum class Stream : std::uint8_t { output, error };
  // These give 0 or an errno value.
  virtual int write(Stream stream, std::string_view bytes) = 0;
  virtual int flush(Stream stream) = 0;
  virtual void note_lack_of_memory() {}
};

struct Vm {
  // Creates the core classes. The caller then sets `engine` and `host`, and calls `install_builtins`.
  // Nothing is collected while `execution.stack_base` is 0.
  Vm();
  ~Vm();
  Vm(const Vm&) = delete;
  Vm& operator=(const Vm&) = delete;

  Execution execution;
  Heap heap;
  Engine* engine = nullptr;
  Host* host = nullptr;
  VmTables* tables = nullptr;

  Shape** shapes = nullptr;            // by ShapeId
  std::array<Str*, 256> characters{};  // the canonical one-character strings
  std::array<Str*, static_cast<std::size_t>(Special::count)> special_names{};
  Str* empty_str = nullptr;
  Tuple* empty_tuple = nullptr;
  Dict* builtins = nullptr;
  Dict* modules = nullptr;  // sys.modules
  std::uint64_t hash_seed = 0;
  std::int64_t recursion_limit = 1000;
  Grants grants;
  bool may_compile_patterns = true;  // to machine code, for which PCRE2 maps writable and executable memory

  // Assigning a function's `__code__`, `__defaults__` or `__kwdefaults__` fires this and sets the function's flag.
  Watchpoint function_changed{};

  Str* name(Special special) const { return special_names[static_cast<std::size_t>(special)]; }

  // A rooted slot for each key, where a module keeps its state; any static's address will do. Starts empty.
  Value& state(const void* key);

  // For the collector.
  void trace_roots(Tracer& tracer, bool major);
  void forget_dead(bool major);
};

// Fills `vm.builtins`.
[[nodiscard]] bool install_builtins(Vm& vm);

// Acts on all that the poll word asks for. It may run finalizers, so it is only for where any script code may run.
[[nodiscard]] bool handle_poll(Vm& vm);
[[nodiscard]] bool handle_raising_poll(Vm& vm);
// For every loop in C++ whose length a script decides. May collect and may raise, but runs no script code.
[[nodiscard]] inline bool poll(Vm& vm) { return !vm.execution.poll_may_raise() || handle_raising_poll(vm); }

// For every recursion in C++ whose depth a script decides. Raises RecursionError.
[[nodiscard]] inline bool check_stack(Vm& vm) {
  if (stack_position() > vm.execution.stack_limit) [[likely]]
    return true;
  return raise(vm, Error::RecursionError, "maximum recursion depth exceeded");
}

// For a call into a library that needs that much native stack and checks nothing itself. Raises RecursionError.
[[nodiscard]] bool check_stack_for(Vm& vm, std::size_t bytes);

// Raises MemoryError unless there is room for `count` items of `item_size` bytes. Does not overflow.
[[nodiscard]] bool check_allocation(Vm& vm, std::uint64_t count, std::size_t item_size);

// A zeroed instance of exactly a core type, with `extra` bytes after the struct. For subclasses, `native` types
// and types that take attributes, see `allocate_instance`.
template <class T>
[[gnu::always_inline]] inline T* allocate(Vm& vm, std::size_t extra = 0, Layout layout = T::own_layout) {
  return static_cast<T*>(vm.heap.allocate(sizeof(T) + extra, header_word(exact_shape(layout), layout)));
}

// Zeroed storage for an object's variable part. Its owner passes it to `Tracer::visit_buffer`, and to
// `write_barrier` (as `buffer_object(data)`) on adopting it. A pointer into it from the stack keeps it whole.
inline void* allocate_buffer(Vm& vm, std::size_t bytes, BufferContents contents) {
  const auto header = header_word(exact_shape(Layout::buffer), Layout::buffer, static_cast<std::uint8_t>(contents));
  return vm.heap.allocate(sizeof(Object) + bytes + 1, header) + 1;  // The extra byte is room for an end pointer.
}
inline Object* buffer_object(void* data) { return static_cast<Object*>(data) - 1; }

}  // namespace viper
