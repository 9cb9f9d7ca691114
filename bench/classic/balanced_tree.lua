-- The twin of balanced_tree.vp.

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

local function size_of(node)
  return node and node.size or 0
end

local Node = class()

function Node.new(key)
  return setmetatable({key = key, size = 1, left = false, right = false}, Node)
end

function Node:resize()
  self.size = size_of(self.left) + size_of(self.right) + 1
  return self
end

function Node:rotate_left()
  local top = self.right
  self.right = top.left
  top.left = self:resize()
  return top:resize()
end

function Node:rotate_right()
  local top = self.left
  self.left = top.right
  top.right = self:resize()
  return top:resize()
end

function Node:balance()
  local left, right = size_of(self.left) + 1, size_of(self.right) + 1
  if right > 3 * left then
    if size_of(self.right.left) + 1 >= 2 * (size_of(self.right.right) + 1) then
      self.right = self.right:rotate_right()
    end
    return self:rotate_left()
  end
  if left > 3 * right then
    if size_of(self.left.right) + 1 >= 2 * (size_of(self.left.left) + 1) then
      self.left = self.left:rotate_left()
    end
    return self:rotate_right()
  end
  return self:resize()
end

local RankedSet = class()

function RankedSet.new()
  return setmetatable({root = false}, RankedSet)
end

function RankedSet:add(key)
  self.root = self:add_under(self.root, key)
end

function RankedSet:add_under(node, key)
  if not node then return Node.new(key) end
  if key < node.key then
    node.left = self:add_under(node.left, key)
  elseif key > node.key then
    node.right = self:add_under(node.right, key)
  end
  return node:balance()
end

function RankedSet:remove(key)
  self.root = self:remove_under(self.root, key)
end

function RankedSet:remove_under(node, key)
  if not node then return false end
  if key < node.key then
    node.left = self:remove_under(node.left, key)
  elseif key > node.key then
    node.right = self:remove_under(node.right, key)
  elseif not node.right then
    return node.left
  else
    node.key = self:key_at(node.right, 0)
    node.right = self:remove_under(node.right, node.key)
  end
  return node:balance()
end

function RankedSet:key_at(node, rank)
  while rank ~= size_of(node.left) do
    if rank < size_of(node.left) then
      node = node.left
    else
      rank = rank - size_of(node.left) - 1
      node = node.right
    end
  end
  return node.key
end

function RankedSet:rank_of(key)
  local node, rank = self.root, 0
  while node do
    if key <= node.key then
      node = node.left
    else
      rank = rank + size_of(node.left) + 1
      node = node.right
    end
  end
  return rank
end

local function main()
  local scale = tonumber(arg[1]) or 140
  local random = Random.new(47)
  local board = RankedSet.new()
  local checksum = 0
  for step = 0, 800 * scale - 1 do
    board:add(step * 5 + random:below(20000))
    if size_of(board.root) > 5000 then board:remove(board:key_at(board.root, random:below(5000))) end
    checksum = (checksum * 31 + board:rank_of(step * 5)) % 1000000007
  end
  print(("size %d checksum %d"):format(size_of(board.root), checksum))
end

main()
