// Advice on what is left in optimised traces that is not plain machine code: allocations, and calls of all kinds.
#include <algorithm>

#include "jit/report/adviser.h"

namespace viper::jit {
namespace {

bool is_call_of(std::string_view marked_code, const std::string& name) {
  return marked_code.starts_with(code_mark + name + "(");
}

class OperationAdviser {
 public:
  OperationAdviser(Adviser& adviser, const TraceRecord& trace)
      : adviser_(adviser), journal_(adviser.journal), trace_(trace) {}

  void run() {
    std::vector<Ticks> step_ticks(trace_.steps.size());
    std::vector<Ticks> filling_ticks(trace_.operations.size());
    for (const OperationRecord& operation : trace_.operations) {
      step_ticks[operation.step] += operation.times.total();
      if (operation.allocation >= 0) filling_ticks[operation.allocation] += operation.times.total();
    }
    for (std::size_t index = 0; index < trace_.operations.size(); ++index) {
      const OperationRecord& operation = trace_.operations[index];
      step_ = &trace_.step_of(index);
      position_ = journal_.own(step_->site);
      // What a library function does is not the script's to change. Its whole time is one finding.
      if (!journal_.routines[journal_.visible(step_->site)].is_own()) continue;
      // So is the making of a class.
      if (defines_member(position_) || adviser_.class_made_at(position_) != nullptr) continue;
      ticks_ = operation.times.total() + filling_ticks[index];
      if (operation.opcode == Opcode::allocate) report_allocation(trace_.escapes.at(static_cast<std::int32_t>(index)));
      if (operation.opcode == Opcode::call) report_helper(*operation.helper);
      if (may_allocate_int(operation.opcode) &&
          operation.times[Activity::runtime] + operation.times[Activity::collector] != 0)
        report_boxing();
      if (operation.opcode != Opcode::call_assembler) continue;
      ticks_ = step_ticks[operation.step];
      report_call();
    }
  }

 private:
  void add(std::string_view topic, std::string text, std::string remedy) {
    adviser_.add(topic, position_, std::move(text), std::move(remedy), ticks_, &trace_);
  }
  const Instruction& instruction() const { return adviser_.instruction_at(step_->site->position); }
  std::string type_name(std::size_t operand) const {
    return operand < step_->operands.size() ? step_->operands[operand].type->name : "";
  }
  bool is_own() const { return adviser_.is_own(step_->site); }
  bool defines_member(Position position) const {
    const Instruction& at = adviser_.instruction_at(position);
    return at.operation == Operation::set_item && adviser_.operand(position, at.a) == as_code(".namespace");
  }
  std::string subject() const {
    return is_own() ? adviser_.expression(position_)
                    : "an operation inside " + adviser_.expression(position_, "a builtin here");
  }

  // The container, rather than the item that is assigned.
  std::string destination(const Site* site) const {
    const Position position = journal_.own(site);
    const Instruction& at = adviser_.instruction_at(position);
    if (defines_member(position)) return "stored in the class";
    switch (at.operation) {
      case Operation::set_item: return "stored in " + adviser_.operand(position, at.a, "a container");
      case Operation::list_append: return "stored in the list that is being built";
      case Operation::store_global: return "stored in the global " + adviser_.expression(position);
      case Operation::set_attribute:
      case Operation::store_cell:
      case Operation::store_free: return "stored in " + adviser_.expression(position);
      case Operation::yield: return "kept by the generator while it is suspended";
      case Operation::call:
      case Operation::call_unpacked: return "passed to " + adviser_.operand(position, at.b, "a call");
      case Operation::raise: return "raised";
      default: return "needed whole by " + adviser_.expression(position, "an operation");
    }
  }

  void report_allocation(const Escape& escape) {
    using enum Escape::Way;
    const Site* site = trace_.steps[escape.step].site;
    const Position use = journal_.own(site);
    if (escape.is_inherited) position_ = use;
    std::string reason = destination(site);
    const char* remedy =
        "An object that stays within its loop and the calls inlined there costs nothing. If this one need not be kept, "
        "do not store it; else reuse an old one, or keep its numbers in lists of their own.";
    if (escape.way == passed)
      remedy =
          "An object costs nothing only while all that uses it is inlined. Pass its parts instead, or make it once, "
          "outside the loop.";
    if (escape.way == returned) {
      const bool yields = adviser_.instruction_at(site->position).operation == Operation::yield;
      reason = (yields ? "yielded from " : "returned from ") + adviser_.function_name(use) +
               ", which was compiled apart from its caller";
      remedy = "It would cost nothing if the function were inlined, as short ones that are not recursive are.";
    } else if (escape.way == carried) {
      const bool is_loop = adviser_.instruction_at(site->position).operation == Operation::loop_header;
      reason =
          (is_loop ? "kept across iterations of the loop on " : "still in use where another trace takes over, on ") +
          adviser_.line_seen_from(use, position_);
      remedy =
          "Only an object whose form stays the same can be kept in registers across that. Make fewer of them, or keep "
          "its parts in variables.";
    } else if (escape.way == indexed || escape.way == grown) {
      reason = escape.way == grown ? "made longer" : "indexed by a number that varies";
      remedy =
          "Only a short sequence with fixed indices can live in registers. Make it once, outside the loop, if you can.";
    } else if (escape.way == unknown) {
      return;
    }
    const bool is_elsewhere = journal_.routines.line_of(use) != journal_.routines.line_of(position_) ||
                              journal_.routines[use].file != journal_.routines[position_].file;
    if (is_elsewhere && escape.way != carried && escape.way != returned)
      reason += " on " + adviser_.line_seen_from(use, position_);
    const std::string holder = escape.container.empty() ? "" : "part of a " + as_code(escape.container) + " that is ";
    add("Allocation",
        (escape.is_inherited ? "An earlier " : "This ") + as_code(escape.type) + " is allocated because it is " +
            holder + reason + ".",
        remedy);
  }

  void report_boxing() {
    add("Wide integers",
        "An int of more than 48 bits is stored or passed on here, which takes an allocation each time.",
        "Ints of up to 64 bits are free while they stay in a loop's variables, and those of up to 48 bits everywhere.");
  }

  void report_call() {
    const std::string why = step_->why_not_inlined;
    const Operation operation = instruction().operation;
    if (operation == Operation::for_next || operation == Operation::delegate) {
      return add(
          "Call not inlined",
          "The generator that is resumed here is not inlined, because it is recursive or one of many that this place "
          "sees.",
          "Each item passes through every level of generator. A loop with an explicit stack or list avoids that.");
    }
    const bool is_recursive = why == "it is recursive";
    add("Call not inlined",
        (is_own() ? adviser_.expression(position_, "a call here")
                  : "a call inside " + adviser_.expression(position_, "a builtin here")) +
            " is not inlined, because " + (why.empty() ? "it reaches too many different functions" : why) + ".",
        is_recursive ? "A call is cheap, but its arguments and result must be real objects. Make fewer calls: use a "
                       "loop, or remember results."
                     : "A call is cheap, but its arguments and result must be real objects. Move the callee's rare "
                       "cases into another function, or the loop into the callee.");
  }

  bool report_big_integers(const Callee& helper) {
    const auto is_int = [](const Step::Operand& operand) { return operand.type->name == "int"; };
    const auto is_big = [](const Step::Operand& operand) { return operand.type->is_big; };
    if (step_->operands.size() != 2 || !std::ranges::all_of(step_->operands, is_int)) return false;
    const bool has_big_result = step_->result != nullptr && step_->result->is_big;
    const auto big = std::ranges::find_if(step_->operands, is_big);
    if (big == step_->operands.end() && !has_big_result && helper.name != "wide_arithmetic") return false;
    std::string text =
        subject() + (has_big_result ? " gives an int of more than 64 bits" : " does not fit a signed 64-bit word");
    if (big != step_->operands.end()) text = subject() + " works on an int of more than 64 bits";
    const bool names_variable = big != step_->operands.end() && is_own() && big->source >= 0 &&
                                big->source < std::ssize(journal_.routines[position_].prototype->variable_names);
    if (names_variable) text = adviser_.operand(position_, big->source) + " has outgrown 64 bits";
    adviser_.merge({"Big integers",
                    {},
                    text + ", so each result here is allocated and worked out by the big-number library.",
                    "If only a remainder or the low bits matter, reduce at every step: `(a * b + c) % m` and `(a * b + "
                    "c) & mask` stay in machine words.",
                    ticks_,
                    &trace_},
                   position_,
                   names_variable   ? 2
                   : has_big_result ? 1
                                    : 0);
    return true;
  }

  bool report_copying(const Callee& helper) {
    const Operation operation = instruction().operation;
    const bool is_sequence = type_name(0) == "list" || type_name(0) == "tuple" || type_name(0) == "bytes";
    if (helper.name == "concatenate" ||
        (operation == Operation::add && is_sequence && !(instruction().flags != 0 && type_name(0) == "list"))) {
      add("Copying",
          subject() + " copies both sides into a new " + as_code(helper.name == "concatenate" ? "str" : type_name(0)) +
              " each time.",
          type_name(0) == "list" ? "To make a list longer, use `append` or `+=`, which copy only what is added."
                                 : "To build a long one piece by piece, append the pieces to a list, and join or "
                                   "convert it once at the end.");
    } else if (operation == Operation::get_slice && (is_sequence || type_name(0) == "str")) {
      add("Copying", subject() + " copies that part of the " + as_code(type_name(0)) + " each time.",
          "Keep an index into the original instead.");
    } else if ((operation == Operation::contains || operation == Operation::jump_if_contains) &&
               (type_name(1) == "list" || type_name(1) == "tuple" || type_name(1) == "dict_values" ||
                type_name(1) == "deque")) {
      add("Linear search", subject() + " compares with the items of a " + as_code(type_name(1)) + " one by one.",
          "A `set` or a `dict` finds an item at once, however many it holds.");
    } else {
      return false;
    }
    return true;
  }

  void report_builtin() {
    const std::string callee = type_name(0);
    const bool is_on_list = is_own() && type_name(1) == "list";
    const char* remedy =
        "Compiled code cannot make a builtin any faster. Call it less often or on less data, or move it out of the "
        "loop.";
    if (is_on_list && (callee == "pop" || callee == "insert"))
      remedy =
          "Anywhere but at the end of a list, this moves all the items after it. A `collections.deque` is quick at "
          "both ends.";
    if (is_on_list && (callee == "index" || callee == "count" || callee == "remove"))
      remedy = "This searches the list item by item. A `dict` or a `set` finds an item at once.";
    const std::string call = adviser_.expression(position_);
    if ((is_on_list && callee == "sort") || is_call_of(call, "sorted"))
      remedy =
          "If the same items are sorted again and again, sort them once, or keep them in order as they come: `heapq` "
          "gives the smallest, and `bisect.insort` keeps a whole list sorted.";
    if (is_call_of(call, "eval") || is_call_of(call, "exec") || is_call_of(call, "compile"))
      remedy =
          "Source text is compiled anew at each call. Make a function of it once, outside the loop, and call that.";
    add("Builtin",
        adviser_.expression(position_, "an operation here") +
            " spends its time in built-in code, which the JIT calls but cannot see into.",
        remedy);
  }

  void report_lookup() {
    add("Hash lookup", adviser_.expression(position_) + " spends its time finding or adding a key.",
        "Look each key up once. Small ints, and strings that are used again, hash fastest; a list that is indexed by "
        "an int is faster still.");
  }

  void report_helper(const Callee& helper) {
    if (step_->is_generic && adviser_.explained_sites.contains(step_->site)) return;
    if (report_big_integers(helper) || report_copying(helper)) return;
    const Operation operation = instruction().operation;
    const bool is_fast_path =
        helper.purity != Helper::Purity::runs_script && helper.name != "leaf_binary" && helper.name != "leaf_in_place";
    const bool uses_table = helper.name.ends_with("_key") || helper.name.ends_with("_member");
    if (uses_table) {
      if (ticks_ != 0) report_lookup();
    } else if (helper.convention == Helper::Convention::native || is_fast_path || !is_own()) {
      if (ticks_ != 0) report_builtin();
    } else if (step_->is_generic) {
      add("No fast path",
          subject() + " has failed so many different checks that it now calls the interpreter's general routine.",
          "Keep the types, lengths and signs that it meets alike.");
    } else if (operation != Operation::raise) {
      std::vector<std::string> types;
      for (const Step::Operand& operand : step_->operands) types.push_back(as_code(operand.type->name));
      add("No fast path",
          subject() + " has no fast path" + (types.empty() ? " here" : " for " + in_prose(types)) +
              ", so it calls the interpreter's general routine.",
          helper.purity == Helper::Purity::runs_script
              ? "Such a call also makes the code around it load and check things again. Move it out of the loop, or "
                "use ints, floats, strings, lists, dicts and plain attributes here."
              : "Move it out of the loop if you can, or write it with simpler operators.");
    }
  }

  Adviser& adviser_;
  const Journal& journal_;
  const TraceRecord& trace_;
  // Of the operation in hand.
  const Step* step_ = nullptr;
  Position position_{};
  Ticks ticks_ = 0;
};

}  // namespace

void advise_on_operations(Adviser& adviser) {
  for (const TraceRecord& trace : adviser.journal.traces) OperationAdviser(adviser, trace).run();
  for (const auto& [position, ticks] : adviser.profile.library_calls) {
    const std::string call = adviser.expression(position);
    const bool makes_class = is_call_of(call, "namedtuple") || is_call_of(call, "collections.namedtuple") ||
                             call.find("(class ...)") != std::string::npos;
    adviser.add("Library call", position, call + " spends its time in the standard library.",
                makes_class
                    ? "Each call sets up a new class, which is slow. Make each class once, at the top level."
                    : "Call it less often or on less data, or write out just the part of its work that you need.",
                ticks);
  }
}

}  // namespace viper::jit
