-- A number is shown to three places, so that neither its last digits nor a VM's way of printing it matters.
local function show(value)
  if type(value) == 'string' then return "'" .. value .. "'" end
  if type(value) == 'table' or type(value) == 'function' then return 'a ' .. type(value) end
  if type(value) ~= 'number' then return tostring(value) end
  local thousandths = math.floor(value * 1000 + 0.5)
  if thousandths == 0 then return '0' end
  if thousandths % 1000 == 0 then return tostring(math.floor(thousandths / 1000)) end
  return thousandths .. 'e-3'
end

-- A call may use the list `t` and the function `g`.
local function g() return 7 end

-- Each part makes the row's call if it has it, and else gives back what it was given.
local parts = {
  -- PARTS
}

local function make(t)
  local a, b, c
  for index = 1, #parts do a, b, c = parts[index](t, a, b, c) end
  return a, b, c
end

function f()
  local t = {3, 1, 2}
  local ok, a, b, c = pcall(make, t)
  if not ok then return 'an error' end
  local text = show(a)
  if b ~= nil or c ~= nil then text = text .. ', ' .. show(b) end
  if c ~= nil then text = text .. ', ' .. show(c) end
  if t[1] ~= 3 or t[2] ~= 1 or t[3] ~= 2 or t[4] ~= nil then
    text = text .. '; t holds ' .. show(t[1]) .. ', ' .. show(t[2]) .. ', ' .. show(t[3]) .. ', ' .. show(t[4])
  end
  return 'gives ' .. text
end
