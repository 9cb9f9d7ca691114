// Turns the compiler's Prototypes into Bytecode objects for one set of globals, and disposes of them.
#include <algorithm>

#include "interp/bytecode/disassembler.h"
#include "interp/bytecode/image.h"
#include "interp/compiler/compile.h"
#include "interp/interpreter.h"
#include "runtime/gc/charge.h"
#include "runtime/gc/tracer.h"
#include "runtime/modules/embedded_sources.h"
#include "runtime/objects/code_flags.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/list.h"
#include "runtime/objects/name_cell.h"
#include "runtime/objects/str.h"

namespace viper {
namespace {

Tuple* intern_all(Vm& vm, const std::vector<std::string>& names) {
  if (names.empty()) return vm.empty_tuple;
  Tuple* tuple = allocate_tuple(vm, std::ssize(names));
  for (std::int64_t index = 0; index < tuple->length; ++index) tuple->set(index, intern(vm, names[index]));
  return tuple;
}

bool describe(Vm& vm, Bytecode* code, Str* filename) {
  const Prototype& prototype = code->prototype();
  const Signature& signature = prototype.signature;
  code->signature = signature;
  code->plain_arity = signature.parameter_count() == signature.positional_count ? signature.positional_count : -1;
  code->first_line = prototype.first_line;
  code->free_count = prototype.free_names.size();
  code->expected_attributes = prototype.expected_attributes;
  code->kind = prototype.kind;
  code->is_hidden = str_equal(filename, "<builtin>");
  if (prototype.global_names.empty() && prototype.functions.empty()) code->flags |= code_uses_no_names;
  code->instructions = prototype.instructions.data();
  code->frame_size = sizeof(Frame) + sizeof(Value) * prototype.register_count;
  while (code->kind != CodeKind::function &&
         code->instructions[code->generator_start].operation != Operation::start_generator)
    ++code->generator_start;
  code->filename.set(code, filename);
  code->name.set(code, intern(vm, prototype.name));
  code->qualified_name.set(code, new_str(vm, prototype.qualified_name));
  code->documentation.set(code, TRY(value_of_constant(vm, prototype.documentation, nullptr)));
  code->variable_names.set(code, intern_all(vm, prototype.variable_names));
  code->free_names.set(code, intern_all(vm, prototype.free_names));
  return true;
}

bool load_constants(Vm& vm, Bytecode* code) {
  const std::vector<Constant>& constants = code->prototype().constants;
  Tuple* store = allocate_tuple(vm, std::ssize(constants));
  code->constant_store.set(code, store);
  code->constants = store->items() + store->length;
  for (std::int64_t index = 0; index < store->length; ++index)
    store->set(store->length + ~index, TRY(value_of_constant(vm, constants[index], code->globals)));
  return true;
}

Str* intern_constant(Vm& vm, Tuple* store, std::int64_t index) {
  Str* name = intern(vm, store->at(index).as<Str>());
  store->set(index, name);
  return name;
}

void charge_parts(Vm& vm, Bytecode* code, std::size_t bytes) {
  code->parts->charged_bytes += bytes;
  vm.heap.charge(static_cast<std::ptrdiff_t>(bytes));
}

void create_sites(Vm& vm, Bytecode* code, std::int32_t threshold) {
  const Prototype& prototype = code->prototype();
  BytecodeParts& parts = *code->parts;
  Tuple* store = code->constant_store;
  parts.attribute_sites.reserve(prototype.attribute_sites.size());
  parts.call_sites.reserve(prototype.call_sites.size());
  parts.global_cells.reserve(prototype.global_names.size());
  for (const std::int32_t name : prototype.attribute_sites)
    parts.attribute_sites.push_back({{}, intern_constant(vm, store, store->length + ~name)});
  for (const std::int32_t index : prototype.call_sites) {
    Tuple* keywords = index < 0 ? nullptr : code->constant(index).as<Tuple>();
    for (std::int64_t at = 0; keywords != nullptr && at < keywords->length; ++at) intern_constant(vm, keywords, at);
    parts.call_sites.push_back({keywords, no_shape, {}});
  }
  for (const std::string& name : prototype.global_names)
    parts.global_cells.push_back(global_cell(vm, code->globals, intern(vm, name)));
  parts.loop_countdowns.assign(prototype.loop_count, threshold);
  code->attribute_sites = parts.attribute_sites.data();
  code->call_sites = parts.call_sites.data();
  code->global_cells = parts.global_cells.data();
  code->loop_countdowns = parts.loop_countdowns.data();
  code->entry_countdown = threshold;
  const std::size_t liveness_bytes = prototype.instructions.size() * (16 + prototype.register_count / 64);
  charge_parts(vm, code,
               parts.attribute_sites.capacity() * sizeof(AttributeSite) +
                   parts.call_sites.capacity() * sizeof(CallSite) + liveness_bytes);
}

std::size_t bytes_of(const Constant& constant) {
  std::size_t bytes = sizeof(Constant) + constant.text.size();
  for (const Constant& item : constant.items) bytes += bytes_of(item);
  return bytes;
}

std::size_t bytes_of_all(const Prototype& outermost) {
  std::size_t bytes = 0;
  for (std::vector pending{&outermost}; !pending.empty();) {
    const Prototype& prototype = *pending.back();
    pending.pop_back();
    bytes += sizeof(Prototype) + prototype.qualified_name.size() + bytes_of(prototype.documentation) +
             prototype.instructions.size() * 2 * sizeof(Instruction);
    for (const Constant& constant : prototype.constants) bytes += bytes_of(constant);
    for (const auto* names : {&prototype.variable_names, &prototype.free_names, &prototype.global_names})
      for (const std::string& name : *names) bytes += sizeof(std::string) + name.size();
    for (const auto& function : prototype.functions) pending.push_back(function.get());
  }
  return bytes;
}

// The same prototype, counted against the memory limit for as long as it or any of its functions is in use.
std::shared_ptr<const Prototype> charged(Vm& vm, std::shared_ptr<const Prototype> prototype, std::size_t source_size) {
  struct Holder {
    explicit Holder(Vm& vm) : charge(vm) {}
    Charge charge;
    std::shared_ptr<const Prototype> prototype;
  };
  const auto holder = std::make_shared<Holder>(vm);
  // Twice, for the holes that compiling leaves round it in the C++ heap.
  holder->charge.add(bytes_of_all(*prototype) + 2 * source_size);
  holder->prototype = std::move(prototype);
  return {holder, holder->prototype.get()};
}

// Null unless `source` is the very text of an embedded source, and not merely equal to it.
const char* image_of(std::string_view source) {
  const std::span<const EmbeddedSource> library = embedded_sources();
  for (int index = 0; index < std::ssize(library); ++index)
    if (library[index].text.data() == source.data()) return library_image(index);
  return nullptr;
}

}  // namespace

// Without globals, the code can only be looked at, or bound to some. A `relative` is from the same source.
Bytecode* Interpreter::instantiate(std::shared_ptr<const Prototype> prototype, Str* filename, Dict* globals,
                                   const Bytecode* relative) {
  auto* code = allocate<Bytecode>(vm);
  code->parts = new BytecodeParts;
  code->parts->prototype = std::move(prototype);
  if (relative != nullptr) code->parts->source = relative->parts->source;
  vm.heap.destroy_on_death(code);
  charge_parts(vm, code, sizeof(BytecodeParts));
  MUST(describe(vm, code, filename));
  if (globals == nullptr) return code;
  code->globals.set(code, globals);
  MUST(load_constants(vm, code));
  code->nested.set(code, allocate_tuple(vm, std::ssize(code->prototype().functions)));
  create_sites(vm, code, accelerator ? accelerator->threshold : INT32_MAX);
  return code;
}

Bytecode* Interpreter::nested_code(Bytecode* outer, std::int32_t index) {
  if (!outer->nested->at(index)) {
    std::shared_ptr<const Prototype> inner(outer->parts->prototype, outer->prototype().functions[index].get());
    outer->nested->set(index, TRY(instantiate(std::move(inner), outer->filename, outer->globals, outer)));
  }
  return outer->nested->at(index).as<Bytecode>();
}

Code* Interpreter::compile(std::string_view source, bool is_decoded, Str* filename, CompileMode mode) {
  const char* image = image_of(source);
  std::shared_ptr<const Prototype> prototype =
      image != nullptr ? read_image(image) : compile_source(vm, source, is_decoded, filename, mode, false);
  if (!prototype) return nullptr;
  if (dump_bytecode && !str_equal(filename, "<builtin>"))
    vm.host->write(Host::Stream::error, disassemble(*prototype, source));
  Bytecode* code =
      TRY(instantiate(charged(vm, std::move(prototype), image == nullptr ? source.size() : 0), filename, nullptr));
  if (image == nullptr) code->parts->source = std::make_shared<const std::string>(source);
  code->parts->can_recompile = image == nullptr && !source.empty();
  code->parts->source_is_decoded = is_decoded;
  code->parts->mode = static_cast<std::uint8_t>(mode);
  return code;
}

Value Interpreter::parse(std::string_view source, bool is_decoded, Str* filename, CompileMode mode, Value make_node) {
  return parse_source(vm, source, is_decoded, filename, mode, make_node);
}

Code* Interpreter::bind_to_globals(Code* code, Dict* globals) {
  if (code->globals.get() == globals) return code;
  const auto* original = static_cast<Bytecode*>(code);
  return instantiate(original->parts->prototype, code->filename, globals, original);
}

Value Interpreter::run_code(Code* code, Dict* globals, Value locals) {
  if (code->free_count != 0) return raise(vm, Error::TypeError, "code object requires a closure");
  const BytecodeParts& parts = *static_cast<Bytecode*>(code)->parts;
  // A subclass of dict may have its own idea of what a name means.
  if (!locals || (locals == Value(globals) && locals.is_exact<Dict>()) || !parts.can_recompile)
    return call_function(new_function(vm, TRY(bind_to_globals(code, globals))), {});
  std::shared_ptr<const Prototype> with_locals = compile_source(
      vm, *parts.source, parts.source_is_decoded, code->filename, static_cast<CompileMode>(parts.mode), true);
  if (!with_locals) return Failure{};
  Function* function = new_function(vm, TRY(instantiate(charged(vm, std::move(with_locals), 0), code->filename, globals,
                                                        static_cast<Bytecode*>(code))));
  return call_function(function, {&locals, 1});
}

std::vector<Engine::SourcePlace> Interpreter::places_of(const Code* code, std::int64_t position) {
  const Prototype& prototype = static_cast<const Bytecode*>(code)->prototype();
  std::vector<SourcePlace> places{{prototype.name, 0}};
  for (const InlinedScope& scope : prototype.inlined_scopes) {
    if (position < scope.start || position >= scope.end) continue;
    places.back().line = scope.line;
    places.back().underline = scope.underline;
    places.push_back({scope.name, 0});
  }
  places.back().line = prototype.lines[position];
  if (!prototype.underlines.empty()) places.back().underline = prototype.underlines[position];
  return places;
}

Value Interpreter::cell_names_of(const Code* code) {
  const Prototype& prototype = static_cast<const Bytecode*>(code)->prototype();
  const auto parameter_count = static_cast<int>(prototype.signature.parameter_count());
  std::vector<std::string> names;
  std::ptrdiff_t parameters = 0;
  for (const Instruction& instruction : prototype.instructions) {
    if (instruction.operation != Operation::make_cell || instruction.a >= std::ssize(prototype.variable_names))
      continue;
    names.push_back(prototype.variable_names[instruction.a]);
    if (instruction.a < parameter_count) ++parameters;
  }
  std::sort(names.begin() + parameters, names.end());
  return intern_all(vm, names);
}

void Interpreter::trace_code(Code* code, Tracer& tracer) {
  auto* bytecode = static_cast<Bytecode*>(code);
  tracer.visit(bytecode->constant_store);
  tracer.visit(bytecode->nested);
  tracer.visit(bytecode->resumer);
  tracer.visit(bytecode->compiled_constants);
}

void Interpreter::destroy_code(Code* code) {
  auto* bytecode = static_cast<Bytecode*>(code);
  if (onlooker != nullptr) onlooker->code_died(bytecode);
  if (bytecode->anchors != nullptr) accelerator->code_died(bytecode);
  if (const std::ptrdiff_t index = bytecode->parts->warm_index; index >= 0) {
    warm_codes_[index] = warm_codes_.back();
    warm_codes_[index]->parts->warm_index = index;
    warm_codes_.pop_back();
  }
  vm.heap.charge(-static_cast<std::ptrdiff_t>(bytecode->parts->charged_bytes));
  delete bytecode->parts;
}

}  // namespace viper
