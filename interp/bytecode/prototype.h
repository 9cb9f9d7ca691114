// What the compiler makes of one function, class body or module. It holds no heap values and belongs to no Vm.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "interp/bytecode/bytecode.h"
#include "runtime/objects/function.h"
#include "runtime/underline.h"

namespace viper {

struct Constant {
  enum class Type : std::uint8_t {
    immediate,  // `bits` is the Value: None, a bool, a small int, a float, Ellipsis
    big_int,    // `text` holds an optional minus sign and digits in base `bits`
    imaginary,  // `bits` is the double
    str,        // `text` is UTF-8, in which surrogates pass
    bytes,
    tuple,
    frozenset,
    globals,  // the dict of globals that the code runs in
  };
  Type type = Type::immediate;
  std::uint64_t bits = Value::none_bits;
  std::string text;
  std::vector<Constant> items;
};

// Where an exception raised by an instruction in [start, end) goes. They are sorted and do not overlap.
struct Handler {
  std::int32_t start;
  std::int32_t end;
  std::int32_t target;
  Register exception;  // receives it
};

// A comprehension that was compiled into its function, so that a traceback can still show it. Outer ones come first.
struct InlinedScope {
  std::int32_t start;
  std::int32_t end;
  std::int32_t line;  // of the comprehension, in the code around it
  std::string name;
  Underline underline;
};

struct Prototype {
  std::string name;
  std::string qualified_name;
  Constant documentation;
  std::int32_t first_line = 1;
  CodeKind kind = CodeKind::function;
  Signature signature;  // the parameters arrive in the first registers
  std::uint16_t expected_attributes = 0;

  std::int32_t register_count = 0;
  std::int32_t loop_count = 0;
  // From this position on, named variables are live even if nothing reads them again.
  std::int32_t keeps_variables_from = INT32_MAX;
  std::vector<Instruction> instructions;
  std::vector<std::int32_t> lines;    // one for each instruction
  std::vector<Underline> underlines;  // likewise, but the library has none
  std::vector<Handler> handlers;
  std::vector<InlinedScope> inlined_scopes;

  std::vector<Constant> constants;
  std::vector<std::string> variable_names;  // of the first registers
  std::vector<std::string> free_names;
  std::vector<std::string> global_names;
  std::vector<std::int32_t> attribute_sites;  // the constant that is the name
  std::vector<std::int32_t> call_sites;       // the constant that is the tuple of keywords, or -1
  std::vector<std::shared_ptr<const Prototype>> functions;

  const Handler* handler_at(std::int32_t position) const;
};

}  // namespace viper
