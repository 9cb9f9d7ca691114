/* The smallest useful host: gives a script one C function, calls the script, and reports an error. */

#include <stdio.h>
#include <vjit/vjit.h>

static vjit_status square(vjit_vm* vm, void* context, const vjit_value* arguments, size_t count) {
  (void)context;
  (void)count;
  return vjit_return(vm, vjit_float(arguments[0].as.real * arguments[0].as.real));
}

static const char script[] =
    "import host\n"
    "def sum_of_squares(count):\n"
    "    return sum(host.square(n) for n in range(1, count + 1))\n";

/* Destroying the VM frees its handles, so one that is used to the end needs no vjit_release. */
static bool demonstrate(vjit_vm* vm) {
  const vjit_parameter parameter = {.name = "x", .type = {.ctype = VJIT_DOUBLE}};
  const vjit_function function = {.name = "square", .parameters = &parameter, .parameter_count = 1, .callback = square};
  vjit_value host;
  if (vjit_module(vm, "host", &host) || vjit_define(vm, host, &function) || vjit_run(vm, script)) return false;

  const vjit_value count = vjit_int(1000);
  vjit_value sum_of_squares, result;
  double sum;
  if (vjit_get_global(vm, "sum_of_squares", &sum_of_squares) || vjit_call(vm, sum_of_squares, &count, 1, &result) ||
      vjit_to_double(vm, result, &sum))
    return false;
  printf("sum of squares: %.0f\n", sum);

  if (vjit_run(vm, "host.square('three')") == VJIT_ERROR) printf("refused: %s\n", vjit_last_error(vm)->type);
  return true;
}

int main(void) {
  vjit_options options = VJIT_OPTIONS_INIT;
  options.time_limit = 5;
  options.memory_limit = 16 << 20;
  vjit_vm* vm;
  if (vjit_create(&options, &vm) != VJIT_OK) return 1;
  const bool worked = demonstrate(vm);
  if (!worked) fputs(vjit_last_error(vm)->text, stderr);
  vjit_destroy(vm);
  return worked ? 0 : 1;
}
