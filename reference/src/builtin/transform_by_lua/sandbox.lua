-- Runs before each script. The VM has the base, table, string and math libraries; this narrows them.
local host = ...
local raise, protect, compile = error, xpcall, loadstring
local select, tonumber, tostring, type, unpack = select, tonumber, tostring, type, unpack
local byte, find, format = string.byte, string.find, string.format
local gmatch, gsub, rep = string.gmatch, string.gsub, string.rep
local concat = table.concat

-- What the engine gets. choices.lua adds `on_catch`, which may change an error as it is caught.
local sandbox = {collect = function(body) return {body()} end}

local OUT_OF_MEMORY = "not enough memory"

-- These reach files or bytecode, or run code that the instruction count does not see (LUA-24).
dofile, loadfile, load, newproxy, coroutine, string.dump = nil

function loadstring(source, name)
  if byte(source) == 27 then return nil, "binary chunks are not allowed" end
  local chunk, message = compile(source, name)
  if chunk then return chunk end
  if message == OUT_OF_MEMORY then host.halt_for_memory() end
  return nil, message
end

-- Lua calls a handler for every error but a lack of memory. So an error in a box is an ordinary one, whatever it says.
local function box(problem)
  if type(problem) == "string" then problem = gsub(problem, "^sandbox:%d+: ", "") end
  if sandbox.on_catch then problem = sandbox.on_catch(problem) end
  return {problem}
end

-- A debug build of Lua aborts if the real xpcall has many results to return.
local function pack(...) return {count = select("#", ...), ...} end

local function unless_halted(ok, outcome)
  if ok then return true, unpack(outcome, 1, outcome.count) end
  local problem = outcome
  if problem == OUT_OF_MEMORY then host.halt_for_memory() end
  host.check_halt()
  if type(problem) == "table" then problem = problem[1] end
  return false, problem
end

-- As pcall, but it catches neither a limit nor a cancellation.
local function guarded(...)
  local count, call = select("#", ...), {...}
  if count == 0 then raise("bad argument #1 to 'pcall' (value expected)", 2) end
  return unless_halted(protect(function() return pack(call[1](unpack(call, 2, count))) end, box))
end
pcall = guarded

-- A handler that fails is called for its own error, until Lua's calls nest too deep.
local function handled(handler, ok, ...)
  if ok then return true, ... end
  local problem = ...
  for _ = 1, 200 do
    ok, problem = guarded(handler, problem)
    if ok then return false, problem end
  end
  return false, "error in error handling"
end

-- The real xpcall would run a script's handler inside the hook, where no instruction is counted.
function xpcall(...)
  if select("#", ...) < 2 then raise("bad argument #2 to 'xpcall' (value expected)", 2) end
  local body, handler = ...
  return handled(handler, guarded(body))
end

function print(...)
  local parts = {...}
  for index = 1, select("#", ...) do parts[index] = tostring(parts[index]) end
  host.log(concat(parts, "\t"))
end

-- C has one generator for all threads, so another VM could draw from the middle of a seeded sequence (LUA-34).
local floor, random, MODULUS, state = math.floor, math.random, 2 ^ 31 - 1, nil

function math.randomseed(seed) state = floor(floor(seed) % (MODULUS - 1)) + 1 end

function math.random(...)
  local unseeded = random(...)
  if not state then return unseeded end
  -- One step would leave the first numbers of small seeds close together.
  for _ = 1, 3 do state = state * 48271 % MODULUS end
  local low, high = ...
  if not low then return state / MODULUS end
  if not high then low, high = 1, low end
  return floor(low) + floor(state / MODULUS * (floor(high) - floor(low) + 1))
end

-- Repeating nothing takes time and no memory.
function string.rep(text, count)
  if text == "" and tonumber(count) then return "" end
  return rep(text, count)
end

local function has_nul(value) return type(value) == "string" and find(value, "\0", 1, true) end

-- Lua 5.1 would cut a string at its first NUL for %s. Byte 255, which no UTF-8 text has, stands in for it meanwhile.
local function format_with_nul(template, count, arguments)
  local index, replaced = 0, false
  for conversion in gmatch(template, "%%[-+ #%d.]*(.)") do
    if conversion ~= "%" then index = index + 1 end
    if conversion == "s" and has_nul(arguments[index]) then
      arguments[index], replaced = gsub(arguments[index], "%z", "\255"), true
    end
  end
  local text = format(template, unpack(arguments, 1, count))
  return replaced and gsub(text, "\255", "\0") or text
end

function string.format(template, ...)
  local count, arguments = select("#", ...), {...}
  for index = 1, count do
    if has_nul(arguments[index]) then return format_with_nul(template, count, arguments) end
  end
  return format(template, ...)
end

-- The matcher recurses in C once for each repetition mark, and has no limit of its own.
local function check_marks(pattern)
  if type(pattern) ~= "string" or #pattern <= host.max_marks then return end
  local unescaped = gsub(pattern, "%%.", "")
  local _, marks = gsub(unescaped, "[?*+%-]", "")
  -- The two characters after %b are no escape, so each %b can hide a mark from that count.
  local _, balances = gsub(pattern, "%%b", "")
  if marks + balances > host.max_marks then host.halt_for_marks() end
end

for _, name in ipairs {"find", "match", "gmatch", "gsub"} do
  local real = string[name]
  string[name] = function(text, pattern, ...)
    local _, is_plain = ...
    if not (name == "find" and is_plain) then check_marks(pattern) end
    return real(text, pattern, ...)
  end
end

string.gfind = string.gmatch

return sandbox
