// The memory of a syntax tree. It is released all at once, so even a very deep tree is freed without recursion.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <string_view>
#include <type_traits>

namespace viper::syntax {

class Arena {
 public:
  Arena() = default;
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  void* allocate(std::size_t size) {
    size = (size + alignment - 1) & ~(alignment - 1);
    if (size > room_) add_block(size);
    std::byte* memory = next_;
    next_ += size;
    room_ -= size;
    return memory;
  }

  template <class T>
  T* make() {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignment);
    return new (allocate(sizeof(T))) T();
  }

  std::string_view copy(std::string_view text);

 private:
  static constexpr std::size_t alignment = 8;

  struct Block {
    Block* previous;
  };

  void add_block(std::size_t needed);

  Block* last_block_ = nullptr;
  std::byte* next_ = nullptr;
  std::size_t room_ = 0;
};

// A growable array in an arena.
template <class T>
class List {
 public:
  void push(Arena& arena, const T& item) {
    static_assert(std::is_trivially_copyable_v<T>);
    if (size_ == capacity_) {
      capacity_ = capacity_ == 0 ? 2 : capacity_ * 2;
      void* grown = arena.allocate(capacity_ * sizeof(Slot));
      if (size_ != 0) std::memcpy(grown, static_cast<const void*>(items_), size_ * sizeof(Slot));
      items_ = static_cast<T*>(grown);
    }
    items_[size_++] = item;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const T* data() const { return items_; }
  const T* begin() const { return items_; }
  const T* end() const { return items_ + size_; }
  const T& operator[](std::size_t index) const { return items_[index]; }
  const T& front() const { return items_[0]; }
  const T& back() const { return items_[size_ - 1]; }

 private:
  struct Slot {
    T item;
  };

  T* items_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
};

}  // namespace viper::syntax
