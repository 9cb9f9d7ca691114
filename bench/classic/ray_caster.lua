-- The twin of ray_caster.vp.

local function class(base)
  local methods = setmetatable({}, base)
  methods.__index = methods
  return methods
end

local Vector = class()

function Vector.new(x, y, z)
  return setmetatable({x = x, y = y, z = z}, Vector)
end

function Vector:plus(other)
  return Vector.new(self.x + other.x, self.y + other.y, self.z + other.z)
end

function Vector:minus(other)
  return Vector.new(self.x - other.x, self.y - other.y, self.z - other.z)
end

function Vector:times(factor)
  return Vector.new(self.x * factor, self.y * factor, self.z * factor)
end

function Vector:dot(other)
  return self.x * other.x + self.y * other.y + self.z * other.z
end

function Vector:unit()
  return self:times(1 / math.sqrt(self:dot(self)))
end

local function new_ray(origin, direction)
  return {origin = origin, direction = direction}
end

local function new_hit(sphere, distance)
  return {sphere = sphere, distance = distance}
end

local Sphere = class()

function Sphere.new(centre, radius, colour)
  return setmetatable({centre = centre, radius = radius, colour = colour}, Sphere)
end

function Sphere:intersect(ray)
  local offset = self.centre:minus(ray.origin)
  local along = offset:dot(ray.direction)
  local square = self.radius * self.radius - offset:dot(offset) + along * along
  if square < 0 then return nil end
  local distance = along - math.sqrt(square)
  return distance > 0.0001 and new_hit(self, distance) or nil
end

local Scene = class()

function Scene.new(spheres, sun)
  return setmetatable({spheres = spheres, sun = sun}, Scene)
end

function Scene:nearest(ray)
  local best = nil
  for _, sphere in ipairs(self.spheres) do
    local hit = sphere:intersect(ray)
    if hit and (not best or hit.distance < best.distance) then best = hit end
  end
  return best
end

function Scene:shade(ray, bounces)
  local hit = self:nearest(ray)
  if not hit then return Vector.new(0.2, 0.3, 0.5) end
  local point = ray.origin:plus(ray.direction:times(hit.distance))
  local normal = point:minus(hit.sphere.centre):unit()
  local lit = not self:nearest(new_ray(point, self.sun))
  local colour = hit.sphere.colour:times(lit and math.max(normal:dot(self.sun), 0.1) or 0.1)
  if bounces == 0 then return colour end
  local mirrored = ray.direction:minus(normal:times(2 * normal:dot(ray.direction)))
  return colour:plus(self:shade(new_ray(point, mirrored), bounces - 1):times(0.5))
end

local function main()
  local scale = tonumber(arg[1]) or 140
  local spheres = {Sphere.new(Vector.new(0, -101, 5), 100, Vector.new(0.6, 0.6, 0.6))}
  for index = 0, 5 do
    table.insert(spheres, Sphere.new(Vector.new(index * 1.3 - 3.2, index % 2 * 0.9, 4 + index % 3), 0.8,
                                     Vector.new(index / 6, 0.5, 1 - index / 6)))
  end
  local scene = Scene.new(spheres, Vector.new(0.4, 1, -0.6):unit())
  local total = Vector.new(0, 0, 0)
  for frame = 0, scale - 1 do
    local eye = Vector.new(frame % 50 * 0.02, 0.5, -1)
    for row = 0, 23 do
      for column = 0, 31 do
        local direction = Vector.new(column / 32 - 0.5, 0.3 - row / 32, 1):unit()
        total = total:plus(scene:shade(new_ray(eye, direction), 3))
      end
    end
  end
  print(("red %.4f green %.4f blue %.4f"):format(total.x, total.y, total.z))
end

main()
