-- The twin of forest.vp.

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

local Branch = class()

function Branch.new(sap, left, right)
  return setmetatable({sap = sap, left = left, right = right}, Branch)
end

function Branch:total()
  if not self.left then return self.sap end
  return self.sap + self.left:total() + self.right:total()
end

function Branch:graft(path, levels, branch)
  if levels > 0 then
    local side = path % 2 == 0 and self.left or self.right
    side:graft(math.floor(path / 2), levels - 1, branch)
  else
    self.left = branch
  end
end

local function grow(depth, sap)
  if depth == 0 then return Branch.new(sap, false, false) end
  return Branch.new(sap, grow(depth - 1, sap + 1), grow(depth - 1, sap + 2))
end

local function main()
  local scale = tonumber(arg[1]) or 80
  local random = Random.new(71)
  local forest = {}
  local checksum = 0
  for _ = 1, scale do
    local tree = grow(12, random:below(100))
    if #forest < 64 then
      table.insert(forest, tree)
    else
      forest[1 + random:below(64)] = tree
    end
    for _ = 1, 30 do
      checksum = (checksum * 31 + grow(7, random:below(100)):total()) % 1000000007
      forest[1 + random:below(#forest)]:graft(random:below(32), 5, grow(6, random:below(100)))
    end
  end
  for _, tree in ipairs(forest) do checksum = (checksum * 31 + tree:total()) % 1000000007 end
  print(("trees %d checksum %d"):format(#forest, checksum))
end

main()
