// Crossings between C++ and LuaJIT, through its FFI and through its C API.
#include <luajit-2.1/lua.hpp>

#include "measure.h"

extern "C" double distance(double x, double y) { return std::hypot(x, y); }
extern "C" double add(double x, double y) { return x + y; }

namespace {

constexpr const char* script = R"(
local ffi = require "ffi"
ffi.cdef [[
  double distance(double x, double y);
  double add(double x, double y);
  typedef struct { double position, speed; } Particle;
]]
local C = ffi.C

function ffi_distances(count)
  local total = 0
  for number = 1, count do total = total + C.distance(number, 4) end
  return total
end

function ffi_additions(count)
  local total = 0
  for number = 1, count do total = C.add(total, number) end
  return total
end

local distance, add = distance, add

function distances(count)
  local total = 0
  for number = 1, count do total = total + distance(number, 4) end
  return total
end

function additions(count)
  local total = 0
  for number = 1, count do total = add(total, number) end
  return total
end

function update(dt) return dt * 2 + 1 end

function move(address, count, steps)
  local particles = ffi.cast("Particle*", address)
  for step = 1, steps do
    for index = 0, count - 1 do
      local particle = particles[index]
      particle.position = particle.position + particle.speed * 0.5
    end
  end
  return particles[count - 1].position
end
)";

lua_State* open_state() {
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  return state;
}

template <double (*function)(double, double)>
int through_stack(lua_State* state) {
  lua_pushnumber(state, function(luaL_checknumber(state, 1), luaL_checknumber(state, 2)));
  return 1;
}

// Protected, as a call into vjit is.
double finish_call(lua_State* state, int argument_count) {
  if (lua_pcall(state, argument_count, 1, 0) != 0) {
    std::fprintf(stderr, "%s\n", lua_tostring(state, -1));
    std::exit(EXIT_FAILURE);
  }
  const double result = lua_tonumber(state, -1);
  lua_pop(state, 1);
  return result;
}

}  // namespace

int main() {
  report_fresh_vm("luajit", 500, open_state, lua_close);

  lua_State* state = open_state();
  lua_register(state, "distance", through_stack<distance>);
  lua_register(state, "add", through_stack<add>);
  luaL_loadstring(state, script);
  finish_call(state, 0);

  const auto loop = [state](const char* name) {
    return [=](long count) {
      lua_getglobal(state, name);
      lua_pushinteger(state, count);
      return finish_call(state, 1);
    };
  };
  report_nanoseconds("luajit-ffi", "distance", sum_of_distances, loop("ffi_distances"));
  report_nanoseconds("luajit-ffi", "add", sum_of_numbers, loop("ffi_additions"));
  report_nanoseconds("luajit", "distance", sum_of_distances, loop("distances"));
  report_nanoseconds("luajit", "add", sum_of_numbers, loop("additions"));

  lua_getglobal(state, "update");
  report_nanoseconds("luajit", "update", sum_of_updates, [state, update = lua_gettop(state)](long count) {
    double total = 0;
    for (long frame = 0; frame < count; ++frame) {
      lua_pushvalue(state, update);
      lua_pushnumber(state, 0.5);
      total += finish_call(state, 1);
    }
    return total;
  });
  const auto move = [state](long steps) {
    std::vector<Particle> particles(particle_count);
    lua_getglobal(state, "move");
    lua_pushlightuserdata(state, particles.data());
    lua_pushinteger(state, particle_count);
    lua_pushinteger(state, steps);
    return finish_call(state, 3);
  };
  report_nanoseconds("luajit-ffi", "field", last_position, move, particle_count);
  lua_close(state);
}
