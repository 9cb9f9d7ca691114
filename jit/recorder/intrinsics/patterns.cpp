// The tests of `match` statements on built-in containers and plain instances.
#include "jit/recorder/intrinsics/intrinsics.h"
#include "runtime/protocols/attribute_rules.h"

namespace viper::jit {

using enum Opcode;

bool Intrinsics::match_length(Layout wanted, Layout also_wanted) {
  const ShapeId shape = shape_id_of(value(0));
  if (shape == exact_shape(wanted) || shape == exact_shape(also_wanted))
    return give(box_small_int, r_.plain_length(values_[0]));
  const bool is_neither = !value(0).is_object() || value(0).is_exact<Str>() || value(0).is_exact<List>() ||
                          value(0).is_exact<Tuple>() || value(0).is_exact<Dict>();
  return is_neither && r_.guard_shape(values_[0]) != nullptr && give(r_.reference(Value::small_int(-1)));
}

bool Intrinsics::match_keys() {
  // Constant keys are literals, of which the compiler has refused equal ones.
  if (!r_.is_constant(values_[1]) || !is_fresh_tuple(1) || !r_.guard_exact<Dict>(values_[0])) return false;
  const std::vector<Ref> keys = items_of(1);
  std::vector<Ref> found;
  for (const Ref key : keys) {
    const Recorder::Lookup lookup = r_.look_up(values_[0], key);
    if (lookup.outcome != Recorder::Lookup::Outcome::found)
      return lookup.outcome == Recorder::Lookup::Outcome::absent && give(r_.none());
    found.push_back(r_.load(lookup.base, lookup.value));
  }
  return give(r_.new_tuple(found));
}

bool Intrinsics::match_attributes() {
  const std::int64_t positional_count = r_.value(r_.promote(values_[2])).as_small_int();
  std::vector<Value> names;
  if (positional_count > 0) {
    Str* special = r_.vm.name(Special::match_args);
    const AttributePlan plan = plan_get(r_.vm, value(1), special);
    const Ref declared = r_.guard_plan(values_[1], plan) ? r_.read_attribute(values_[1], special, plan) : Ref::none;
    if (declared == Ref::none || !r_.value(declared).is_exact<Tuple>()) return false;
    const std::span<const Value> all = r_.value(r_.promote(declared)).as<Tuple>()->span();
    if (std::ssize(all) < positional_count) return false;
    names.assign(all.begin(), all.begin() + positional_count);
  }
  for (const Value keyword : r_.value(r_.promote(values_[3])).as<Tuple>()->span()) names.push_back(keyword);
  std::vector<Ref> found;
  for (const Value name : names) {
    if (!name.is_exact<Str>() || Value(intern(r_.vm, name.as<Str>())) != name || std::ranges::count(names, name) != 1)
      return false;
    const AttributePlan plan = plan_get(r_.vm, value(0), name.as<Str>());
    found.push_back(r_.guard_plan(values_[0], plan) ? r_.read_attribute(values_[0], name.as<Str>(), plan) : Ref::none);
    if (found.back() == Ref::none) return false;
  }
  return found.size() <= Recorder::most_inline_items && give(r_.new_tuple(found));
}

}  // namespace viper::jit
