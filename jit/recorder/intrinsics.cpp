// Records the everyday builtins as operations of their own. Each covers the usual case only, and leaves the rest, with
// all errors, to the builtin itself.
#include <algorithm>
#include <cmath>

#include "jit/recorder/recorder.h"
#include "runtime/objects/reversed.h"
#include "runtime/objects/set.h"

namespace viper::jit {

using enum Opcode;

// Each gives true if it has completed the instruction, or started an inlined call that will.
class Intrinsics {
 public:
  Intrinsics(Recorder& recorder, std::span<const Ref> values) : r_(recorder), values_(values) {}

  bool length() {
    if (const Ref length = r_.plain_length(values_[0]); length != Ref::none) return give(box_small_int, length);
    Function* method = r_.script_method(values_[0], Special::len);
    return method != nullptr && r_.call_protocol("length", {r_.reference(method), values_[0]});
  }

  bool absolute() {
    r_.record_unary(UnaryOperator::absolute, values_[0]);
    return true;
  }

  // The first of equals wins, as in the loop that these stand for.
  template <bool is_maximum>
  bool extreme() {
    if (values_.size() < 2) return false;
    const bool are_ints = all([](Value value) { return value.is_small_int(); });
    if (!are_ints && !all([](Value value) { return value.is_float(); })) return false;
    Ref best = Ref::none;
    for (const Ref boxed : values_) {
      const Ref next = are_ints ? r_.as_int(boxed) : r_.as_float(boxed);
      if (best == Ref::none) {
        best = next;
      } else if (are_ints) {
        best = r_.select(is_maximum ? r_.apply(int_less, best, next) : r_.apply(int_less, next, best), next, best);
      } else {
        best = r_.apply(is_maximum ? float_maximum : float_minimum, next, best);
      }
    }
    return give(are_ints ? box_int : box_float, best);
  }

  bool divmod() {
    if (!all([](Value value) { return value.is_small_int(); })) return false;
    const Ref dividend = r_.as_int(values_[0]);
    const Ref divisor = r_.as_int(values_[1]);
    const Ref quotient = r_.int_arithmetic(BinaryOperator::floor_divide, dividend, divisor);
    return quotient != Ref::none &&
           give(r_.new_tuple(
               std::array{r_.apply(box_int, quotient), r_.apply(box_int, r_.apply(int_modulo, dividend, divisor))}));
  }

  bool ord() {
    return r_.guard_exact<Str>(values_[0]) &&
           r_.observe(r_.apply(int_equal, r_.load(values_[0], member::str_length), 1)) &&
           give(box_small_int, r_.character_at(values_[0], r_.integer(0)));
  }

  bool chr() {
    const Ref code = r_.as_int(values_[0]);
    return code != Ref::none && r_.observe(r_.apply(uint_less, code, 256)) && give(box_character, code);
  }

  bool isinstance() {
    // An object may claim another class through `__class__`.
    const AttributePlan plan = plan_get(r_.vm, value(0), r_.vm.name(Special::type));
    if (plan.action != AttributeAction::constant && shape_id_of(value(0)) >= first_dynamic_shape) return false;
    return give(box_bool, r_.is_subclass_of(r_.guard_shape(values_[0]), values_[1]));
  }

  bool getattr() {
    if (!r_.is_constant(values_[1]) || !value(1).is_exact<Str>()) return false;
    Str* name = intern(r_.vm, value(1).as<Str>());
    const AttributePlan plan = plan_get(r_.vm, value(0), name);
    if (!r_.guard_plan(values_[0], plan)) return false;
    return give(plan.action == AttributeAction::absent && values_.size() == 3
                    ? values_[2]
                    : r_.read_attribute(values_[0], name, plan));
  }

  bool iter() { return values_.size() == 1 && give(r_.plain_iterator(values_[0])); }

  bool next() {
    if (values_.size() == 1) return r_.resume_generator(values_[0], r_.none());
    const bool is_iterator = value(0).is_exact<Generator>() || r_.can_step(value(0), 0);
    return is_iterator && r_.guard_shape(values_[0]) && r_.call_protocol("next_or", {values_[0], values_[1]});
  }

  bool send() { return r_.resume_generator(values_[0], values_[1]); }

  bool append() {
    r_.append_item(values_[0], values_[1]);
    return give(r_.none());
  }

  bool pop() {
    const Ref list = values_[0];
    const Ref length = r_.load(list, member::list_length);
    if (values_.size() != 1 || !r_.observe(r_.apply(int_less, r_.integer(0), length))) return false;
    const Ref last = r_.apply(int_subtract, length, 1);
    const Ref item = r_.list_item(list, last);
    r_.store(list, member::list_length, last);
    return give(item);
  }

  bool get() {
    const Recorder::Lookup lookup = r_.look_up(values_[0], values_[1]);
    if (lookup.outcome == Recorder::Lookup::Outcome::needs_script) return false;
    return give(lookup.outcome == Recorder::Lookup::Outcome::found ? r_.load(lookup.base, lookup.value)
                : values_.size() == 3                              ? values_[2]
                                                                   : r_.none());
  }

  template <Layout layout>
  bool view() {
    if (!value(0).is_exact<Dict>()) return false;
    const Ref view = r_.allocate(layout, sizeof(DictView));
    r_.store(view, member::view_dict, values_[0]);
    return give(view);
  }

  bool add() { return r_.add_member(values_[0], values_[1]) && give(r_.none()); }

  bool join(NativeFunction* function) {
    return r_.guard_exact<Generator>(values_[1]) &&
           r_.call_protocol("call_method_on_list", {r_.reference(function), values_[0], values_[1]});
  }

  bool square_root() {
    const Ref number = r_.as_number(values_[0]);
    return number != Ref::none && r_.observe(r_.apply(float_less_equal, r_.floating(0), number)) &&
           give(box_float, r_.apply(float_square_root, number));
  }

  bool fabs() {
    return r_.is_number(values_[0]) && give(box_float, r_.apply(float_absolute, r_.as_number(values_[0])));
  }
  bool floor() { return value(0).is_float() && truncate(r_.apply(float_floor, r_.as_float(values_[0]))); }

  // Domain and range errors show as a result that is not finite.
  template <const Helper& function>
  bool mathematics() {
    if (values_.size() != 1 || !r_.is_number(values_[0])) return false;
    const Ref result = r_.call(function, {r_.as_number(values_[0])});
    return r_.observe(r_.apply(float_less, r_.apply(float_absolute, result), r_.floating(INFINITY))) &&
           give(box_float, result);
  }

  // `tuple.__new__(type, items)`, which is how a named tuple is made.
  bool tuple_subclass() {
    if (values_.size() != 2 || !value(0).is<Class>() || !is_fresh_tuple(1)) return false;
    auto* type = value(0).as<Class>();
    if (type->spec != nullptr || type->native->layout != Layout::tuple || type->overrides(Special::del)) return false;
    r_.promote(values_[0]);
    r_.depend_on(type);
    const std::vector<Ref> items = items_of(1);
    const std::size_t native_size = sizeof(Tuple) + items.size() * sizeof(Value);
    const Shape* shape = root_shape_for(r_.vm, type, native_size);
    const Ref made = r_.allocate(shape->id, Layout::tuple, instance_size(shape, native_size));
    r_.store(made, member::tuple_length, r_.integer(std::ssize(items)));
    for (std::size_t index = 0; index < items.size(); ++index) r_.store(made, member::tuple_item(index), items[index]);
    return give(made);
  }

  bool convert(Class* type) {
    const std::size_t count = values_.size();
    if (type->spec == &reversed_type)
      return count == 1 && r_.guard_exact<List>(values_[0]) && give(r_.reverse_iterator(values_[0]));
    switch (type->spec->layout) {
      case Layout::range: return range();
      case Layout::enumerate: return enumerate();
      case Layout::zip: return zip();
      case Layout::integer:
        return count == 1 &&
               (value(0).is_float() ? truncate(r_.as_float(values_[0])) : give(box_int, r_.as_int(values_[0])));
      case Layout::floating: return count == 1 && give(box_float, r_.as_number(values_[0]));
      case Layout::boolean: return count == 1 && give(box_bool, r_.plain_truth(values_[0]));
      case Layout::type:
        return count == 1 && type->spec == &type_type && give(r_.reference(r_.guard_shape(values_[0])));
      case Layout::str:
        if (count != 1 || !r_.guard_plain(values_[0])) return false;
        r_.complete_call(helper::leaf_format, {values_[0], r_.none(), r_.integer('s')});
        return true;
      case Layout::dict: return count == 0 && type->spec == &dict_type && give(r_.allocate(Layout::dict, sizeof(Dict)));
      case Layout::list:
        if (count == 0) return give(r_.new_list({}));
        if (count == 1 && is_fresh_tuple(0)) return give(r_.new_list(items_of(0)));
        return count == 1 && r_.guard_exact<Generator>(values_[0]) && r_.call_protocol("list_of", {values_[0]});
      case Layout::tuple:
        return count == 1 && r_.guard_exact<Generator>(values_[0]) &&
               r_.call_protocol("call_on_list", {r_.reference(type), values_[0]});
      default: return false;
    }
  }

 private:
  Value value(std::size_t index) const { return r_.value(values_[index]); }
  template <class Test>
  bool all(Test test) const {
    return std::ranges::all_of(values_, [&](Ref ref) { return test(r_.value(ref)); });
  }
  bool give(Ref outcome) {
    if (outcome != Ref::none) r_.complete(outcome);
    return outcome != Ref::none;
  }
  bool give(Opcode box, Ref contents) { return contents != Ref::none && give(r_.apply(box, contents)); }

  bool is_fresh_tuple(std::size_t index) const {
    return (r_.opcode_of(values_[index]) == allocate || r_.is_constant(values_[index])) &&
           value(index).is_exact<Tuple>() && value(index).as<Tuple>()->length <= List::largest_inline_capacity;
  }
  std::vector<Ref> items_of(std::size_t tuple) {
    std::vector<Ref> items(value(tuple).as<Tuple>()->length);
    for (std::size_t index = 0; index < items.size(); ++index)
      items[index] = r_.load(values_[tuple], member::tuple_item(index));
    return items;
  }

  bool truncate(Ref number) {
    const Ref whole = r_.apply(float_to_int, number);
    return r_.observe(r_.apply(int_not_equal, whole, INT64_MIN)) && give(box_int, whole);
  }

  bool range() {
    if (values_.empty() || values_.size() > 3 || !all([](Value value) { return value.is_small_int(); })) return false;
    std::array numbers{r_.integer(0), Ref::none, r_.integer(1)};
    for (std::size_t index = 0; index < values_.size(); ++index)
      numbers[values_.size() == 1 ? 1 : index] = r_.as_int(values_[index]);
    if (!r_.observe(numbers[2])) return false;
    for (Ref& number : numbers) number = r_.apply(box_int, number);
    const Ref range = r_.allocate(Layout::range, sizeof(viper::Range));
    r_.store(range, member::range_start, numbers[0]);
    r_.store(range, member::range_stop, numbers[1]);
    r_.store(range, member::range_step, numbers[2]);
    return give(range);
  }

  bool enumerate() {
    if (values_.empty() || values_.size() > 2 || (values_.size() == 2 && !value(1).is_small_int())) return false;
    const Ref count = r_.apply(box_small_int, values_.size() == 2 ? r_.as_small_int(values_[1]) : r_.integer(0));
    const Ref inner = r_.plain_iterator(values_[0]);
    if (inner == Ref::none) return false;
    const Ref iterator = r_.allocate(Layout::enumerate, sizeof(Enumerate));
    r_.store(iterator, member::numbered_iterator, inner);
    r_.store(iterator, member::numbered_count, count);
    return give(iterator);
  }

  bool zip() {
    if (values_.size() > 4) return false;
    std::vector<Ref> inner;
    for (const Ref iterable : values_) inner.push_back(r_.plain_iterator(iterable));
    if (std::ranges::find(inner, Ref::none) != inner.end()) return false;
    const Ref iterators = r_.new_tuple(inner);
    const Ref iterator = r_.allocate(Layout::zip, sizeof(Zip));
    r_.store(iterator, member::zipped, iterators);
    return give(iterator);
  }

  Recorder& r_;
  std::span<const Ref> values_;
};

namespace {

struct Intrinsic {
  std::string_view owner;  // a module or a type
  std::string_view name;
  bool (Intrinsics::*record)();
};

constexpr Intrinsic intrinsics[] = {
    {"builtins", "len", &Intrinsics::length},
    {"builtins", "abs", &Intrinsics::absolute},
    {"builtins", "min", &Intrinsics::extreme<false>},
    {"builtins", "max", &Intrinsics::extreme<true>},
    {"builtins", "divmod", &Intrinsics::divmod},
    {"builtins", "ord", &Intrinsics::ord},
    {"builtins", "chr", &Intrinsics::chr},
    {"builtins", "isinstance", &Intrinsics::isinstance},
    {"builtins", "getattr", &Intrinsics::getattr},
    {"builtins", "iter", &Intrinsics::iter},
    {"builtins", "next", &Intrinsics::next},
    {"generator", "send", &Intrinsics::send},
    {"list", "append", &Intrinsics::append},
    {"list", "pop", &Intrinsics::pop},
    {"dict", "get", &Intrinsics::get},
    {"dict", "keys", &Intrinsics::view<Layout::dict_keys>},
    {"dict", "values", &Intrinsics::view<Layout::dict_values>},
    {"dict", "items", &Intrinsics::view<Layout::dict_items>},
    {"set", "add", &Intrinsics::add},
    {"math", "sqrt", &Intrinsics::square_root},
    {"math", "fabs", &Intrinsics::fabs},
    {"math", "floor", &Intrinsics::floor},
    {"math", "sin", &Intrinsics::mathematics<helper::sine>},
    {"math", "cos", &Intrinsics::mathematics<helper::cosine>},
    {"math", "exp", &Intrinsics::mathematics<helper::exponential>},
    {"math", "log", &Intrinsics::mathematics<helper::logarithm>},
};

}  // namespace

// The number of arguments and the type of `self` have been checked, except for a builtin that is written in Viper.
bool Recorder::record_intrinsic(NativeFunction* function, Refs values) {
  const Str* owner = function->owner ? function->owner->name : function->module_name;
  if (owner == nullptr) return false;
  if (str_equal(function->name, "join") && str_equal(owner, "str")) return Intrinsics(*this, values).join(function);
  for (const Intrinsic& intrinsic : intrinsics)
    if (str_equal(function->name, intrinsic.name) && str_equal(owner, intrinsic.owner))
      return (Intrinsics(*this, values).*intrinsic.record)();
  return false;
}

bool Recorder::record_tuple_subclass(Refs values) { return Intrinsics(*this, values).tuple_subclass(); }

bool Recorder::record_conversion(Class* type, Refs values) {
  return !is_generic() && Intrinsics(*this, values).convert(type);
}

}  // namespace viper::jit
