// Raising and catching exceptions from C++.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "runtime/object.h"

namespace viper {

// name, base
// clang-format off
#define VIPER_EXCEPTIONS(ROW) \
  ROW(BaseException, BaseException) ROW(GeneratorExit, BaseException) \
  ROW(KeyboardInterrupt, BaseException) ROW(SystemExit, BaseException) \
  ROW(Exception, BaseException) ROW(ArithmeticError, Exception) \
  ROW(FloatingPointError, ArithmeticError) ROW(OverflowError, ArithmeticError) \
  ROW(ZeroDivisionError, ArithmeticError) ROW(AssertionError, Exception) \
  ROW(AttributeError, Exception) ROW(BufferError, Exception) ROW(EOFError, Exception) \
  ROW(ImportError, Exception) ROW(ModuleNotFoundError, ImportError) \
  ROW(LookupError, Exception) ROW(IndexError, LookupError) ROW(KeyError, LookupError) \
  ROW(MemoryError, Exception) ROW(NameError, Exception) ROW(UnboundLocalError, NameError) \
  ROW(OSError, Exception) ROW(BlockingIOError, OSError) ROW(ChildProcessError, OSError) \
  ROW(ConnectionError, OSError) ROW(BrokenPipeError, ConnectionError) \
  ROW(ConnectionAbortedError, ConnectionError) \
  ROW(ConnectionRefusedError, ConnectionError) ROW(ConnectionResetError, ConnectionError) \
  ROW(FileExistsError, OSError) ROW(FileNotFoundError, OSError) \
  ROW(InterruptedError, OSError) ROW(IsADirectoryError, OSError) \
  ROW(NotADirectoryError, OSError) ROW(PermissionError, OSError) \
  ROW(ProcessLookupError, OSError) ROW(TimeoutError, OSError) \
  ROW(ReferenceError, Exception) ROW(RuntimeError, Exception) \
  ROW(NotImplementedError, RuntimeError) ROW(RecursionError, RuntimeError) \
  ROW(StopAsyncIteration, Exception) ROW(StopIteration, Exception) \
  ROW(SyntaxError, Exception) ROW(IndentationError, SyntaxError) \
  ROW(TabError, IndentationError) ROW(SystemError, Exception) ROW(TypeError, Exception) \
  ROW(ValueError, Exception) ROW(UnicodeError, ValueError) \
  ROW(UnicodeDecodeError, UnicodeError) ROW(UnicodeEncodeError, UnicodeError) \
  ROW(UnicodeTranslateError, UnicodeError) ROW(Warning, Exception) \
  ROW(BytesWarning, Warning) ROW(DeprecationWarning, Warning) \
  ROW(EncodingWarning, Warning) ROW(FutureWarning, Warning) ROW(ImportWarning, Warning) \
  ROW(PendingDeprecationWarning, Warning) ROW(ResourceWarning, Warning) \
  ROW(RuntimeWarning, Warning) ROW(SyntaxWarning, Warning) ROW(UnicodeWarning, Warning) \
  ROW(UserWarning, Warning)
// clang-format on

// The enumerators are spelled as scripts spell them.
enum class Error : std::uint8_t { VIPER_EXCEPTIONS(VIPER_AS_ENUMERATOR) count };  // NOLINT(readability-*)

Class* exception_class(Vm& vm, Error error);

// One `{}` of a message: text, a number, or a Str.
struct MessagePart {
  MessagePart(const char* text);
  MessagePart(std::string_view text);
  MessagePart(const std::string& text);
  MessagePart(const Str* text);
  MessagePart(const Field<Str*>& text) : MessagePart(text.get()) {}
  template <std::integral T>
  MessagePart(T value) : number(static_cast<std::int64_t>(value)), is_number(true) {}

  std::string_view utf8;
  const Str* str = nullptr;
  std::int64_t number = 0;
  bool is_number = false;
};
Str* format_message(Vm& vm, const char* pattern, std::initializer_list<MessagePart> parts);

// Makes the exception pending, with the one being handled as its context.
Failure raise_exception(Vm& vm, Exception* exception);
Failure raise_with_argument(Vm& vm, Class* type, Value argument);  // an empty argument gives `type()`
[[gnu::cold]] Failure raise_message(Vm& vm, Error error, const char* pattern, std::initializer_list<MessagePart> parts);

// return raise(vm, Error::TypeError, "'{}' object is not callable", type_name(vm, value));
template <class... Parts>
Failure raise(Vm& vm, Error error, const char* pattern, const Parts&... parts) {
  return raise_message(vm, error, pattern, {MessagePart(parts)...});
}
Failure raise_key_error(Vm& vm, Value key);
Failure raise_memory_error(Vm& vm);
Failure raise_os_error(Vm& vm, int error_number, Value filename = {}, Value second_filename = {});

Str* type_name(Vm& vm, Value value);

bool pending_is(Vm& vm, Error error);
// Drops the pending exception if it is an instance of `error`, and says whether it did. Never drops a stop.
bool catch_error(Vm& vm, Error error);
Exception* take_pending(Vm& vm);

// Prints "Exception ignored in: ..." for the pending exception, where there is no caller to raise it to.
void report_unraisable(Vm& vm, Value culprit);

}  // namespace viper
