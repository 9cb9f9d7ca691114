-- The twin of scheduler.vp.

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

local Queue = class()

function Queue.new()
  return setmetatable({first = false, last = false}, Queue)
end

function Queue:is_empty()
  return not self.first
end

function Queue:put(item)
  item.link = false
  if not self.first then
    self.first = item
  else
    self.last.link = item
  end
  self.last = item
end

function Queue:take()
  local item = self.first
  self.first = item.link
  return item
end

local function new_parcel()
  return {link = false, zone = 0, weight = 0}
end

local Scheduler = class()

function Scheduler.new()
  return setmetatable({levels = {Queue.new(), Queue.new(), Queue.new()}, switches = 0}, Scheduler)
end

function Scheduler:wake(task)
  if not task.is_ready then
    task.is_ready = true
    self.levels[task.priority]:put(task)
  end
end

function Scheduler:next_task()
  for _, level in ipairs(self.levels) do
    if not level:is_empty() then return level:take() end
  end
  return nil
end

function Scheduler:run()
  local task = self:next_task()
  while task do
    self.switches = self.switches + 1
    task.is_ready = false
    task:handle(task.inbox:take())
    if not task.inbox:is_empty() then self:wake(task) end
    task = self:next_task()
  end
end

local Task = class()

function Task.new(kind, scheduler, priority)
  return setmetatable({
    scheduler = scheduler,
    priority = priority,
    link = false,
    is_ready = false,
    inbox = Queue.new(),
  }, kind)
end

function Task:send(parcel)
  self.inbox:put(parcel)
  self.scheduler:wake(self)
end

local Intake = class(Task)

function Intake.new(scheduler, orders)
  local self = Task.new(Intake, scheduler, 3)
  self.orders = orders
  self.random = Random.new(5)
  self.target = false
  return self
end

function Intake:handle(parcel)
  if self.orders > 0 then
    self.orders = self.orders - 1
    parcel.zone = 1 + self.random:below(4)
    parcel.weight = 1 + self.random:below(40)
    self.target:send(parcel)
  end
end

local Scale, Repacker = class(Task), class(Task)

function Scale.new(scheduler, target)
  local self = Task.new(Scale, scheduler, 2)
  self.target = target
  self.repacker = Repacker.new(scheduler, self)
  return self
end

function Scale:handle(parcel)
  if parcel.weight > 30 then
    self.repacker:send(parcel)
  else
    self.target:send(parcel)
  end
end

function Repacker.new(scheduler, target)
  local self = Task.new(Repacker, scheduler, 3)
  self.target = target
  return self
end

function Repacker:handle(parcel)
  parcel.weight = parcel.weight - 6
  self.target:send(parcel)
end

local Sorter = class(Task)

function Sorter.new(scheduler, vans)
  local self = Task.new(Sorter, scheduler, 2)
  self.vans = vans
  return self
end

function Sorter:handle(parcel)
  self.vans[parcel.zone]:send(parcel)
end

local Van = class(Task)

function Van.new(scheduler, intake)
  local self = Task.new(Van, scheduler, 1)
  self.intake = intake
  self.cargo = Queue.new()
  self.load = 0
  self.trips = 0
  return self
end

function Van:handle(parcel)
  self.cargo:put(parcel)
  self.load = self.load + parcel.weight
  if self.load > 100 then
    self.load = 0
    self.trips = self.trips + 1
    while not self.cargo:is_empty() do self.intake:send(self.cargo:take()) end
  end
end

local function main()
  local scale = tonumber(arg[1]) or 160
  local scheduler = Scheduler.new()
  local intake = Intake.new(scheduler, 2500 * scale)
  local vans = {}
  for zone = 1, 4 do vans[zone] = Van.new(scheduler, intake) end
  intake.target = Scale.new(scheduler, Sorter.new(scheduler, vans))
  for _ = 1, 500 do intake:send(new_parcel()) end
  scheduler:run()
  print(("switches %d"):format(scheduler.switches))
  for _, van in ipairs(vans) do print(("trips %d load %d"):format(van.trips, van.load)) end
end

main()
