-- Spends about 60 percent of its time in a coroutine, 30 in a long C call and 10 in a blocking one, and prints the
-- shares that it measured.
local clock = require "clock"
local now = clock.now

local function sixty(turns)
  while true do
    local sum = 0
    for i = 1, turns do sum = (sum * 31 + i) % 1000003 end
    coroutine.yield(sum)
  end
end

local text = string.rep("a", 2000)

local function thirty()
  string.find(text, ".-b")
end

local function ten()
  clock.sleep(0.005)
end

local resume_sixty = coroutine.wrap(sixty)
local parts = {{"sixty", resume_sixty, 0.6}, {"thirty", thirty, 0.3}, {"ten", ten, 0.1}}
local spent = {0, 0, 0}
for tenth = 1, tonumber(arg[1]) * 10 do
  for i, part in ipairs(parts) do
    while spent[i] < part[3] * tenth / 10 do
      local began = now()
      part[2](200000)
      spent[i] = spent[i] + now() - began
    end
  end
end
for i, part in ipairs(parts) do print(part[1], 100 * spent[i] / (spent[1] + spent[2] + spent[3])) end
