"""Draws programs of coroutines that suspend, throw, transfer, migrate and are destroyed.

Each prints the steps it takes, then a line for each path of regions with its own count of calls.
"""
import random
from itertools import count

FUNCTIONS = 6
TURNS = 400


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = count(1)

    def function(self, index):
        """It calls only those before it, so that no path is folded as recursion."""
        self.callees = range(index)
        return (f"PERFREGION_FUNCTION static Lazy g{index}(int caller) {{\n"
                f'enter(caller, "g{index}");\n'
                f"for (int i = 0; i < 3; i++) {{ Local local{{{index}}}; co_yield i; }}\n}}\n"
                f"PERFREGION_FUNCTION static Lazy f{index}(int caller) {{\n"
                f'int path = enter(caller, "f{index}");\n{self.block("path", 0)}\nco_return;\n}}\n')

    def block(self, path, depth):
        statements = (self.statement(path, depth) for _ in range(self.random.randint(2, 3)))
        return f"{{\nLocal local{{{next(self.numbers)}}};\n" + "\n".join(statements) + "\n}"

    def statement(self, path, depth):
        number = next(self.numbers)
        if depth < 2 and self.random.random() < 0.7 - 0.3 * depth:
            return self.compound(path, depth, number)
        simple = ["co_await Park();", "co_await Park();", "co_await Decline();",
                  "if (choose(4) == 0) co_await Migrate();", "if (choose(6) == 0) throw 1;",
                  "if (choose(6) == 0) co_await ThrowInsteadOfSuspending();",
                  "if (choose(6) == 0) co_return;"]
        if self.callees:
            callee = self.random.choice(self.callees)
            simple += [f"co_await f{callee}({path});"] * 3 + [
                f"spawn(f{callee}, {path});",
                f"{{ Lazy values = g{callee}({path});\n"
                "for (values.resume(); !values.done() && choose(4); values.resume())\n"
                "say(values.yielded()); }"]
        return f"{self.random.choice(simple)} say({number});"

    def compound(self, path, depth, number):
        kind = self.random.choice(["pragma", "pragma", "scope", "try", "loop"])
        if kind == "try":
            return f"try {self.block(path, depth + 1)} catch (int) {{ say({number}); }}"
        if kind == "loop":
            return f"while (choose(2)) {self.block(path, depth + 1)}"
        body = f'int p{number} = enter({path}, "r{number}");\n{self.block(f"p{number}", depth + 1)}'
        if kind == "scope":
            return f'{{ PERFREGION_SCOPE("r{number}");\n{body} }}'
        return f'PERFREGION_STATEMENT("r{number}") {{\n{body} }}'


def random_coroutines(seed):
    writer = Writer(seed)
    functions = "".join(writer.function(index) for index in range(FUNCTIONS))
    every = ", ".join(f"f{index}" for index in range(FUNCTIONS))
    return f"""#include "coroutine_scheduler.h"
{functions}
static Lazy any(int path) {{
    static Lazy (*const every[])(int) = {{{every}}};
    return every[choose({FUNCTIONS})](path);
}}
int main() {{ return schedule(any, {TURNS}); }}
"""
