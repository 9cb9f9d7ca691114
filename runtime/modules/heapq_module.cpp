// The native half of `heapq`. The list is a valid permutation of its items at every comparison, any of which may fail.
#include <utility>

#include "runtime/objects/class.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/list.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"

namespace viper {
namespace {

Result<bool> is_less_in(Vm& vm, const List* heap, std::int64_t first, std::int64_t second) {
  const std::int64_t length = heap->length;
  const bool is_smaller = TRY(is_less(vm, heap->at(first), heap->at(second)));
  if (heap->length != length) return raise(vm, Error::RuntimeError, "list changed size during iteration");
  return is_smaller;
}

// Items with a `__lt__` of their own are sifted by the same loops written in Viper, into which it can be inlined.
bool is_ordered_by_script(Vm& vm, const List* heap, Value item) {
  return item.is_object() && !item.is_exact<Tuple>() && Value(heap).is_exact<List>() &&
         class_of(vm, item)->overrides(Special::lt);
}

bool sift_in_script(Vm& vm, const char* name, std::initializer_list<Value> arguments) {
  if (!vm.state(name)) vm.state(name) = TRY(hidden_function(vm, "sifting", name));
  MUST(call(vm, vm.state(name), arguments));
  return true;
}

bool rise(Vm& vm, List* heap, std::int64_t position, std::int64_t top) {
  while (position > top) {
    const std::int64_t parent = (position - 1) / 2;
    if (!TRY(is_less_in(vm, heap, position, parent))) break;
    std::swap(heap->items[position], heap->items[parent]);
    position = parent;
  }
  return true;
}

// An item from the end probably belongs near the bottom, so it goes all the way down unexamined and then rises.
bool sink(Vm& vm, List* heap, std::int64_t top) {
  if (is_ordered_by_script(vm, heap, heap->at(top))) return sift_in_script(vm, "sink", {heap, Value::small_int(top)});
  const std::int64_t length = heap->length;
  std::int64_t position = top;
  for (std::int64_t child = 2 * top + 1; child < length; child = 2 * position + 1) {
    if (child + 1 < length) child += TRY(is_less_in(vm, heap, child, child + 1)) ? 0 : 1;
    std::swap(heap->items[position], heap->items[child]);
    position = child;
  }
  return rise(vm, heap, position, top);
}

List* heap_argument(Vm& vm, Arguments arguments, const char* function) {
  if (arguments[0].is<List>()) return arguments[0].as<List>();
  return raise(vm, Error::TypeError, "{}() argument{} must be list, not {}", function, arguments.count > 1 ? " 1" : "",
               arguments[0].is_none() ? intern(vm, "None") : type_name(vm, arguments[0]));
}

Failure raise_empty(Vm& vm) { return raise(vm, Error::IndexError, "index out of range"); }

Value replace_top(Vm& vm, List* heap, Value item) {
  if (heap->length == 0) return raise_empty(vm);
  const Value smallest = heap->at(0);
  heap->set(0, item);
  MUST(sink(vm, heap, 0));
  return smallest;
}

Value heappush(Vm& vm, Arguments arguments) {
  List* heap = TRY(heap_argument(vm, arguments, "heappush"));
  MUST(append_checked(vm, heap, arguments[1]));
  const std::int64_t last = heap->length - 1;
  MUST(is_ordered_by_script(vm, heap, arguments[1])
           ? sift_in_script(vm, "rise", {heap, Value::small_int(last), Value::small_int(0)})
           : rise(vm, heap, last, 0));
  return Value::none();
}

Value heappop(Vm& vm, Arguments arguments) {
  List* heap = TRY(heap_argument(vm, arguments, "heappop"));
  if (heap->length == 0) return raise_empty(vm);
  const Value last = heap->at(--heap->length);
  return heap->length == 0 ? last : replace_top(vm, heap, last);
}

Value heapreplace(Vm& vm, Arguments arguments) {
  return replace_top(vm, TRY(heap_argument(vm, arguments, "heapreplace")), arguments[1]);
}

Value heappushpop(Vm& vm, Arguments arguments) {
  List* heap = TRY(heap_argument(vm, arguments, "heappushpop"));
  if (heap->length == 0 || !TRY(is_less(vm, heap->at(0), arguments[1]))) return arguments[1];
  return replace_top(vm, heap, arguments[1]);
}

Value heapify(Vm& vm, Arguments arguments) {
  List* heap = TRY(heap_argument(vm, arguments, "heapify"));
  for (std::int64_t parent = heap->length / 2 - 1; parent >= 0 && parent < heap->length; --parent)
    MUST(sink(vm, heap, parent) && poll(vm));
  return Value::none();
}

constexpr FunctionSpec functions[] = {
    {"heapify(heap, /)", heapify},
    {"heappop(heap, /)", heappop},
    {"heappush(heap, item, /)", heappush},
    {"heappushpop(heap, item, /)", heappushpop},
    {"heapreplace(heap, item, /)", heapreplace},
};

}  // namespace

extern const ModuleSpec heapq_module{.name = "_heapq", .functions = functions};

}  // namespace viper
