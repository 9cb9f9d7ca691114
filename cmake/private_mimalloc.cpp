// Gives the libraries the mimalloc functions that vjit calls, without linking mimalloc into the host.
//
// mimalloc's shared library exports malloc, and an operator new that aborts instead of throwing. Linked, it replaces
// the host's unless every link line is in just the right order. Opened with RTLD_LOCAL, it replaces nothing.

#include <dlfcn.h>

#include <cstdlib>

namespace {

// The C library stands in on a machine that lacks mimalloc.
struct Allocator {
  void* (*allocate_aligned)(std::size_t bytes, std::size_t alignment) = [](std::size_t bytes, std::size_t alignment) {
    return std::aligned_alloc(alignment, bytes);
  };
  void* (*allocate_zeroed)(std::size_t bytes) = [](std::size_t bytes) { return std::calloc(bytes, 1); };
  void (*release)(void* memory) = std::free;
};

template <class Function>
bool find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

Allocator load_allocator() {
  void* library = dlopen("libmimalloc.so.2", RTLD_LAZY | RTLD_LOCAL);
  Allocator found;
  const bool is_complete = library != nullptr && find(library, "mi_malloc_aligned", found.allocate_aligned) &&
                           find(library, "mi_zalloc", found.allocate_zeroed) && find(library, "mi_free", found.release);
  return is_complete ? found : Allocator{};
}

const Allocator& allocator() {
  static const Allocator loaded = load_allocator();
  return loaded;
}

}  // namespace

extern "C" {
void* mi_malloc_aligned(std::size_t bytes, std::size_t alignment) {
  return allocator().allocate_aligned(bytes, alignment);
}
void* mi_zalloc(std::size_t bytes) { return allocator().allocate_zeroed(bytes); }
void mi_free(void* memory) { allocator().release(memory); }
}
