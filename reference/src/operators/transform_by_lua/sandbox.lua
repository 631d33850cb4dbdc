-- Runs before each script. The VM has the base, table, string and math libraries; this narrows them.
local must_halt, log = ...
local raise, protect, compile, tostring, select, type = error, pcall, loadstring, tostring, select, type
local byte, concat, gsub, rep = string.byte, table.concat, string.gsub, string.rep

-- These reach files or bytecode, or run code that the instruction count does not see.
dofile, loadfile, load, newproxy, coroutine, string.dump, string.gfind = nil

function loadstring(source, name)
  if byte(source) == 27 then return nil, "binary chunks are not allowed" end
  return compile(source, name)
end

local function unless_halted(ok, ...)
  if not ok and must_halt((...) == "not enough memory") then raise((...), 0) end
  return ok, ...
end

local function guarded(...) return unless_halted(protect(...)) end
pcall = guarded

-- The real xpcall would run its handler inside the hook, where nothing can stop it.
local function handled(handler, ok, ...)
  if ok then return ok, ... end
  return false, (select(2, guarded(handler, (...))))
end

function xpcall(body, handler) return handled(handler, guarded(body)) end

function print(...)
  local parts = {...}
  for index = 1, select("#", ...) do parts[index] = tostring(parts[index]) end
  log(concat(parts, "\t"))
end

-- Repeating nothing takes time and no memory.
function string.rep(text, count) return rep(text, text == "" and 0 or count) end

-- The matcher recurses in C once for each repetition mark, with no limit of its own.
for _, name in ipairs {"find", "match", "gmatch", "gsub"} do
  local real = string[name]
  string[name] = function(text, pattern, ...)
    local plain = name == "find" and select(2, ...)
    if not plain and type(pattern) == "string" and #pattern > 200 and select(2, gsub(pattern, "[?*+-]", "")) > 200 then
      raise("pattern too complex", 2)
    end
    return real(text, pattern, ...)
  end
end
