// Gets and releases an arena's blocks.
#include "interp/syntax/arena.h"

#include <algorithm>

namespace viper::syntax {

Arena::~Arena() {
  while (last_block_ != nullptr) {
    Block* previous = last_block_->previous;
    ::operator delete(last_block_);
    last_block_ = previous;
  }
}

std::string_view Arena::copy(std::string_view text) {
  if (text.empty()) return {};
  auto* memory = static_cast<char*>(allocate(text.size()));
  text.copy(memory, text.size());
  return {memory, text.size()};
}

void Arena::add_block(std::size_t needed) {
  constexpr std::size_t usual_size = std::size_t{32} * 1024;
  const std::size_t size = std::max(needed, usual_size);
  last_block_ = new (::operator new(sizeof(Block) + size)) Block{last_block_};
  next_ = reinterpret_cast<std::byte*>(last_block_ + 1);
  room_ = size;
}

}  // namespace viper::syntax
