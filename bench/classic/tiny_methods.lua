-- The twin of tiny_methods.vp.

local function class(base)
  local methods = setmetatable({}, base)
  methods.__index = methods
  return methods
end

local Counter = class()

function Counter.new()
  return setmetatable({count = 0}, Counter)
end

function Counter:value()
  return self.count
end

function Counter:add(amount)
  self.count = self.count + amount
  return self
end

function Counter:tick()
  return self:add(1)
end

local WrappingCounter = class(Counter)

function WrappingCounter.new(period)
  local self = setmetatable(Counter.new(), WrappingCounter)
  self.period = period
  return self
end

function WrappingCounter:tick()
  Counter.tick(self)
  if self:value() >= self.period then self:add(-self.period) end
  return self
end

function WrappingCounter:at_start()
  return self:value() == 0
end

local Latch = class()

function Latch.new()
  return setmetatable({state = false}, Latch)
end

function Latch:is_open()
  return self.state
end

function Latch:flip()
  self.state = not self:is_open()
end

local Turnstile = class()

function Turnstile.new(fare)
  return setmetatable({
    latch = Latch.new(),
    coins = WrappingCounter.new(fare),
    passed = Counter.new(),
    refused = Counter.new(),
  }, Turnstile)
end

function Turnstile:pay()
  if self.coins:tick():at_start() and not self.latch:is_open() then self.latch:flip() end
end

function Turnstile:push()
  if self.latch:is_open() then
    self.latch:flip()
    self.passed:tick()
  else
    self.refused:tick()
  end
end

local function main()
  local scale = tonumber(arg[1]) or 80
  local gates = {}
  for fare = 2, 9 do gates[#gates + 1] = Turnstile.new(fare) end
  local rhythm = WrappingCounter.new(3)
  for _ = 1, 5000 * scale do
    local rush = rhythm:tick():at_start()
    for _, gate in ipairs(gates) do
      gate:pay()
      if rush then gate:push() end
    end
  end
  for _, gate in ipairs(gates) do
    print(("passed %d refused %d"):format(gate.passed:value(), gate.refused:value()))
  end
end

main()
