// The names of the special methods and attributes, interned once: `vm.name(Special::init)` is "__init__".
#pragma once

#include "runtime/object.h"

namespace viper {

// enumerator, spelling. A class records which of the `overridable` ones script code defines; see Class::overrides.
// clang-format off
#define VIPER_OVERRIDABLE_NAMES(ROW) \
  ROW(construct, new) ROW(init, init) ROW(del, del) ROW(repr, repr) ROW(str, str) ROW(format, format) ROW(hash, hash) \
  ROW(truth, bool) ROW(len, len) ROW(getitem, getitem) ROW(setitem, setitem) ROW(delitem, delitem) \
  ROW(missing, missing) ROW(contains, contains) ROW(iter, iter) ROW(next, next) ROW(call, call) \
  ROW(getattribute, getattribute) ROW(getattr, getattr) ROW(setattr, setattr) ROW(delattr, delattr) ROW(get, get) \
  ROW(set, set) ROW(remove, delete) ROW(instancecheck, instancecheck) ROW(subclasscheck, subclasscheck) ROW(lt, lt) \
  ROW(le, le) ROW(eq, eq) ROW(ne, ne) ROW(gt, gt) ROW(ge, ge) ROW(neg, neg) ROW(pos, pos) ROW(invert, invert) \
  ROW(abs, abs)

#define VIPER_OTHER_NAMES(ROW) \
  ROW(index, index) ROW(to_int, int) ROW(to_float, float) ROW(to_complex, complex) ROW(to_bytes, bytes) \
  ROW(round, round) ROW(trunc, trunc) ROW(floor, floor) ROW(ceil, ceil) ROW(reversed, reversed) ROW(enter, enter) \
  ROW(exit, exit) ROW(aenter, aenter) ROW(aexit, aexit) ROW(aiter, aiter) ROW(anext, anext) ROW(await, await) \
  ROW(name, name) ROW(qualname, qualname) ROW(module, module) ROW(doc, doc) ROW(dict, dict) ROW(type, class) \
  ROW(slots, slots) ROW(annotations, annotations) ROW(init_subclass, init_subclass) ROW(set_name, set_name) \
  ROW(class_getitem, class_getitem) ROW(classcell, classcell) ROW(prepare, prepare) ROW(mro_entries, mro_entries) \
  ROW(match_args, match_args) ROW(dir, dir) ROW(file, file) ROW(path, path) ROW(package, package) ROW(all, all) \
  ROW(builtins, builtins)
// clang-format on

enum class Special : std::uint8_t {
  VIPER_OVERRIDABLE_NAMES(VIPER_AS_ENUMERATOR) VIPER_OTHER_NAMES(VIPER_AS_ENUMERATOR) count
};

}  // namespace viper
