// How shapes are made and linked: each class has a few roots, and each root a tree that grows by one attribute a step.
#pragma once

#include "runtime/objects/shape.h"

namespace viper {

// Every Shape is one of these. An object's attributes are numbered by position: first those reserved for its class's
// `__slots__`, set or not, then the others in the order of their arrival. Positions past the inline ones overflow.
struct ShapeNode : Shape {
  std::uint32_t position;       // of the attribute that this shape adds
  std::uint32_t next_position;  // for the next attribute that is not in `__slots__`
  bool is_slot;
  Field<ShapeNode*> next;        // the next child of the parent, or the next root of the class
  Field<ShapeNode*> dictionary;  // of a root: the shape of its objects in dictionary mode, once needed

  ShapeNode* parent_node() const { return static_cast<ShapeNode*>(parent.get()); }
  bool is_inline(std::uint32_t at) const { return at < inline_capacity; }
  // In the object if the position is inline, else in its overflow store.
  std::uint32_t offset_of(std::uint32_t at) const;
};

inline ShapeNode* node_of(const Vm& vm, Value value) { return static_cast<ShapeNode*>(shape_of(vm, value)); }

// An attribute as shapes know it.
struct FieldKey {
  static constexpr std::uint32_t not_a_slot = UINT32_MAX;
  Str* name;
  std::uint32_t slot = not_a_slot;  // the position of a member of `__slots__`

  bool is_slot() const { return slot != not_a_slot; }
};

void create_shape_table(Vm& vm);
bool forget_dead_shapes(Vm& vm, bool major);  // whether any died
// With the given id, or else a free one. The caller goes on to set the type.
ShapeNode* new_shape(Vm& vm, ShapeId id = no_shape);
void set_shape_type(Shape* shape, Class* type);
// A class or module of the given size, with a shape of its own.
Object* allocate_sole_instance(Vm& vm, Class* type, Layout layout, std::size_t size);

ShapeNode* root_with_room(Vm& vm, Class* type, std::uint32_t store_offset, std::uint32_t inline_capacity);
ShapeNode* root_of(ShapeNode* shape);
ShapeNode* dictionary_shape_of(Vm& vm, ShapeNode* shape);

// The shape that introduced the attribute, or null.
ShapeNode* find_field(ShapeNode* shape, FieldKey key);
// The shape with one more attribute; null if the tree may grow no further, so that it is time for dictionary mode.
ShapeNode* shape_adding(Vm& vm, ShapeNode* shape, FieldKey key);
// Gives later instances of the class more inline room, a bounded number of times.
void note_overflow(Vm& vm, ShapeNode* overflowing);
void change_shape(Vm& vm, Object* object, Shape* shape);

void trace_kind(Vm& vm, const Kind& kind, Tracer& tracer);

}  // namespace viper
