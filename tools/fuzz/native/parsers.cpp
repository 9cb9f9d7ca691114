// The libFuzzer targets. `--script=FILE --target=NAME` passes each input to that function of parsers.vp, except that
// the target `trace` is written here. An input may be refused; a crash, a hang or an exception that escapes is a fault.
#include <cstdio>
#include <cstdlib>
#include <span>
#include <vjit/vjit.hpp>

#include "jit/trace/parser.h"
#include "jit/trace/verifier.h"

namespace {

// libFuzzer's callbacks take no argument, so what they need has to be global.
struct {
  std::string script;
  std::string target;
} flags;

[[noreturn]] void fail(const std::string& why) {
  std::fprintf(stderr, "%s\n", why.c_str());
  std::abort();
}

// A sound trace prints as text that gives the same trace again.
void read_trace(std::string_view text) {
  using namespace viper::jit;
  static constexpr Helper words{"words", nullptr, Type::reference, Helper::Purity::effectful};
  const TargetToken loop;
  Symbols symbols;
  symbols.shapes["Point"] = viper::ShapeId{100};
  symbols.objects["origin"] = viper::Value::from_bits(0x1000);
  symbols.targets["loop"] = &loop;
  symbols.helpers = {&words};

  const ParsedTrace parsed = parse_trace(text, symbols);
  if (!parsed.error.empty() || !find_fault(parsed.trace).empty()) return;
  const std::string printed = to_text(parsed.trace, symbols);
  const ParsedTrace again = parse_trace(printed, symbols);
  if (!again.error.empty() || to_text(again.trace, symbols) != printed)
    fail("this does not read back as it was printed: " + again.error + "\n" + printed);
}

// The JIT is off, since what it does depends on earlier inputs. Only a pattern may rightly take exponential time, so
// only that target has a time limit; any other that runs long is a hang for libFuzzer to report.
void run_script(std::string_view input) {
  static vjit::Vm vm = [] {
    vjit::Vm made({.time_limit = flags.target == "regex" ? 1s : 0s, .memory_limit = 64 << 20, .jit = vjit::Jit::off});
    made.run_file(flags.script);
    return made;
  }();
  try {
    vm.call<void>(flags.target, vjit::Bytes{std::string(input)});
  } catch (const vjit::Error& error) {
    if (error.status() != vjit::Status::time_limit) fail(error.what());
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (const std::string_view flag : std::span(*arguments, *count)) {
    if (flag.starts_with("--script=")) flags.script = flag.substr(flag.find('=') + 1);
    if (flag.starts_with("--target=")) flags.target = flag.substr(flag.find('=') + 1);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  flags.target == "trace" ? read_trace(input) : run_script(input);
  return 0;
}
