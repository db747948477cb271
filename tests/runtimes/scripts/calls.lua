-- Errors, tail calls, coroutines, callbacks from C and functions that are collected. Each ends in `spin`.
-- The argument is the CPU seconds for each.
local seconds = tonumber(arg[1])

local function spin()
  local deadline = os.clock() + seconds
  repeat
    for _ = 1, 10000 do end
  until os.clock() >= deadline
end

local Shapes = {}
function Shapes.area() spin() end

local function thrower() Shapes.area() error("on purpose") end
local function middle() thrower() end
local function after_error() spin() end

local function landed() spin() end
local function leaper() return landed() end
local function before_leap() leaper() end

local function replace() spin() end
local function through_c() string.gsub("a", "a", replace) end

local function innermost() coroutine.yield() spin() end
local function protected() pcall(innermost) end
local function outer_body()
  local inner = coroutine.create(protected)
  coroutine.resume(inner)
  coroutine.resume(inner)
end

function waiter() io.popen("sleep " .. seconds):read("a") end

for _ = 1, 3 do pcall(middle) end
after_error()
before_leap()
through_c()
coroutine.wrap(outer_body)()
waiter()
for i = 1, 3 do
  load(("local spin = ... local function loaded%d() spin() end loaded%d()"):format(i, i), "=made")(spin)
  collectgarbage()
end
