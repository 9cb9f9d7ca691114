-- The twin of callbacks.vp.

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

local Collection = class()
local Vector = class(Collection)

function Collection:fold(total, combine)
  self:each(function(item) total = combine(total, item) end)
  return total
end

function Collection:select(accept)
  local chosen = Vector.new()
  self:each(function(item)
    if accept(item) then chosen:add(item) end
  end)
  return chosen
end

function Collection:collect(convert)
  local converted = Vector.new()
  self:each(function(item) converted:add(convert(item)) end)
  return converted
end

function Collection:count(accept)
  return self:fold(0, function(total, item) return accept(item) and total + 1 or total end)
end

function Vector.new()
  return setmetatable({items = {}}, Vector)
end

function Vector:add(item)
  self.items[#self.items + 1] = item
end

function Vector:each(visit)
  for _, item in ipairs(self.items) do visit(item) end
end

local function new_link(item, rest)
  return {item = item, rest = rest}
end

local Chain = class(Collection)

function Chain.new()
  return setmetatable({head = nil}, Chain)
end

function Chain:add(item)
  self.head = new_link(item, self.head)
end

function Chain:each(visit)
  local link = self.head
  while link do
    visit(link.item)
    link = link.rest
  end
end

local Interval = class(Collection)

function Interval.new(start, stop)
  return setmetatable({start = start, stop = stop}, Interval)
end

function Interval:each(visit)
  for number = self.start, self.stop - 1 do visit(number) end
end

local function new_crate(kind, weight, price)
  return {kind = kind, weight = weight, price = price}
end

local function fill_shelf(random)
  local shelf = random:below(2) == 0 and Chain.new() or Vector.new()
  Interval.new(0, 10 + random:below(60)):each(
    function() shelf:add(new_crate(random:below(8), random:below(50), random:below(900))) end)
  return shelf
end

local function audit(shelves, kind, limit)
  local function worth(shelf)
    local prices = shelf:select(function(crate) return crate.kind == kind end)
      :collect(function(crate) return crate.price end)
    return prices:fold(0, function(total, price) return total + price end)
  end
  local heavy = shelves:select(function(shelf)
    return shelf:count(function(crate) return crate.weight > limit end) > 8
  end)
  return heavy:fold(0, function(total, shelf) return total + worth(shelf) end)
end

local function main()
  local scale = tonumber(arg[1]) or 160
  local random = Random.new(11)
  local checksum = 0
  for _ = 1, scale do
    local shelves = Interval.new(0, 40):collect(function() return fill_shelf(random) end)
    for query = 0, 23 do
      checksum = (checksum * 31 + audit(shelves, query % 8, 20 + query)) % 1000000007
    end
  end
  print(("checksum %d"):format(checksum))
end

main()
