// `_hashlib`: the compression functions of MD5 (RFC 1321), SHA-1 and SHA-2 (FIPS 180-4), and the permutation of SHA-3
// (FIPS 202), with their standards' names.
//
// Each takes a state and whole blocks, and gives the next state. A state has the byte order of the digest.
// Given the length of the whole message, the compression functions also pad what is left over, and so finish.
#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#endif

#include <array>
#include <bit>
#include <cstring>

#include "runtime/objects/bytes.h"
#include "runtime/objects/int.h"

namespace viper {
namespace {

template <class Word>
using Block = std::array<Word, 16>;

// The leading fractional bits of sin(1), sin(2) and so on.
constexpr std::array<std::uint32_t, 64> sines{
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391};

// The leading fractional bits of the cube roots of the first primes.
constexpr std::array<std::uint64_t, 80> cube_roots{
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc, 0x3956c25bf348b538,
    0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118, 0xd807aa98a3030242, 0x12835b0145706fbe,
    0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2, 0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235,
    0xc19bf174cf692694, 0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5, 0x983e5152ee66dfab,
    0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4, 0xc6e00bf33da88fc2, 0xd5a79147930aa725,
    0x06ca6351e003826f, 0x142929670a0e6e70, 0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed,
    0x53380d139d95b3df, 0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30, 0xd192e819d6ef5218,
    0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8, 0x19a4c116b8d2d0c8, 0x1e376c085141ab53,
    0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8, 0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373,
    0x682e6ff3d6b2b8a3, 0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b, 0xca273eceea26619c,
    0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178, 0x06f067aa72176fba, 0x0a637dc5a2c898a6,
    0x113f9804bef90dae, 0x1b710b35131c471b, 0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc,
    0x431d67c49c100d4c, 0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817};

struct Md5 {
  using Word = std::uint32_t;
  using State = std::array<Word, 4>;
  static constexpr std::endian order = std::endian::little;

  static State mix(State state, const Block<Word>& block) {
    constexpr int rotations[4][4]{{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
#pragma GCC unroll 64
    for (std::size_t step = 0; step < sines.size(); ++step) {
      const auto [a, b, c, d] = state;
      const std::size_t round = step / 16;
      const Word choices[]{(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
      const std::size_t places[]{step, 5 * step + 1, 3 * step + 5, 7 * step};
      const Word sum = a + choices[round] + sines[step] + block[places[round] % 16];
      state = {d, b + std::rotl(sum, rotations[round][step % 4]), b, c};
    }
    return state;
  }
};

struct Sha1 {
  using Word = std::uint32_t;
  using State = std::array<Word, 5>;
  static constexpr std::endian order = std::endian::big;

  static State mix(State state, Block<Word> schedule) {
    constexpr Word constants[]{0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
#pragma GCC unroll 80
    for (std::size_t step = 0; step < 80; ++step) {
      const auto back = [&](std::size_t distance) { return schedule[(step - distance) % 16]; };
      if (step >= 16) schedule[step % 16] = std::rotl(back(3) ^ back(8) ^ back(14) ^ back(16), 1);
      const auto [a, b, c, d, e] = state;
      const Word choices[]{(b & c) | (~b & d), b ^ c ^ d, (b & c) | (b & d) | (c & d), b ^ c ^ d};
      state = {std::rotl(a, 5) + choices[step / 20] + e + constants[step / 20] + back(0), a, std::rotl(b, 30), c, d};
    }
    return state;
  }
};

template <class WordType>
struct Sha2 {
  using Word = WordType;
  using State = std::array<Word, 8>;
  static constexpr std::endian order = std::endian::big;
  static constexpr bool is_wide = sizeof(Word) == 8;

  using Distances = std::array<int, 3>;
  static Word small_sigma(Word word, Distances narrow, Distances wide) {
    const Distances by = is_wide ? wide : narrow;
    return std::rotr(word, by[0]) ^ std::rotr(word, by[1]) ^ (word >> by[2]);
  }
  static Word big_sigma(Word word, Distances narrow, Distances wide) {
    const Distances by = is_wide ? wide : narrow;
    return std::rotr(word, by[0]) ^ std::rotr(word, by[1]) ^ std::rotr(word, by[2]);
  }

  static State mix(State state, Block<Word> schedule) {
    constexpr std::size_t steps = is_wide ? 80 : 64;
#pragma GCC unroll 16
    for (std::size_t step = 0; step < steps; ++step) {
      const auto back = [&](std::size_t distance) { return schedule[(step - distance) % 16]; };
      if (step >= 16)
        schedule[step % 16] +=
            small_sigma(back(15), {7, 18, 3}, {1, 8, 7}) + back(7) + small_sigma(back(2), {17, 19, 10}, {19, 61, 6});
      const auto [a, b, c, d, e, f, g, h] = state;
      const auto constant = static_cast<Word>(cube_roots[step] >> (is_wide ? 0 : 32));
      const Word first = h + big_sigma(e, {6, 11, 25}, {14, 18, 41}) + ((e & f) ^ (~e & g)) + constant + back(0);
      const Word second = big_sigma(a, {2, 13, 22}, {28, 34, 39}) + ((a & b) ^ (a & c) ^ (b & c));
      state = {first + second, a, b, c, d + first, e, f, g};
    }
    return state;
  }
};

#if defined(__x86_64__)
// SHA-256 by the processor's own instructions, which keep the state as the two halves ABEF and CDGH.
struct Sha256Instructions : Sha2<std::uint32_t> {
  static bool are_present(Vm& vm) {
    static constexpr char key = 0;
    if (unsigned unused = 0, features = 0; !vm.state(&key))  // Asking is slow in a virtual machine.
      vm.state(&key) = Value::boolean(__get_cpuid_count(7, 0, &unused, &features, &unused, &unused) != 0 &&
                                      (features & bit_SHA) != 0);
    return vm.state(&key).as_bool();
  }

  [[gnu::target("sha,ssse3")]] static State mix(const State& state, const Block<Word>& block) {
    using Four = std::array<Word, 4>;
    auto abef = std::bit_cast<__m128i>(Four{state[5], state[4], state[1], state[0]});
    auto cdgh = std::bit_cast<__m128i>(Four{state[7], state[6], state[3], state[2]});
    __m128i schedule[4];
    std::memcpy(schedule, block.data(), sizeof schedule);
#pragma GCC unroll 16
    for (std::size_t step = 0; step < 16; ++step) {
      __m128i& words = schedule[step % 4];
      if (const __m128i latest = schedule[(step + 3) % 4]; step >= 4) {
        const __m128i seven_back = _mm_alignr_epi8(latest, schedule[(step + 2) % 4], 4);
        words = _mm_sha256msg2_epu32(_mm_add_epi32(_mm_sha256msg1_epu32(words, schedule[(step + 1) % 4]), seven_back),
                                     latest);
      }
      const auto constant = [&](std::size_t index) { return static_cast<int>(cube_roots[4 * step + index] >> 32); };
      const __m128i sums = _mm_add_epi32(words, _mm_setr_epi32(constant(0), constant(1), constant(2), constant(3)));
      cdgh = _mm_sha256rnds2_epu32(cdgh, abef, sums);
      abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(sums, sums));
    }
    const auto [f, e, b, a] = std::bit_cast<Four>(abef);
    const auto [h, g, d, c] = std::bit_cast<Four>(cdgh);
    return {a, b, c, d, e, f, g, h};
  }
};
#endif

struct Keccak {
  using Word = std::uint64_t;
  using State = std::array<Word, 25>;  // Lane (x, y) is at x + 5y.
  static constexpr std::endian order = std::endian::little;

  static void theta(State& a) {
    std::array<Word, 5> parity{};
    for (std::size_t lane = 0; lane < 25; ++lane) parity[lane % 5] ^= a[lane];
    for (std::size_t lane = 0; lane < 25; ++lane)
      a[lane] ^= parity[(lane + 4) % 5] ^ std::rotl(parity[(lane + 1) % 5], 1);
  }

  static State rho_and_pi(const State& a) {
    State b{a[0]};
    std::size_t x = 1;
    std::size_t y = 0;
    for (int t = 0; t < 24; ++t) {
      const std::size_t next_y = (2 * x + 3 * y) % 5;
      b[y + 5 * next_y] = std::rotl(a[x + 5 * y], (t + 1) * (t + 2) / 2);
      x = y;
      y = next_y;
    }
    return b;
  }

  static void permute(State& a) {
    unsigned feedback = 1;  // The shift register that yields the round constants.
    for (int round = 0; round < 24; ++round) {
      theta(a);
      const State b = rho_and_pi(a);
      for (std::size_t row = 0; row < 25; row += 5)
        for (std::size_t x = 0; x < 5; ++x) a[row + x] = b[row + x] ^ (~b[row + (x + 1) % 5] & b[row + (x + 2) % 5]);
      for (unsigned j = 0; j < 7; ++j) {
        a[0] ^= Word{feedback & 1U} << ((1U << j) - 1);
        feedback = (feedback << 1U) ^ ((feedback >> 7U) * 0x171);
      }
    }
  }
};

// How far the byte at `index` of a run of words is shifted within its word.
template <class Hash>
constexpr std::size_t shift_of(std::size_t index) {
  constexpr std::size_t size = sizeof(typename Hash::Word);
  return 8 * (Hash::order == std::endian::little ? index % size : size - 1 - index % size);
}

// Between the hash's byte order and the machine's.
template <class Hash, class Words>
Words reordered(Words words) {
  if constexpr (Hash::order != std::endian::native) {
    for (auto& word : words) word = static_cast<typename Hash::Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof word));
  }
  return words;
}

template <class Hash, class Words>
Words read_words(std::string_view bytes) {
  Words words;
  std::memcpy(&words, bytes.data(), sizeof words);
  return reordered<Hash>(words);
}

template <class Hash>
Value state_as_bytes(Vm& vm, const typename Hash::State& state) {
  const auto words = reordered<Hash>(state);
  return new_bytes(vm, {reinterpret_cast<const char*>(&words), sizeof words});
}

// Gives what is left over.
template <class Hash>
std::string_view absorb_blocks(typename Hash::State& state, std::string_view bytes) {
  using Words = Block<typename Hash::Word>;
  for (; bytes.size() >= sizeof(Words); bytes.remove_prefix(sizeof(Words))) {
    const auto mixed = Hash::mix(state, read_words<Hash, Words>(bytes));
    for (std::size_t index = 0; index < state.size(); ++index) state[index] += mixed[index];
  }
  return bytes;
}

template <class Hash>
void absorb_padded(typename Hash::State& state, std::string_view tail, std::uint64_t message_length) {
  constexpr std::size_t block_size = sizeof(Block<typename Hash::Word>);
  std::array<char, 2 * block_size> padded{};
  padded[tail.copy(padded.data(), tail.size())] = '\x80';
  const std::size_t size = tail.size() < block_size - block_size / 8 ? block_size : 2 * block_size;
  const std::uint64_t bits =
      Hash::order == std::endian::native ? 8 * message_length : __builtin_bswap64(8 * message_length);
  std::memcpy(&padded[size - sizeof bits], &bits, sizeof bits);
  absorb_blocks<Hash>(state, {padded.data(), size});
}

template <class Hash>
Value absorb(Vm& vm, Arguments arguments) {
  using State = typename Hash::State;
  const std::int64_t message_length = arguments[2] ? TRY(to_int64(vm, arguments[2])) : -1;
  const std::string_view before = TRY(bytes_of(vm, arguments[0]));
  if (before.size() != sizeof(State)) return raise(vm, Error::ValueError, "the state has the wrong size");
  State state = read_words<Hash, State>(before);
  constexpr std::size_t between_polls = std::size_t{1} << 16;  // a whole number of blocks
  std::string_view rest = TRY(bytes_of(vm, arguments[1]));
  for (; rest.size() > between_polls; rest.remove_prefix(between_polls)) {
    absorb_blocks<Hash>(state, rest.substr(0, between_polls));
    MUST(poll(vm));
  }
  const std::string_view tail = absorb_blocks<Hash>(state, rest);
  if (message_length >= 0) absorb_padded<Hash>(state, tail, static_cast<std::uint64_t>(message_length));
  return state_as_bytes<Hash>(vm, state);
}

Value absorb_sha256(Vm& vm, Arguments arguments) {
#if defined(__x86_64__)
  if (Sha256Instructions::are_present(vm)) return absorb<Sha256Instructions>(vm, arguments);
#endif
  return absorb<Sha2<std::uint32_t>>(vm, arguments);
}

Value absorb_keccak(Vm& vm, Arguments arguments) {
  const std::int64_t rate = TRY(to_clamped_int64(vm, arguments[2]));
  const std::string_view before = TRY(bytes_of(vm, arguments[0]));
  const auto block_size = static_cast<std::size_t>(rate);
  if (before.size() != sizeof(Keccak::State) || rate <= 0 || block_size > before.size())
    return raise(vm, Error::ValueError, "the state or the block has the wrong size");
  auto state = read_words<Keccak, Keccak::State>(before);
  for (std::string_view rest = TRY(bytes_of(vm, arguments[1])); rest.size() >= block_size;
       rest.remove_prefix(block_size)) {
    for (std::size_t index = 0; index < block_size; ++index)
      state[index / 8] ^= Keccak::Word{static_cast<std::uint8_t>(rest[index])} << shift_of<Keccak>(index);
    Keccak::permute(state);
    MUST(poll(vm));
  }
  return state_as_bytes<Keccak>(vm, state);
}

constexpr FunctionSpec functions[]{
    {"absorb_keccak(state, blocks, block_size, /)", absorb_keccak},
    {"absorb_md5(state, blocks, message_length=, /)", absorb<Md5>},
    {"absorb_sha1(state, blocks, message_length=, /)", absorb<Sha1>},
    {"absorb_sha256(state, blocks, message_length=, /)", absorb_sha256},
    {"absorb_sha512(state, blocks, message_length=, /)", absorb<Sha2<std::uint64_t>>},
};

}  // namespace

extern const ModuleSpec hashlib_module{.name = "_hashlib", .functions = functions};

}  // namespace viper
