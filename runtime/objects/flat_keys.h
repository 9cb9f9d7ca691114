// The commonest compound keys: short exact tuples of small ints and strings, such as coordinates. Looking one up makes
// no call.
#pragma once

#include "runtime/objects/keys.h"
#include "runtime/objects/tuple.h"

namespace viper {

// `no_plain_hash` for any other key, or if one of its strings has not been hashed yet.
inline std::int64_t flat_tuple_hash(Value key) {
  constexpr std::int64_t longest = 8;
  if (!key.is_exact<Tuple>() || key.as<Tuple>()->length > longest) return no_plain_hash;
  TupleHasher hasher;
  for (const Value item : key.as<Tuple>()->span()) {
    if (!item.is_small_int() && (!item.is_exact<Str>() || item.as<Str>()->hash == 0)) return no_plain_hash;
    hasher.add(item.is_small_int() ? small_int_hash(item.as_small_int()) : item.as<Str>()->hash);
  }
  return hasher.finish(key.as<Tuple>()->length);
}

// Recognises a tuple of the very same words, and knows nothing of any other value.
inline Match match_words(Value candidate, const Tuple* key) {
  if (!candidate.is_exact<Tuple>() || candidate.as<Tuple>()->length != key->length) return Match::unknown;
  for (std::int64_t index = 0; index < key->length; ++index)
    if (candidate.as<Tuple>()->at(index) != key->at(index)) return Match::unknown;
  return Match::same;
}

}  // namespace viper
