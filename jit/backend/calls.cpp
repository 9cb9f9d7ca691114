// Emits calls to helpers, to the host and to compiled functions.
#include <algorithm>
#include <cstddef>

#include "interp/accelerator.h"
#include "jit/backend/generator.h"
#include "runtime/objects/tuple.h"

namespace viper::jit {

using namespace x86;

void CodeGenerator::adjust_depth(int change) {
  if (change != 0) a_.add(in_vm(&target_.vm.execution.depth_left), change);
}

// An Arguments struct is passed on the stack, and the values that it points to go right after it.
void CodeGenerator::pack_arguments(const ResOperation& call) {
  const std::span<const Ref> values = call.arguments().subspan(2);
  const auto* keywords = std::bit_cast<const Tuple*>(trace_[call[1]].word);
  outgoing_bytes_ = std::max(outgoing_bytes_, sizeof(Arguments) + sizeof(Word) * values.size());
  for (std::size_t index = 0; index < values.size(); ++index)
    registers_.store(values[index],
                     qword_ptr(rsp, static_cast<std::int32_t>(sizeof(Arguments) + sizeof(Word) * index)));
  a_.lea(rax, ptr(rsp, sizeof(Arguments)));
  a_.mov(ptr(rsp, offsetof(Arguments, values)), rax);
  a_.mov(qword_ptr(rsp, offsetof(Arguments, count)), values.size() - (keywords != nullptr ? keywords->length : 0));
  registers_.store(call[1], qword_ptr(rsp, offsetof(Arguments, keywords)));
}

void CodeGenerator::emit_call(const ResOperation& call) {
  const Helper& helper = *call.descriptor<const Helper*>();
  const bool is_native = helper.convention == Helper::Convention::native;
  const bool is_host = helper.convention == Helper::Convention::host;
  const bool takes_vm = is_native || helper.convention == Helper::Convention::with_vm;
  std::vector<Registers::Move> moves;
  if (is_native) pack_arguments(call);
  std::size_t words = takes_vm ? 1 : 0;
  int doubles = 0;
  for (std::size_t index = is_host ? 1 : 0; !is_native && index < call.arguments().size(); ++index) {
    const int number =
        trace_[call[index]].type == Type::floating ? first_xmm + doubles++ : c_argument_registers[words++];
    moves.push_back({call[index], static_cast<Location>(number)});
  }
  registers_.prepare_call(std::move(moves), kept_by_c);
  if (takes_vm) a_.mov(rdi, r15);
  adjust_depth(-call.depth);
  note_call_out();
  a_.mov(rax, is_native || is_host ? trace_[call[0]].word : word_of(helper.address));
  a_.call(rax);
  adjust_depth(call.depth);
  if (call.type == Type::floating) return registers_.define_in(first_xmm);
  if (call.type != Type::nothing) a_.mov(gpq(registers_.define()), rax);
}

void CodeGenerator::emit_call_assembler(const ResOperation& call) {
  const std::span<const Ref> inputs = call.arguments().subspan(1);
  std::vector<Registers::Move> moves;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (index < entry_registers.size()) {
      moves.push_back({inputs[index], static_cast<Location>(entry_registers[index])});
      continue;
    }
    if (index == entry_registers.size()) {
      registers_.reserve(rdx_number);
      a_.mov(rdx, word_of(target_.arguments));
    }
    registers_.store(inputs[index], qword_ptr(rdx, static_cast<std::int32_t>(sizeof(Word) * index)));
  }
  moves.push_back({call[0], static_cast<Location>(rdx_number)});
  registers_.prepare_call(std::move(moves), 0);
  adjust_depth(-call.depth);
  a_.mov(rax, ptr(rdx, offsetof(Bytecode, native_entry)));
  a_.test(rax, rax);
  rarely(CondCode::kZ, [this] {
    note_call_out();
    a_.mov(rax, word_of(target_.stubs.call_interpreted));
  });
  a_.call(rax);
  a_.cmp(rax, resume_interpreting.bits());
  rarely(CondCode::kE, [this] {
    note_call_out();
    a_.call(target_.stubs.finish_interpreted);
  });
  adjust_depth(call.depth);
  a_.mov(gpq(registers_.define()), rax);
}

}  // namespace viper::jit
