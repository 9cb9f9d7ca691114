// The functions and methods of containers that compiled code does by itself.
#include "jit/recorder/intrinsics/intrinsics.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/set.h"

namespace viper::jit {

using enum Opcode;

bool Intrinsics::is_fresh_tuple(std::size_t index) const {
  return (r_.opcode_of(values_[index]) == allocate || r_.is_constant(values_[index])) &&
         value(index).is_exact<Tuple>() && value(index).as<Tuple>()->length <= List::largest_inline_capacity;
}

std::vector<Ref> Intrinsics::items_of(std::size_t tuple) {
  std::vector<Ref> items(value(tuple).as<Tuple>()->length);
  for (std::size_t index = 0; index < items.size(); ++index)
    items[index] = r_.load(values_[tuple], member::tuple_item(index));
  return items;
}

bool Intrinsics::length() {
  if (const Ref length = r_.plain_length(values_[0]); length != Ref::none) return give(box_small_int, length);
  Function* method = r_.script_method(values_[0], Special::len);
  return method != nullptr && r_.call_protocol("length", {r_.reference(method), values_[0]});
}

bool Intrinsics::hash() {
  const Ref hash = r_.call(helper::plain_hash, {values_[0]});
  return !r_.observe(r_.apply(int_equal, hash, no_plain_hash)) && give(box_int, hash);
}

bool Intrinsics::append() {
  if (!r_.may_append_unchecked(values_[0])) return false;
  r_.append_item(values_[0], values_[1]);
  return give(r_.none());
}

bool Intrinsics::pop() {
  const Ref list = values_[0];
  const Ref length = r_.load(list, member::list_length);
  if (values_.size() != 1 || !r_.observe(r_.apply(int_less, r_.integer(0), length))) return false;
  const Ref last = r_.apply(int_subtract, length, 1);
  const Ref item = r_.list_item(list, last);
  r_.store(list, member::list_length, last);
  return give(item);
}

bool Intrinsics::get() {
  const Recorder::Lookup lookup = r_.look_up(values_[0], values_[1]);
  if (lookup.outcome == Recorder::Lookup::Outcome::needs_script) return false;
  return give(lookup.outcome == Recorder::Lookup::Outcome::found ? r_.load(lookup.base, lookup.value)
              : values_.size() == 3                              ? values_[2]
                                                                 : r_.none());
}

bool Intrinsics::setdefault() {
  const Ref entry = r_.guard_changeable_dict(values_[0]) ? r_.find_key(values_[0], values_[1]) : Ref::none;
  if (entry == Ref::none) return false;
  if (r_.observe(entry)) return give(r_.load(entry, member::entry_value));
  if (!r_.may_copy_unchecked(r_.load(values_[0], member::table_length))) return false;
  const Ref fresh = values_.size() == 3 ? values_[2] : r_.none();
  r_.call(helper::insert_key, {values_[0], values_[1], fresh});
  return give(fresh);
}

bool Intrinsics::pop_key() {
  const Ref entry = r_.guard_changeable_dict(values_[0]) ? r_.find_key(values_[0], values_[1]) : Ref::none;
  if (entry == Ref::none) return false;
  if (!r_.observe(entry)) return values_.size() == 3 && give(values_[2]);
  const Ref old = r_.load(entry, member::entry_value);
  r_.call(helper::remove_entry, {values_[0], entry});
  return give(old);
}

bool Intrinsics::delete_key() { return value(0).is_exact<Dict>() && pop_key(); }

template <Layout layout>
bool Intrinsics::view() {
  if (!value(0).is_exact<Dict>()) return false;
  const Ref view = r_.allocate(layout, sizeof(DictView));
  r_.store(view, member::view_dict, values_[0]);
  return give(view);
}

bool Intrinsics::add() { return r_.add_member(values_[0], values_[1]) && give(r_.none()); }

template <bool must_be_present>
bool Intrinsics::discard() {
  const Ref entry = r_.guard_exact<Set>(values_[0]) ? r_.find_key(values_[0], values_[1]) : Ref::none;
  if (entry == Ref::none) return false;
  if (!r_.observe(entry)) return !must_be_present && give(r_.none());
  r_.call(helper::remove_member, {values_[0], entry});
  return give(r_.none());
}

// `tuple.__new__(type, items)`, which is how a named tuple is made.
bool Intrinsics::tuple_subclass() {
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

std::span<const Intrinsics::Row> Intrinsics::container_rows() {
  static constexpr Row rows[] = {
      {"builtins", "len", &Intrinsics::length},
      {"builtins", "hash", &Intrinsics::hash},
      {"list", "append", &Intrinsics::append},
      {"list", "pop", &Intrinsics::pop},
      {"dict", "get", &Intrinsics::get},
      {"dict", "setdefault", &Intrinsics::setdefault},
      {"dict", "pop", &Intrinsics::pop_key},
      {"dict", "keys", &Intrinsics::view<Layout::dict_keys>},
      {"dict", "values", &Intrinsics::view<Layout::dict_values>},
      {"dict", "items", &Intrinsics::view<Layout::dict_items>},
      {"set", "add", &Intrinsics::add},
      {"set", "discard", &Intrinsics::discard<false>},
      {"set", "remove", &Intrinsics::discard<true>},
  };
  return rows;
}

}  // namespace viper::jit
