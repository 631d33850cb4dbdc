-- Runs before each script. The VM has the base, table, string and math libraries; this narrows them.
local must_halt, log, rehearsal = ...
local raise, protect, compile, tostring, select = error, pcall, loadstring, tostring, select
local byte, find, gsub, rep, sub = string.byte, string.find, string.gsub, string.rep, string.sub
local concat, tonumber = table.concat, tonumber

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

local rehearse

-- A search that could take long is first rehearsed where its steps are counted.
local function check_search(name, text, pattern, from, plain)
  local _, marks = gsub(pattern, "[?*+%-]", "")
  local _, scans = gsub(pattern, "%%[b%d]", "")
  -- The matcher recurses in C once for each repetition mark, with no limit of its own.
  if plain and #text * #pattern > 1e10 or not plain and marks > 200 then raise("pattern too complex", 3) end
  if plain or #pattern * (#text + 1) ^ (1 + marks + scans) < 1e7 then return end
  rehearse = rehearse or compile(rehearsal, "=sandbox")(find, sub)
  -- The real matcher casts the start to an integer, so a wild one can land anywhere.
  if not (from > -2e9 and from < 2e9) then raise("the start of the search is out of range", 3) end
  from = from - from % (from < 0 and -1 or 1)
  from = from < 0 and #text + from + 1 or from
  rehearse(name, text, pattern, from < 1 and 1 or from)
end

for _, name in ipairs {"find", "match", "gmatch", "gsub"} do
  local real = string[name]
  string[name] = function(text, pattern, ...)
    local from, plain = ...
    from = (name == "find" or name == "match") and tonumber(from) or 1
    check_search(name, text .. "", pattern .. "", from, name == "find" and plain)
    return real(text, pattern, ...)
  end
end
