-- The twin of flag_arrays.vp.

local function filled(count, value)
  local flags = {}
  for index = 1, count do flags[index] = value end
  return flags
end

local function twin_primes(limit)
  local is_prime = filled(limit, true)
  local twins = 0
  for number = 2, limit do
    if is_prime[number] then
      if number > 4 and is_prime[number - 2] then twins = twins + 1 end
      for multiple = number * 2, limit, number do is_prime[multiple] = false end
    end
  end
  return twins
end

local function count_set(flags)
  local count = 0
  for _, flag in ipairs(flags) do
    if flag then count = count + 1 end
  end
  return count
end

local function open_lockers(count)
  local is_open = filled(count, false)
  for stride = 1, count do
    for locker = stride, count, stride do is_open[locker] = not is_open[locker] end
  end
  return count_set(is_open)
end

local function live_cells(width, generations)
  local cells = filled(width, false)
  local spare = filled(width, false)
  cells[math.floor(width / 2) + 1] = true
  for _ = 1, generations do
    for index = 2, width - 1 do spare[index] = cells[index - 1] ~= (cells[index] or cells[index + 1]) end
    cells, spare = spare, cells
  end
  return count_set(cells)
end

local function main()
  local scale = tonumber(arg[1]) or 200
  local twins, lockers, cells = 0, 0, 0
  for turn = 0, scale - 1 do
    twins = twins + twin_primes(50000 + turn % 100 * 10)
    lockers = lockers + open_lockers(8000 + turn % 100 * 10)
    cells = cells + live_cells(200 + turn % 50, 300)
  end
  print(("twins %d lockers %d cells %d"):format(twins, lockers, cells))
end

main()
