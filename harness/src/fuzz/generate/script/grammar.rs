//! What generated scripts are made of. `§` and a letter is a hole for an expression of that sort:
//!
//! | sort | holds |
//! | --- | --- |
//! | `i` | a whole number of a few digits |
//! | `n` | a finite number |
//! | `p` | a number above zero |
//! | `c` | a whole number from 1 to 5 |
//! | `k` | a position, from -6 to 9 |
//! | `r` | how often a loop runs, which can be enough for a JIT to start |
//! | `s` | ASCII text |
//! | `w` | a pattern without captures that matches at least one byte |
//! | `b` | a boolean |
//! | `l` | a new list of whole numbers that is not empty |
//!
//! No number is negative zero, whose text is unspecified. What is inexact is rounded before it is used.

/// The leaves of a sort, and its templates with holes.
pub(super) fn expressions(sort: char) -> (&'static [&'static str], &'static [&'static str]) {
    match sort {
        'i' => (&["clicks", "delta", "clicks", "0", "7", "100", "(-3)", "0x10", "#counts", "counts[1]"], WHOLE),
        'n' => (&["price", "price", "clicks", "delta", "0.5", "(-2.75)", "1e-3", "weights.sale"], NUMBER),
        'p' => (&["price", "(clicks + 1)", "2", "0.25", "10"], &[]),
        'c' => (&["1", "2", "3", "5"], &["(§i % 5 + 1)"]),
        'k' => (&["1", "2", "-1", "-2", "0", "4", "9", "-6"], &["(§i % 16 - 6)"]),
        'r' => (&["3", "1", "0", "10", "150"], &["(§i % 7)"]),
        's' => (&["title", "title", "path", "path", "labels[1]", "'Ab c'", "''", "\"q\\\"\\65\\n\"", "[[x]y]]"], TEXT),
        'w' => (PATTERNS, &[]),
        'b' => (&["active", "true", "false", "(clicks > 500)", "(delta < 0)"], BOOLEAN),
        'l' => (&["{3, 1, 2}", "{clicks}", "{delta, 5, clicks, 5}"], &["{§i, §i}", "{§i, §i, §i, §i, 0}"]),
        _ => unreachable!("no template has a hole of sort {sort}"),
    }
}

const WHOLE: &[&str] = &[
    "(§i + §i)",
    "(§i - §i)",
    "(§i * §c)",
    "(§i % §c)",
    "(§i % -§c)",
    "(§c ^ 2)",
    "(math.floor(§n) % 10000)",
    "(math.ceil(§p) - §i)",
    "math.floor(§i / §c)",
    "math.abs(§i)",
    "math.max(§i, §i, §i)",
    "math.min(§i, §i)",
    "math.fmod(math.abs(§i), §c)",
    "#(§s)",
    "string.len(§s)",
    "(string.byte(§s, §c) or 0)",
    "(string.find(§s, §w) or 0)",
    "(string.find(§s, §w, §k) or 0)",
    "(string.find(§s, '.', 1, true) or 0)",
    "(select(2, string.gsub(§s, §w, '')))",
    "select('#', §i, nil, §s, nil)",
    "(select(-1, §i, §i))",
    "(tonumber('ff', 16) - tonumber('101', 2))",
    "(§b and §i or §i)",
    "(weights[labels[1]] or §i)",
    "(day % 100)",
    "(math.floor(millis / 3600000) % 24)",
];

const NUMBER: &[&str] = &[
    "§i",
    "(§n + §n)",
    "(§n - §n)",
    "(§n * §p)",
    "(§n / §p)",
    "(§n + §n * §p - §n)",
    "(-§p)",
    "(§n % §c)",
    "math.sqrt(§p)",
    "math.abs(§n)",
    "math.max(§n, §n)",
    "math.min(math.max(§n, 0), §p)",
    "math.fmod(§p, §p)",
    "(math.modf(§p))",
    "(select(2, math.modf(§p)))",
    "(math.frexp(§p))",
    "math.ldexp(§n, §c)",
    "(math.floor(§n * 100 + 0.5) / 100)",
    "(math.floor(math.sin(§p) * 1e6 + 0.5) / 1e6)",
    "(math.floor(math.cos(§p) * 1e6 + 0.5) / 1e6)",
    "(math.floor(math.rad(§p) * 1e6 + 0.5) / 1e6)",
    "(§n * math.pi)",
    "tonumber(bid)",
    "(bid * §p)",
    "(§b and §n or §n)",
];

const TEXT: &[&str] = &[
    "(§s .. §s)",
    "(§s .. ':' .. §i)",
    "tostring(§i)",
    "tostring(§b)",
    "type(§n)",
    "string.sub(§s, §k)",
    "string.sub(§s, §k, §k)",
    "(§s):sub(§k, §k)",
    "string.upper(§s)",
    "(§s):lower()",
    "string.rep(§s, §c)",
    "string.reverse(§s)",
    "string.char(97 + §i % 26, 64 + §c)",
    "(string.match(§s, §w) or '')",
    "(string.match(§s, '(%a+)%A', §c) or 'none')",
    "(§s):match('^%s*(.-)%s*$')",
    "(string.gsub(§s, §w, '<%0>'))",
    "(string.gsub(§s, §w, '%%', §c))",
    "(string.gsub(§s, '(%w)(%w)', '%2%1'))",
    "(string.gsub(§s, '%a+', {home = 'H', lamp = false, a = 'A'}))",
    "(string.gsub(§s, §w, function(m) if #m > 1 then return m:upper() end end))",
    "string.format('%s-%d', §s, §i % 100000)",
    "string.format('%x%%', §i % 4096)",
    "table.concat({§s, §s, §s}, '|')",
    "table.concat({§i, §i}, ',')",
    "(§b and §s or §s)",
];

const PATTERNS: &[&str] = &[
    "'%d+'", "'%a+'", "'%s'", "'[^,]+'", "'%u%l*'", "'[a-e]'", "'%w%w?'", "'%.'", "'%b()'", "'.-,'", "'%S+$'",
    "'[%d%-]'", "'%W'", "'o'", "'%x%x'",
];

const BOOLEAN: &[&str] = &[
    "(§n < §n)",
    "(§n >= §n)",
    "(§i == §i)",
    "(§s ~= §s)",
    "(§s < §s)",
    "(§s <= §s)",
    "(not §b)",
    "(§b and §b)",
    "(§b or not §b and §b)",
    "(§i == §s)",
    "(string.find(§s, §w) ~= nil)",
    "(tonumber(title) == nil)",
    "rawequal(§s, §s)",
    "(§n < math.huge)",
    "(next(weights) ~= nil)",
];

/// Each leaves a local `@` of the given sort. Nothing more is done with one of sort `x` than to return it.
pub(super) const STATEMENTS: &[(char, &str)] = &[
    ('n', "local @ = §n\nif §b then @ = §n elseif §b then @ = @ + §n else @ = @ * 2 end"),
    ('s', "local @ = §s\nif §b then local @ = §s @ = @ .. '!' else @ = @ .. §s end"),
    ('i', "local @ = 0\nfor i = 1, §r do @ = (@ * 3 + i + §i) % 9973 end"),
    ('i', "local @ = 0\nfor i = §r, 1, -2 do if i % 3 == 0 then @ = @ + i elseif §b then @ = @ - 1 end end"),
    ('n', "local @ = 0\nfor x = 0, §c, 0.25 do @ = @ + x * §p end"),
    ('n', "local @ = §n\nfor i = 1, §r do @ = @ * 0.5 + §n end"),
    ('i', "local @ = 0\nfor i = 1, §c do for j = i, §r do if j > i + 70 then break end @ = @ + j end end"),
    ('i', "local @, left = 0, §r\nwhile left > 0 do left = left - 1 @ = (@ + §i) % 1009 end"),
    ('i', "local @, turn = 0, 0\nrepeat turn = turn + 1 local last = turn >= 4 @ = @ + §c until last or turn > 9"),
    ('s', "local @ = ''\nfor i = 1, §c do @ = @ .. i .. §s end"),
    ('i', "local @ = 0\nfor i, n in ipairs(counts) do @ = (@ + i * n) % 9973 end"),
    ('i', "local @ = 1\nfor i = 2, #counts do if counts[i] > counts[@] then @ = i end end"),
    ('x', "local @ = {}\nfor i = 1, #counts do @[i] = counts[i] / §p + §n end"),
    ('x', "local @ = {}\nfor _, label in ipairs(labels) do @[label] = (@[label] or 0) + §c end"),
    (
        'x',
        "local @, seen = {}, {}\nfor _, k in ipairs(labels) do if not seen[k] then seen[k] = true @[#@ + 1] = k end end",
    ),
    ('i', "local @ = 0\nfor key, weight in pairs(weights) do @ = @ + #key * weight end"),
    ('x', "local @ = {}\nfor key in pairs(weights) do table.insert(@, key .. §s) end\ntable.sort(@)"),
    ('x', "local @ = §l\ntable.sort(@, function(a, b) return a > b end)"),
    (
        'x',
        "local @ = {}\nfor i = 1, #counts do @[i] = i end\n\
         table.sort(@, function(a, b) if counts[a] ~= counts[b] then return counts[a] > counts[b] end return a < b end)",
    ),
    ('x', "local @ = §l\ntable.insert(@, §i)\ntable.insert(@, 1, §i)\ntable.remove(@, 2)"),
    ('i', "local stack = §l\nlocal top = table.remove(stack)\nlocal @ = top + #stack"),
    ('x', "local @ = §l\n@[1], @[#@ + 1] = §i, @[1]"),
    ('s', "local parts = {'a'}\nfor i = 1, §r do parts[#parts + 1] = i % 10 end\nlocal @ = table.concat(parts, '')"),
    ('x', "local @ = {}\nfor word in string.gmatch(§s, §w) do @[#@ + 1] = word end"),
    ('x', "local @ = {}\nfor key, n in path:gmatch('(%a+)=?(%d+)') do @[key] = tonumber(n) end"),
    ('x', "local from, to, word = string.find(§s, '(%a+)', §k)\nlocal @ = {from or 0, to or 0, word or ''}"),
    ('x', "local @ = {string.byte(§s, §c, §k)}"),
    ('x', "local @ = {id = §i, ['a b'] = §l, inner = {ok = §b}}\n@.inner.name = §s"),
    (
        'n',
        "local function clamp(x, lo, hi) if x < lo then return lo end return math.min(x, hi) end\nlocal @ = clamp(§n, 0, §p)",
    ),
    (
        'i',
        "local function two(x) return x + 1, x * 2 end\nlocal a, b, c = two(§i)\nlocal @ = a + b + (c or 0) + (two(1))",
    ),
    (
        'i',
        "local function sum(...) local t = 0 for _, x in ipairs({...}) do t = t + x end return t end\nlocal @ = sum(§i, §i, §i)",
    ),
    ('x', "local function pass(first, ...) return select('#', ...), ... end\nlocal @ = {pass(§i, §s, §n)}"),
    ('i', "local function fib(m) if m < 2 then return m end return fib(m - 1) + fib(m - 2) end\nlocal @ = fib(§c + 5)"),
    (
        'i',
        "local function down(m, t) if m <= 0 then return t end return down(m - 1, t + m) end\nlocal @ = down(§r, §i)",
    ),
    ('i', "local count = §i\nlocal function bump(by) count = count + by return count end\nbump(§c)\nlocal @ = bump(1)"),
    (
        'i',
        "local made = {}\nfor i = 1, 3 do made[i] = function() return i * §c end end\nlocal @ = made[1]() + made[3]()",
    ),
    ('i', "calls = (calls or 0) + 1\nlocal @ = calls % 50 + §i"),
    (
        'i',
        "local box = {n = §i}\nfunction box:add(x) self.n = self.n + x return self end\nlocal @ = box:add(§i):add(1).n",
    ),
    (
        'n',
        "local boost = setmetatable({a = §n}, {__index = function(_, k) return #k end})\nlocal @ = boost.a + boost.other",
    ),
    (
        'i',
        "local meta = {__add = function(a, b) return a.n + b end, __call = function(a, x) return a.n - x end}\n\
         local one = setmetatable({n = §i}, meta)\nlocal @ = (one + §i) + one(2)",
    ),
    (
        's',
        "local log = {}\nsetmetatable(log, {__newindex = function(t, k, v) rawset(t, k, v .. '.') end})\nlog.a = §s\nlocal @ = log.a",
    ),
    (
        'x',
        "local ok, got = pcall(function(x) if x then error({why = 'no'}) end return 'yes' end, §b)\nlocal @ = {ok, got}",
    ),
    ('b', "local @ = pcall(assert, §b, 'refused')"),
];

/// As [`STATEMENTS`]. These meet nil or several types, assign to an input, or keep state from row to row. wangshu's native
/// compiler takes no function that calls one of its own. Its WebAssembly compiler takes only a loop with next to no calls or
/// globals, so the last three have that in a function apart.
pub(super) const TURNING_STATEMENTS: &[(char, &str)] = &[
    ('i', "local @ = stock or §i"),
    ('n', "local @ = discount or 0\nif @ > 0.5 then @ = @ * 2 else @ = @ + §n end"),
    ('n', "local @ = discount and discount * §p or §n"),
    ('i', "local @ = §i\nif not stock then @ = @ + 100 elseif stock < §c then @ = @ - stock end"),
    ('b', "local @ = stock == nil or discount ~= nil and discount >= stock / 4"),
    ('i', "local @ = 0\nfor i = 1, stock or §c do @ = @ + i * §c end"),
    ('n', "local @ = §n\nif type(tag) == 'number' then @ = @ + tag elseif type(tag) == 'string' then @ = #tag end"),
    (
        'i',
        "local @ = 0\nif tag then @ = 1 end\nif tag == 'sale' then @ = @ + 2 end\nif tag ~= false then @ = @ + 4 end",
    ),
    ('i', "local @ = weights[tag or 'top'] or §i"),
    ('x', "local @ = {n = §i}\n@.stock = stock\nif @.stock then @.n = @.n + @.stock end"),
    ('i', "clicks = (clicks + §c) % 1000\nlocal @ = clicks"),
    ('i', "local @ = stock or -1\nstock = §c"),
    ('n', "local @ = discount or §n\ndiscount = nil"),
    ('i', "total = ((total or 0) + §i) % 9973\nlocal @ = total"),
    ('i', "local @ = previous or -1\nprevious = stock"),
    ('i', "tally = tally or {}\ntally[stock or 'none'] = (tally[stock or 'none'] or 0) + 1\nlocal @ = tally[1] or 0"),
    ('n', "local function k(x, s) for i = 1, 3 do s = s * 2 + (x or 0.5) * i end return s end\nlocal @ = k(stock, §i)"),
    ('i', "local function k(x, s) for i = 1, 3 do if not x then s = s + i end end return s end\nlocal @ = k(tag, §i)"),
    (
        'n',
        "local function k(x, s) while s < 9 do s = s + (x and x * x + 1 or 2) end return s end\nlocal @ = k(discount, §c)",
    ),
];

/// What some VM is known to get wrong, or what is near to that. These are only returned, so they have no sort.
pub(super) const AWKWARD_EXPRESSIONS: &[&str] = &[
    "math.floor(math.log(§p) * 1e6 + 0.5)",
    "math.floor(math.log10(§p) * 1e6 + 0.5)",
    "math.floor(math.atan(§p) * 1e6 + 0.5)",
    "math.floor(math.tanh(§p) * 1e6 + 0.5)",
    "math.floor(math.exp(-§p / 7) * 1e8 + 0.5)",
    "math.floor(§p ^ 0.7 * 1e6 + 0.5)",
    "math.floor(math.pow(§p, 1.3) * 1e6 + 0.5)",
    "math.huge == 1 / (clicks - clicks)",
    "tonumber(bid) or tonumber(code)",
    "§b and §l or {}",
    "string.format('%d', millis)",
    "string.format('%5d|%-4d|%03d', clicks, delta, clicks)",
    "string.format('%.2f', §p / 3 + 1 / 7)",
    "string.format('%g', clicks / 7)",
    "string.format('%.3e', clicks / 7)",
    "string.format('%u', clicks)",
    "string.format('%8s|%.2s', §s, §s)",
    "string.format('%9s', brand)",
    "'at ' .. clicks / 7",
    "tostring(price / 3)",
    "string.sub(day, 1, §c)",
    "string.len(clicks)",
    "string.sub(§s, §k, nil)",
    "string.sub(§s, '2')",
    "string.rep('ab', §c - 3)",
    "string.lower(brand)",
    "brand:upper()",
    "brand < §s",
    "#brand + #brand:reverse()",
    "(string.gsub(brand, '%a', '.'))",
    "(string.gsub(§s .. '_{', '%p', ''))",
    "(string.gsub(§s, §w, clicks))",
    "(string.gsub(§s, '%d*', '-'))",
    "{string.byte(§s)}",
    "{string.byte(§s, 0, §c)}",
    "select('#', string.match(§s, §w))",
    "(string.find(title, '', 1 + #title))",
    "string.find(§s, 'a', §c * 4, true) == nil",
    "tonumber(rate)",
    "tonumber('\\t7\\r\\n')",
    "tonumber('-') == nil",
    "tonumber('2_5.0') == nil",
    "tonumber(bid, 10)",
    "code + §i",
    "table.concat({§s, §s}, nil)",
    "table.concat({'a', 'b', 'c'}, ',', §c, 3)",
    "table.maxn(§l)",
    "{unpack(§l)}",
    "#setmetatable(§l, {__len = function() return 99 end})",
    "getmetatable(title) ~= nil",
    "type(rawset({}, 'k', §i))",
    "(pcall(function() return string.char(250 + §c * 2, 256) end))",
];

/// As [`AWKWARD_EXPRESSIONS`]. Each leaves a local `@`.
pub(super) const AWKWARD_STATEMENTS: &[&str] = &[
    "local lo, hi = §n, §n\nif lo > hi then lo, hi = hi, lo end\nlocal @ = {lo, hi}",
    "local a, b = 0, 1\nfor i = 1, §c do a, b = b, a + b end\nlocal @ = a",
    "local @, at = {}, 1\n@[at], at = §s, at + 1\n@ = {@[1] or false, at}",
    "local function pick(x) return x > 0 and x or math.abs(x - 1) end\nlocal @ = pick(§i)",
    "local made, turn = {}, 0\nwhile turn < 2 do turn = turn + 1 local own = §i made[#made + 1] = function() return own end end\n\
     local @ = made[1]() + made[2]()",
    "local function bytes(s) return s:byte(1, -1) end\nlocal a, b, c, d, e, g, h = bytes(§s .. 'padding')\nlocal @ = {a, b, c, d, e, g, h}",
    "local function two() return §i, 2 end\nlocal t = {two(), name = 'n'}\nlocal @ = #t",
    "local t = {§i, size = math.abs(§i)}\nlocal @ = #t",
    "local @ = §i\n@ = active and §i",
    "local function none() end\nlocal @ = select('#', (none()))",
    "local n = 1\nlocal function read() return n end\npcall(error, 'x')\nn = §i\nlocal @ = read()",
    "local @ = 0\nfor i = '1', tostring(§c) do @ = @ + i end",
    "local t, @ = {}, 0\nfor i = 1, §c * 4 do t['k' .. i] = i end\nfor k in pairs(t) do t[k] = nil @ = @ + 1 end",
    "local @ = {}\nfor i = §c + 2, 1, -1 do @[i] = (i * 7) % 5 end\ntable.sort(@)",
    "local @ = {4, §i, 2, 9}\n@[#@] = nil\ntable.sort(@)",
    "local @ = §l\ntable.sort(@, nil)",
    "local t = §l\ntable.insert(t, #t + 3, 8)\nlocal @ = t[1]",
    "local t = {}\nfor i = 1, 3000 + §c do t[i] = 'x' end\nlocal @ = #table.concat(t, ',')",
    "local word = string.gmatch(§s .. ' a b', '%a+')\nlocal first = word()\nlocal @ = first .. word()",
    "local field = string.gmatch(path .. ',z', '[^,]*')\nfield()\nfield()\nlocal @ = field()",
    "local @ = 0\nfor part in (title:lower() .. ','):gmatch('[^,]+') do @ = @ + #part end",
    "local ok, @ = xpcall(function() error('no', 0) end, function(why) return why .. §s end)",
    "local function rule() return bonus end\nsetfenv(rule, {bonus = §i})\nlocal @ = rule()",
];
