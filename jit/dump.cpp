#include "jit/dump.h"

#include <cstdio>

#include "runtime/objects/class.h"
#include "runtime/objects/name_cell.h"
#include "runtime/objects/str.h"

namespace viper::jit {
namespace {

std::string source_line(const std::string& path, int number) {
  std::string line;
  std::FILE* file = std::fopen(path.c_str(), "r");
  if (file == nullptr) return line;
  for (int byte = 0; number > 0 && (byte = std::fgetc(file)) != EOF;) {
    if (byte == '\n') --number;
    if (number == 1 && byte >= ' ' && (byte != ' ' || !line.empty())) line += static_cast<char>(byte);
  }
  std::fclose(file);
  return line;
}

int line_of(const Context& context) { return context.code->prototype().lines[context.position]; }

}  // namespace

std::string describe(const Context& context) {
  const std::string path = to_utf8(context.code->filename);
  return path.substr(path.rfind('/') + 1) + ":" + std::to_string(line_of(context)) + " in " +
         to_utf8(context.code->name);
}

std::string ScriptSpelling::object(Value constant) const {
  const Str* name = nullptr;
  if (constant.is<Class>()) name = constant.as<Class>()->name;
  if (constant.is<Function>()) name = constant.as<Function>()->code->name;
  if (constant.is<Code>()) name = constant.as<Code>()->name;
  if (constant.is<NativeFunction>()) name = constant.as<NativeFunction>()->name;
  if (constant.is<NameCell>()) name = constant.as<NameCell>()->name;
  return name != nullptr ? "@" + to_utf8(name) : Spelling::object(constant);
}

std::string ScriptSpelling::shape(ShapeId id) const {
  const std::string name = to_utf8(shape_with_id(vm_, id)->type->name);
  return id < first_dynamic_shape ? name : name + "_" + std::to_string(static_cast<std::uint32_t>(id));
}

std::string ScriptSpelling::source(const Exit& exit) const {
  return describe(*exit.context) + "  " + source_line(to_utf8(exit.context->code->filename), line_of(*exit.context));
}

}  // namespace viper::jit
