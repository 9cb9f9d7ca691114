// What compiled code does by itself with strings.
#include "jit/recorder/intrinsics/intrinsics.h"

namespace viper::jit {

using enum Opcode;

bool Intrinsics::ord() {
  return r_.guard_exact<Str>(values_[0]) &&
         r_.observe(r_.apply(int_equal, r_.load(values_[0], member::str_length), 1)) &&
         give(box_small_int, r_.character_at(values_[0], r_.integer(0)));
}

bool Intrinsics::chr() {
  const Ref code = r_.as_int(values_[0]);
  return code != Ref::none && r_.observe(r_.apply(uint_less, code, 256)) && give(box_character, code);
}

bool Intrinsics::join() {
  return r_.guard_exact<Generator>(values_[1]) &&
         r_.call_protocol("call_method_on_list", {r_.reference(function_), values_[0], values_[1]});
}

// A method of a string of one Latin-1 character is looked up in a table of what the method itself gives.
bool Intrinsics::by_character() {
  const auto* text = value(0).as<Str>();
  if (!value(0).is_exact<Str>() || text->is_wide() || text->length != 1 || r_.opcode_of(values_[0]) != box_character)
    return false;
  Tuple* table = allocate_tuple(r_.vm, std::ssize(r_.vm.characters));
  for (std::int64_t code = 0; code < table->length; ++code) {
    const Value character = r_.vm.characters[code];
    table->set(code, function_->body(r_.vm, {&character, 1}));
    if (table->at(code)) continue;
    r_.unwind_pending();  // It was interrupted.
    r_.is_spoiled = true;
    return true;
  }
  const Ref answer = r_.load(r_.reference(table), r_.character_at(values_[0], r_.integer(0)), member::tuple_items);
  r_.value(answer).is_bool() ? void(r_.emit({Opcode::assume_kind, {answer}, KindBit::boolean}))
                             : r_.assume_exact(answer);
  return give(answer);
}

std::span<const Intrinsics::Row> Intrinsics::text_rows() {
  static constexpr Row rows[] = {
      {"builtins", "ord", &Intrinsics::ord},
      {"builtins", "chr", &Intrinsics::chr},
      {"str", "join", &Intrinsics::join},
      {"str", "isalnum", &Intrinsics::by_character},
      {"str", "isalpha", &Intrinsics::by_character},
      {"str", "isdecimal", &Intrinsics::by_character},
      {"str", "isdigit", &Intrinsics::by_character},
      {"str", "islower", &Intrinsics::by_character},
      {"str", "isspace", &Intrinsics::by_character},
      {"str", "isupper", &Intrinsics::by_character},
      {"str", "lower", &Intrinsics::by_character},
      {"str", "upper", &Intrinsics::by_character},
  };
  return rows;
}

}  // namespace viper::jit
