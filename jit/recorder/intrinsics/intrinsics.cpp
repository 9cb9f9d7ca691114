// Finds the intrinsic for a call.
#include "jit/recorder/intrinsics/intrinsics.h"

#include "runtime/objects/complex.h"
#include "runtime/objects/members.h"
#include "runtime/objects/reversed.h"

namespace viper::jit {

using enum Opcode;

bool Intrinsics::call(NativeFunction* function) {
  const Str* owner = function->owner ? function->owner->name : function->module_name;
  if (owner == nullptr) return false;
  function_ = function;
  for (const auto rows : {container_rows, number_rows, iterator_rows, object_rows, text_rows})
    for (const Row& row : rows())
      if (str_equal(function->name, row.name) && str_equal(owner, row.owner)) return (this->*row.record)();
  return false;
}

bool Intrinsics::call_slot_wrapper(Ref wrapper) {
  const auto* slot = r_.value(r_.promote(wrapper)).as<viper::Member>();
  if (slot->name == r_.vm.name(Special::construct)) return slot->owner->spec == &tuple_type && tuple_subclass();
  if (values_.empty() || values_.size() > Recorder::most_inline_items ||
      !is_subclass(r_.guard_shape(values_[0]), slot->owner))
    return false;
  return slot->name == r_.vm.name(Special::init) && slot->owner->native->initialize == exception_type.initialize &&
         initialize_exception();
}

bool Intrinsics::convert(Class* type) {
  const std::size_t count = values_.size();
  if (type->spec == &reversed_type) return reversed();
  if (type->spec == &complex_type)
    return count == 2 && r_.is_number(values_[0]) && r_.is_number(values_[1]) &&
           give(r_.new_complex({r_.as_number(values_[0]), r_.as_number(values_[1])}));
  switch (type->spec->layout) {
    case Layout::range: return range();
    case Layout::enumerate: return enumerate();
    case Layout::zip: return zip();
    case Layout::integer:
      return count == 1 &&
             (value(0).is_float() ? truncate(r_.as_float(values_[0])) : give(box_int, r_.as_int(values_[0])));
    case Layout::floating: return count == 1 && give(box_float, r_.as_number(values_[0]));
    case Layout::boolean: return count == 1 && give(box_bool, r_.plain_truth(values_[0]));
    case Layout::type: return count == 1 && type->spec == &type_type && give(r_.reference(r_.guard_shape(values_[0])));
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
    case Layout::set:
      return count == 1 && r_.guard_exact<Generator>(values_[0]) && r_.call_protocol("set_of", {values_[0]});
    default: return false;
  }
}

bool Intrinsics::convert_keywords(Class* type, const Tuple* keywords) {
  if (type->spec != &dict_type || std::ssize(values_) != keywords->length) return false;
  std::vector<Ref> keys_and_values;
  for (std::int64_t index = 0; index < keywords->length; ++index)
    keys_and_values.insert(keys_and_values.end(), {r_.reference(keywords->at(index)), values_[index]});
  return give(r_.new_dict(keys_and_values));
}

bool Intrinsics::primitive(PrimitiveId primitive) {
  switch (primitive) {
    case PrimitiveId::set_add: return add();
    case PrimitiveId::delete_item: return delete_key();
    case PrimitiveId::match_instance: return value(1).is<Class>() && isinstance();
    case PrimitiveId::match_sequence: return match_length(Layout::list, Layout::tuple);
    case PrimitiveId::match_mapping: return match_length(Layout::dict, Layout::dict);
    case PrimitiveId::match_keys: return match_keys();
    case PrimitiveId::match_attributes: return match_attributes();
    default: return false;
  }
}

}  // namespace viper::jit
