-- Runs after sandbox.lua, only while the engine looks for unspecified ground. It wraps whatever makes a choice that
-- the specification leaves open. `meet(ground)` notes the choice and gives the way to make it, 0 being the usual one.
-- `refuse(ground)` is for a choice whose other ways are anyone's guess: in place of one, the script is halted.
local host, sandbox = ...
local meet, nudge, refuse = host.meet, host.nudge, host.refuse
local next, rawequal, rawget, select, type, unpack = next, rawequal, rawget, select, type, unpack
local assert, error, pcall, setmetatable, tonumber, tostring = assert, error, pcall, setmetatable, tonumber, tostring
local abs, ceil, floor, frexp, huge = math.abs, math.ceil, math.floor, math.frexp, math.huge
local find, format, gmatch, gsub, match, sub = string.find, string.format, string.gmatch, string.gsub, string.match, string.sub

-- `wrapper` gets the real function before the arguments.
local function wrap(library, names, wrapper)
  for name in gmatch(names, "%S+") do
    local real = library[name]
    library[name] = function(...) return wrapper(real, ...) end
  end
end

local function is_special(value)
  return type(value) == "number" and (value - value ~= 0 or value == 0 and 1 / value == -huge)
end

local function is_exact_half(number, conversion, precision)
  if conversion == "f" then return number * 2 ^ (precision + 1) % 2 == 1 end
  local kept = (conversion == "e" or conversion == "E") and precision + 1 or precision == 0 and 1 or precision
  local digits = gsub(match(format("%.99e", abs(number)), "^[%d.]+"), "%.", "")
  return find(sub(digits, kept + 1), "^50*$")
end

-- Whether the 14 digits of a number's text leave out exactly a half.
local function ends_in_half(value)
  return type(value) == "number" and find(format("%.14e", value), "5e") and is_exact_half(value, "g", 14)
end

local function for_text(value)
  return ends_in_half(value) and nudge(value, value, meet("exact_half")) or value
end

-- Traversal. Way 1 goes backwards, and the others shuffle the keys.
local FIRST, successors = {}, setmetatable({}, {__mode = "k"})

local function choose_order(t)
  local first = next(t)
  local way = first ~= nil and next(t, first) ~= nil and meet("traversal_order") or 0
  if way == 0 then return end
  local keys = {}
  for key in next, t do keys[#keys + 1] = key end
  local after, previous, luck = successors[t] or {}, FIRST, way
  for left = #keys, 1, -1 do
    luck = (luck * 48271 + 11) % 1000003
    local index = way == 1 and left or luck % left + 1
    local key = keys[index]
    keys[index] = keys[left]
    after[previous], previous = key, key
  end
  after[previous] = nil
  successors[t] = after
  return true
end

local function next_in_order(t, key)
  if key == nil and not choose_order(t) or not successors[t] then return next(t, key) end
  if key == nil then key = FIRST end
  repeat key = successors[t][key] until key == nil or rawget(t, key) ~= nil
  if key == nil then return nil end
  return key, rawget(t, key)
end

-- The keys that a table had when a traversal began. `next(t)` is also a test for emptiness, so a large one is left out.
local keys_at_start = setmetatable({}, {__mode = "k"})
local is_library = {[_G] = true, [math] = true, [string] = true, [table] = true}

local function keys_if_few(t)
  local keys, count = {}, 0
  for key in next, t do
    keys[key], count = true, count + 1
    if count > 200 then return nil end
  end
  return keys
end

local function chosen_next(t, key)
  if type(t) ~= "table" then return next(t, key) end
  if is_library[t] then refuse("dialect") end
  if key == nil then keys_at_start[t] = keys_if_few(t) end
  local known, following, value = keys_at_start[t], next_in_order(t, key)
  if following ~= nil then
    if known and not known[following] then refuse("new_key") end
    return following, value
  end
  for present in next, known and t or {} do
    if not known[present] then refuse("new_key") end
  end
  return nil
end
_G.next = chosen_next
wrap(_G, "pairs", function(real, ...) return chosen_next, select(2, real(...)) end)

-- Holes. Way 1 ends the table at its first hole, and way 2 at its last entry.
local whole_at = setmetatable({}, {__mode = "k"})

local function length(t)
  local usual = #t
  if type(t) ~= "table" then return usual end
  -- A long list that grows or shrinks by one is not searched again, or appending would be quadratic.
  if usual > 64 and whole_at[t] and abs(usual - whole_at[t]) <= 1 then
    whole_at[t] = usual
    return usual
  end
  local count, last = 0, 0
  for key in next, t do
    if type(key) == "number" and key >= 1 and key % 1 == 0 then count, last = count + 1, key > last and key or last end
  end
  whole_at[t] = count == last and usual or nil
  local way = count == last and 0 or meet("holes")
  if way ~= 1 then return way == 0 and usual or last end
  local first = 0
  while rawget(t, first + 1) ~= nil do first = first + 1 end
  return first
end

local function needs_length(t)
  if type(t) == "table" and length(t) ~= #t then refuse("holes") end
end

-- Positions. Way 1 rounds a fraction down, and way 2 up.
local function position(value)
  if type(value) ~= "number" then return value end
  if not (abs(value) < 2 ^ 31) then refuse("argument") end
  if value % 1 == 0 then return value end
  local way = meet("fractional_position")
  return way == 1 and floor(value) or way == 2 and ceil(value) or value
end

local function positions(...)
  local values, count = {...}, select("#", ...)
  for index = 1, count do values[index] = position(values[index]) end
  return unpack(values, 1, count)
end

local function list_position(value)
  if type(value) == "number" and value < 1 then refuse("position_below_one") end
  return position(value)
end

wrap(string, "byte sub", function(real, text, ...) return real(text, positions(...)) end)
wrap(string, "rep", function(real, text, count, separator)
  if separator ~= nil then refuse("dialect") end
  return real(text, position(count))
end)
wrap(_G, "select", function(real, index, ...) return real(position(index), ...) end)
wrap(string, "char", function(real, ...) return real(positions(...)) end)
wrap(_G, "unpack", function(real, t, first, last)
  if last == nil then needs_length(t) end
  return real(t, positions(first, last))
end)
wrap(table, "concat", function(real, t, separator, first, last)
  if last == nil then needs_length(t) end
  for _, entry in next, type(t) == "table" and t or {} do
    if is_special(entry) then refuse("special_text") end
    if ends_in_half(entry) then refuse("exact_half") end
  end
  return real(t, separator, positions(first, last))
end)
wrap(table, "insert", function(real, t, ...)
  needs_length(t)
  if select("#", ...) ~= 2 then return real(t, ...) end
  return real(t, list_position((...)), (select(2, ...)))
end)
wrap(table, "remove", function(real, t, at)
  needs_length(t)
  return real(t, list_position(at))
end)

-- Patterns. In way 1 a frontier matches nowhere, and a zero byte or a stray % stands for itself. Way 2 is an error.
local function is_read_otherwise()
  local way = meet("pattern")
  if way == 2 then error("malformed pattern") end
  return way == 1
end

local function chosen_pattern(pattern)
  if type(pattern) ~= "string" then return pattern end
  if find(gsub(pattern, "%%[^f]", ""), "%%f") and is_read_otherwise() then return "[^%z\1-\255]" end
  -- Later Luas have more classes, and the manual gives a range that starts or ends at a class no meaning.
  local escapes = gsub(pattern, "%%[%Ab]", "")
  if find(escapes, "%%[^acdflpsuwxzACDLPSUWXZ]") or find(escapes, "%[[^%]]*%%%a%-[^%]]") then refuse("pattern") end
  if find(pattern, "%z") and is_read_otherwise() then return (gsub(pattern, "%z", "%%z")) end
  return pattern
end

wrap(string, "find", function(real, text, pattern, start, is_plain)
  return real(text, is_plain and pattern or chosen_pattern(pattern), position(start), is_plain)
end)
wrap(string, "gmatch match", function(real, text, pattern, start)
  return real(text, chosen_pattern(pattern), position(start))
end)
wrap(string, "gsub", function(real, text, pattern, replacement, count)
  if type(replacement) == "string" and find(gsub(replacement, "%%[%d%%]", ""), "%%") and is_read_otherwise() then
    replacement = gsub(replacement, "%%", "%%%%")
  end
  return real(text, chosen_pattern(pattern), replacement, position(count))
end)

-- Ties. Way 1 reverses each run of them, and way 2 moves the first of a run to its end.
local function is_less(a, b) return a < b end

wrap(table, "sort", function(real, t, order)
  local line, before = host.line(), order or is_less
  needs_length(t)
  local function checked(a, b)
    local is_before = order(a, b)
    if is_before and order(b, a) then refuse("sort_order", line) end
    return is_before
  end
  if type(order) == "function" and type(t) == "table" and #t > 1 then checked(t[1], t[1]) end
  real(t, type(order) == "function" and checked or order)
  local first = 1
  while first < #t do
    local last, differ = first, false
    while last < #t and not before(t[last], t[last + 1]) do
      last, differ = last + 1, differ or not rawequal(t[last], t[last + 1])
    end
    local way = differ and meet("sort_ties", line) or 0
    if way == 1 then
      for step = 0, (last - first) / 2 do t[first + step], t[last - step] = t[last - step], t[first + step] end
    elseif way == 2 then
      for index = first, last - 1 do t[index], t[index + 1] = t[index + 1], t[index] end
    end
    first = last + 1
  end
end)

-- Last digits. numbers.rs has the ways.
local function inexact(result, argument) return nudge(result, argument, meet("last_digits")) end

-- LUA-27: a power is exact if the exponent is whole and a double can hold the result.
local function is_exact_power(base, exponent)
  if base == 0 or base == 1 or exponent == 0 or base - base ~= 0 then return true end
  local odd = abs(frexp(base))
  while odd % 1 ~= 0 do odd = odd * 2 end
  return exponent % 1 == 0 and (odd == 1 or exponent > 0 and odd ^ exponent < 2 ^ 53)
end

local function power(base, exponent)
  local result = base ^ exponent
  if not (tonumber(base) and tonumber(exponent)) then return result end
  if is_exact_power(tonumber(base), tonumber(exponent)) then return result end
  return inexact(result, base)
end

wrap(math, "pow", function(_, base, exponent) return power(base, exponent) end)
wrap(math, "acos asin atan atan2 cos cosh deg exp log10 rad sin sinh tan tanh", function(real, ...)
  local result = real(...)
  if result == 0 or result == 1 and ... == 0 then return result end
  return inexact(result, (...))
end)
wrap(math, "log", function(real, number, base)
  if base ~= nil then refuse("dialect") end
  local result = real(number)
  return result == 0 and result or inexact(result, number)
end)

wrap(math, "max min", function(real, ...)
  for _, number in next, {...} do
    if number ~= number then refuse("argument") end
  end
  return real(...)
end)

-- Text.
local function has_open_text(value, conversion)
  local number = tonumber(value)
  if conversion == "s" then return not number and (type(value) ~= "string" or find(value, "%z")) end
  if conversion == "q" then return type(value) ~= "string" or find(value, "[\1-\9\11-\31\127]") end
  if conversion == "c" then return number and not (number >= 1 and number < 256) end
  return number and find(conversion, "[diouxX]") and (abs(number) > 2 ^ 53 or number < 0 and find(conversion, "[ouxX]"))
end

local function format_argument(value, conversion, precision)
  local number = tonumber(value)
  if find(conversion, "[aAFp]") then
    refuse("dialect")
  elseif is_special(value) and (value ~= 0 or find(conversion, "[eEfgGs]")) then
    refuse("special_text")
  elseif has_open_text(value, conversion) then
    -- Ways 1 and 2 print something else, and way 3 is an error.
    local way = meet("format_argument")
    if way == 3 then error("bad argument to 'format'") end
    if way == 1 then return number and 1 or tostring(value) end
    if way == 2 then return 1234567890 end
  elseif number and find(conversion, "[eEfgG]") and is_exact_half(number, conversion, precision) then
    return nudge(number, number, meet("exact_half"))
  elseif conversion == "s" then
    return for_text(value)
  end
  return value
end

wrap(string, "format", function(real, template, ...)
  local values, index = {...}, 0
  for point, digits, conversion in gmatch(type(template) == "string" and template or "", "%%[-+ #%d]*(%.?)(%d*)(.)") do
    if conversion ~= "%" then index = index + 1 end
    if conversion ~= "%" and index <= select("#", ...) then
      values[index] = format_argument(values[index], conversion, point == "" and 6 or tonumber(digits) or 0)
    end
  end
  return real(template, unpack(values, 1, select("#", ...)))
end)

wrap(_G, "tostring", function(real, ...)
  local value = ...
  local text = type(value) == "number" and real(for_text(value)) or real(...)
  local is_open = is_special(value) or (type(value) == "table" or type(value) == "function") and find(text, "^%l+: 0?x?%x+$")
  return is_open and meet("special_text") ~= 0 and "other " .. text or text
end)

wrap(_G, "tonumber", function(real, ...)
  local number, text, base = real(...), ...
  if type(text) == "string" and find(text, "^%s*[-+]?0[xX]%x*[.pP]") then refuse("dialect") end
  if base and tonumber(base) ~= 10 and find(text, "^%s*[-+]") then refuse("argument") end
  if number and type(text) == "string" and number - number ~= 0 and meet("special_text") ~= 0 then return nil end
  return number
end)

-- Errors. The other way has another position before a script's own words, and other words for the VM's.
function sandbox.on_catch(problem)
  if type(problem) ~= "string" then return problem end
  -- Level 1 is this function, and level 2 the handler that called it.
  local raiser = host.function_at(3)
  if raiser ~= error and raiser ~= assert then
    host.check_limits(problem)
    return meet("error_text") == 0 and problem or "other words"
  end
  if not find(problem, "^script:%d+:") or meet("error_text") == 0 then return problem end
  return "other" .. sub(problem, #"script" + 1)
end

wrap(_G, "xpcall", function(real, ...)
  local body, handler = ...
  if select("#", ...) < 2 then return real(...) end
  if select("#", ...) > 2 then refuse("dialect") end
  return real(body, function(problem)
    local ok, result = pcall(handler, problem)
    if ok then return result end
    if meet("failed_handler") ~= 0 then return "another value" end
    error(result, 0)
  end)
end)

-- Random numbers. numbers.rs has the ways. The real functions only check the arguments.
wrap(math, "randomseed", function(real, seed)
  real(seed)
  host.seed(seed)
end)
wrap(math, "random", function(real, ...)
  local low, high = positions(...)
  if low and not high then low, high = 1, low end
  if tonumber(low) and tonumber(high) and tonumber(low) > tonumber(high) then refuse("argument") end
  real(...)
  return host.draw(meet("random"), low and floor(low), high and floor(high))
end)

-- Names that an engine may have or lack. They leave their library, so that its `__index` sees each use. `swaps` has
-- those whose other way is known: it lacks what we have, or has what we lack. So `table.unpack or unpack` is no alarm.
local swaps = {
  loadstring = false, ["math.mod"] = false, ["string.gfind"] = false, ["table.getn"] = false,
  ["table.unpack"] = _G.unpack,
}

local function make_optional(library, prefix)
  local usual, is_optional = {}, {}
  for name in gmatch(" " .. host.optional_names .. " ", "%f[%S]" .. gsub(prefix, "%.", "%%.") .. "([%w_]+) ") do
    usual[name], is_optional[name], library[name] = library[name], true, nil
  end
  setmetatable(library, {__index = function(_, name)
    if not is_optional[name] then return nil end
    local other = swaps[prefix .. name]
    if other == nil then refuse("dialect") elseif meet("dialect") ~= 0 then return other or nil end
    return usual[name]
  end})
  return is_optional
end

make_optional(math, "math.")
make_optional(string, "string.")
make_optional(table, "table.")
local optional_globals = make_optional(_G, "")

-- What rewrite.rs puts into the script.
local PINE, globals = {}, _G
local Exponent = {__pow = function(base, exponent) return power(base, exponent.value) end}
PINE.POWER = setmetatable({}, {__pow = function(_, value) return setmetatable({value = value}, Exponent) end})
PINE.LENGTH = setmetatable({}, {__pow = function(_, value) return -length(value) end})

function PINE.text(value)
  return is_special(value) and meet("special_text") ~= 0 and "other" or for_text(value)
end

function PINE.step(value)
  if tonumber(value) == 0 or value ~= value then refuse("loop") end
  return value
end

local operations = {
  ["+"] = function(a, b) return a + b end, ["-"] = function(a, b) return a - b end,
  ["*"] = function(a, b) return a * b end, ["/"] = function(a, b) return a / b end,
  ["%"] = function(a, b) return a % b end, ["^"] = power, [".."] = function(a, b) return a .. b end,
  ["=="] = function(a, b) return a == b end, ["~="] = function(a, b) return a ~= b end,
  ["<"] = function(a, b) return a < b end, ["<="] = function(a, b) return a <= b end,
  [">"] = function(a, b) return a > b end, [">="] = function(a, b) return a >= b end,
}
function PINE.left_first(symbol, left, right) return operations[symbol](left, right) end
function PINE.right_first(symbol, right, left) return operations[symbol](left, right) end

function PINE.backwards(count, ...)
  local values, reversed = {...}, {}
  for index = 1, count do reversed[index] = values[count + 1 - index] end
  return unpack(reversed, 1, count)
end

function PINE.append(t, last, may_replace, ...)
  local values = {...}
  for index = 1, select("#", ...) do
    if may_replace or t[last + index] == nil then t[last + index] = values[index] end
  end
  return t
end

-- The script's first statement calls this, as the global _PINE.
local function hand_over()
  globals._PINE = nil
  return PINE
end

return hand_over, optional_globals
