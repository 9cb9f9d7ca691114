// Hashing and comparing the values that need no script code for it.
#include "runtime/objects/keys.h"

#include "runtime/objects/bytes.h"
#include "runtime/objects/class.h"
#include "runtime/objects/float.h"
#include "runtime/objects/int.h"
#include "runtime/objects/tuple.h"

namespace viper {
namespace {

// An empty slot behaves as `object`'s does.
template <class Slot>
bool has_slot_of(const Class* type, const TypeSpec& spec, Slot TypeSpec::* slot) {
  return type->native->*slot == spec.*slot || (type->native->*slot == nullptr && &spec == &object_type);
}

bool compares_as(Vm& vm, Value value, const TypeSpec& spec) {
  const Class* type = class_of(vm, value);
  return !type->overrides(Special::eq) && has_slot_of(type, spec, &TypeSpec::compare);
}

bool hashes_as(Vm& vm, Value value, const TypeSpec& spec) {
  const Class* type = class_of(vm, value);
  return !type->overrides(Special::hash) && has_slot_of(type, spec, &TypeSpec::hash) && !type->native->is_unhashable &&
         compares_as(vm, value, spec);
}

// Named tuples count.
bool compares_as_tuple(Vm& vm, Value value) {
  return value.is_exact<Tuple>() || (value.is<Tuple>() && compares_as(vm, value, tuple_type));
}

bool compares_as_str(Vm& vm, Value value) {
  return value.is_exact<Str>() || (value.is<Str>() && compares_as(vm, value, str_type));
}

// The plain paths never poll, so the work that one key can cause them is bounded.
bool is_shallow(const Tuple* tuple, int depth) {
  return depth < deepest_plain_tuple && tuple->length <= 256 >> 2 * depth;
}

std::int64_t plain_tuple_hash(Vm& vm, const Tuple* tuple, int depth) {
  if (!is_shallow(tuple, depth)) return no_plain_hash;
  TupleHasher hasher;
  for (const Value item : tuple->span()) {
    const std::int64_t hash = plain_hash(vm, item, depth + 1);
    if (hash == no_plain_hash) return no_plain_hash;
    hasher.add(hash);
  }
  return hasher.finish(tuple->length);
}

Match match_if(bool is_same) { return is_same ? Match::same : Match::different; }

Match match_tuples(Vm& vm, const Tuple* left, const Tuple* right, int depth) {
  if (!is_shallow(left, depth)) return Match::unknown;
  const std::int64_t shared = left->length < right->length ? left->length : right->length;
  for (std::int64_t index = 0; index < shared; ++index) {
    const Match match = match_plainly(vm, left->at(index), right->at(index), depth + 1);
    if (match != Match::same) return match;
  }
  return match_if(left->length == right->length);
}

// Whether the value can equal nothing but itself, unless the other operand says so.
bool equals_only_itself(Vm& vm, Value value) { return value.is_none() || compares_as(vm, value, object_type); }
bool knows_only_its_kind(Value value) { return !value.is_object() || value.is_exact<Str>() || value.is_exact<Tuple>(); }

}  // namespace

std::int64_t plain_hash_of_other(Vm& vm, Value key, int depth) {
  if (key.is_exact<Tuple>()) return plain_tuple_hash(vm, key.as<Tuple>(), depth);
  if (key.is_float()) return float_hash(key.as_float());
  if (key.is_bool()) return key.as_bool() ? 1 : 0;
  if (!key.is_object() || key.is_exact<Bytes>() || key.is_exact<BigInt>()) return *hash_of(vm, key);
  if (key.is<Tuple>() && hashes_as(vm, key, tuple_type)) return plain_tuple_hash(vm, key.as<Tuple>(), depth);
  if (key.is<Str>() && hashes_as(vm, key, str_type)) return str_hash(vm, key.as<Str>());
  if (key.is<BigInt>() && hashes_as(vm, key, integer_type)) return int_hash(key);
  return hashes_as(vm, key, object_type) ? identity_hash(key) : no_plain_hash;
}

Match match_distinct_words(Vm& vm, Value left, Value right, int depth) {
  if (compares_as_str(vm, left) && compares_as_str(vm, right))
    return match_if(str_equal(left.as<Str>(), right.as<Str>()));
  if (compares_as_tuple(vm, left) && compares_as_tuple(vm, right))
    return match_tuples(vm, left.as<Tuple>(), right.as<Tuple>(), depth);
  if (left.is_bool()) left = Value::small_int(left.as_bool() ? 1 : 0);
  if (right.is_bool()) right = Value::small_int(right.as_bool() ? 1 : 0);
  if (is_immediate_number(left) && is_immediate_number(right)) {
    const double first = immediate_number(left);
    const double second = immediate_number(right);
    return match_if(first == second || (first != first && second != second));
  }
  if (is_exact_int(left) && is_exact_int(right)) return match_if(int_compare(left, right) == 0);
  if (left.is_exact<Bytes>() && right.is_exact<Bytes>())
    return match_if(left.as<Bytes>()->view() == right.as<Bytes>()->view());
  const auto is_aloof = [&](Value value) { return knows_only_its_kind(value) || equals_only_itself(vm, value); };
  return is_aloof(left) && is_aloof(right) ? Match::different : Match::unknown;
}

Result<bool> is_less_other(Vm& vm, Value left, Value right) {
  // Two tuples are ordered as the first of their items that differ.
  for (int depth = 0; depth < deepest_plain_tuple && left.is_exact<Tuple>() && right.is_exact<Tuple>(); ++depth) {
    const Tuple* first = left.as<Tuple>();
    const Tuple* second = right.as<Tuple>();
    for (std::int64_t index = 0;; ++index) {
      if (index == first->length || index == second->length) return first->length < second->length;
      left = first->at(index);
      right = second->at(index);
      if (left == right) continue;
      if (left.is_small_int() && right.is_small_int()) return left.as_small_int() < right.as_small_int();
      if (left.is_float() && right.is_float()) {
        if (left.as_float() < right.as_float()) return true;
        if (left.as_float() > right.as_float()) return false;
      }
      if (!TRY(items_equal(vm, left, right))) break;
      MUST(poll(vm));
    }
  }
  if (is_immediate_number(left) && is_immediate_number(right)) return immediate_number(left) < immediate_number(right);
  if (left.is_exact<Str>() && right.is_exact<Str>()) return str_compare(left.as<Str>(), right.as<Str>()) < 0;
  return compare_truth(vm, Comparison::less, left, right);
}

}  // namespace viper
