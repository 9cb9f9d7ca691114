// Functions of the embedding program. Scripts see built-in functions, whose signatures are data.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/host/host_state.h"
#include "runtime/host/host_type.h"
#include "runtime/objects/function.h"

namespace viper {

// The arguments of a direct function, as they go into registers.
struct DirectArguments {
  static constexpr std::size_t most_words = 5;
  static constexpr std::size_t most_doubles = 8;

  void add(CType type, std::uint64_t word) {
    if (is_real(type)) {
      doubles[double_count++] = std::bit_cast<double>(word);
    } else {
      words[word_count++] = word;
    }
  }

  std::uint64_t words[most_words]{};
  double doubles[most_doubles]{};
  std::size_t word_count = 0;
  std::size_t double_count = 0;
};

class HostFunction {
 public:
  static constexpr std::size_t most_parameters = 16;

  struct Parameter {
    std::string name;  // or empty
    HostType type;
  };
  enum class Role : std::uint8_t {
    function,
    method,       // its first parameter is `self`
    operation,    // a method that gives NotImplemented for an operand of the wrong type
    constructor,  // scripts pass a `self`, which is not among its parameters
    accessor,     // the getter or setter of a field
  };

  explicit HostFunction(HostState& its_state) : state(its_state) {}
  virtual ~HostFunction() { state.destroy_later(context); }
  HostFunction(const HostFunction&) = delete;
  HostFunction& operator=(const HostFunction&) = delete;

  // For one that is not direct. There is a Converted for each parameter.
  virtual Value call_back(Vm& vm, Arguments arguments, const Converted* converted) = 0;
  // It has failed if an exception is then pending.
  std::uint64_t call_direct(const DirectArguments& arguments);

  bool takes(std::size_t count) const { return count >= required_count && (count <= parameters.size() || is_variadic); }
  // "distance() argument 'x'".
  std::string describe_parameter(std::size_t index) const;

  // Compiled code assumes of a direct function that it touches only the host's memory, until it first does more.
  void note_reentry(Vm& vm) {
    has_reentered = true;
    reentered.fire(vm);
  }

  // A direct function gets the address of this.
  struct {
    void* vm;
    void* context;
  } closure{};
  void (*direct)() = nullptr;
  CType result = CType::nothing;

  HostState& state;
  HostResource context;
  std::string name;
  std::vector<Parameter> parameters;
  const HostClass* owner = nullptr;
  Role role = Role::function;
  bool is_variadic = false;
  bool is_leaf = false;
  bool has_reentered = false;
  Watchpoint reentered{};
  std::unique_ptr<HostFunction> next_overload;

  // These follow from the above.
  std::string signature;  // as a FunctionSpec has it
  std::size_t required_count = 0;
  bool takes_memory = false;
};

NativeFunction* new_host_function(Vm& vm, std::unique_ptr<HostFunction> function, Str* module_name);
void add_overload(NativeFunction* first, std::unique_ptr<HostFunction> function);

// Null for any other function.
HostFunction* host_function_of(const NativeFunction* function);

}  // namespace viper
