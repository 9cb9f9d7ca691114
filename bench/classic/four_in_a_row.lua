-- The twin of four_in_a_row.vp.

local COLUMNS, ROWS = 7, 6
local STRIDE = ROWS + 2 -- The board has an empty border, so that walking a line needs no bounds test.
local DIRECTIONS = {1, STRIDE - 1, STRIDE, STRIDE + 1}
local CENTRE_FIRST = {4, 3, 5, 2, 6, 1, 7}
local WIN = 10000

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

local function zeros(count)
  local numbers = {}
  for index = 0, count - 1 do numbers[index] = 0 end
  return numbers
end

local Board = class()

function Board.new()
  return setmetatable({cells = zeros(STRIDE * (COLUMNS + 2)), heights = zeros(COLUMNS + 1), player = 1, moves = 0}, Board)
end

function Board:has_room(column)
  return self.heights[column] < ROWS
end

function Board:is_full()
  return self.moves == COLUMNS * ROWS
end

function Board:run_length(cell, step)
  local length = 0
  while self.cells[cell + step * (length + 1)] == self.player do length = length + 1 end
  return length
end

function Board:merit(column)
  local cell = column * STRIDE + self.heights[column] + 1
  local merit = 0
  for _, step in ipairs(DIRECTIONS) do
    local length = self:run_length(cell, step) + self:run_length(cell, -step)
    if length >= 3 then return WIN end
    merit = merit + length * length
  end
  return merit
end

function Board:play(column)
  self.heights[column] = self.heights[column] + 1
  self.cells[column * STRIDE + self.heights[column]] = self.player
  self.player = 3 - self.player
  self.moves = self.moves + 1
end

function Board:take_back(column)
  self.cells[column * STRIDE + self.heights[column]] = 0
  self.heights[column] = self.heights[column] - 1
  self.player = 3 - self.player
  self.moves = self.moves - 1
end

local Search = class()

function Search.new(board)
  return setmetatable({board = board, nodes = 0}, Search)
end

function Search:score_move(column, depth, alpha, beta)
  self.nodes = self.nodes + 1
  local merit = self.board:merit(column)
  if merit == WIN or depth == 0 then return merit end
  self.board:play(column)
  local reply = self:score_position(depth - 1, merit - beta, merit - alpha)
  self.board:take_back(column)
  return merit - reply
end

function Search:score_position(depth, alpha, beta)
  if self.board:is_full() then return 0 end
  for _, column in ipairs(CENTRE_FIRST) do
    if self.board:has_room(column) then
      alpha = math.max(alpha, self:score_move(column, depth, alpha, beta))
      if alpha >= beta then break end
    end
  end
  return alpha
end

function Search:best_move(depth)
  local best, best_score = 0, -2 * WIN
  for _, column in ipairs(CENTRE_FIRST) do
    if self.board:has_room(column) then
      local score = self:score_move(column, depth, best_score, 2 * WIN)
      if score > best_score then best, best_score = column, score end
    end
  end
  return best
end

local function main()
  local scale = tonumber(arg[1]) or 40
  local random = Random.new(97)
  local nodes, checksum = 0, 0
  for _ = 1, scale do
    local board = Board.new()
    for _ = 1, 4 do board:play(1 + random:below(COLUMNS)) end
    local search = Search.new(board)
    while not board:is_full() do
      local column = search:best_move(4)
      checksum = (checksum * 31 + column) % 1000000007
      if board:merit(column) == WIN then break end
      board:play(column)
    end
    nodes = nodes + search.nodes
  end
  print(("nodes %d checksum %d"):format(nodes, checksum))
end

main()
