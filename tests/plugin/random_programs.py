"""Random programs of regions and control flow, each with the trace that a model predicts.

Every kind of statement is a class that can print itself as source and run itself in the model.
C programs also leave regions by longjmp, and C++ programs by exceptions, past destructors.
"""
import itertools
import random
from dataclasses import dataclass, field, replace

MAX_TRACE = 300


class Leave(Exception):
    """Control leaving by `break`, `continue`, `return`, `throw`, `longjmp` or a label's name."""

    def __init__(self, way, target=None):
        self.way, self.target = way, target


class TraceTooLong(Exception):
    pass


class Model:
    def __init__(self):
        self.trace = []
        self.state = 0
        self.jump_targets = [None]  # the `out` parameter of each call in progress

    def choose(self, limit):
        self.state = (self.state * 1664525 + 1013904223) % 2**32
        return (self.state >> 16) % limit

    def emit(self, word):
        self.trace.append(word)
        if len(self.trace) > MAX_TRACE:
            raise TraceTooLong

    def run_until(self, statement, *ways):
        """Runs a statement, and says by which of these ways it was left, if any."""
        try:
            statement.run(self)
        except Leave as leave:
            if leave.way not in ways:
                raise
            return leave.way
        return None

    def run_region(self, name, body):
        self.emit(name + "{")
        try:
            body.run(self)
        except Leave as leave:
            self.emit("}!" if leave.way == "longjmp" else "}")
            raise
        self.emit("}")


@dataclass
class Step:
    word: str

    def source(self):
        return f'step("{self.word}");'

    def run(self, model):
        model.emit(self.word)


@dataclass
class Block:
    statements: list

    def source(self):
        return "{\n" + "".join(statement.source() + "\n" for statement in self.statements) + "}"

    def run(self, model):
        for statement in self.statements:
            statement.run(model)


@dataclass
class Region:
    name: str
    body: object

    def source(self):
        argument = "" if "#" in self.name else f' "{self.name}"'
        return f"#pragma perf region{argument}\n{self.body.source()}"

    def run(self, model):
        model.run_region(self.name, self.body)


@dataclass
class If:
    then: Block
    otherwise: Block

    def source(self):
        otherwise = f" else {self.otherwise.source()}" if self.otherwise.statements else ""
        return f"if (choose(2)) {self.then.source()}{otherwise}"

    def run(self, model):
        (self.then if model.choose(2) else self.otherwise).run(model)


@dataclass
class Loop:
    form: str
    body: Block

    def source(self):
        return {"for": "for (int i = 0; i < 2; i++) %s", "while": "while (choose(2)) %s",
                "do": "do %s while (choose(2));"}[self.form] % self.body.source()

    def goes_on(self, model, passes):
        if self.form == "for":
            return passes < 2
        return (self.form == "do" and passes == 0) or model.choose(2)

    def run(self, model):
        for passes in itertools.count():
            if (not self.goes_on(model, passes)
                    or model.run_until(self.body, "break", "continue") == "break"):
                return


@dataclass
class Switch:
    """Each case falls through to the next, unless it holds a `break`."""
    cases: list

    def source(self):
        cases = "".join(f"case {i}:\n{case.source()}\n" for i, case in enumerate(self.cases))
        return f"switch (choose({len(self.cases) + 1})) {{\n{cases}}}"

    def run(self, model):
        model.run_until(Block(self.cases[model.choose(len(self.cases) + 1):]), "break")


@dataclass
class Jump:
    way: str

    def source(self):
        plain = {"break": "break;", "continue": "continue;", "return": "return;",
                 "throw": "throw 1;"}
        return plain.get(self.way, f"goto {self.way};")

    def run(self, model):
        raise Leave(self.way)


@dataclass
class Labelled:
    label: str
    body: Block

    def source(self):
        return f"{{\n{self.body.source()}\n{self.label}:;\n}}"

    def run(self, model):
        model.run_until(self.body, self.label)


@dataclass
class Try:
    body: Block
    handler: Block

    def source(self):
        return f"try {self.body.source()} catch (int) {self.handler.source()}"

    def run(self, model):
        if model.run_until(self.body, "throw"):
            self.handler.run(model)


@dataclass
class Guarded:
    word: str
    body: Block

    def source(self):
        return f'{{\nGuard guard{{"{self.word}"}};\n{self.body.source()}\n}}'

    def run(self, model):
        try:
            self.body.run(model)
        finally:
            model.emit(self.word)


@dataclass
class Setjmp:
    buffer: str
    body: Block
    handler: Block

    def source(self):
        return f"if (!setjmp({self.buffer})) {self.body.source()} else {self.handler.source()}"

    def run(self, model):
        try:
            self.body.run(model)
        except Leave as leave:
            if leave.target != self.buffer:
                raise
            self.handler.run(model)


def resolve(buffer, model):
    return model.jump_targets[-1] if buffer == "out" else buffer


@dataclass
class Longjmp:
    buffer: str

    def source(self):
        return f"longjmp({self.buffer}, 1);"

    def run(self, model):
        raise Leave("longjmp", resolve(self.buffer, model))


@dataclass
class Function:
    name: str
    is_region: bool
    body: Block

    def source(self):
        attribute = "__attribute__((perf_region)) " if self.is_region else ""
        return f"{attribute}static void {self.name}(jmp_buf out) {self.body.source()}\n"

    def run(self, model):
        if self.is_region:
            model.run_region(self.name, self.body)
        else:
            self.body.run(model)


@dataclass
class Call:
    function: Function
    buffer: str

    def source(self):
        return f"{self.function.name}({self.buffer});"

    def run(self, model):
        model.jump_targets.append(resolve(self.buffer, model))
        try:
            model.run_until(self.function, "return")
        finally:
            model.jump_targets.pop()


@dataclass(frozen=True)
class Place:
    """What a statement may do where it stands."""
    function: str
    callees: tuple
    unnamed: itertools.count = field(default_factory=lambda: itertools.count(1))
    depth: int = 0
    ways_out: tuple = ("return",)
    buffers: tuple = ("out",)

    def allowing(self, *ways):
        return replace(self, ways_out=self.ways_out + ways)


class Generator:
    """Draws statements in source order, which is what numbers the unnamed regions."""

    def __init__(self, seed, language):
        self.random = random.Random(seed)
        self.is_cxx = language == "c++"
        self.serial = itertools.count()
        self.buffers = []

    def fresh(self, stem):
        return f"{stem}{next(self.serial)}"

    def block(self, place):
        inner = replace(place, depth=place.depth + 1)
        return Block([self.statement(inner) for _ in range(self.random.choice([0, 1, 2, 2, 3]))])

    def statement(self, place):
        kinds = [self.step, self.jump, self.call]
        if place.depth < 4:
            kinds += [self.region] * 4 + [self.block, self.branch, self.branch, self.loop,
                                          self.switch, self.labelled, self.catcher]
            kinds += [self.guarded] if self.is_cxx else []
        return self.random.choice(kinds)(place)

    def step(self, _):
        return Step(self.fresh("s"))

    def jump(self, place):
        if self.random.random() < 0.7:
            return Jump(self.random.choice(place.ways_out))
        return Jump("throw") if self.is_cxx else Longjmp(self.random.choice(place.buffers))

    def call(self, place):
        if not place.callees:
            return self.step(place)
        return Call(self.random.choice(place.callees), self.random.choice(place.buffers))

    def region(self, place):
        named = self.random.random() < 0.5
        name = self.fresh("r") if named else f"{place.function}#{next(place.unnamed)}"
        return Region(name, self.statement(place))

    def branch(self, place):
        return If(self.block(place), self.block(place))

    def loop(self, place):
        form = self.random.choice(["for", "while", "do"])
        return Loop(form, self.block(place.allowing("break", "continue")))

    def switch(self, place):
        inner = replace(place.allowing("break"), depth=place.depth + 1)
        return Switch([self.statement(inner) for _ in range(self.random.randint(1, 3))])

    def labelled(self, place):
        label = self.fresh("label")
        return Labelled(label, self.block(place.allowing(label, label)))

    def guarded(self, place):
        return Guarded(self.fresh("~g"), self.block(place))

    def new_buffer(self):
        self.buffers.append(self.fresh("buffer"))
        return self.buffers[-1]

    def catcher(self, place):
        if self.is_cxx:
            return Try(self.block(place), self.block(place))
        buffer = self.new_buffer()
        inner = replace(place, buffers=place.buffers + (buffer, buffer))
        return Setjmp(buffer, self.block(inner), self.block(place))

    def case(self):
        """A few functions, and a CASE that calls the last several times."""
        functions = []
        for _ in range(3):
            place = Place(self.fresh("f"), tuple(functions))
            body = Block([self.region(place), self.call(place), self.statement(place)])
            functions.append(Function(place.function, self.random.random() < 0.6, body))
        buffer = self.new_buffer()
        call, landed = Block([Call(functions[-1], buffer)]), Block([Step("landed")])
        attempt = Try(call, landed) if self.is_cxx else Setjmp(buffer, call, landed)
        body = Loop("for", Block([attempt, attempt]))
        model = Model()
        body.run(model)
        head = f'CASE({self.fresh("case")}, "{" ".join(model.trace)}") '
        return "".join([*(function.source() for function in functions), head,
                        Block([body]).source(), "\n"])


def random_program(seed, language, case_count):
    generator = Generator(seed, language)
    cases = []
    while len(cases) < case_count:
        try:
            cases.append(generator.case())
        except TraceTooLong:
            pass
    guard = "struct Guard { const char *word; ~Guard() { step(word); } };\n"
    return ('#include "recorder.h"\n#include <setjmp.h>\n' + (guard if generator.is_cxx else "")
            + f"static jmp_buf {', '.join(generator.buffers)};\n" + "".join(cases))
