"""Writes lockstep.cl, whose lanes take random paths through branches and loops and hash the ballots on their way,
and lockstep.txt, the hashes of a sub-group that runs each statement in lock-step under a mask."""

import random
import sys

LANES = 16
Statement = tuple[str, int, list["Statement"], list["Statement"]]


def body(rng: random.Random, depth: int, in_loop: bool) -> list[Statement]:
    kinds = ["vote"] * 2 + ["if", "for", "do"] * (depth < 3) + ["break", "continue"] * in_loop
    made: list[Statement] = []
    for kind in rng.choices(kinds, k=rng.randint(1, 3)):
        inner = body(rng, depth + 1, in_loop or kind != "if") if kind in ("if", "for", "do") else []
        other = body(rng, depth + 1, in_loop) if kind == "if" and rng.random() < 0.5 else []
        made.append((kind, rng.randrange(1, 1 << 32, 2), inner, other))
    return made


def text(statements: list[Statement]) -> str:
    forms = {
        "vote": "x = x * 31 + sub_group_ballot(1).x;",
        "if": "if (DICE({0}u) & 1) {{ {1} }} else {{ {2} }}",
        "for": "for (uint n = DICE({0}u); n; n--) {{ {1} }}",
        "do": "{{ uint n = DICE({0}u); do {{ {1} }} while (n--); }}",
        "break": "if (!DICE({0}u)) break;",
        "continue": "if (!DICE({0}u)) continue;",
    }
    return "\n".join(forms[kind].format(key, text(inner), text(other)) for kind, key, inner, other in statements)


def run(statements: list[Statement], x: list[int], active: set[int], broken: set[int]) -> set[int]:
    """Returns the lanes that come to the end, and adds those that break out of the loop to `broken`."""
    for kind, key, inner, other in statements:
        dice = {lane: x[lane] * key % (1 << 32) >> 30 for lane in active}
        if kind == "vote":
            for lane in active:
                x[lane] = (x[lane] * 31 + sum(1 << voter for voter in active)) % (1 << 32)
        elif kind == "if":
            taken = {lane for lane in active if dice[lane] & 1}
            active = run(inner, x, taken, broken) | run(other, x, active - taken, broken)
        elif kind in ("for", "do"):
            left: set[int] = set()
            for turn in range(4):
                run(inner, x, {lane for lane in active - left if turn < dice[lane] + (kind == "do")}, left)
        else:
            gone = {lane for lane in active if not dice[lane]}
            broken |= gone if kind == "break" else set()
            active = active - gone
    return active


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    with open("lockstep.cl", "w") as source, open("lockstep.txt", "w") as expected:
        print("#define DICE(key) (x * key >> 30)\nkernel void k(global uint *out) {\nuint x;", file=source)
        for number in range(30):
            statements = body(rng, 0, False)
            print(f"x = get_local_id(0);\n{text(statements)}\nout[{number * LANES} + get_local_id(0)] = x;", file=source)
            x = list(range(LANES))
            run(statements, x, set(x), set())
            print(*x, sep="\n", file=expected)
        print("}", file=source)


main()
