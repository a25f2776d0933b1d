"""Writes assembly for programs/sequences.c: sequences.py SEED COUNT.

Each case is a random run of APX instructions, with older ones and branches among them, and a twin that does the same
to the array `registers` with instructions that every host has. The twin takes its operands into r8 to r10, so it
shares nothing with the way that exec rewrites them.
"""
import random
import sys

rng = random.Random(int(sys.argv[1]))
LOW = "ax cx dx bx sp bp si di".split()
SIZES = {8: "byte", 16: "word", 32: "dword", 64: "qword"}
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()
GENERAL = [number for number in range(32) if number != 4]
FLAGS = "qword ptr [rip + registers + 256]"


def name(number, size=64):
    if number >= 8:
        return f"r{number}" + {8: "b", 16: "w", 32: "d", 64: ""}[size]
    return {8: LOW[number].replace("x", "") + "l", 16: LOW[number], 32: "e" + LOW[number], 64: "r" + LOW[number]}[size]


def home(number, size=64):
    return f"{SIZES[size]} ptr [rip + registers + {8 * number}]"


class Memory:
    def __init__(self, text, offset):
        self.text, self.twin = text, f"[rip + memory + {offset}]"


class Case:
    def __init__(self):
        self.code, self.twin = [], []
        self.pool = rng.sample(GENERAL, rng.choice((3, 6, 31)))

    def register(self):
        return rng.choice(self.pool)

    def memory(self):
        offset, kind = 8 * rng.randrange(8), rng.randrange(3)
        if kind == 0:
            return Memory(f"[rip + memory + {offset}]", offset)
        base, index = rng.sample(self.pool, 2)
        scale, displacement = rng.choice((1, 2, 4, 8)), rng.choice((0, -8, 400))
        start = offset - displacement - (3 * scale if kind == 2 else 0)
        self.code += [f"lea {name(base)}, [rip + memory + {start}]", f"mov {name(index)}, 3"]
        self.twin += [f"lea rax, [rip + memory + {start}]", f"mov {home(base)}, rax", f"mov {home(index)}, 3"]
        return Memory(f"[{name(base)}{f' + {scale} * {name(index)}' if kind == 2 else ''} + {displacement}]", offset)

    def either(self):
        return self.memory() if rng.randrange(3) == 0 else self.register()

    def add(self, text, older, operands, size, written=(0,), new=None, flags=True, implied=(), sizes=None):
        """`text` and `older` take the operands by number. A `new` destination gets the first, zero-extended."""
        sizes = sizes or [size] * len(operands)
        spelled, staged = [], []
        for i, (operand, bits) in enumerate(zip(operands, sizes)):
            in_memory = isinstance(operand, Memory)
            place = f"{SIZES[bits]} ptr {operand.twin}" if in_memory else home(operand, bits)
            spelled.append(f"{SIZES[bits]} ptr {operand.text}" if in_memory else name(operand, bits))
            staged.append(name(8 + i, bits))
            self.twin.append(f"mov {name(8 + i, bits)}, {place}" if in_memory else f"mov {name(8 + i)}, {home(operand)}")
        self.code.append(text.format(*spelled, new="" if new is None else name(new, size)))
        self.twin += [f"mov {name(number)}, {home(number)}" for number in range(3)]
        self.twin += [f"push {FLAGS}", "popfq", older.format(*staged)] + (["pushfq", f"pop {FLAGS}"] if flags else [])
        self.twin += [f"mov {home(number)}, {name(number)}" for number in implied]
        if new is not None:
            self.twin += [f"{'movzx' if size < 32 else 'mov'} {name(8, max(size, 32))}, {staged[0]}", f"mov {home(new)}, r8"]
        for i in written if new is None else ():
            operand = operands[i]
            self.twin.append(f"mov {operand.twin}, {staged[i]}" if isinstance(operand, Memory) else f"mov {home(operand)}, {name(8 + i)}")

    def promoted(self, mnemonic, rest, operands, size, nd=True, nf=True, **more):
        """With or without a new destination and flags, as far as the instruction allows."""
        new = self.register() if nd and rng.randrange(3) else None
        quiet = nf and rng.randrange(3) == 0
        prefix = "{{nf}} " if quiet else "{{evex}} " if new is None and rng.randrange(4) == 0 else ""
        text = f"{prefix}{mnemonic} {'' if new is None else '{new}, '}{rest}"
        self.add(text, f"{mnemonic} {rest}", operands, size, new=new, flags=not quiet, **more)

    def pair(self):
        return [self.either(), self.register()][:: rng.choice((1, -1))]


def any_size(least=8):
    return rng.choice([size for size in SIZES if size >= least])


def immediate(size):
    return rng.choice((rng.randrange(-128, 128), rng.randrange(2 ** (min(size, 32) - 1))))


def arithmetic(case):
    mnemonic, size = rng.choice("add sub and or xor adc sbb".split()), any_size()
    rest, operands = rng.choice([("{0}, {1}", case.pair), (f"{{0}}, {immediate(size)}", lambda: [case.either()])])
    case.promoted(mnemonic, rest, operands(), size, nf=mnemonic not in ("adc", "sbb"))


def unary(case):
    mnemonic = rng.choice("inc dec neg not".split())
    case.promoted(mnemonic, "{0}", [case.either()], any_size(), nf=mnemonic != "not")


def define_flags(case):
    """After an instruction that leaves some undefined, which a host may do differently for memory and registers."""
    case.add("cmp {0}, {1}", "cmp {0}, {1}", [case.register(), case.register()], any_size(), written=())


def shift(case):
    mnemonic = rng.choice("shl shr sar rol ror rcl rcr shld shrd".split())
    count = rng.choice(("cl", 1, rng.randrange(16)))
    if mnemonic.endswith("d"):
        size = any_size(32 if count == "cl" else 16)
        case.promoted(mnemonic, f"{{0}}, {{1}}, {count}", [case.either(), case.register()], size)
    else:
        case.promoted(mnemonic, f"{{0}}, {count}", [case.either()], any_size(), nf=not mnemonic.startswith("rc"))
    if not case.code[-1].startswith("{nf}"):
        conditional_set(case, "b")
        define_flags(case)


def multiply(case):
    size, kind = any_size(16), rng.randrange(5)
    if kind == 0:
        case.promoted("imul", "{0}, {1}", [case.register(), case.either()], size)
    elif kind == 1:
        case.promoted("imul", f"{{0}}, {{1}}, {immediate(size)}", [case.register(), case.either()], size, nd=False)
    elif kind == 2:
        to, rest = case.register(), f"{{0}}, {{1}}, {immediate(size)}"
        case.add(f"imulzu {rest}", f"imul {rest}", [to, case.either()], size, new=to)
    elif kind == 3:
        case.promoted(rng.choice(("mul", "imul")), "{0}", [case.either()], any_size(), nd=False, written=(), implied=(0, 2))
    else:
        divisor = rng.choice(range(16, 32))
        case.add("or {0}, 1", "or {0}, 1", [divisor], size)
        case.add("mov {0}, 0", "mov {0}, 0", [2], 32)
        case.promoted("div", "{0}", [divisor], size, nd=False, written=(), implied=(0, 2))
    if not case.code[-1].startswith("{nf}"):
        define_flags(case)


def bit_fields(case):
    mnemonic, size = rng.choice("andn bextr bzhi blsi blsr blsmsk pdep pext mulx sarx shlx shrx rorx".split()), any_size(32)
    if mnemonic.startswith("bls") or mnemonic == "rorx":
        rest, operands = "{0}, {1}" + (", 7" if mnemonic == "rorx" else ""), [case.register(), case.either()]
    else:
        sources = [case.register(), case.either()][:: 1 if mnemonic in ("andn", "pdep", "pext", "mulx") else -1]
        rest, operands = "{0}, {1}, {2}", [case.register(), *sources]
    case.promoted(mnemonic, rest, operands, size, nd=False, nf=mnemonic[0] in "ab", written=(1, 0) if mnemonic == "mulx" else (0,))


def counts(case):
    mnemonic, operands = rng.choice("popcnt lzcnt tzcnt crc32 adcx adox".split()), [case.register(), case.either()]
    counting = mnemonic.endswith("cnt")
    case.promoted(mnemonic, "{0}, {1}", operands, any_size(16 if counting else 32), nd=mnemonic[0] == "a", nf=counting)


def swap_bytes(case):
    size = any_size(16)
    older = "mov [rsp - 8], {1}; movbe {0}, [rsp - 8]"
    case.add("movbe {0}, {1}", older, case.pair(), size)


def older(case):
    """Only the registers are new, if they are."""
    mnemonic, size = rng.choice("mov mov mov add xchg xadd cmpxchg bsf movsx movzx test bswap movrs".split()), any_size()
    if mnemonic in ("movsx", "movzx"):
        case.add(mnemonic + " {0}, {1}", mnemonic + " {0}, {1}", [case.register(), case.either()], 0, sizes=[any_size(32), rng.choice((8, 16))])
    elif mnemonic == "bswap":
        case.add("bswap {0}", "bswap {0}", [case.register()], any_size(32))
    elif mnemonic == "bsf":
        case.add("bsf {0}, {1}", "bsf {0}, {1}", [case.register(), case.either()], any_size(16))
    elif mnemonic == "movrs":
        case.add("movrs {0}, {1}", "mov {0}, {1}", [case.register(), case.memory()], size)
    elif mnemonic == "cmpxchg":
        case.add("cmpxchg {0}, {1}", "cmpxchg {0}, {1}", [rng.randrange(16, 32), case.register()], size, implied=(0,))
    else:
        written = {"test": (), "xchg": (1, 0), "xadd": (1, 0)}.get(mnemonic, (0,))
        operands = [case.either(), rng.randrange(16, 32)] if len(written) == 2 else case.pair()
        case.add(mnemonic + " {0}, {1}", mnemonic + " {0}, {1}", operands, size, written=written)


def conditional_set(case, condition=None):
    condition, to = condition or rng.choice(CONDITIONS), case.either()
    zeroes = rng.randrange(2) and not isinstance(to, Memory)
    case.add(f"set{'zu' * zeroes}{condition} {{0}}", f"set{condition} {{0}}", [to], 8, new=to if zeroes else None)


def conditional_move(case):
    condition, size, kind = rng.choice(CONDITIONS), any_size(16), rng.randrange(6)
    move, to = f"cmov{condition} {{0}}, {{1}}", case.register()
    if kind == 0:
        case.add(move, move, [to, case.either()], size)
    elif kind <= 2:
        case.add(f"{'cf' * (kind - 1)}cmov{condition} {{new}}, {{0}}, {{1}}", move, [case.register(), case.either()], size, new=to)
    elif kind == 3:
        case.add("cf" + move, move, [case.memory(), to], size)
    else:
        case.add("cf" + move, "mov r8d, 0; " + move, [to, case.either()], size, new=to)


def conditional_compare(case):
    mnemonic, size = rng.choice(("cmp", "test")), any_size()
    condition = rng.choice([c for c in CONDITIONS if not c.endswith("p")] + ["t", "f"])
    default = {flag: bits for flag, bits in (("of", 0x800), ("sf", 0x80), ("zf", 0x40), ("cf", 0x5)) if rng.randrange(2)}
    rest, operands = rng.choice([("{0}, {1}", case.pair), (f"{{0}}, {immediate(size)}", lambda: [case.either()])])
    jump = {"t": "jmp 1f", "f": "nop"}.get(condition, f"j{condition} 1f")
    twin = f"{jump}; push {sum(default.values())}; popfq; jmp 2f; 1: {mnemonic} {rest}; 2:"
    case.add(f"c{mnemonic}{condition} {{{{dfv={','.join(default)}}}}} {rest}", twin, operands(), size, written=())


def stack(case):
    a, b, (c, d), p = case.register(), case.register(), rng.sample(case.pool, 2), rng.choice(("", "p"))
    case.code += [f"push2{p} {name(a)}, {name(b)}"]
    case.code += [f"pop2{p} {name(c)}, {name(d)}"] if rng.randrange(2) else [f"pop{p} {name(c)}", f"pop{p} {name(d)}"]
    case.twin += [f"push {home(a)}", f"push {home(b)}", f"pop {home(c)}", f"pop {home(d)}"]


def vectors(case):
    """Through a vector or mask register and back."""
    there, back = rng.choice([("movq xmm3", "movq {0}, xmm3"), ("vmovq xmm14", "vmovq {0}, xmm14"), ("kmovq k2", "kmovq {0}, k2"),
                              ("vpbroadcastq ymm21", "vpextrq {0}, xmm21, 1")])
    case.add(f"{there}, {{1}}; {back}", "mov {0}, {1}", [case.either(), case.register()], 64)
    case.add(f"{there}, {{1}}; {back}", "mov {0}, {1}", [case.register(), case.memory()], 64)


def branch(case):
    label, condition = f".L{rng.getrandbits(60)}", rng.choice(CONDITIONS)
    case.code.append(f"j{condition} {label}")
    case.twin += [f"push {FLAGS}", "popfq", f"j{condition} {label}_twin"]
    rng.choice(KINDS)(case)
    case.code.append(f"{label}:")
    case.twin.append(f"{label}_twin:")


def indirect(case):
    label, through = f".L{rng.getrandbits(60)}", case.register()
    go = rng.choice((f"jmp {name(through)}", f"call {name(through)}"))
    case.code += [f"lea {name(through)}, [rip + {label}]", go, "ud2", f"{label}:"] + ["lea rsp, [rsp + 8]"] * go.startswith("call")
    case.twin += [f"lea rax, [rip + {label}]", f"mov {home(through)}, rax"]


KINDS = [arithmetic, arithmetic, unary, shift, multiply, bit_fields, counts, swap_bytes, older, older, older, conditional_set,
         conditional_move, conditional_compare, stack, vectors, branch, indirect]
SAVED = ["rbx", "rbp", "r12", "r13", "r14", "r15"]


def function(label, body):
    print(f"{label}:", *(f"push {saved}" for saved in SAVED), "push rax", *body, "pop rax", *(f"pop {saved}" for saved in SAVED[::-1]), "ret", sep="\n")


count = int(sys.argv[2])
print(".intel_syntax noprefix")
for number in range(count):
    made = Case()
    for _ in range(rng.choice((1, 4, 20))):
        rng.choice(KINDS)(made)
    loads = [f"mov {name(register)}, {home(register)}" for register in GENERAL]
    stores = [f"mov {home(register)}, {name(register)}" for register in GENERAL]
    function(f"case{number}", [f"push {FLAGS}", "popfq", *loads, *made.code, *stores, "pushfq", f"pop {FLAGS}"])
    function(f"twin{number}", made.twin)
print(".data", ".globl cases", ".balign 8", "cases:", *(f".quad case{n}, twin{n}" for n in range(count)), ".quad 0", sep="\n")
print('.section .note.GNU-stack, "", @progbits')
