// Remembers what memory holds, so that a load after a load or a store of the same place costs nothing, and a store of
// what is already there is dropped.
#include <algorithm>

#include "jit/optimizer/segment.h"

namespace viper::jit {
namespace {

using enum Opcode;

class HeapPass final : public Pass {
 public:
  using Pass::Pass;

  Ref visit(ResOperation& operation) override {
    if (const Regions clobbered = regions_clobbered_by(operation); clobbered != 0 && operation.opcode != widen_list)
      std::erase_if(known_, [&](const Known& known) { return (known.reads & clobbered) != 0; });
    switch (operation.opcode) {
      case load: return visit_read(operation, {operation[0], Ref::none, operation.word, region_of(operation)});
      case load_element:
        return visit_read(operation, {operation[0], operation[1], operation.word, region_of(operation)});
      case store: return visit_store(operation, {operation[0], Ref::none, operation.word, region_of(operation)});
      case store_element:
        return visit_store(operation, {operation[0], operation[1], operation.word, region_of(operation)});
      case widen_list: return visit_widen(operation);
      case guard_value: learn_list_kinds(operation); break;
      case call: {
        const auto* helper = operation.descriptor<const Helper*>();
        if (helper->purity == Helper::Purity::pure && helper->reads != 0 && operation.arguments().size() == 2)
          return visit_read(operation, {operation[0], operation[1], operation.word, helper->reads, true});
        break;
      }
      default: break;
    }
    return pass_on(operation);
  }

 private:
  struct Known {
    Ref base;
    Ref index;
    Word descriptor;
    Regions reads;
    bool is_call = false;
    Ref value = Ref::none;
    Type type = Type::varies;  // that a reader wants: an array's memory may be read as either
  };
  static constexpr std::size_t most_known = 96;  // keeps the searches short in a huge trace

  static Regions region_of(const ResOperation& access) { return regions(access.descriptor<Place>().region); }

  Ref find(const Known& wanted) {
    for (const Known& known : known_) {
      if (known.descriptor == wanted.descriptor &&
          (wanted.type == Type::varies || segment[known.value].type == wanted.type) &&
          segment.resolve(known.base) == wanted.base &&
          (known.index == Ref::none ? Ref::none : segment.resolve(known.index)) == wanted.index)
        return segment.resolve(known.value);
    }
    return Ref::none;
  }

  void remember(Known known, Ref value) {
    if (known_.size() == most_known) known_.erase(known_.begin(), known_.begin() + most_known / 4);
    known.value = value;
    known_.push_back(known);
  }

  Ref visit_read(ResOperation& operation, Known wanted) {
    wanted.type = operation.type;
    if (wanted.reads == regions(Region::immutable)) return pass_on(operation);
    if (const Ref value = find(wanted); value != Ref::none) return value;
    const Ref value = pass_on(operation);
    remember(wanted, value);
    return value;
  }

  // An object cannot be one that was at hand before it was allocated.
  bool are_different_objects(Ref first, Ref second) {
    if (segment[first].opcode == interior) first = segment[first][0];
    if (segment[second].opcode == interior) second = segment[second][0];
    if (first == second) return false;
    if (segment.is_constant(first) && segment.is_constant(second)) return true;
    return segment[std::max(first, second)].opcode == allocate;
  }

  bool may_alias(const Known& known, const Known& written) {
    if ((known.reads & written.reads) == 0) return false;
    if (known.is_call) return true;
    if (!may_overlap(std::bit_cast<Place>(known.descriptor), std::bit_cast<Place>(written.descriptor))) return false;
    const auto place = std::bit_cast<Place>(written.descriptor);
    if (place.region == Region::bytes && place.name == Place::host_memory && known.base != written.base) return true;
    if (are_different_objects(known.base, written.base)) return false;
    if (known.index == Ref::none || written.index == Ref::none || known.descriptor != written.descriptor) return true;
    const Range first = segment.facts(known.index).range;
    const Range second = segment.facts(written.index).range;
    return first.least <= second.most && second.least <= first.most;
  }

  Ref visit_store(ResOperation& operation, const Known& written) {
    if (written.reads == regions(Region::immutable)) return pass_on(operation);
    const Ref value = operation.arguments().back();
    if (find(written) == value) return Ref::none;
    std::erase_if(known_, [&](const Known& known) { return may_alias(known, written); });
    if (operation.descriptor<Place>().size == sizeof(Word)) remember(written, value);
    return pass_on(operation);
  }

  // A list's kind only gains bits, so those that it is known to have are never forgotten.
  void learn_list_kinds(const ResOperation& guard) {
    const ResOperation& tested = segment[guard[0]];
    if (tested.opcode == load && tested.descriptor<Place>().region == Region::list_kind)
      segment.facts(tested[0]).list_kinds |= segment[guard[1]].word;
  }

  Ref visit_widen(ResOperation& operation) {
    const auto kinds = static_cast<std::uint8_t>(operation.word);
    if ((kinds & ~segment.facts(operation[0]).list_kinds) == 0) return Ref::none;
    segment.facts(operation[0]).list_kinds |= kinds;
    std::erase_if(known_, [&](const Known& known) {
      const Ref value = segment.resolve(known.value);
      return known.reads == regions(Region::list_kind) &&
             !(segment.is_constant(value) && (kinds & ~segment[value].word) == 0);
    });
    return pass_on(operation);
  }

  std::vector<Known> known_;
};

}  // namespace

std::unique_ptr<Pass> make_heap_pass(Segment& segment) { return std::make_unique<HeapPass>(segment); }

}  // namespace viper::jit
