// Stores and finds an object's own attributes. None of this consults the class or runs script code.
#pragma once

#include "runtime/objects/shape_tree.h"

namespace viper {

// The dict that holds the attributes of a module, a class or an object in dictionary mode; else null.
Dict* own_dict(Vm& vm, Value object);

Value read_own(Vm& vm, Value object, FieldKey key);  // empty if absent
// The object's class has a `__dict__`, or the key is one of its `__slots__`.
void write_own(Vm& vm, Object* object, FieldKey key, Value value);
bool delete_own(Vm& vm, Object* object, FieldKey key);  // whether it was there

// `__dict__`: moves the object to dictionary mode for good.
Dict* instance_dict(Vm& vm, Object* object);
void replace_instance_dict(Vm& vm, Object* object, Dict* dict);
// What `__dict__` would hold, as a fresh dict, leaving the object as it is.
Dict* snapshot_attributes(Vm& vm, Value object);

// The classes have the same layout.
void change_class(Vm& vm, Object* object, Class* type);

}  // namespace viper
