// The C interface by itself, and what it does with bad arguments.
#include <doctest/doctest.h>
#include <vjit/vjit.h>

#include <string>

namespace {

class Vm {
 public:
  explicit Vm(vjit_jit_mode mode = VJIT_JIT_ON) {
    vjit_options options = VJIT_OPTIONS_INIT;
    options.jit = mode;
    REQUIRE(vjit_create(&options, &vm_) == VJIT_OK);
    REQUIRE(vjit_module(vm_, "__main__", &main) == VJIT_OK);
  }
  ~Vm() { vjit_destroy(vm_); }
  Vm(const Vm&) = delete;
  operator vjit_vm*() const { return vm_; }

  // The repr of an expression, or its failure.
  std::string show(const char* expression) const {
    vjit_value value;
    const char* text = nullptr;
    if (vjit_eval(vm_, expression, &value) != VJIT_OK) return failure();
    vjit_repr(vm_, value, &value);
    vjit_to_string(vm_, value, &text, nullptr);
    return text;
  }
  std::string failure() const {
    const vjit_error* error = vjit_last_error(vm_);
    return std::string(error->type) + ": " + error->message;
  }

  vjit_value main{};

 private:
  vjit_vm* vm_ = nullptr;
};

struct Point {
  double x;
  std::int32_t tag;
};
char point_key;
constexpr vjit_type point_type{VJIT_OBJECT, 0, &point_key};
constexpr vjit_parameter numbers[]{{"x", {VJIT_DOUBLE}}, {"times", {VJIT_INT32}}};

double scale(const vjit_closure* closure, double x, std::int64_t times) {
  if (times < 0) vjit_raise(closure->vm, "ValueError", "negative");
  return x * static_cast<double>(times) + *static_cast<double*>(closure->context);
}

vjit_status count_arguments(vjit_vm* vm, void*, const vjit_value*, size_t count) {
  return vjit_return(vm, vjit_uint(count));
}

void count_destruction(void* count) { ++*static_cast<int*>(count); }

}  // namespace

TEST_CASE("C: functions are called in both directions") {
  for (const vjit_jit_mode mode : {VJIT_JIT_ON, VJIT_JIT_OFF, VJIT_JIT_EAGER}) {
    const Vm vm(mode);
    double offset = 0.5;
    const vjit_function direct{.name = "scale",
                               .parameters = numbers,
                               .parameter_count = 2,
                               .direct = reinterpret_cast<vjit_direct>(scale),
                               .result = VJIT_DOUBLE,
                               .context = &offset};
    const vjit_function variadic{.name = "count",
                                 .parameters = numbers,
                                 .parameter_count = 1,
                                 .callback = count_arguments,
                                 .flags = VJIT_VARIADIC};
    REQUIRE(vjit_define(vm, vm.main, &direct) == VJIT_OK);
    REQUIRE(vjit_define(vm, vm.main, &variadic) == VJIT_OK);
    CHECK(vm.show("sum(scale(2, i) for i in range(1000))") == "999500.0");
    CHECK(vm.show("[scale(2, 500 - i) for i in range(1000)]") == "ValueError: negative");
    CHECK(vm.show("count(1), count(*range(40)), count(1, 'a', [])") == "(1, 40, 3)");
    CHECK(vm.show("count()") == "TypeError: count() takes at least 1 argument (0 given)");

    vjit_value function;
    vjit_value arguments[]{vjit_string("ab"), vjit_int(2)};
    REQUIRE(vjit_eval(vm, "lambda text, times: len(text * times)", &function) == VJIT_OK);
    CHECK(vjit_call(vm, function, arguments, 2, &arguments[0]) == VJIT_OK);
    CHECK((arguments[0].kind == VJIT_KIND_INT && arguments[0].as.integer == 4));
    CHECK(vjit_call_method(vm, vjit_string("a b"), "split", nullptr, 0, &function) == VJIT_OK);
    size_t length = 0;
    CHECK((vjit_length(vm, function, &length) == VJIT_OK && length == 2));
  }
}

TEST_CASE("C: a callback's failure reaches the script") {
  const Vm vm;
  const auto define = [&](const char* name, vjit_callback callback) {
    const vjit_function function{.name = name, .callback = callback, .flags = VJIT_VARIADIC};
    REQUIRE(vjit_define(vm, vm.main, &function) == VJIT_OK);
  };
  define("relay", [](vjit_vm* inner, void*, const vjit_value*, size_t) { return vjit_run(inner, "{}[1]"); });
  define("ignore", [](vjit_vm* inner, void*, const vjit_value*, size_t) {
    return vjit_run(inner, "{}[1]") == VJIT_ERROR ? VJIT_OK : VJIT_ERROR;
  });
  define("silent", [](vjit_vm*, void*, const vjit_value*, size_t) { return VJIT_ERROR; });
  define("throw",
         [](vjit_vm* inner, void*, const vjit_value* given, size_t) { return vjit_raise_value(inner, given[0]); });
  CHECK(vm.show("relay()") == "KeyError: 1");
  CHECK(vm.show("ignore()") == "None");
  CHECK(vm.show("silent()") == "RuntimeError: a host function failed with status 1");
  CHECK(vm.show("throw(OSError('mine'))") == "OSError: mine");
  CHECK(vm.show("throw(3)").starts_with("TypeError"));
}

TEST_CASE("C: a struct is bound by its offsets") {
  const Vm vm;
  const vjit_class type{&point_key, "Point", sizeof(Point)};
  REQUIRE(vjit_define_class(vm, vm.main, &type, nullptr) == VJIT_OK);
  vjit_field field{"tag", {VJIT_INT32}, offsetof(Point, tag)};
  REQUIRE(vjit_add_field(vm, &point_key, &field) == VJIT_OK);
  field.offset = sizeof(Point) - 1;
  CHECK(vjit_add_field(vm, &point_key, &field) == VJIT_MISUSE);
  CHECK(vjit_add_field(vm, &field, &field) == VJIT_MISUSE);

  Point point{1, 2};
  const vjit_memory memory{.type = point_type, .address = &point, .is_scoped = true};
  vjit_value wrapped;
  REQUIRE(vjit_wrap(vm, &memory, &wrapped) == VJIT_OK);
  vjit_set_global(vm, "point", wrapped);
  CHECK(vjit_run(vm, "point.tag += 40") == VJIT_OK);
  CHECK(point.tag == 42);
  vjit_value pointer;
  CHECK((vjit_convert(vm, wrapped, &point_type, &pointer) == VJIT_OK && pointer.as.pointer == &point));
  CHECK(vjit_set_global(vm, "raw", pointer) == VJIT_MISUSE);
  vjit_release(vm, wrapped);
  CHECK(vm.show("point.tag").starts_with("ReferenceError"));
}

TEST_CASE("C: a stale, foreign or made-up handle is refused") {
  const Vm vm;
  const Vm other;
  vjit_value list;
  vjit_value successor;
  REQUIRE(vjit_eval(vm, "[]", &list) == VJIT_OK);
  REQUIRE(vjit_eval(other, "[]", &successor) == VJIT_OK);
  CHECK(vjit_length(other, list, nullptr) == VJIT_BAD_HANDLE);
  vjit_release(other, list);
  CHECK(vjit_is_valid(other, successor));

  vjit_release(vm, list);
  CHECK(vjit_length(vm, {VJIT_KIND_HANDLE, list.size, {0}}, nullptr) == VJIT_BAD_HANDLE);
  REQUIRE(vjit_eval(vm, "[1]", &successor) == VJIT_OK);
  vjit_release(vm, list);
  CHECK(vjit_length(vm, list, nullptr) == VJIT_BAD_HANDLE);
  CHECK(vm.failure() == "ReferenceError: the handle was released, or belongs to another VM");
  CHECK(vjit_length(vm, successor, nullptr) == VJIT_OK);
  CHECK(vjit_length(vm, {VJIT_KIND_HANDLE, 1 << 30, {1}}, nullptr) == VJIT_BAD_HANDLE);
  CHECK(vjit_length(vm, {77, 0, {0}}, nullptr) == VJIT_MISUSE);
}

TEST_CASE("C: a held VM can be asked after it is destroyed") {
  vjit_vm* vm = nullptr;
  REQUIRE(vjit_create(nullptr, &vm) == VJIT_OK);
  CHECK(vjit_last_error(vm)->status == VJIT_OK);
  vjit_hold(vm);
  vjit_destroy(vm);
  for (vjit_vm* gone : {vm, static_cast<vjit_vm*>(nullptr)}) {
    CHECK(vjit_run(gone, "pass") == VJIT_CLOSED);
    CHECK(vjit_last_error(gone)->status == VJIT_CLOSED);
    CHECK(vjit_memory_used(gone) == 0);
    vjit_interrupt(gone);
    vjit_destroy(gone);
  }
  vjit_let_go(vm);
}

TEST_CASE("C: bad arguments give VJIT_MISUSE") {
  const Vm vm;
  vjit_value result = vjit_int(1);
  CHECK(vjit_eval(vm, nullptr, &result) == VJIT_MISUSE);
  CHECK(result.kind == VJIT_KIND_NONE);
  CHECK(vm.failure() == "RuntimeError: the source must not be null");
  CHECK(vjit_get_global(vm, nullptr, &result) == VJIT_MISUSE);
  CHECK(vjit_call(vm, vm.main, nullptr, 1, &result) == VJIT_MISUSE);
  CHECK(vjit_return(vm, vjit_none()) == VJIT_MISUSE);
  CHECK(vjit_argument(vm, 0, &result) == VJIT_MISUSE);
  CHECK(vjit_blame_argument(vm, 0) == VJIT_MISUSE);
  CHECK(vjit_new_container(vm, VJIT_DICT, &result, 1, &result) == VJIT_MISUSE);
  CHECK(vjit_wrap(vm, nullptr, &result) == VJIT_MISUSE);
  CHECK(vjit_define(vm, vm.main, nullptr) == VJIT_MISUSE);
  CHECK(vjit_run_program(vm, nullptr, nullptr) == VJIT_MISUSE);
  CHECK(vjit_set_time_limit(vm, -1) == VJIT_MISUSE);
  CHECK(vjit_raise(vm, "KeyError", "outside a function") == VJIT_ERROR);

  int destroyed = 0;
  const vjit_parameter text{"text", {VJIT_STRING}};
  vjit_function function{
      .name = "f", .parameters = &text, .parameter_count = 1, .context = &destroyed, .destroy = count_destruction};
  CHECK(vjit_new_function(vm, &function, &result) == VJIT_MISUSE);
  function.direct = reinterpret_cast<vjit_direct>(scale);
  CHECK(vjit_new_function(vm, &function, &result) == VJIT_MISUSE);
  CHECK(destroyed == 2);
  CHECK(vm.show("1 + 1") == "2");
}

TEST_CASE("C: options may be those of an earlier version") {
  vjit_options options = VJIT_OPTIONS_INIT;
  options.tuning = "--jit=maybe";
  char problem[80];
  vjit_vm* vm = nullptr;
  CHECK(vjit_create(&options, &vm) == VJIT_MISUSE);
  CHECK(!vjit_check_options(&options, problem, sizeof problem));
  CHECK(std::string(problem) == "--jit: unknown mode 'maybe'; choose from on, off, eager");
  options.size = offsetof(vjit_options, tuning);
  CHECK(vjit_check_options(&options, nullptr, 0));
  options.size = 0;
  CHECK(!vjit_check_options(&options, nullptr, 0));
}

TEST_CASE("C: source runs in a scope of its own, or as a whole program") {
  const Vm vm;
  std::string output;
  const auto sink = [](void* text, vjit_stream, const char* bytes, size_t size) {
    static_cast<std::string*>(text)->append(bytes, size);
    return 0;
  };
  REQUIRE(vjit_set_output(vm, sink, &output, nullptr) == VJIT_OK);
  vjit_source source{"x = 6; x * 7\n", 13, "<prompt>", VJIT_INTERACTIVE};
  REQUIRE(vjit_new_container(vm, VJIT_DICT, nullptr, 0, &source.scope) == VJIT_OK);
  CHECK(vjit_execute(vm, &source, nullptr) == VJIT_OK);
  CHECK(output == "42\n");
  CHECK(vm.show("x").starts_with("NameError"));

  const char* const arguments[]{"-c", "first", nullptr};
  const vjit_program program{VJIT_PROGRAM_SOURCE, "import sys; print(sys.argv[1]); sys.exit(3)", arguments};
  vjit_outcome outcome;
  CHECK(vjit_run_program(vm, &program, &outcome) == VJIT_OK);
  CHECK((outcome.exit_status == 3 && output == "42\nfirst\n"));

  vjit_keyboard_interrupt(vm);
  CHECK(vm.show("1").starts_with("KeyboardInterrupt"));
  CHECK(vjit_collect(vm, false) == VJIT_OK);
}
