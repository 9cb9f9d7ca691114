-- The twin of markup_parser.vp.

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

local WORDS = {"shelf", "book", "title", "note", "author", "page", "chapter", "index"}
local ENTITIES = {lt = "<", gt = ">", amp = "&"}

local Text = class()

function Text.new(content)
  return setmetatable({content = content}, Text)
end

function Text:weigh()
  return #self.content
end

local Element = class()

function Element.new(name)
  return setmetatable({name = name, attributes = {}, children = {}}, Element)
end

function Element:weigh()
  local total = #self.name + (self.attributes.page or 0)
  for _, child in ipairs(self.children) do total = total + child:weigh() end
  return total
end

local Parser = class()

function Parser.new(text)
  local self = setmetatable({text = text, position = 0, current = ""}, Parser)
  self:advance()
  return self
end

function Parser:advance()
  self.position = self.position + 1
  self.current = self.text:sub(self.position, self.position)
end

function Parser:accept(character)
  if self.current ~= character then return false end
  self:advance()
  return true
end

function Parser:expect(character)
  if not self:accept(character) then error(("expected %s at %d"):format(character, self.position)) end
end

function Parser:skip_spaces()
  while self.current == " " or self.current == "\n" do self:advance() end
end

function Parser:read_name()
  local start = self.position
  while "a" <= self.current and self.current <= "z" do self:advance() end
  return self.text:sub(start, self.position - 1)
end

function Parser:read_number()
  local number = 0
  while "0" <= self.current and self.current <= "9" do
    number = number * 10 + self.current:byte() - 48
    self:advance()
  end
  return number
end

function Parser:read_text()
  local content = ""
  local start = self.position
  while self.current ~= "<" and self.current ~= "" do
    if self.current == "&" then
      content = content .. self.text:sub(start, self.position - 1)
      self:advance()
      content = content .. ENTITIES[self:read_name()]
      start = self.position + 1
    end
    self:advance()
  end
  return Text.new(content .. self.text:sub(start, self.position - 1))
end

function Parser:read_element()
  local element = Element.new(self:read_name())
  self:skip_spaces()
  while not self:accept(">") do
    local key = self:read_name()
    self:expect("=")
    element.attributes[key] = self:read_number()
    self:skip_spaces()
  end
  while true do
    if not self:accept("<") then
      table.insert(element.children, self:read_text())
    elseif self:accept("/") then
      break
    else
      table.insert(element.children, self:read_element())
    end
  end
  if self:read_name() ~= element.name then error("unclosed " .. element.name) end
  self:expect(">")
  return element
end

local function write_element(parts, random, depth)
  local name = WORDS[1 + random:below(8)]
  table.insert(parts, "<" .. name)
  for _ = 1, random:below(3) do
    table.insert(parts, (" %s=%d"):format(WORDS[1 + random:below(8)], random:below(5000)))
  end
  table.insert(parts, ">")
  for _ = 1, 3 + random:below(4) do
    if depth > 0 and random:below(4) > 0 then
      write_element(parts, random, depth - 1)
    else
      table.insert(parts, WORDS[1 + random:below(8)] .. (random:below(5) == 0 and " &amp; " or " "))
    end
  end
  table.insert(parts, "</" .. name .. ">\n")
end

local function main()
  local scale = tonumber(arg[1]) or 100
  local random = Random.new(31)
  local characters, checksum = 0, 0
  for _ = 1, scale do
    local parts = {}
    write_element(parts, random, 4)
    local document = table.concat(parts)
    for _ = 1, 6 do
      local parser = Parser.new(document)
      parser:expect("<")
      checksum = (checksum * 31 + parser:read_element():weigh()) % 1000000007
      characters = characters + parser.position - 1
    end
  end
  print(("characters %d checksum %d"):format(characters, checksum))
end

main()
