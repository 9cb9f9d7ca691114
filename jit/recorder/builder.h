// Writes a trace while running it: each operation is executed as it is added, so every Ref has a value to look at,
// and the recorder can decide what to do next as an interpreter would.
#pragma once

#include <unordered_map>

#include "jit/recorder/places.h"
#include "jit/trace/trace.h"
#include "runtime/objects/class.h"

namespace viper::jit {

class Builder : public Emitter {
 public:
  explicit Builder(Vm& owner) : vm(owner) {}

  Ref emit(ResOperation operation) override;
  Ref constant(Type type, Word word) override;
  Ref input(Type type, Word word);
  // For an operation that the caller has run itself.
  Ref append(ResOperation operation, Word result = 0);

  Word word(Ref ref) const { return words[index_of(ref)]; }
  Value value(Ref ref) const { return Value::from_bits(word(ref)); }
  std::int64_t number(Ref ref) const { return static_cast<std::int64_t>(word(ref)); }
  double real(Ref ref) const { return std::bit_cast<double>(word(ref)); }
  bool is_constant(Ref ref) const { return trace.is_constant(ref); }
  Opcode opcode_of(Ref ref) const { return trace[ref].opcode; }
  Ref none() { return reference(Value::none()); }
  Ref empty() { return reference(Value()); }
  Ref vm_address() { return constant(Type::integer, word_of(&vm)); }

  Ref apply(Opcode opcode, Ref operand) { return emit({opcode, {operand}}); }
  Ref apply(Opcode opcode, Ref left, Ref right) { return emit({opcode, {left, right}}); }
  Ref apply(Opcode opcode, Ref left, std::int64_t right) { return apply(opcode, left, integer(right)); }
  Ref select(Ref condition, Ref chosen, Ref otherwise) {
    return emit({Opcode::int_select, {condition, chosen, otherwise}});
  }
  Ref negated(Ref flag) { return apply(Opcode::int_xor, flag, 1); }
  Ref is_same(Ref ref, Value other) { return apply(Opcode::same, ref, reference(other)); }

  Ref load(Ref base, Member member) { return emit({Opcode::load, {base}, word_of(member.place), member.type}); }
  Ref load(Ref base, Ref index, Member member) {
    return emit({Opcode::load_element, {base, index}, word_of(member.place), member.type});
  }
  void store(Ref base, Member member, Ref stored) { emit({Opcode::store, {base, stored}, word_of(member.place)}); }
  // With the write barrier.
  void set(Ref owner, Member member, Ref stored);
  void barrier(Ref owner, Ref stored) { emit({Opcode::write_barrier, {owner, stored}}); }
  Ref allocate(ShapeId shape, Layout layout, std::size_t size);
  Ref allocate(Layout layout, std::size_t size) { return allocate(exact_shape(layout), layout, size); }
  Ref new_tuple(std::span<const Ref> items);

  // These guard that something is as it is now, leaving to retry the current instruction.
  void guard(Opcode opcode, std::initializer_list<Ref> arguments, Word descriptor = 0);
  void guard_through(std::int32_t exit, Opcode opcode, std::initializer_list<Ref> arguments, Word descriptor = 0);
  bool observe(Ref condition);
  Ref promote(Ref ref);  // gives the constant
  // Gives the value's class, on which the trace now depends.
  Class* guard_shape(Ref ref);
  void guard_layout(Ref object);
  template <class T>
  bool guard_exact(Ref ref) {
    return value(ref).is_exact<T>() && guard_shape(ref) != nullptr;
  }

  // These give Ref::none, and guard nothing, if the value is not of that sort.
  Ref as_int(Ref ref);  // an int that fits 64 bits, or a bool
  Ref as_small_int(Ref ref);
  Ref as_float(Ref ref);
  Ref as_number(Ref ref);  // a float, from any of those
  bool is_int(Ref ref) const;
  bool is_number(Ref ref) const { return is_int(ref) || value(ref).is_float(); }

  // Guards that the value is of the kind, which must admit it now, and gives what to store.
  Ref fit_to_kind(Ref ref, const Kind& kind);
  // Tells the optimizer what a value loaded from a place of that kind is.
  void assume_kind(Ref loaded, Kind& kind);

  // Tells it that a helper always gives an object of the built-in type that it gave now.
  void assume_exact(Ref object);

  // The trace is wrong once the watchpoint fires. Whatever holds it must be kept alive.
  void depend_on(Watchpoint& watchpoint);
  void depend_on(Class* type);
  void keep(const Object* object) { static_cast<void>(reference(object)); }

  Vm& vm;
  Trace trace;
  std::vector<Word> words;  // the collector reads these
  std::vector<Watchpoint*> dependencies;
  bool is_spoiled = false;  // one of them has fired

 protected:
  virtual std::int32_t retry_exit() = 0;
  KnownShape known_shape(Shape* shape);

 private:
  // Just enough to keep the trace short and to see through tuples and ranges; the optimizer does the rest.
  struct Known {
    Ref unboxed = Ref::none;
    Ref promoted = Ref::none;
    bool has_lasting_shape = false;
  };
  Ref fold(const ResOperation& operation);
  Ref unboxed(Ref ref, Opcode check, Word kinds, Opcode unbox);

  std::vector<Known> known_;
  std::unordered_map<Word, Ref> initial_fields_;
};

}  // namespace viper::jit
