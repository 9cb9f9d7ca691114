// The built-in descriptors, and `super`.
#pragma once

#include "runtime/vm.h"

namespace viper {

struct Property : Object {
  static constexpr Layout own_layout = Layout::property;
  Field<Value> getter;  // None where absent
  Field<Value> setter;
  Field<Value> deleter;
  Field<Value> documentation;
  Field<Value> name;
};

struct Super : Object {
  static constexpr Layout own_layout = Layout::super;
  Field<Class*> after;  // the search starts past this class
  Field<Value> self;
  Field<Class*> self_class;
};

extern const TypeSpec class_method_type;
extern const TypeSpec static_method_type;

}  // namespace viper
