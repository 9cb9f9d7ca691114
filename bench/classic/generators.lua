-- The twin of generators.vp.
-- A Lua coroutine has a whole stack, so one per loop serves every level of the recursion.

local wrap, yield = coroutine.wrap, coroutine.yield

local function class(base)
  local methods = setmetatable({}, base)
  methods.__index = methods
  return methods
end

local Tree = class()

function Tree.new(low, high)
  local value = math.floor((low + high) / 2)
  local left = low < value and Tree.new(low, value)
  local right = value + 1 < high and Tree.new(value + 1, high)
  return setmetatable({value = value, left = left, right = right}, Tree)
end

function Tree:walk()
  if self.left then self.left:walk() end
  yield(self.value)
  if self.right then self.right:walk() end
end

local function tower_moves(discs, source, target, spare)
  if discs > 0 then
    tower_moves(discs - 1, source, spare, target)
    yield(source * 3 + target)
    tower_moves(discs - 1, spare, target, source)
  end
end

local function arrangements(items, start)
  if start == #items then
    yield(items)
    return
  end
  for index = start, #items do
    items[start], items[index] = items[index], items[start]
    arrangements(items, start + 1)
    items[start], items[index] = items[index], items[start]
  end
end

local function main()
  local scale = tonumber(arg[1]) or 260
  local tree = Tree.new(0, 6000)
  local checksum = 0
  for turn = 0, scale - 1 do
    for value in wrap(function() tree:walk() end) do
      checksum = (checksum * 31 + value) % 1000000007
    end
    for move in wrap(function() tower_moves(12, 0, 1 + turn % 2, 2 - turn % 2) end) do
      checksum = (checksum * 31 + move) % 1000000007
    end
    for items in wrap(function() arrangements({1, 2, 3, 4, 5, 6, turn}, 1) end) do
      checksum = (checksum * 31 + items[1] * items[7]) % 1000000007
    end
  end
  print(("checksum %d"):format(checksum))
end

main()
