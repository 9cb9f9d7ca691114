// `groupby` and `tee`, which share one iterator among several.
#include "runtime/modules/itertools/itertools.h"
#include "runtime/objects/int.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"

namespace viper::itertools {
namespace {

// groupby

struct GroupBy : Object {
  Field<Value> source;
  Field<Value> key_function;
  Field<Value> item;  // read but not yet handed out, or empty
  Field<Value> item_key;
  Field<Value> group_key;
  Field<Value> group;  // the only one that still gives items
};

struct Group : Object {
  Field<GroupBy*> parent;
};

// Makes sure that an item is waiting. Gives what `pull` does.
Value peek(Vm& vm, GroupBy* groups) {
  if (groups->item) return groups->item;
  const Value item = pull(vm, groups->source);
  if (!is_item(item)) return item;
  const Value function = groups->key_function;
  groups->item_key.set(groups, function.is_absent_or_none() ? item : TRY(call(vm, function, {item})));
  groups->item.set(groups, item);
  return item;
}

Value next_in_group(Vm& vm, Value self) {
  GroupBy* groups = self.as<Group>()->parent;
  if (groups->group.get() != self) return Value::exhausted();
  const Value item = peek(vm, groups);
  if (!is_item(item)) return item;
  if (!TRY(items_equal(vm, groups->group_key, groups->item_key))) return Value::exhausted();
  groups->item.set(groups, Value());
  return item;
}

constexpr TypeSpec group_type{
    .name = "itertools._grouper",
    .trace = trace_fields<Group, &Group::parent>,
    .next = next_in_group,
};

Value construct_group_by(Vm& vm, Class* type, Arguments arguments) {
  Value bound[2];
  MUST(bind_native(vm, "groupby(iterable, key=)", arguments, bound));
  auto* groups = allocate_instance<GroupBy>(vm, type);
  groups->source.set(groups, TRY(iterate(vm, bound[0])));
  groups->key_function.set(groups, bound[1]);
  return groups;
}

Value next_group(Vm& vm, Value self) {
  auto* groups = self.as<GroupBy>();
  groups->group.set(groups, Value());
  while (true) {
    if (const Value item = peek(vm, groups); !is_item(item)) return item;
    if (!groups->group_key || !TRY(items_equal(vm, groups->group_key, groups->item_key))) break;
    groups->item.set(groups, Value());
  }
  auto* group = allocate_instance<Group>(vm, class_for(vm, group_type));
  group->parent.set(group, groups);
  groups->group.set(groups, group);
  groups->group_key.set(groups, groups->item_key);
  return new_tuple(vm, {groups->group_key, group});
}

// tee: the items read so far sit in a chain of pages, which die as the slowest reader leaves them

struct Page : Object {
  static constexpr std::int64_t capacity = 32;
  Field<Value> source;
  Field<Page*> next;
  std::int64_t length;
  bool is_reading;
  Field<Value> items[capacity];
};

void trace_page(Object* self, Tracer& tracer) {
  trace_fields<Page, &Page::source, &Page::next>(self, tracer);
  for (const Field<Value>& item : static_cast<Page*>(self)->items) tracer.visit(item);
}

constexpr TypeSpec page_type{.name = "itertools._tee_dataobject", .trace = trace_page};

Page* new_page(Vm& vm, Value source) {
  auto* page = allocate_instance<Page>(vm, class_for(vm, page_type));
  page->source.set(page, source);
  return page;
}

struct Tee : Object {
  Field<Page*> page;
  std::int64_t index;
};

Value new_tee(Vm& vm, Page* page, std::int64_t index) {
  auto* reader = allocate_instance<Tee>(vm, class_for(vm, tee_type));
  reader->page.set(reader, page);
  reader->index = index;
  return reader;
}

Value copy_tee(Vm& vm, Arguments arguments) {
  return new_tee(vm, arguments[0].as<Tee>()->page, arguments[0].as<Tee>()->index);
}

Value construct_tee(Vm& vm, Class* type, Arguments arguments) {
  Value iterable[1];
  MUST(bind_positional(vm, type, "_tee(iterable, /)", arguments, iterable));
  const Value source = TRY(iterate(vm, iterable[0]));
  return is_native(vm, source, tee_type) ? copy_tee(vm, {&source, 1}) : new_tee(vm, new_page(vm, source), 0);
}

Value next_in_tee(Vm& vm, Value self) {
  auto* reader = self.as<Tee>();
  Page* page = reader->page;
  if (reader->index == Page::capacity) {
    if (!page->next) page->next.set(page, new_page(vm, page->source));
    page = page->next;
    reader->page.set(reader, page);
    reader->index = 0;
  }
  if (reader->index == page->length) {
    if (page->is_reading) return raise(vm, Error::RuntimeError, "cannot re-enter the tee iterator");
    page->is_reading = true;
    const Value item = pull(vm, page->source);
    page->is_reading = false;
    if (!is_item(item)) return item;
    page->items[page->length++].set(page, item);
  }
  return page->items[reader->index++];
}

constexpr FunctionSpec tee_methods[] = {{"__copy__()", copy_tee}};

}  // namespace

Value tee(Vm& vm, Arguments arguments) {
  const std::int64_t count = arguments[1] ? TRY(to_int64(vm, arguments[1])) : 2;
  if (count < 0) return raise(vm, Error::ValueError, "n must be >= 0");
  if (count == 0) return vm.empty_tuple;
  MUST(check_allocation(vm, count, sizeof(Value) + sizeof(Tee)));
  Value first = TRY(iterate(vm, arguments[0]));
  if (!TRY(find_attribute(vm, first, intern(vm, "__copy__")))) first = new_tee(vm, new_page(vm, first), 0);
  Tuple* readers = allocate_tuple(vm, count);
  readers->set(0, first);
  for (std::int64_t index = 1; index < count; ++index) readers->set(index, TRY(call_method(vm, first, "__copy__", {})));
  return readers;
}

constinit const TypeSpec group_by_type{
    .name = "itertools.groupby",
    .can_subclass = true,
    .trace = trace_fields<GroupBy, &GroupBy::source, &GroupBy::key_function, &GroupBy::item, &GroupBy::item_key,
                          &GroupBy::group_key, &GroupBy::group>,
    .construct = construct_group_by,
    .next = next_group,
};

constinit const TypeSpec tee_type{
    .name = "itertools._tee",
    .trace = trace_fields<Tee, &Tee::page>,
    .construct = construct_tee,
    .next = next_in_tee,
    .methods = tee_methods,
};

}  // namespace viper::itertools
