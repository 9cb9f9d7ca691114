// Gives a pure operation, or a load of what never changes, the result of an earlier one just like it.
#include "jit/optimizer/segment.h"

namespace viper::jit {
namespace {

struct Key {
  Opcode opcode = Opcode::removed;
  std::array<Ref, 3> arguments{};
  Word word = 0;

  bool operator==(const Key&) const = default;
  std::size_t hash() const {
    Word mixed = word + static_cast<Word>(opcode);
    for (const Ref argument : arguments) mixed = (mixed ^ index_of(argument)) * 0x9E37'79B9'7F4A'7C15;
    return mixed >> 40;
  }
};

bool is_timeless(const ResOperation& operation) {
  if (operation.opcode == Opcode::call) {
    const auto* helper = operation.descriptor<const Helper*>();
    return helper->purity == Helper::Purity::pure && helper->reads == 0 && operation.arguments().size() <= 3;
  }
  return operation.effect() == Effect::pure ||
         (operation.effect() == Effect::reads && operation.descriptor<Place>().region == Region::immutable);
}

class PurePass final : public Pass {
 public:
  using Pass::Pass;

  Ref visit(ResOperation& operation) override {
    if (operation.opcode == Opcode::store && operation.descriptor<Place>().region == Region::immutable)
      remember({Opcode::load, {operation[0]}, operation.word}, operation[1]);
    if (!is_timeless(operation)) return pass_on(operation);
    Key key{operation.opcode, {}, operation.word};
    for (std::size_t index = 0; index < operation.arguments().size(); ++index) key.arguments[index] = operation[index];
    if (const Ref earlier = entry_for(key).result; earlier != Ref::none) return segment.resolve(earlier);
    const Ref result = pass_on(operation);
    remember(key, result);
    return result;
  }

 private:
  struct Entry {
    Key key;
    Ref result = Ref::none;
  };

  Entry& entry_for(const Key& key) {
    for (std::size_t index = key.hash();; ++index) {
      Entry& entry = table_[index & (table_.size() - 1)];
      if (entry.result == Ref::none || entry.key == key) return entry;
    }
  }

  void remember(const Key& key, Ref result) {
    entry_for(key) = {key, result};
    if (++count_ * 2 < table_.size()) return;
    std::vector<Entry> old(table_.size() * 4);
    old.swap(table_);
    for (const Entry& entry : old)
      if (entry.result != Ref::none) entry_for(entry.key) = entry;
  }

  std::vector<Entry> table_ = std::vector<Entry>(128);
  std::size_t count_ = 0;
};

}  // namespace

std::unique_ptr<Pass> make_pure_pass(Segment& segment) { return std::make_unique<PurePass>(segment); }

}  // namespace viper::jit
