// The C++ functions that traces call, each with its effects.
#pragma once

#include "jit/trace/descriptors.h"

namespace viper::jit::helper {

// These may run script code, and give a Value or a failure.
extern const Helper native, binary, in_place, unary, compare, compare_truth, truth, contains, matches, get_item,
    set_item, get_slice, get_attribute, set_attribute, get_super_attribute, load_global, store_global, append, format,
    call_unpacked, iterate, next_item, unpack, delegate, raise;

// These run none, but may fail.
extern const Helper leaf_native, leaf_binary, leaf_in_place, leaf_format, next_in_set, concatenate, repeat_list,
    raise_unbound_local, raise_unbound_free, raise_bad_initializer_result, raise_stop_iteration, raise_key_error;

// These cannot fail.
extern const Helper find_method, has_returned, delegated_value, is_identical, strings_equal, compare_strings,
    has_substring, character, substring, sublist, subtuple, find_plain_key, find_str_key, find_int_key, insert_key,
    find_member, insert_member, skip_deleted, link_context, generator_failed, finalize_on_death, float_modulo,
    float_floor_divide, float_power, sine, cosine, exponential, logarithm, wide_arithmetic, multiply_add_modulo,
    hypotenuse, plain_hash, remove_entry, remove_member, divide_unsigned;

}  // namespace viper::jit::helper
