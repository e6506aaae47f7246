-- Calls, tables, strings and sorting, for a Lua interpreter.
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local total = 0
for round = 1, 80 do
    local rows, keys = {}, {}
    for i = 1, 3000 do
        rows["key " .. i] = {i, i * round}
    end
    for key, row in pairs(rows) do
        keys[#keys + 1] = key
        for j = 0, 9 do
            total = total + row[2] % (j + 2)
        end
    end
    table.sort(keys)
    total = total + fib(22) + #table.concat(keys, ",")
end
print(total)
