// Installs and patches code, and makes the stubs between it and C++.
#include "jit/backend/backend.h"

#include <cstring>

#include "jit/backend/code_region.h"
#include "jit/backend/machine.h"
#include "jit/backend/unwind.h"
#include "jit/trace/execute.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"

namespace viper::jit {
namespace {

using namespace x86;

// asmjit goes on after an error and reports success, unless it is given one of these.
struct ErrorCatcher final : asmjit::ErrorHandler {
  void handleError(asmjit::Error, const char* message, asmjit::BaseEmitter*) override {
#ifdef VJIT_CHECKED
    std::fprintf(stderr, "vjit: cannot assemble: %s\n", message);
    std::abort();
#endif
    has_failed = true;
  }
  bool has_failed = false;
};

// Assembles at the start of some free room and, if all goes well, claims it.
template <class Generator>
std::span<std::uint8_t> install(CodeRegion& region, std::size_t estimate, Listing* listing, Generator generator) {
  const std::span<std::uint8_t> room = region.find_room(estimate);
  if (room.empty()) return {};
  asmjit::CodeHolder holder;
  ErrorCatcher errors;
  asmjit::StringLogger logger;
  holder.init(asmjit::Environment::host(), reinterpret_cast<std::uint64_t>(room.data()));
  holder.setErrorHandler(&errors);
  if (listing != nullptr && listing->wants_text) holder.setLogger(&logger);
  logger.setIndentation(asmjit::FormatIndentationGroup::kCode, 4);
  Assembler assembler(&holder);
  assembler.addEncodingOptions(asmjit::EncodingOptions::kOptimizedAlign);
#ifdef VJIT_CHECKED
  assembler.addDiagnosticOptions(asmjit::DiagnosticOptions::kValidateAssembler);
#endif
  generator(assembler, room.data());
  if (listing != nullptr) listing->text.assign(logger.data(), logger.dataSize());

  const std::size_t size = assembler.offset();
  if (errors.has_failed || holder.hasUnresolvedLinks() || !holder.relocEntries().empty() || size > room.size())
    return {};
  if (!region.write(room.data(), size, [&] { std::memcpy(room.data(), assembler.bufferData(), size); })) return {};
  return room.first(region.claim(room.data(), size));
}

Mem saved(int number) { return ptr(rsp, 8 * number); }

void save_registers(Assembler& a, RegisterSet registers) {
  a.sub(rsp, sizeof(MachineState));
  for (int number = 0; number < first_slot; ++number) {
    if ((registers & register_set(number)) == 0) continue;
    number < first_xmm ? a.mov(saved(number), gpq(number)) : a.movsd(saved(number), xmm(number - first_xmm));
  }
}

template <class Function>
void call_c(Assembler& a, Function* function) {
  a.mov(rdi, r15);
  a.mov(rax, reinterpret_cast<std::uint64_t>(function));
  a.call(rax);
}

void emit_slow_path(Assembler& a, Word (*function)(Vm&, Word, Word)) {
  constexpr RegisterSet clobbered = (general_registers | xmm_registers) & ~kept_by_c;
  a.push(rax);  // for alignment
  save_registers(a, clobbered);
  a.mov(rsi, ptr(rsp, sizeof(MachineState) + 24));
  a.mov(rdx, ptr(rsp, sizeof(MachineState) + 16));
  call_c(a, function);
  for (int number = 0; number < first_slot; ++number) {
    if ((clobbered & register_set(number)) == 0) continue;
    number < first_xmm ? a.mov(gpq(number), saved(number)) : a.movsd(xmm(number - first_xmm), saved(number));
  }
  a.add(rsp, sizeof(MachineState) + 8);
  a.ret(16);
}

void emit_enter(Assembler& a, Word* arguments) {
  constexpr std::array kept{rbx, rbp, r12, r13, r14, r15};
  for (const Gpq& kept_register : kept) a.push(kept_register);
  a.push(rsi);
  a.mov(r15, rdi);
  a.mov(rax, reinterpret_cast<std::uint64_t>(arguments));
  for (std::size_t index = 0; index < entry_registers.size(); ++index)
    a.mov(gpq(entry_registers[index]), ptr(rax, 8 * index));
  a.call(qword_ptr(rsp));
  a.pop(rsi);
  for (std::size_t index = kept.size(); index-- > 0;) a.pop(kept[index]);
  a.ret();
}

void emit_exit(Assembler& a, const Callbacks& callbacks) {
  save_registers(a, general_registers | xmm_registers | register_set(Gp::kIdBp));
  a.mov(rsi, rax);
  a.mov(rdx, rsp);
  call_c(a, callbacks.on_exit);
  a.leave();
  a.ret();
}

void emit_tail_call(Assembler& a, Value (*function)(Vm&)) {
  a.mov(rdi, r15);
  a.mov(rax, reinterpret_cast<std::uint64_t>(function));
  a.jmp(rax);
}

Word refill(Vm& vm, Word size_class, Word) {
  vm.heap.refill(size_class);
  return 0;
}
Word remember(Vm&, Word owner, Word target) {
  remember_store(std::bit_cast<Object*>(owner), std::bit_cast<Object*>(target));
  return 0;
}
Word grow(Vm& vm, Word list, Word) {
  grow_list(vm, std::bit_cast<List*>(list), std::bit_cast<List*>(list)->length + 1);
  return 0;
}
Word box_big(Vm& vm, Word number, Word) { return box(vm, Opcode::box_int, number); }
Word box_big_unsigned(Vm& vm, Word number, Word) { return box(vm, Opcode::box_uint, number); }

// Makes an int of one limb without leaving machine code, unless the free run is used up.
void emit_box_big(Assembler& a, const Vm& vm, bool is_signed) {
  constexpr std::size_t size_class = size_class_of(sizeof(BigInt) + sizeof(Word));
  const Mem run = qword_ptr(r15, static_cast<std::int32_t>(word_of(&vm.heap.runs[size_class]) - word_of(&vm)));
  const asmjit::Label slow = a.newLabel();
  a.mov(rax, run);
  a.cmp(rax, run.cloneAdjusted(offsetof(FreeRun, end)));
  a.je(slow);
  a.add(run, cell_sizes[size_class]);
  a.push(rcx);
  a.mov(rcx, header_word(exact_shape(Layout::integer), Layout::integer));
  a.mov(ptr(rax), rcx);
  const Mem number = qword_ptr(rsp, 24);
  is_signed ? a.mov(rcx, number) : a.xor_(ecx, ecx);
  a.sar(rcx, 63);
  a.or_(rcx, 1);
  a.mov(ptr(rax, offsetof(BigInt, signed_size)), rcx);
  a.imul(rcx, number);
  a.mov(ptr(rax, sizeof(BigInt)), rcx);
  a.pop(rcx);
  a.ret(16);
  a.bind(slow);
  emit_slow_path(a, is_signed ? box_big : box_big_unsigned);
}

void aim_jump(std::uint8_t* jump_end, const std::uint8_t* target) {
  const auto distance = static_cast<std::int32_t>(target - jump_end);
  std::memcpy(jump_end - sizeof distance, &distance, sizeof distance);
}

}  // namespace

Word read_location(const MachineState& machine, Location location) {
  if (!is_slot(location)) return machine.registers[number_of(location)];
  return load_from(machine.registers[Gp::kIdBp], {frame_offset(location), Region::immutable});
}

Backend::Backend(Vm& vm, Callbacks callbacks, bool stress_guards)
    : vm_(vm), callbacks_(callbacks), stress_guards_(stress_guards) {}

Backend::~Backend() = default;

// Put off until the first trace, which most short scripts never have.
bool Backend::prepare() {
  if (region_) return stubs_ != nullptr;
  region_ = std::make_unique<CodeRegion>(code_limit);
  const auto& features = asmjit::CpuInfo::host().features().x86();
  auto stubs = std::make_unique<Stubs>();
  stubs->has_bmi2 = features.hasBMI2();
  const auto emit_stubs = [&](Assembler& a, const std::uint8_t* start) {
    using enum StubSymbol::Frame;
    const auto end_stub = [&] {
      if (!stub_symbols.empty()) stub_symbols.back().code = {stub_symbols.back().code.data(), start + a.offset()};
    };
    const auto here = [&](const char* name, StubSymbol::Frame frame) {
      end_stub();
      a.align(asmjit::AlignMode::kCode, 16);
      stub_symbols.push_back({name, frame, {start + a.offset(), 0}});
      return start + a.offset();
    };
    stubs->enter = std::bit_cast<decltype(stubs->enter)>(here("enter", entry));
    emit_enter(a, arguments.data());
    stubs->exit = here("exit", of_trace);
    emit_exit(a, callbacks_);
    stubs->finish_interpreted = here("finish_interpreted", none);
    emit_tail_call(a, callbacks_.finish_interpreted);
    stubs->call_interpreted = here("call_interpreted", none);
    a.mov(rax, reinterpret_cast<std::uint64_t>(arguments.data()));
    for (std::size_t index = 0; index < entry_registers.size(); ++index)
      a.mov(ptr(rax, 8 * index), gpq(entry_registers[index]));
    emit_tail_call(a, callbacks_.call_interpreted);
    for (const auto& [stub, function] :
         {std::pair{&stubs->refill, &refill}, {&stubs->remember, remember}, {&stubs->grow_list, grow}}) {
      *stub = here("slow_path", slow_path);
      emit_slow_path(a, function);
    }
    stubs->box_big_int = here("box_big_int", slow_path);
    emit_box_big(a, vm_, true);
    stubs->box_big_uint = here("box_big_uint", slow_path);
    emit_box_big(a, vm_, false);
    end_stub();
  };
  if (!features.hasSSE4_1() || install(*region_, 8192, nullptr, emit_stubs).empty()) return false;
  unwinding_ = std::make_unique<UnwindRegistration>(stub_symbols, region_->find_room(0));
  stubs_ = std::move(stubs);
  return true;
}

std::unique_ptr<MachineCode> Backend::assemble(const Trace& trace, const GuardDescriptor* origin, Listing* listing) {
  if (!prepare()) return nullptr;
  auto code = std::make_unique<MachineCode>();
  code->exits = trace.exits;
  std::size_t estimate = 256;
  for (const ResOperation& operation : trace.operations) estimate += 96 + 32 * operation.arguments().size();
  const Target target{vm_, *stubs_, arguments.data(), stress_guards_ ? &stress_countdown : nullptr, &call_out};
  const std::span<std::uint8_t> installed =
      install(*region_, estimate, listing, [&](Assembler& a, std::uint8_t* start) {
        code->start = start;
        generate(a, target, trace, origin, *code, listing);
      });
  if (listing != nullptr) {  // The frame's size was patched in after that line was logged.
    const std::string placeholder = std::to_string(INT32_MIN);
    if (const std::size_t at = listing->text.find(placeholder); at != std::string::npos) {
      const std::string size = "-" + std::to_string(code->frame_size);
      listing->text.replace(at, placeholder.size(), size);
      for (Listing::Mark& mark : listing->marks) mark.text_offset -= placeholder.size() - size.size();
    }
  }
  code->size = installed.size();
  return installed.empty() ? nullptr : std::move(code);
}

void Backend::redirect(GuardDescriptor& guard, const MachineCode* bridge) {
  std::uint8_t* first = guard.jump_ends[0] - sizeof(std::int32_t);
  const std::uint8_t* last = guard.jump_ends[1] != nullptr ? guard.jump_ends[1] : guard.jump_ends[0];
  const bool is_patched = region_->write(first, last - first, [&] {
    for (std::uint8_t* jump_end : guard.jump_ends)
      if (jump_end != nullptr) aim_jump(jump_end, bridge != nullptr ? bridge->start : guard.stub);
  });
  if (!is_patched) give_up();
}

void Backend::invalidate(MachineCode& code) {
  constexpr std::uint8_t jump_opcode = 0xE9;
  const bool is_patched = region_->write(code.start, code.size, [&] {
    for (GuardDescriptor& guard : code.guards) {
      if (guard.checks_invalidation) guard.jump_ends[0][-5] = jump_opcode;
      for (std::uint8_t* jump_end : guard.jump_ends)
        if (jump_end != nullptr) aim_jump(jump_end, guard.stub);
    }
  });
  if (!is_patched) give_up();
}

// With the whole stack counting as low, code that is running leaves at its next poll or `guard_not_invalidated`.
void Backend::give_up() {
  is_broken = true;
  vm_.execution.low_stack = ~std::uintptr_t{0};
  vm_.execution.request_poll(0);
}

void Backend::release(MachineCode& code) { region_->release(code.start, code.size); }

Value Backend::enter(const void* native_entry) { return stubs_->enter(&vm_, native_entry); }

}  // namespace viper::jit
