// `_random`: the Mersenne Twister under the `random` module, seeded and read as CPython does.
//
// std::mt19937 gives the same stream, but has neither the seeding from an array nor access to its state.
#include <sys/random.h>

#include <algorithm>
#include <cerrno>

#include "runtime/objects/big_int.h"
#include "runtime/objects/byte_storage.h"
#include "runtime/objects/class.h"
#include "runtime/objects/list.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/operators.h"

namespace viper {
namespace {

class Twister : public Object {
 public:
  static constexpr std::size_t size = 624;
  std::array<std::uint32_t, size> words;
  std::size_t position;

  std::uint32_t next() {
    if (position >= size) [[unlikely]]
      twist();
    std::uint32_t word = words[position++];
    word ^= word >> 11;
    word ^= (word << 7) & 0x9D2C5680;
    word ^= (word << 15) & 0xEFC60000;
    return word ^ (word >> 18);
  }

  // From 1 to 64 of them. The low word is drawn first, and a partial word keeps its high bits.
  std::uint64_t next_bits(int count) {
    if (count <= 32) return next() >> (32 - count);
    const std::uint64_t low = next();
    return low | std::uint64_t{next() >> (64 - count)} << 32;
  }

  std::uint64_t next_below(std::uint64_t positive) {
    const auto count = static_cast<int>(std::bit_width(positive));
    while (true)
      if (const std::uint64_t number = next_bits(count); number < positive) return number;
  }

  void seed(std::span<const std::uint32_t> key) {
    // Each word depends on the one before, which is kept out of memory.
    std::uint32_t latest = words[0] = 19650218;
    for (std::uint32_t index = 1; index < size; ++index) latest = words[index] = 1812433253 * spread(latest) + index;
    latest = words[0];
    std::uint32_t at = 1;
    const auto stir = [&](std::uint32_t factor, std::uint32_t added) {
      latest = words[at] = (words[at] ^ (spread(latest) * factor)) + added;
      if (++at == size) at = 1;
    };
    for (std::size_t step = 0, index = 0; step < std::max(size, key.size()); ++step) {
      stir(1664525, key[index] + static_cast<std::uint32_t>(index));
      if (++index == key.size()) index = 0;
    }
    for (std::size_t step = 1; step < size; ++step) stir(1566083941, -at);
    words[0] = 0x80000000;
    position = size;
  }

 private:
  static std::uint32_t spread(std::uint32_t word) { return word ^ (word >> 30); }

  void twist() {
    constexpr std::size_t distance = 397;
    const auto renew = [this](std::size_t index, std::size_t next_index, std::size_t far_index) {
      const std::uint32_t joined = (words[index] & 0x80000000) | (words[next_index] & 0x7FFFFFFF);
      words[index] = words[far_index] ^ (joined >> 1) ^ (-(joined & 1) & 0x9908B0DF);
    };
    for (std::size_t index = 0; index < size - distance; ++index) renew(index, index + 1, index + distance);
    for (std::size_t index = size - distance; index < size - 1; ++index)
      renew(index, index + 1, index + distance - size);
    renew(size - 1, 0, distance - 1);
    position = 0;
  }
};

Twister* self_of(Arguments arguments) { return arguments[0].as<Twister>(); }

bool fill_from_system(Vm& vm, void* target, std::size_t count) {
  constexpr std::size_t most_at_once = 256;
  for (std::size_t done = 0; done < count; done += most_at_once) {
    if (getentropy(static_cast<char*>(target) + done, std::min(count - done, most_at_once)) != 0)
      return raise_os_error(vm, errno);
    MUST(poll(vm));
  }
  return true;
}

bool seed_twister(Vm& vm, Twister* twister, Value seed) {
  if (seed.is_absent_or_none()) {
    std::array<std::uint32_t, 8> key{};
    MUST(fill_from_system(vm, key.data(), sizeof key));
    twister->seed(key);
    return true;
  }
  const IntView number(is_int(seed) ? seed : new_unsigned_int(vm, static_cast<std::uint64_t>(TRY(hash_of(vm, seed)))));
  const std::int64_t word_count = std::max<std::int64_t>((number.bit_length() + 31) / 32, 1);
  const Limb zero = 0;
  twister->seed({reinterpret_cast<const std::uint32_t*>(number.size == 0 ? &zero : number.limbs),
                 static_cast<std::size_t>(word_count)});
  return true;
}

Value construct(Vm& vm, Class* type, Arguments arguments) {
  auto* twister = allocate_instance<Twister>(vm, type);
  const bool has_own_initializer = type->overrides(Special::init);
  if (!has_own_initializer && arguments.count > 1)
    return raise(vm, Error::TypeError, "Random() requires 0 or 1 argument");
  // Seeded in any case: a state of zeros would give zeros for ever.
  MUST(seed_twister(vm, twister, has_own_initializer ? Value() : arguments[0]));
  return twister;
}

Value seed(Vm& vm, Arguments arguments) {
  MUST(seed_twister(vm, self_of(arguments), arguments[1]));
  return Value::none();
}

Value random(Vm&, Arguments arguments) {
  const std::uint64_t high = self_of(arguments)->next_bits(27);
  return Value::floating(
      static_cast<double>(static_cast<std::int64_t>(high << 26 | self_of(arguments)->next_bits(26))) * 0x1p-53);
}

Value draw_bits(Vm& vm, Twister* twister, std::int64_t count) {
  if (count <= 64) return int_from_pair(vm, count == 0 ? 0 : twister->next_bits(static_cast<int>(count)), false);
  MUST(check_int_bits(vm, static_cast<double>(count)));
  IntBuilder result(vm, (count + 63) / 64);
  for (Limb* limb = result.limbs(); count > 0; count -= 64)
    *limb++ = twister->next_bits(count < 64 ? static_cast<int>(count) : 64);
  return result.finish(false);
}

Value getrandbits(Vm& vm, Arguments arguments) {
  const std::int64_t count = TRY(to_clamped_int64(vm, arguments[1]));
  if (count > INT32_MAX || count < INT32_MIN)
    return raise(vm, Error::OverflowError, "Python int too large to convert to C int");
  if (count < 0) return raise(vm, Error::ValueError, "number of bits must be non-negative");
  return draw_bits(vm, self_of(arguments), count);
}

Value randbelow(Vm& vm, Arguments arguments) {
  const Value limit = arguments[1];
  if (limit.is_small_int() && limit.as_small_int() > 0) [[likely]]
    return Value::small_int(
        static_cast<std::int64_t>(self_of(arguments)->next_below(static_cast<std::uint64_t>(limit.as_small_int()))));
  if (!is_int(limit) || int_sign(limit) <= 0)
    return raise(vm, Error::ValueError, "the limit must be a positive integer");
  while (true) {
    const Value number = TRY(draw_bits(vm, self_of(arguments), int_bit_length(limit)));
    if (int_compare(number, limit) < 0) return number;
  }
}

Value shuffle_list(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<List>())
    return raise(vm, Error::TypeError, "expected a list, not {}", type_name(vm, arguments[1]));
  auto* list = arguments[1].as<List>();
  for (std::int64_t last = list->length - 1; last > 0; --last) {
    const auto other = static_cast<std::int64_t>(self_of(arguments)->next_below(static_cast<std::uint64_t>(last) + 1));
    const Value moved = list->at(last);
    list->set(last, list->at(other));
    list->set(other, moved);
  }
  return Value::none();
}

Value getstate(Vm& vm, Arguments arguments) {
  const Twister* twister = self_of(arguments);
  Tuple* state = allocate_tuple(vm, Twister::size + 1);
  std::int64_t index = 0;
  for (const std::uint32_t word : twister->words) state->set(index++, Value::small_int(word));
  state->set(index, Value::small_int(static_cast<std::int64_t>(twister->position)));
  return state;
}

Value setstate(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Tuple>()) return raise(vm, Error::TypeError, "state vector must be a tuple");
  const std::span<const Value> state = arguments[1].as<Tuple>()->span();
  if (state.size() != Twister::size + 1) return raise(vm, Error::ValueError, "state vector is the wrong size");
  std::array<std::uint32_t, Twister::size> words{};
  for (std::size_t index = 0; index < words.size(); ++index) {
    std::uint64_t word = 0;
    if (!is_int(state[index])) return raise(vm, Error::TypeError, "an integer is required");
    if (!int_to_uint64(state[index], word)) return raise(vm, Error::OverflowError, "state word is out of range");
    words[index] = static_cast<std::uint32_t>(word);
  }
  const auto position = static_cast<std::uint64_t>(TRY(to_int64(vm, state.back())));
  if (position > Twister::size) return raise(vm, Error::ValueError, "invalid state");
  self_of(arguments)->words = words;
  self_of(arguments)->position = position;
  return Value::none();
}

constexpr FunctionSpec methods[] = {
    {"_randbelow(n, /)", randbelow},
    {"_shuffle_list(items, /)", shuffle_list},
    {"getrandbits(k, /)", getrandbits},
    {"getstate()", getstate},
    {"random()", random},
    {"seed(n=, /)", seed},
    {"setstate(state, /)", setstate},
};

constinit const TypeSpec twister_type{
    .name = "_random.Random",
    .can_subclass = true,
    .construct = construct,
    .methods = methods,
};

Value system_bytes(Vm& vm, Arguments arguments) {
  const std::int64_t count = TRY(to_int64(vm, arguments[0]));
  if (count < 0) return raise(vm, Error::ValueError, "negative argument not allowed");
  MUST(check_allocation(vm, static_cast<std::uint64_t>(count), 1));
  Bytes* bytes = allocate_bytes(vm, count);
  MUST(fill_from_system(vm, bytes->data(), static_cast<std::size_t>(count)));
  return bytes;
}

constexpr FunctionSpec functions[] = {{"system_bytes(count, /)", system_bytes}};
constexpr const TypeSpec* types[] = {&twister_type};

}  // namespace

extern const ModuleSpec random_module{.name = "_random", .functions = functions, .types = types};

}  // namespace viper
