"""Reads clang's opencl-c.h, preprocessed, and writes a kernel that calls each function that it declares.

Usage: overloads.py HEADER [KNOWN], where of the overloads that KNOWN has too, only a name's first is called. The calls
are made only if the macro RUNS is true.
"""

import re
import sys

ATTRIBUTE = re.compile(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)")
DECLARATION = re.compile(r"(.+?)\b(\w+) ?\((.*)\)")
TYPE = re.compile(
    r"const|volatile|unsigned|void|bool|(__)?(global|local|private|constant|generic)|(u?(char|short|int|long)|half|float|double)\d*"
    r"|\w+_t|atomic_\w+|memory_(order|scope)|cl_mem_fence_flags|\*"
)


def type_of(parameter: str) -> str:
    return " ".join(word for word in re.findall(r"\w+|\*", parameter) if TYPE.fullmatch(word))


def declarations(path: str) -> dict[tuple[str, ...], str]:
    """Maps a name and its parameters' types to the result's type. Images are no part of the device."""
    with open(path, encoding="utf-8") as file:
        text = re.sub(r"(?m)^#.*", "", file.read())
    found = {}
    for statement in text.split(";"):
        if "overloadable" not in statement or re.search(r"\bimage\w+_t\b", statement):
            continue
        match = DECLARATION.fullmatch(" ".join(ATTRIBUTE.sub(" ", statement).split()))
        assert match, statement
        types = [type_of(parameter) for parameter in match[3].split(",")]
        found[(match[2], *(kind for kind in types if kind not in ("", "void")))] = type_of(match[1])
    return found


def main() -> None:
    known = declarations(sys.argv[2]) if len(sys.argv) > 2 else {}
    variables: dict[str, str] = {}

    def variable(kind: str) -> str:
        return variables.setdefault(kind if "*" in kind else kind.replace("const ", ""), f"v{len(variables)}")

    calls, names = [], set()
    for (name, *types), result in declarations(sys.argv[1]).items():
        if (name, *types) not in known or name not in names:
            names.add(name)
            call = f"{name}({', '.join(map(variable, types))});"
            calls.append(call if result == "void" else f"{variable(result)} = {call}")
    print("kernel void k() {")
    # Being volatile, the results cannot be dropped before their calls are lowered.
    for kind, name in variables.items():
        print(f"{kind} {'' if kind == 'event_t' else 'volatile'} {name};")
    print("if (RUNS) {", *calls, "}", f'printf("{len(calls)}");', "}", sep="\n")


main()
