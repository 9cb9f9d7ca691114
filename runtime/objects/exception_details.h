// Making exceptions, and the attributes that only some built-in exception classes have.
#pragma once

#include "runtime/objects/exception.h"

namespace viper {

// An index into `Exception::details`. Classes that spell an attribute alike share its place.
enum class Detail : std::uint8_t {
  value,  // StopIteration
  code,   // SystemExit
  error_number,
  description,
  filename,
  second_filename,
  characters_written,
  message,
  line,
  column,
  text,
  end_line,
  end_column,
  print_file_and_line,
  name,
  path,
  object,
  encoding,
  start,
  end,
  reason,
  members,  // of a group
  count
};

// What was assigned, or else what the arguments imply, or else None.
Value detail_of(const Exception* exception, Detail detail);
void set_detail(Vm& vm, Exception* exception, Detail detail, Value value);

// Runs neither `__new__` nor `__init__`.
Exception* new_exception(Vm& vm, Class* type, Tuple* arguments);
// Calls the class, and checks that an exception came of it.
Exception* instantiate_exception(Vm& vm, Class* type, Arguments arguments);
bool is_exception_class(Value value);

}  // namespace viper
