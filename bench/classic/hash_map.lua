-- The twin of hash_map.vp.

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

local Cell = class()

function Cell.new(x, y)
  return setmetatable({x = x, y = y}, Cell)
end

function Cell:hash()
  return (self.x * 7919 + self.y * 104729) % 1000003
end

function Cell:equals(other)
  return self.x == other.x and self.y == other.y
end

local Entry = class()

function Entry.new(code, key, value, rest)
  return setmetatable({code = code, key = key, value = value, rest = rest}, Entry)
end

function Entry:matches(code, key)
  return self.code == code and self.key:equals(key)
end

local function empty_buckets(count)
  local buckets = {}
  for index = 1, count do buckets[index] = false end
  return buckets
end

local HashMap = class()

function HashMap.new()
  return setmetatable({buckets = empty_buckets(8), capacity = 8, size = 0}, HashMap)
end

function HashMap:find(code, key)
  local entry = self.buckets[code % self.capacity + 1]
  while entry and not entry:matches(code, key) do entry = entry.rest end
  return entry
end

function HashMap:get(key, default)
  local entry = self:find(key:hash(), key)
  return entry and entry.value or default
end

function HashMap:put(key, value)
  local code = key:hash()
  local entry = self:find(code, key)
  if entry then
    entry.value = value
    return
  end
  local index = code % self.capacity + 1
  self.buckets[index] = Entry.new(code, key, value, self.buckets[index])
  self.size = self.size + 1
  if self.size > self.capacity then self:grow() end
end

function HashMap:remove(key)
  local code = key:hash()
  local index = code % self.capacity + 1
  local previous, entry = false, self.buckets[index]
  while entry and not entry:matches(code, key) do previous, entry = entry, entry.rest end
  if not entry then return end
  if not previous then
    self.buckets[index] = entry.rest
  else
    previous.rest = entry.rest
  end
  self.size = self.size - 1
end

function HashMap:grow()
  local old = self.buckets
  self.capacity = 2 * self.capacity
  self.buckets = empty_buckets(self.capacity)
  for _, entry in ipairs(old) do
    while entry do
      local rest = entry.rest
      local index = entry.code % self.capacity + 1
      entry.rest = self.buckets[index]
      self.buckets[index] = entry
      entry = rest
    end
  end
end

local function main()
  local scale = tonumber(arg[1]) or 140
  local random = Random.new(59)
  local cells, checksum = 0, 0
  for _ = 1, scale do
    local visits = HashMap.new()
    local cell = Cell.new(5000, 5000)
    for _ = 1, 6000 do
      cell = Cell.new(cell.x + random:below(3) - 1, cell.y + random:below(3) - 1)
      local count = visits:get(cell, 0) + 1
      if count == 4 then
        visits:remove(cell)
      else
        visits:put(cell, count)
      end
      checksum = (checksum * 31 + count) % 1000000007
    end
    cells = cells + visits.size
  end
  print(("cells %d checksum %d"):format(cells, checksum))
end

main()
