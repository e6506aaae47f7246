// Work for a JavaScript interpreter that throws by longjmp, from deep inside itself.
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

function dive(depth) {
    if (depth === 0) throw new RangeError("bottom");
    return [depth - 1].map(dive);
}

var results = [fib(15)];
for (var i = 0; i < 100; i++) {
    try { dive(i % 10); } catch (error) { results.push(error.message.length + i); }
    try { JSON.parse('{"a": [1, 2, ' + i); } catch (error) { results.push(error.name); }
    try { eval("var = " + i); } catch (error) { results.push(error.name); }
    results.push(("item " + i * Math.PI).replace(/(\d+)\.(\d{3})\d*/, "$2.$1"));
}
JSON.stringify(results.sort());
