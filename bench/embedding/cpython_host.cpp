// Crossings between C++ and CPython, by its fastest calling conventions. Its fresh VM is a subinterpreter.
#include <python3.11/Python.h>

#include "measure.h"

namespace {

constexpr const char* script = R"(
def distances(count):
    total = 0.0
    for number in range(1, count + 1):
        total += distance(number, 4)
    return total

def additions(count):
    total = 0.0
    for number in range(1, count + 1):
        total = add(total, number)
    return total

def update(dt):
    return dt * 2 + 1
)";

double distance(double x, double y) { return std::hypot(x, y); }
double add(double x, double y) { return x + y; }

template <double (*function)(double, double)>
PyObject* fast_call(PyObject*, PyObject* const* arguments, Py_ssize_t count) {
  if (count != 2) return PyErr_Format(PyExc_TypeError, "expected 2 arguments");
  const double x = PyFloat_AsDouble(arguments[0]);
  const double y = PyFloat_AsDouble(arguments[1]);
  if ((x == -1 || y == -1) && PyErr_Occurred() != nullptr) return nullptr;
  return PyFloat_FromDouble(function(x, y));
}

// Takes over the argument.
double call(PyObject* function, PyObject* argument) {
  PyObject* result = PyObject_CallOneArg(function, argument);
  if (result == nullptr) Py_FatalError("a call failed");
  const double number = PyFloat_AsDouble(result);
  Py_DECREF(result);
  Py_DECREF(argument);
  return number;
}

}  // namespace

int main() {
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  config.site_import = 0;
  Py_InitializeFromConfig(&config);
  PyThreadState* first = PyThreadState_Get();
  report_fresh_vm("cpython", 20, Py_NewInterpreter, [first](PyThreadState* state) {
    PyThreadState_Swap(state);
    Py_EndInterpreter(state);
    PyThreadState_Swap(first);
  });

  static PyMethodDef functions[]{{"distance", _PyCFunction_CAST(fast_call<distance>), METH_FASTCALL, nullptr},
                                 {"add", _PyCFunction_CAST(fast_call<add>), METH_FASTCALL, nullptr},
                                 {}};
  PyObject* module = PyImport_AddModule("__main__");
  PyModule_AddFunctions(module, functions);
  PyRun_SimpleString(script);

  const auto loop = [module](const char* name) {
    return [function = PyObject_GetAttrString(module, name)](long count) {
      return call(function, PyLong_FromLong(count));
    };
  };
  report_nanoseconds("cpython", "distance", sum_of_distances, loop("distances"));
  report_nanoseconds("cpython", "add", sum_of_numbers, loop("additions"));
  report_nanoseconds("cpython", "update", sum_of_updates,
                     [update = PyObject_GetAttrString(module, "update")](long count) {
                       double total = 0;
                       for (long frame = 0; frame < count; ++frame) total += call(update, PyFloat_FromDouble(0.5));
                       return total;
                     });
}
