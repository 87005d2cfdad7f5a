-- SPDX-License-Identifier: GPL-2.0
-- usage: luajit traces.lua SECONDS
-- Compiled traces, their calls of C, and the interpreter under a callback from C.
local start, sum = os.clock(), 0

while os.clock() - start < tonumber(arg[1]) do
  local words = {}
  for i = 1, 500 do words[i] = string.format("%d", i * 7 % 1001) end
  table.sort(words, function(a, b) return a > b end)
  for i = 1, 5000 do sum = sum + math.sin(i) end
  for i = 1, 50000 do sum = sum + bit.bxor(i, #words[i % 500 + 1]) end
end
print(sum)
