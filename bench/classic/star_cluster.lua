-- The twin of star_cluster.vp.

local SOFTENING = 0.05

local function class(base)
  local methods = setmetatable({}, base)
  methods.__index = methods
  return methods
end

local Random = class()

function Random.new(seed)
  return setmetatable({seed = seed}, Random)
end

function Random:below(limit)
  self.seed = self.seed * 48271 % 2147483647
  return self.seed % limit
end

local Star = class()

function Star.new(random)
  local self = setmetatable({}, Star)
  self.mass = 0.5 + random:below(100) / 100
  self.x = random:below(2000) / 100 - 10
  self.y = random:below(2000) / 100 - 10
  self.z = random:below(400) / 100 - 2
  self.vx = -0.08 * self.y
  self.vy = 0.08 * self.x
  self.vz = 0
  return self
end

function Star:drift(time)
  self.x = self.x + self.vx * time
  self.y = self.y + self.vy * time
  self.z = self.z + self.vz * time
end

function Star:kick(dx, dy, dz, strength)
  self.vx = self.vx + dx * strength
  self.vy = self.vy + dy * strength
  self.vz = self.vz + dz * strength
end

function Star:attract(other, time)
  local dx, dy, dz = other.x - self.x, other.y - self.y, other.z - self.z
  local square = dx * dx + dy * dy + dz * dz + SOFTENING
  local pull = time / (square * math.sqrt(square))
  self:kick(dx, dy, dz, pull * other.mass)
  other:kick(dx, dy, dz, -pull * self.mass)
end

local Cluster = class()

function Cluster.new(count, random)
  local stars = {}
  for index = 1, count do stars[index] = Star.new(random) end
  return setmetatable({stars = stars}, Cluster)
end

function Cluster:step(time)
  local stars = self.stars
  for _, star in ipairs(stars) do star:drift(time / 2) end
  for first = 1, #stars do
    for second = 1, first - 1 do stars[first]:attract(stars[second], time) end
  end
  for _, star in ipairs(stars) do star:drift(time / 2) end
end

function Cluster:kinetic_energy()
  local energy = 0
  for _, star in ipairs(self.stars) do
    energy = energy + 0.5 * star.mass * (star.vx * star.vx + star.vy * star.vy + star.vz * star.vz)
  end
  return energy
end

local function main()
  local scale = tonumber(arg[1]) or 140
  local cluster = Cluster.new(16, Random.new(83))
  print(("before %.6f"):format(cluster:kinetic_energy()))
  for _ = 1, 150 * scale do cluster:step(0.001) end
  print(("after %.6f"):format(cluster:kinetic_energy()))
end

main()
