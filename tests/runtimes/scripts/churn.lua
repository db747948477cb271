-- Keeps Lua's calls and stacks changing for so many rounds, and prints a sum of all that it did.
local function deep(n) if n == 0 then return 0 end return 1 + deep(n - 1) end
local function leap(n, ...) if n == 0 then return select("#", ...) end return leap(n - 1, n, ...) end
local function fail(n) if n == 0 then error({}) end fail(n - 1) end

local sum = 0
for round = 1, tonumber(arg[1]) do
  local walker = coroutine.wrap(function()
    for i = 1, 20 do coroutine.yield(deep(i * 40) + leap(i)) end
  end)
  for _ = 1, 20 do sum = sum + walker() end
  local guard <close> = setmetatable({}, {__close = function() sum = sum + 1 end, __gc = function() deep(5) end})
  pcall(fail, round % 50)
  load("return function( syntax error")
  sum = sum + load(string.dump(load("return function() return " .. round % 100 .. " end")))()()
  local words = {}
  for i = 1, 50 do words[i] = tostring(i * 7919 % 101) end
  table.sort(words, function(a, b) return a < b end)
  sum = sum + #table.concat(words):gsub("%d", function(digit) return digit .. digit end)
  if round % 20 == 0 then collectgarbage() end
end
print(sum)
