-- The twin of recursion.vp.

local function stairways(steps)
  if steps < 3 then return steps < 2 and 1 or 2 end
  return stairways(steps - 1) + stairways(steps - 2) + stairways(steps - 3)
end

local function partitions(total, largest)
  if total == 0 then return 1 end
  if total < 0 or largest == 0 then return 0 end
  return partitions(total - largest, largest) + partitions(total, largest - 1)
end

local second_loses

local function first_wins(stones)
  if stones <= 0 then return false end
  return second_loses(stones - 1) or second_loses(stones - 3) or second_loses(stones - 4)
end

function second_loses(stones)
  return stones >= 0 and not first_wins(stones)
end

local function survivor(people, stride)
  if people == 1 then return 0 end
  return (survivor(people - 1, stride) + stride) % people
end

local function main()
  local scale = tonumber(arg[1]) or 180
  local ways, splits, wins, seats = 0, 0, 0, 0
  for turn = 0, scale - 1 do
    ways = ways + stairways(17 + turn % 4)
    splits = splits + partitions(22 + turn % 5, 12)
    if first_wins(21 + turn % 7) then wins = wins + 1 end
    for stride = 2, 41 do seats = seats + survivor(700 + turn % 100, stride) end
  end
  print(("stairways %d partitions %d"):format(ways, splits))
  print(("wins %d seats %d"):format(wins, seats))
end

main()
