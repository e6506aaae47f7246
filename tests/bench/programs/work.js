// Calls, property look-ups and strings, for a JavaScript interpreter.
var total = 0;
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
for (var round = 0; round < 30; round++) {
    var table = {};
    for (var i = 0; i < 3000; i++)
        table["key " + i] = [i, i * round];
    for (var key in table)
        for (var j = 0; j < 10; j++)
            total += table[key][1] % (j + 2);
    total += fib(18) + JSON.stringify(table).length;
}
total;
