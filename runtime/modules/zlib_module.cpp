// `_zlib`: a stream of zlib's, advanced one bounded step at a time.
#include <zlib.h>

#include <algorithm>
#include <string>

#include "runtime/modules/native_type.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/int.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"

namespace viper {
namespace {

constexpr std::int64_t largest_step = 1 << 16;
// zconf.h gives what the largest settings need; the rest is for the state itself.
constexpr std::size_t compressor_size = std::size_t{384 + 16} << 10U;
constexpr std::size_t decompressor_size = std::size_t{32 + 16} << 10U;

// All of zlib's memory is in `arena`, so it counts towards the VM's limit and needs no freeing.
struct Stream : Object {
  z_stream state;
  Field<Bytes*> arena;
  std::size_t used;
  bool compresses;
};

void* take_from_arena(void* owner, uInt count, uInt item_size) {
  auto* stream = static_cast<Stream*>(owner);
  const std::size_t size = (std::size_t{count} * item_size + 7) / 8 * 8;
  if (size > stream->arena->view().size() - stream->used) return nullptr;
  stream->used += size;
  return stream->arena->data() + stream->used - size;
}

Value construct_stream(Vm& vm, Class* type, Arguments arguments) {
  Value bound[4];
  MUST(bind_native(vm, "Stream(wbits, level=, memory_level=, strategy=, /)", arguments, bound));
  int settings[4]{};
  for (int index = 0; index < 4 && bound[index]; ++index)
    settings[index] = static_cast<int>(std::clamp<std::int64_t>(TRY(to_clamped_int64(vm, bound[index])), -99, 99));
  const auto [window_bits, level, memory_level, strategy] = settings;

  const bool compresses = static_cast<bool>(bound[1]);
  const std::size_t size = compresses ? compressor_size : decompressor_size;
  MUST(check_allocation(vm, size, 1));
  auto* stream = allocate_instance<Stream>(vm, type);
  stream->compresses = compresses;
  stream->arena.set(stream, new_bytes(vm, std::string(size, '\0')));
  stream->state.zalloc = take_from_arena;
  stream->state.zfree = [](void*, void*) {};
  stream->state.opaque = stream;
  const int status = compresses ? deflateInit2(&stream->state, level, Z_DEFLATED, window_bits, memory_level, strategy)
                                : inflateInit2(&stream->state, window_bits);
  if (status != Z_OK) return raise(vm, Error::ValueError, "Invalid initialization option");
  return stream;
}

// Gives the output, how much of the input was taken, zlib's status, and its message.
Value step(Vm& vm, Arguments arguments) {
  auto* stream = arguments[0].as<Stream>();
  const auto flush = static_cast<int>(std::clamp<std::int64_t>(TRY(to_clamped_int64(vm, arguments[2])), -1, 99));
  std::string output(std::clamp<std::int64_t>(TRY(to_clamped_int64(vm, arguments[3])), 1, largest_step), '\0');
  const std::string_view input = TRY(bytes_of(vm, arguments[1])).substr(0, largest_step);
  z_stream& state = stream->state;
  state.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
  state.avail_in = input.size();
  state.next_out = reinterpret_cast<Bytef*>(output.data());
  state.avail_out = output.size();
  const int status = stream->compresses ? deflate(&state, flush) : inflate(&state, Z_SYNC_FLUSH);
  output.resize(output.size() - state.avail_out);
  return new_tuple(vm, {new_bytes(vm, output), Value::small_int(std::ssize(input) - state.avail_in),
                        Value::small_int(status), new_str(vm, state.msg != nullptr ? state.msg : zError(status))});
}

Value adler(Vm& vm, Arguments arguments) {
  const auto start = static_cast<std::uint32_t>(arguments[1] ? TRY(to_int64(vm, arguments[1])) : 1);
  const std::string_view data = TRY(bytes_of(vm, arguments[0]));
  if (data.empty()) return Value::small_int(start);
  return Value::small_int(
      static_cast<std::int64_t>(adler32_z(start, reinterpret_cast<const Bytef*>(data.data()), data.size())));
}

constexpr FunctionSpec stream_methods[]{{"step(data, flush, most, /)", step}};
constexpr TypeSpec stream_type{
    .name = "_zlib.Stream",
    .trace = trace_fields<Stream, &Stream::arena>,
    .construct = construct_stream,
    .methods = stream_methods,
};

constexpr FunctionSpec functions[]{{"adler32(data, value=, /)", adler}};
constexpr const TypeSpec* types[]{&stream_type};

bool initialize(Vm& vm, Module* module) {
  define(vm, module, "version", intern(vm, zlibVersion()));
  return true;
}

}  // namespace

extern const ModuleSpec zlib_module{.name = "_zlib", .functions = functions, .types = types, .initialize = initialize};

}  // namespace viper
