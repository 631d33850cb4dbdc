-- Lua's pattern matcher backtracks in C, where no instruction is counted. This takes the same steps in Lua, and gives
-- nothing back: once it has ended within the limits, the real matcher is known to end too.
local find, sub = ...

-- The text of the single-character class at `at`. Nil if it is malformed.
local function class_at(pattern, at)
  local first, last = sub(pattern, at, at), at
  if first == "%" then
    last = at + 1
  elseif first == "[" then
    last = sub(pattern, at + 1, at + 1) == "^" and at + 2 or at + 1
    repeat
      last = last + (sub(pattern, last, last) == "%" and 2 or 1)
    until last > #pattern or sub(pattern, last, last) == "]"
  end
  return last <= #pattern and sub(pattern, at, last) or nil
end

-- Where a match that starts at `from` ends, or nil. A malformed pattern counts as a match, as the real matcher stops there.
local function match(text, from, pattern, at, captures)
  if at > #pattern then return from end
  local first, two = sub(pattern, at, at), sub(pattern, at, at + 1)
  local function go(to, skip) return to and match(text, to, pattern, at + skip, captures) end
  local function after(item, position)
    local _, last = find(text, "^" .. item, position)
    return last and last + 1
  end

  if first == "(" then
    local count = #captures + 1
    captures[count] = {from}
    local last = go(from, 1)
    captures[count] = nil
    return last
  elseif first == ")" then
    local open = #captures
    while open > 0 and captures[open][2] do open = open - 1 end
    if open == 0 then return from end
    captures[open][2] = from
    local last = go(from, 1)
    captures[open][2] = nil
    return last
  elseif two == "$" then
    return from > #text and from or nil
  elseif two == "%b" then
    return go(after(sub(pattern, at, at + 3), from), 4)
  elseif two == "%f" then
    local frontier = two .. (class_at(pattern, at + 2) or "")
    return go(after(frontier, from), #frontier)
  elseif find(two, "^%%%d") then
    local capture = captures[sub(two, 2) + 0]
    if not (capture and capture[2]) then return from end
    local captured = sub(text, capture[1], capture[2] - 1)
    return go(sub(text, from, from + #captured - 1) == captured and from + #captured or nil, 2)
  end

  local class = class_at(pattern, at)
  if not class then return from end
  local mark, skip = sub(pattern, at + #class, at + #class), #class + 1
  class = class == "$" and "%$" or class
  if mark == "?" then
    return go(after(class, from), skip) or go(from, skip)
  elseif mark == "*" or mark == "+" then
    for to = after(class .. "*", from), mark == "+" and from + 1 or from, -1 do
      local last = go(to, skip)
      if last then return last end
    end
  elseif mark == "-" then
    while from do
      local last = go(from, skip)
      if last then return last end
      from = after(class, from)
    end
  else
    return go(after(class, from), skip - 1)
  end
end

return function(name, text, pattern, from)
  pattern = sub(pattern, 1, (find(pattern, "\0", 1, true) or 0) - 1)
  local anchored = name ~= "gmatch" and sub(pattern, 1, 1) == "^"
  while from <= #text + 1 do
    local last = match(text, from, pattern, anchored and 2 or 1, {})
    if anchored or last and (name == "find" or name == "match") then return end
    from = last and last > from and last or from + 1
  end
end
