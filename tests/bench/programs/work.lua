-- Calls, tables, strings and sorting, for a Lua interpreter.
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local start, total = os.clock(), 0
for round = 1, 40 do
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
io.stderr:write(string.format("job %.0f\n", (os.clock() - start) * 1e9))
print(total)
