-- The twin of big_digits.vp.
-- Lua has no big integers, so this file brings its own: arrays of limbs, lowest first, changed in place.

local floor = math.floor
local BASE = 2 ^ 32 -- A limb times a term stays exact in a double.

-- Sets target to target * factor + other * other_factor, which must not be negative.
local function combine(target, factor, other, other_factor)
  local carry, count = 0, math.max(#target, #other)
  for index = 1, count do
    local sum = (target[index] or 0) * factor + (other[index] or 0) * other_factor + carry
    carry = floor(sum / BASE)
    target[index] = sum - carry * BASE
  end
  count = count + 1
  target[count] = carry
  while count > 1 and target[count] == 0 do
    target[count] = nil
    count = count - 1
  end
  return target
end

local function leading(number, index)
  return ((number[index + 1] or 0) * BASE + (number[index] or 0)) * BASE + (number[index - 1] or 0)
end

-- Divides two numbers of about the same size. The leading limbs decide, unless the quotient is nearly whole.
local function quotient(top, bottom)
  local estimate = leading(top, #bottom) / leading(bottom, #bottom)
  local nearest = floor(estimate + 0.5)
  if math.abs(estimate - nearest) > 1e-6 then return floor(estimate) end
  local carry = 0
  for index = 1, math.max(#top, #bottom) do
    carry = floor(((top[index] or 0) - (bottom[index] or 0) * nearest + carry) / BASE)
  end
  return carry < 0 and nearest - 1 or nearest
end

local function class(base)
  local methods = setmetatable({}, base)
  methods.__index = methods
  return methods
end

-- The value lies between two fractions, so a digit is certain once they agree on it.
local DigitStream = class()

function DigitStream.new(root)
  local self = setmetatable({root = root, terms = 0}, DigitStream)
  self.top, self.bottom = {1}, {1}
  self.last_top, self.last_bottom = {1}, {0}
  self:absorb()
  return self
end

function DigitStream:absorb()
  local term = self.terms % 3 == 0 and (self.terms / 3 * 2 + 1) * self.root - 1 or 1
  self.terms = self.terms + 1
  self.top, self.last_top = combine(self.last_top, 1, self.top, term), self.top
  self.bottom, self.last_bottom = combine(self.last_bottom, 1, self.bottom, term), self.bottom
end

function DigitStream:next_digit()
  local digit = quotient(self.top, self.bottom)
  while digit ~= quotient(self.last_top, self.last_bottom) do
    self:absorb()
    digit = quotient(self.top, self.bottom)
  end
  combine(self.top, 10, self.bottom, -10 * digit)
  combine(self.last_top, 10, self.last_bottom, -10 * digit)
  return digit
end

local function main()
  local scale = tonumber(arg[1]) or 160
  local checksum = 0
  for turn = 0, scale - 1 do
    local stream = DigitStream.new(2 + turn % 50)
    for _ = 1, 5000 do checksum = (checksum * 31 + stream:next_digit()) % 1000000007 end
  end
  print(("checksum %d"):format(checksum))
end

main()
