-- The twin of constraints.vp.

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

local Variable, Change = class(), class()

function Variable.new(solver, low, high)
  return setmetatable({solver = solver, low = low, high = high, constraints = {}}, Variable)
end

function Variable:narrow(low, high)
  if low <= self.low and high >= self.high then return true end
  table.insert(self.solver.trail, Change.new(self))
  self.low = math.max(self.low, low)
  self.high = math.min(self.high, high)
  for _, constraint in ipairs(self.constraints) do self.solver:schedule(constraint) end
  return self.low <= self.high
end

function Change.new(variable)
  return setmetatable({variable = variable, low = variable.low, high = variable.high}, Change)
end

function Change:undo()
  self.variable.low = self.low
  self.variable.high = self.high
end

local Constraint = class()

function Constraint.new(kind, first, second, gap)
  local self = setmetatable({first = first, second = second, gap = gap, is_pending = false}, kind)
  table.insert(first.constraints, self)
  table.insert(second.constraints, self)
  return self
end

function Constraint:order(early, late)
  return late:narrow(early.low + self.gap, late.high) and early:narrow(early.low, late.high - self.gap)
end

local Before = class(Constraint)

function Before:enforce()
  return self:order(self.first, self.second)
end

local Near = class(Constraint)

function Near:enforce()
  return self:pull(self.first, self.second) and self:pull(self.second, self.first)
end

function Near:pull(anchor, other)
  return other:narrow(anchor.low - self.gap, anchor.high + self.gap)
end

local Apart = class(Constraint)

function Apart:enforce()
  if self.first.low + self.gap > self.second.high then return self:order(self.second, self.first) end
  if self.second.low + self.gap > self.first.high then return self:order(self.first, self.second) end
  return true
end

local Solver = class()

function Solver.new()
  return setmetatable({pending = {}, trail = {}, steps = 0}, Solver)
end

function Solver:schedule(constraint)
  if not constraint.is_pending then
    constraint.is_pending = true
    table.insert(self.pending, constraint)
  end
end

function Solver:propagate()
  local consistent = true
  while #self.pending > 0 do
    local constraint = table.remove(self.pending)
    constraint.is_pending = false
    self.steps = self.steps + 1
    consistent = consistent and constraint:enforce()
  end
  return consistent
end

function Solver:choose(variable, value)
  local mark = #self.trail
  variable:narrow(value, value)
  if self:propagate() then return true end
  while #self.trail > mark do table.remove(self.trail):undo() end
  return false
end

local function build_project(solver, random)
  local jobs = {}
  for index = 1, 80 do jobs[index] = Variable.new(solver, 0, 600) end
  for index = 9, 80 do
    local job = jobs[index]
    solver:schedule(Before:new(jobs[index - 4 - random:below(5)], job, 5 + random:below(20)))
    solver:schedule(Apart:new(jobs[index - 1 - random:below(3)], job, 2 + random:below(10)))
    if index % 2 == 1 then solver:schedule(Near:new(jobs[index - 1], job, 60 + random:below(40))) end
  end
  return jobs
end

local function main()
  local scale = tonumber(arg[1]) or 140
  local random = Random.new(23)
  local steps, rejected, checksum = 0, 0, 0
  for _ = 1, 5 * scale do
    local solver = Solver.new()
    local jobs = build_project(solver, random)
    if solver:propagate() then
      for _ = 1, 160 do
        local job = jobs[1 + random:below(80)]
        if not solver:choose(job, job.low + random:below(job.high - job.low + 1)) then rejected = rejected + 1 end
      end
      for _, job in ipairs(jobs) do checksum = (checksum * 31 + job.low) % 1000000007 end
      steps = steps + solver.steps
    end
  end
  print(("steps %d rejected %d checksum %d"):format(steps, rejected, checksum))
end

main()
