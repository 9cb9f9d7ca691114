// The seldom-run operations, which share the `primitive` instruction: each is a plain function of a run of registers.
#pragma once

#include "runtime/type_spec.h"

namespace viper {

// clang-format off
#define VIPER_PRIMITIVES(ROW) /* and what each takes */                                                                \
  ROW(load_name)            /* namespace, name, globals */                                                             \
  ROW(load_class_variable)  /* namespace, name, the cell to fall back on */                                            \
  ROW(delete_name)          /* namespace, name */                                                                      \
  ROW(delete_attribute)     /* object, name */                                                                         \
  ROW(delete_item)          /* container, key */                                                                       \
  ROW(setup_annotations)    /* namespace */                                                                            \
  ROW(collect_locals)       /* dict, names, how many are not cells, values or cells; a value may be empty */           \
  ROW(call_with_scope)      /* callee, arguments, globals, locals: for a bare `locals()`, `eval(text)` and the like */ \
  ROW(import_name)          /* name, globals, names or None, level, is tried */                                        \
  ROW(import_from)          /* module, name */                                                                         \
  ROW(import_star)          /* module, namespace */                                                                    \
  ROW(build_class)          /* body, name, bases, keywords or None */                                                  \
  ROW(implicit_super)       /* the value of the name `super`, class, self */                                           \
  ROW(call_type_helper)     /* the name of a function in runtime/builtins/type_parameters.vp, its arguments */         \
  ROW(print_expression)     /* value */                                                                                \
  ROW(list_extend)          /* list, iterable */                                                                       \
  ROW(list_to_tuple)        /* list */                                                                                 \
  ROW(prepend)              /* items, iterable: a tuple of them all */                                                 \
  ROW(build_set)            /* items */                                                                                \
  ROW(set_add)              /* set, item */                                                                            \
  ROW(set_update)           /* set, iterable */                                                                        \
  ROW(dict_update)          /* dict, mapping */                                                                        \
  ROW(merge_keywords)       /* dict, mapping, callee */                                                                \
  ROW(unpack_with_star)     /* iterable, number of targets, index of the starred one: a tuple */                       \
  ROW(iterate)              /* iterable */                                                                             \
  ROW(iterate_or_await)     /* iterable or coroutine: the iterator to delegate to */                                   \
  ROW(get_awaitable)        /* object: the iterator to delegate to */                                                  \
  ROW(get_async_iterator)   /* object */                                                                               \
  ROW(get_async_next)       /* asynchronous iterator: the iterator to delegate to */                                   \
  ROW(ends_async_iteration) /* exception */                                                                            \
  ROW(special_method)       /* object, name: the bound method of a context manager */                                  \
  ROW(type_of)              /* object */                                                                               \
  ROW(traceback_of)         /* exception */                                                                            \
  ROW(handled_exception)    /* nothing: what a bare `raise` raises */                                                  \
  ROW(add_context)          /* exception, what was sent: if thrown in, the handled one becomes its context */          \
  ROW(assertion_error)      /* the message, if any */                                                                  \
  ROW(match_sequence)       /* subject: its length, or -1 if it is not a sequence */                                   \
  ROW(match_mapping)        /* subject: its length, or -1 if it is not a mapping */                                    \
  ROW(match_keys)           /* mapping, keys: a tuple of the values, or None */                                        \
  ROW(copy_without_keys)    /* mapping, keys */                                                                        \
  ROW(match_instance)       /* subject, class: a bool */                                                               \
  ROW(match_attributes)     /* subject, class, number of positional patterns, keywords: a tuple, or None */
// clang-format on

enum class PrimitiveId : std::uint8_t { VIPER_PRIMITIVES(VIPER_AS_ENUMERATOR) };

namespace primitives {
#define VIPER_DECLARE_PRIMITIVE(name) Value name(Vm& vm, Arguments arguments);
VIPER_PRIMITIVES(VIPER_DECLARE_PRIMITIVE)
}  // namespace primitives

struct Primitive {
  const char* name;
  NativeBody body;
};

// By the instruction's `d`.
const Primitive& primitive_at(std::int32_t index);

}  // namespace viper
