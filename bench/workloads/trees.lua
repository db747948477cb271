-- Calls, tables, strings and coroutines. It prints the seconds that they took.
local now = require("clock").now

local function grow(depth) return depth == 0 and {} or {grow(depth - 1), grow(depth - 1)} end
local function size(tree) return tree[1] and 1 + size(tree[1]) + size(tree[2]) or 1 end
local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end

local function words(count)
  return coroutine.wrap(function()
    for i = 1, count do coroutine.yield(("word%d"):format(i * 7919 % 1009)) end
  end)
end

local began = now()
for _ = 1, 50 do
  size(grow(13))
  fibonacci(24)
  local list = {}
  for word in words(4000) do list[#list + 1] = word:upper() end
  table.sort(list)
end
print(now() - began)
