// Stores and finds an object's own attributes.
//
// Invariant: a position that the object's shape does not name is empty, except that in dictionary mode
// `__slots__` keep their values without the shape knowing which are set.
#include "runtime/objects/instance.h"

#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"

namespace viper {
namespace {

Field<Value>& store_of(Object* object, const Shape* shape) { return field_at(object, shape->store_offset); }

Object* holder_of(Object* object, const ShapeNode* shape, std::uint32_t position) {
  return shape->is_inline(position) ? object : store_of(object, shape)->as_object();
}

Value load(Object* object, const ShapeNode* shape, std::uint32_t position) {
  return field_at(holder_of(object, shape, position), shape->offset_of(position));
}

void store(Object* object, const ShapeNode* shape, std::uint32_t position, Value value) {
  Object* holder = holder_of(object, shape, position);
  field_at(holder, shape->offset_of(position)).set(holder, value);
}

void make_overflow_room(Vm& vm, Object* object, const ShapeNode* field) {
  const std::int64_t index = field->position - field->inline_capacity;
  const Tuple* old = store_of(object, field)->as<Tuple>();
  if (old != nullptr && index < old->length) return;
  Tuple* grown = allocate_tuple(vm, 2 * index + 2);
  for (std::int64_t at = 0; at < index; ++at) grown->set(at, old->at(at));
  store_of(object, field).set(object, grown);
}

// The shapes that introduced the object's attributes, each followed by the value, newest first.
List* list_fields(Vm& vm, Object* object) {
  List* fields = new_list(vm);
  for (ShapeNode* field = node_of(vm, object); field->name; field = field->parent_node()) {
    append(vm, fields, field);
    append(vm, fields, load(object, field, field->position));
  }
  return fields;
}

// Takes all attributes off the object and puts them back, starting from `root` and leaving out `omitted`.
void rebuild(Vm& vm, Object* object, ShapeNode* root, const ShapeNode* omitted) {
  const List* fields = list_fields(vm, object);
  for (std::uint32_t position = 0; position < root->inline_capacity; ++position) store(object, root, position, {});
  store_of(object, root).set(object, {});
  change_shape(vm, object, root);
  for (std::int64_t at = fields->length - 2; at >= 0; at -= 2) {
    const auto* field = fields->at(at).as<ShapeNode>();
    const FieldKey key{field->name, field->is_slot ? field->position : FieldKey::not_a_slot};
    if (field != omitted) write_own(vm, object, key, fields->at(at + 1));
  }
}

}  // namespace

Dict* own_dict(Vm& vm, Value object) {
  if (object.is<Module>()) return object.as<Module>()->globals;
  if (object.is<Class>()) return attributes_of(vm, object.as<Class>());
  const Shape* shape = shape_of(vm, object);
  return shape->is_dictionary ? store_of(object.as_object(), shape)->as<Dict>() : nullptr;
}

Value read_own(Vm& vm, Value object, FieldKey key) {
  ShapeNode* shape = node_of(vm, object);
  if (key.is_slot()) return shape->is_inline(key.slot) ? load(object.as_object(), shape, key.slot) : Value();
  if (Dict* dict = own_dict(vm, object)) return get_name(vm, dict, key.name);
  const ShapeNode* field = find_field(shape, key);
  return field != nullptr ? load(object.as_object(), field, field->position) : Value();
}

void write_own(Vm& vm, Object* object, FieldKey key, Value value) {
  ShapeNode* shape = node_of(vm, object);
  if (shape->is_dictionary && key.is_slot()) return store(object, shape, key.slot, value);
  if (Dict* dict = own_dict(vm, object)) return set_name(vm, dict, key.name, value);

  ShapeNode* field = find_field(shape, key);
  if (field == nullptr) {
    field = shape_adding(vm, shape, key);
    if (field == nullptr) {
      instance_dict(vm, object);
      return write_own(vm, object, key, value);
    }
    if (!field->is_inline(field->position)) {
      make_overflow_room(vm, object, field);
      note_overflow(vm, field);
    }
    change_shape(vm, object, field);
  }
  field->kind.note(vm, field, value);
  store(object, field, field->position, value);
}

bool delete_own(Vm& vm, Object* object, FieldKey key) {
  if (!read_own(vm, object, key)) return false;
  ShapeNode* shape = node_of(vm, object);
  if (shape->is_dictionary && key.is_slot()) {
    store(object, shape, key.slot, {});
  } else if (Dict* dict = own_dict(vm, object)) {
    static_cast<void>(remove_name(vm, dict, key.name));
  } else if (const ShapeNode* field = find_field(shape, key); field == shape) {
    store(object, shape, shape->position, {});
    change_shape(vm, object, shape->parent);
  } else {
    rebuild(vm, object, root_of(shape), field);
  }
  return true;
}

Dict* snapshot_attributes(Vm& vm, Value object) {
  if (Dict* dict = own_dict(vm, object)) return copy_dict(vm, dict);
  Dict* dict = new_dict(vm);
  if (shape_of(vm, object)->attribute_count == 0) return dict;
  const List* fields = list_fields(vm, object.as_object());
  for (std::int64_t at = fields->length - 2; at >= 0; at -= 2)
    if (const auto* field = fields->at(at).as<ShapeNode>(); !field->is_slot)
      set_name(vm, dict, field->name, fields->at(at + 1));
  return dict;
}

Dict* instance_dict(Vm& vm, Object* object) {
  if (Dict* dict = own_dict(vm, object)) return dict;
  Dict* dict = snapshot_attributes(vm, object);
  replace_instance_dict(vm, object, dict);
  return dict;
}

void replace_instance_dict(Vm& vm, Object* object, Dict* dict) {
  ShapeNode* shape = node_of(vm, object);
  if (!shape->is_dictionary) change_shape(vm, object, dictionary_shape_of(vm, shape));
  for (std::uint32_t position = details_of(shape->type).slot_count; shape->is_inline(position); ++position)
    store(object, shape, position, {});
  store_of(object, shape).set(object, dict);
}

void change_class(Vm& vm, Object* object, Class* type) {
  ShapeNode* shape = node_of(vm, object);
  if (shape->sole_instance) {
    ShapeNode* sole = new_shape(vm);
    set_shape_type(sole, type);
    sole->sole_instance.set(sole, object);
    return change_shape(vm, object, sole);
  }
  if (!details_of(type).has_instances) type->expected_attributes = estimate_attributes(vm, type);
  ShapeNode* root = root_with_room(vm, type, shape->store_offset, shape->inline_capacity);
  if (shape->is_dictionary) return change_shape(vm, object, dictionary_shape_of(vm, root));
  if (shape->attribute_count == 0) return change_shape(vm, object, root);
  rebuild(vm, object, root, nullptr);
}

}  // namespace viper
