// Makes shapes, finds them by id, and tells the collector what any object refers to.
#include "runtime/objects/shape.h"

#include <algorithm>

#include "runtime/engine.h"
#include "runtime/gc/tracer.h"
#include "runtime/objects/class_details.h"
#include "runtime/objects/function.h"
#include "runtime/objects/name_cell.h"
#include "runtime/objects/shape_tree.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/vm_tables.h"

namespace viper {
namespace {

// Past these, objects are being used as maps, and shapes would cost more than they save.
constexpr std::uint32_t most_attributes = 128;
constexpr std::uint32_t most_transitions = 64;
constexpr std::uint32_t most_shapes_per_class = 1024;

constexpr std::uint8_t most_growths = 4;

void resize_shape_table(Vm& vm, std::uint32_t capacity) {
  auto** table = static_cast<Shape**>(allocate_buffer(vm, capacity * sizeof(void*), BufferContents::bytes));
  if (vm.shapes != nullptr) std::copy_n(vm.shapes, vm.tables->shape_count, table);
  vm.shapes = table;
  vm.tables->shape_capacity = capacity;
}

ShapeId take_shape_id(VmTables& tables) {
  if (tables.free_shape_ids.empty()) return ShapeId{tables.shape_count++};
  const ShapeId id = tables.free_shape_ids.back();
  tables.free_shape_ids.pop_back();
  return id;
}

ShapeNode* new_child(Vm& vm, ShapeNode* parent) {
  ShapeNode* child = new_shape(vm);
  set_shape_type(child, parent->type);
  child->store_offset = parent->store_offset;
  child->inline_capacity = parent->inline_capacity;
  child->next_position = parent->next_position;
  child->parent.set(child, parent);
  return child;
}

bool adds(const ShapeNode* shape, FieldKey key) {
  return key.is_slot() ? shape->is_slot && shape->position == key.slot : shape->name == key.name && !shape->is_slot;
}

// Subclasses of str or tuple need a root for each size of their built-in part, so large sizes are rounded coarsely.
std::size_t store_offset_after(std::size_t native_size) {
  const std::size_t step = native_size <= 256 ? sizeof(Value) : std::bit_floor(native_size) / 4;
  return (native_size + step - 1) & ~(step - 1);
}

void trace_shape(Vm& vm, const ShapeNode* shape, Tracer& tracer) {
  tracer.visit(shape->type);
  tracer.visit(shape->parent);
  tracer.visit(shape->name);
  tracer.visit(shape->transitions);
  tracer.visit(shape->sole_instance);
  tracer.visit(shape->next);
  tracer.visit(shape->dictionary);
  trace_kind(vm, shape->kind, tracer);
}

void trace_name_cell(Vm& vm, const NameCell* cell, Tracer& tracer) {
  tracer.visit(cell->dict);
  tracer.visit(cell->name);
  tracer.visit(cell->builtin);
  trace_kind(vm, cell->kind, tracer);
}

}  // namespace

std::uint32_t ShapeNode::offset_of(std::uint32_t at) const {
  if (is_inline(at)) return store_offset + sizeof(Value) * (1 + at);
  return sizeof(Tuple) + sizeof(Value) * (at - inline_capacity);
}

void create_shape_table(Vm& vm) {
  resize_shape_table(vm, 480);
  vm.tables->shape_count = static_cast<std::uint32_t>(first_dynamic_shape);
  vm.tables->young_shapes.reserve(256);
}

bool forget_dead_shapes(Vm& vm, bool major) {
  VmTables& tables = *vm.tables;
  const std::size_t free_before = tables.free_shape_ids.size();
  const auto forget_if_dead = [&](ShapeId id) {
    Shape*& shape = vm.shapes[static_cast<std::uint32_t>(id)];
    if (shape == nullptr || Heap::is_live(shape)) return;
    shape = nullptr;
    tables.free_shape_ids.push_back(id);
  };
  if (major) {
    for (auto id = static_cast<std::uint32_t>(first_dynamic_shape); id < tables.shape_count; ++id)
      forget_if_dead(ShapeId{id});
  } else {
    for (const ShapeId id : tables.young_shapes) forget_if_dead(id);
  }
  tables.young_shapes.clear();
  return tables.free_shape_ids.size() != free_before;
}

ShapeNode* new_shape(Vm& vm, ShapeId id) {
  VmTables& tables = *vm.tables;
  if (tables.shape_count == tables.shape_capacity) resize_shape_table(vm, tables.shape_capacity * 2);
  auto* shape = allocate<ShapeNode>(vm);
  shape->id = id == no_shape ? take_shape_id(tables) : id;
  vm.shapes[static_cast<std::uint32_t>(shape->id)] = shape;
  tables.young_shapes.push_back(shape->id);
  return shape;
}

void set_shape_type(Shape* shape, Class* type) {
  shape->type.set(shape, type);
  shape->native = type->native;
  details_of(type).has_instances = true;
}

Object* allocate_sole_instance(Vm& vm, Class* type, Layout layout, std::size_t size) {
  ShapeNode* shape = new_shape(vm);
  if (type != nullptr) set_shape_type(shape, type);  // The first classes are made before `type` is.
  Object* object = vm.heap.allocate(size, header_word(shape->id, layout));
  shape->sole_instance.set(shape, object);
  if (type != nullptr && type->overrides(Special::del)) vm.heap.finalize_on_death(object);
  return object;
}

ShapeNode* root_with_room(Vm& vm, Class* type, std::uint32_t store_offset, std::uint32_t inline_capacity) {
  auto* const first = static_cast<ShapeNode*>(type->root_shapes.get());
  for (ShapeNode* root = first; root != nullptr; root = root->next)
    if (root->store_offset == store_offset && root->inline_capacity == inline_capacity) return root;

  ShapeNode* root = new_shape(vm);
  set_shape_type(root, type);
  root->store_offset = store_offset;
  root->inline_capacity = inline_capacity;
  root->next_position = details_of(type).slot_count;
  root->next.set(root, first);
  type->root_shapes.set(type, root);
  return root;
}

Shape* root_shape_for(Vm& vm, Class* type, std::size_t native_size) {
  ClassDetails& details = details_of(type);
  if (details.is_core) return type->root_shapes;
  const std::size_t store_offset = store_offset_after(native_size);
  if ((!details.has_dict && details.slot_count == 0) || store_offset > INT32_MAX) return root_with_room(vm, type, 0, 0);
  if (!details.has_instances) type->expected_attributes = estimate_attributes(vm, type);
  details.is_outgrown = false;
  const std::uint32_t capacity = details.slot_count + type->expected_attributes;
  return root_with_room(vm, type, static_cast<std::uint32_t>(store_offset), capacity);
}

Object* allocate_instance(Vm& vm, Class* type, std::size_t native_size) {
  // A built-in type whose instances take no attributes has only the one shape.
  if (const Shape* only = type->root_shapes; type->spec != nullptr && only != nullptr && only->store_offset == 0)
    return vm.heap.allocate(native_size, header_word(only->id, type->native->layout));
  const Shape* shape = root_shape_for(vm, type, native_size);
  // The class keeps the shape alive, and the last line keeps the class.
  Object* object = vm.heap.allocate(instance_size(shape, native_size), header_word(shape->id, type->native->layout));
  if (type->overrides(Special::del)) vm.heap.finalize_on_death(object);
  return object;
}

ShapeNode* root_of(ShapeNode* shape) {
  while (shape->parent) shape = shape->parent_node();
  return shape;
}

ShapeNode* dictionary_shape_of(Vm& vm, ShapeNode* shape) {
  ShapeNode* root = root_of(shape);
  if (!root->dictionary) {
    root->dictionary.set(root, new_child(vm, root));
    root->dictionary->is_dictionary = true;
  }
  return root->dictionary;
}

ShapeNode* find_field(ShapeNode* shape, FieldKey key) {
  for (; shape->name; shape = shape->parent_node())
    if (adds(shape, key)) return shape;
  return nullptr;
}

ShapeNode* shape_adding(Vm& vm, ShapeNode* shape, FieldKey key) {
  auto* const first = shape->transitions->as<ShapeNode>();
  std::uint32_t transitions = 0;
  for (ShapeNode* child = first; child != nullptr; child = child->next, ++transitions)
    if (adds(child, key)) return child;

  ClassDetails& details = details_of(shape->type);
  if (shape->attribute_count >= most_attributes || transitions >= most_transitions ||
      details.shape_count >= most_shapes_per_class)
    return nullptr;
  ++details.shape_count;
  ShapeNode* child = new_child(vm, shape);
  child->name.set(child, key.name);
  child->attribute_count = shape->attribute_count + 1;
  child->is_slot = key.is_slot();
  child->position = key.is_slot() ? key.slot : child->next_position++;
  child->next.set(child, first);
  shape->transitions.set(shape, child);
  return child;
}

void note_overflow(Vm& vm, ShapeNode* overflowing) {
  Class* type = overflowing->type;
  ClassDetails& details = details_of(type);
  const std::uint32_t needed = overflowing->next_position - details.slot_count;
  if (details.is_core || needed <= type->expected_attributes || needed > most_inline_attributes) return;
  // Until the next instance is made, further overflows are part of the same growth.
  if (!details.is_outgrown) {
    if (details.growths == most_growths) return;
    ++details.growths;
    details.is_outgrown = true;
    note_root_shape_changed(vm, type);
  }
  type->expected_attributes = static_cast<std::uint16_t>(needed);
}

void change_shape(Vm& vm, Object* object, Shape* shape) {
  shape_with_id(vm, object->shape)->note_leaving(vm);
  object->shape = shape->id;
  write_barrier(object, shape);
}

void trace_kind(Vm& vm, const Kind& kind, Tracer& tracer) {
  if (kind.bits != KindBit::anything && (kind.bits & KindBit::object) != 0) tracer.visit(shape_with_id(vm, kind.shape));
}

void trace_object(Vm& vm, Object* object, Tracer& tracer) {
  if (object->layout > Layout::native) [[unlikely]] {
    if (object->layout == Layout::shape) trace_shape(vm, static_cast<ShapeNode*>(object), tracer);
    if (object->layout == Layout::name_cell) trace_name_cell(vm, static_cast<NameCell*>(object), tracer);
    return;
  }
  const Shape* shape = shape_with_id(vm, object->shape);
  if (object->shape >= first_dynamic_shape) tracer.visit(shape);  // The others are roots.
  if (shape->store_offset != 0) {
    const auto* store = reinterpret_cast<const Value*>(reinterpret_cast<const char*>(object) + shape->store_offset);
    tracer.visit(store, std::size_t{1} + shape->inline_capacity);
  }
  if (const auto trace = shape->native->trace) trace(object, tracer);
  if (object->layout == Layout::code) vm.engine->trace_code(static_cast<Code*>(object), tracer);
}

}  // namespace viper
