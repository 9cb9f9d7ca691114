// A straight run of optimised operations under construction, from its inputs or a label to the next jump, with what
// the passes have learnt of its values.
#pragma once

#include "jit/options.h"
#include "jit/trace/trace.h"

namespace viper::jit {

struct Facts : Knowledge {
  enum class Overflow : std::uint8_t { unguarded, never, always };

  Word zero_bits = 0;           // of an integer
  Ref replacement = Ref::none;  // the constant that it turned out to be, or the real object that a virtual became
  Ref unboxed = Ref::none;
  std::int32_t virtual_index = -1;
  std::uint32_t shape_epoch = 0;
  std::uint8_t list_kinds = 0;  // bits that the list is known to have
  Overflow overflow = Overflow::unguarded;
  bool is_deferred_call = false;
  bool varies = false;  // certainly differs between the iterations of the loop being peeled
};

// An allocation that has not been made.
struct Virtual {
  struct Member {
    Place place;
    Ref value;
  };
  Allocation allocation;
  std::vector<Member> fields;
  bool is_being_forced = false;

  Ref field_at(std::int32_t offset) const {
    for (const Member& field : fields)
      if (field.place.offset == offset) return field.value;
    return Ref::none;
  }
};

struct DelayedStore {
  Ref base;
  Place place;
  Ref value;
  bool operator==(const DelayedStore&) const = default;
};

class Segment;

// One link of the chain that each operation goes down. It gives the operation's result: its own, or `pass_on`'s.
class Pass {
 public:
  explicit Pass(Segment& owner) : segment(owner) {}
  virtual ~Pass() = default;
  virtual Ref visit(ResOperation& operation) = 0;
  // Makes a virtual real.
  virtual Ref force(Ref ref) { return next->force(ref); }

  // Makes the stores that have been put off.
  virtual void flush() { next->flush(); }

  Pass* next = nullptr;

 protected:
  Ref pass_on(ResOperation& operation) const { return next->visit(operation); }
  Ref pass_on(ResOperation&& operation) const { return next->visit(operation); }
  Segment& segment;
};

std::unique_ptr<Pass> make_rewrite_pass(Segment& segment);
std::unique_ptr<Pass> make_bounds_pass(Segment& segment);
std::unique_ptr<Pass> make_guards_pass(Segment& segment);
std::unique_ptr<Pass> make_virtuals_pass(Segment& segment);
std::unique_ptr<Pass> make_pure_pass(Segment& segment);
std::unique_ptr<Pass> make_heap_pass(Segment& segment);

class Segment final : public Emitter {
 public:
  Segment(const Trace& source, const Options& options);
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;

  // Sends an operation down the whole chain. A guard's `exit` is one of the recorded trace's.
  Ref emit(ResOperation operation) override;
  Ref constant(Type type, Word word) override;
  Ref input(Type type);
  // Adds an operation as it is.
  Ref append(ResOperation operation);
  // Emits the recorded operations in [first, last), until one is certain to leave.
  void replay(std::size_t first, std::size_t last);
  std::vector<Ref> mapped(std::span<const Ref> recorded_refs);

  Ref resolve(Ref ref) const {
    while (facts_[index_of(ref)].replacement != Ref::none) ref = facts_[index_of(ref)].replacement;
    return ref;
  }
  Ref force(Ref ref) { return chain_.front()->force(resolve(ref)); }
  void flush() { chain_.front()->flush(); }
  // Makes all but those delayed stores.
  void flush_except(std::vector<DelayedStore> kept);
  // The reference is good until the next operation is added.
  Facts& facts(Ref ref) { return facts_[index_of(ref)]; }
  const ResOperation& operator[](Ref ref) const { return trace[ref]; }
  bool is_constant(Ref ref) const { return trace.is_constant(ref); }
  bool is_constant(Ref ref, std::int64_t number) const { return is_constant(ref) && number_of(ref) == number; }
  std::int64_t number_of(Ref constant) const { return static_cast<std::int64_t>(trace[constant].word); }
  Virtual* virtual_of(Ref ref) { return facts(ref).virtual_index < 0 ? nullptr : &virtuals[facts(ref).virtual_index]; }
  bool is_virtual_interior(Ref ref) const {
    return trace[ref].opcode == Opcode::removed && !trace[ref].arguments().empty() &&
           !facts_[index_of(ref)].is_deferred_call;
  }

  // What is still known of an object's shape.
  KnownShape shape_of(Ref ref);
  void learn_shape(Ref ref, KnownShape shape);
  void forget_unstable_shapes() { ++shape_epoch_; }

  // Ends the segment at a guard that cannot hold.
  Ref leave_at(const ResOperation& guard);
  // Call when an exit's slots would no longer be described as before.
  void note_state_changed() { last_recorded_exit_ = -1; }

  // While set, guards are taken to hold, and `known_result` stands for the result of the next `known_opcode`.
  bool is_assuming = false;
  Ref known_result = Ref::none;
  Opcode known_opcode = Opcode::removed;
  // The peeled loop whose hoisted values the exits pass on, until something changes what it read.
  const TargetToken* inherited_loop = nullptr;
  std::vector<Ref> inherited_values;

  const Trace& recorded;
  std::vector<Ref> mapping;  // from the recorded trace
  Trace trace;
  std::vector<Virtual> virtuals;
  std::vector<DelayedStore> delayed_stores;
  bool is_loop_body = false;
  bool has_left = false;

 private:
  class Output;
  std::int32_t exit_for(std::int32_t recorded_exit);

  std::vector<Facts> facts_;
  std::vector<std::unique_ptr<Pass>> chain_;
  Ref origin_ = Ref::none;  // the recorded operation being replayed
  std::uint32_t shape_epoch_ = 1;
  std::int32_t last_recorded_exit_ = -1;
};

constexpr Opcode unchecked(Opcode checked) {
  if (checked == Opcode::int_add_checked) return Opcode::int_add;
  return checked == Opcode::int_subtract_checked ? Opcode::int_subtract : Opcode::int_multiply;
}

// No object ever leaves the shape of these exact built-in types.
inline bool is_permanent(ShapeId id) {
  return id < first_dynamic_shape && id != exact_shape(Layout::function) && id != exact_shape(Layout::exception) &&
         id != exact_shape(Layout::object);
}

// Whether `writer` can change the result of `reader`, a load, a pure call or a shape guard, on an object that is
// older than any that `trace` allocates.
bool disturbs(const Trace& trace, const ResOperation& writer, const ResOperation& reader);

// Marks as removed what nothing uses.
void remove_dead_code(Trace& trace);

// Copies operations from one trace to another.
class Copier {
 public:
  Copier(const Trace& from, Trace& to)
      : from_(from), to_(to), mapping_(from.size(), Ref::none), exits_(from.exits.size(), -1) {}
  Ref operator()(Ref ref) {
    return from_.is_constant(ref) ? to_.constant(from_[ref].type, from_[ref].word) : mapping_[index_of(ref)];
  }
  void map(Ref ref, Ref copied) { mapping_[index_of(ref)] = copied; }
  Ref copy(Ref ref, bool with_exit = true);

 private:
  const Trace& from_;
  Trace& to_;
  std::vector<Ref> mapping_;
  std::vector<std::int32_t> exits_;
};

}  // namespace viper::jit
