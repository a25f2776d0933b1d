"""Holds the decoder of APX and the newer vector instructions to LLVM: encodings.py TILEEMU-DISASSEMBLER LLVM-BINDIR.

1. Each opcode is tried with each of the bits that choose a form, and with random registers and addresses. What
   both decode must have one length, and a new instruction that LLVM refuses must be refused.
2. LLVM's text of them goes through its assembler. tileemu must read each result back with the same length, name and
   operands, so no form is missing. The first step cannot show that: LLVM's disassembler heeds bits that are ignored.
"""
import itertools
import random
import re
import subprocess
import sys

DISASSEMBLER, LLVM = sys.argv[1:]
rng = random.Random(16)
bits = rng.getrandbits

# What LLVM knows and Diamond Rapids does not have for programs, and prefixes that it lists by themselves.
ABSENT = re.compile(r"urdmsr|uwrmsr|rdmsr|wrmsr|eret|lkgs|tmmultf32|t2rpn|tt|tconj|v4f|vp4|vscatterpf|vgatherpf|lock|rex64|rep|data16")
# Texts that LLVM assembles otherwise than XED and GNU as: with a displacement scaled by 16, or though they are #UD.
MISASSEMBLED = re.compile(r"^(\{evex\}\sset|setzu).* 0x|\b[cd]r\d|\s[c-gs]s\b|(gather|cph|csh).*mm(\d+)\b.*mm\3\b")
# REX2 is only a wider REX, so these rows, whose names and operands the two spell apart, are held to their lengths.
ODD_LEGACY = re.compile(r"(f\w+|nop|xchg|xlatb?|ins[bwd]|outs[bwd]|lar|lsl|bnd\w+|prefetch\w*|ud[01]|cl\w+|l[fgs]s|[ls][gil]dt|"
                        r"[ls]msw|str|ltr|ver[rw]|invlpg|enter|iret\w?|retf\w?|maskmov\w+|punpckl(bw|wd|dq)|umonitor)$")
ALIASES = {"nb": "ae", "z": "e", "nz": "ne", "nbe": "a", "nl": "ge", "nle": "g"}


def operand_bytes(digit, memory):
    """LLVM's disassembler misreads an address without a base if the bits that would extend one are set."""
    if not memory:
        return bytes([0xC0 | digit << 3 | bits(3)])
    mod = rng.choice((0, 1, 1, 2))
    rm, base = rng.choice((4, 4, bits(3))), rng.choice((0, 1, 2, 3, 4, 6, 7, 5 if mod else 0))
    return bytes([mod << 6 | digit << 3 | rm, bits(5) << 3 | base if rm == 4 else bits(6) + 2])


def tail():
    return bytes(bits(7) % 0x7D + 2 for _ in range(8))


def is_spare(opcode, pp, w, digit, nd, nf):
    """Forms of map 4 that Intel's XED lists as second spellings, and LLVM does not have."""
    of_bytes = pp == 3 or opcode in (0x80, 0x84, 0x8A, 0xC0, 0xD0, 0xD2, 0xF0, 0xF6, 0xFE) or opcode < 0x3C and opcode % 8 in (0, 2)
    return (w and (of_bytes or opcode == 0xF8) or opcode & 0xEC == 0xC0 and digit == 6 or opcode | 1 == 0xF7 and digit == 1
            or opcode | 2 == 0x6B and nd and nf)


def evex(space, pp, w, opcode, digit, memory, length, b, aaa, vvvv, z=0, low=False):
    extends = memory or space == 4
    first = bits(4) << 4 | 0x90 * low | (bits(1) if extends else 0) << 3 | space
    if space == 1 and opcode >> 4 == 9:
        first |= 0x40 if opcode == 0x92 else 0x60  # LLVM heeds X and B beside a mask register
    second = w << 7 | (~vvvv & 15) << 3 | (bits(1) if memory else 1) << 2 | pp
    third = z << 7 | length << 5 | b << 4 | (~vvvv >> 4 & 1) << 3 | aaa
    return bytes([0x62, first, second, third, opcode]) + operand_bytes(digit, memory) + tail()


def candidates():
    two, groups = (0, 1), {0x80, 0x81, 0x83, 0x8F, 0xC0, 0xC1, 0xD0, 0xD1, 0xD2, 0xD3, 0xF6, 0xF7, 0xFE, 0xFF}
    for opcode, pp, w, memory, nd, nf in itertools.product(range(256), range(4), two, two, two, two):
        for digit in range(8) if opcode in groups else [bits(3)]:
            if is_spare(opcode, pp, w, digit, nd, nf) or pp > 1 and opcode >> 4 not in (4, 6, 15):
                continue
            yield evex(4, pp, w, opcode, digit, memory, 0, nd, nf << 2, bits(5) * (nd and pp != 3 and opcode | 2 != 0x6B))
            if opcode in groups or opcode & 0xFC in (0x38, 0x84):
                yield evex(4, pp, w, opcode, digit, memory, 0, nd, bits(3), bits(5))
    for space, opcode, pp, w, memory in itertools.product((1, 2, 3, 5, 6), range(256), range(4), two, two):
        yield evex(space, pp, w, opcode, bits(3), memory, 0, 0, 0, 0, low=True)  # a mask in ModRM.reg needs that
        for vvvv in (0, bits(5)):
            masked = bits(1)
            yield evex(space, pp, w, opcode, bits(3), memory, rng.randrange(3) * masked, bits(1) * masked, bits(3) * masked, vvvv, bits(1) * masked)
    for space, opcode, pp, w, memory, length in itertools.product((2, 3), range(0x50, 0xF0), range(4), two, two, two):
        for vvvv in (0, bits(4)):
            prefix = [0xC4, bits(3) << 5 | space, w << 7 | (~vvvv & 15) << 3 | length << 2 | pp, opcode]
            yield bytes(prefix) + operand_bytes(bits(3), memory) + tail()
    for space, opcode, prefix, w, memory in itertools.product(two, range(256), ("", "66", "f2", "f3"), two, two):
        if space or prefix in ("", "66"):
            rex2 = bytes([0xD5, space << 7 | bits(3) << 4 | w << 3 | bits(3), opcode])
            yield bytes.fromhex(prefix) + rex2 + operand_bytes(bits(3), memory) + tail()
    for prefix, rex, opcode in itertools.product(("", "66", "f2", "f3"), ("", "41", "4c"), ("8a", "8b", "fc")):
        yield bytes.fromhex(prefix + rex + "0f38" + opcode) + operand_bytes(bits(3), True) + tail()


def ours(places):
    lines = "".join(f"{address:x} {code[:15].hex()}\n" for address, code in places)
    return subprocess.run([DISASSEMBLER], input=lines, capture_output=True, text=True, check=True).stdout.splitlines()


def llvm(statements):
    """The address, bytes and text of the first instruction that each statement gives, or None if it gives none."""
    statements = list(statements)
    for _ in range(2):
        source = ".intel_syntax noprefix\n" + "".join(f"s{i}: {text}\n" for i, text in enumerate(statements))
        command = [f"{LLVM}/llvm-mc", "-triple=x86_64", "-filetype=obj", "-o", "forms.o"]
        errors = subprocess.run(command, input=source, capture_output=True, text=True).stderr
        refused = re.findall(r"^<stdin>:(\d+):\d+: error", errors, re.M)
        for line in refused:
            statements[int(line) - 2] = ".byte 6"
        if not refused:
            break
    listing = subprocess.run([f"{LLVM}/llvm-objdump", "-dzMintel", "forms.o"], capture_output=True, text=True, check=True)
    found = re.findall(r"^([0-9a-f]+) <s\d+>:\n *\w+: ([0-9a-f ]+)\t(.*)", listing.stdout, re.M)
    assert len(found) == len(statements)
    return [None if "<unknown>" in text else (int(at, 16), bytes.fromhex(code), text) for at, code, text in found]


def words(text, end=0):
    """What both spell alike. An operand relative to RIP becomes its address."""
    text = re.sub(r"\[rip \+ (\w+)\]", lambda m: hex(end + int(m[1], 16)), text.partition("#")[0])
    text = re.sub(r"\{(e?vex|rex2)\}|\b1\*|(\+ )?\d?\*?riz( \+)?|<.*>", "", text)
    sae = re.findall(r"\{(?:r.-)?sae\}", text)
    found = re.findall(r"-|[\w.]+", re.sub(r"\{(?:r.-)?sae\}", "", text).replace("0x", ""))
    at = len(found) > 1 and found[0] in ("nf", "lock")
    found[at] = re.sub(r"^(cmov|set)(.*)", lambda m: m[1] + ALIASES.get(m[2], m[2]), found[at]).replace("movabs", "mov")
    if re.match(r"(s[ah][lr]|r[oc][lr])$", found[at]) and found[-1] == "1":
        found.pop()
    return found + sae


def differs(answer, theirs):
    length, _, text = answer.partition(" ")
    if not theirs or int(length) != len(theirs[1]):
        return True
    mine, other = words(text), words(theirs[2], theirs[0] + len(theirs[1]))
    if 0xD5 in theirs[1][:2] and ODD_LEGACY.match(mine[0]):
        return False
    if re.match(r"(v?cmp[a-z_]*(p[sdh]|s[sdh]|bf16)|vpcmp\w+|vpclmul\w+)$", other[0]) and mine[0] != other[0]:
        mine, other = mine[1:], other[1:]  # LLVM has put the immediate in the name
        mine = [word for word in mine if word.startswith("{")] + [w for w in mine if not w.startswith("{")][:-1]
        other = [word for word in other if word.startswith("{")] + [w for w in other if not w.startswith("{")]
    if "word" not in mine and mine[-2:-1] == ["-"] and theirs[1][0] == 0x66:  # LLVM has some 16-bit immediates unsigned
        mine, other = mine[:-2], other[:-2 if other[-2] == "-" else -1]
    if mine[0] == "vmovw" or "fword" in mine or "tbyte" in mine:  # it spells the size of these otherwise
        mine, other = ([re.sub(r"^(r\d+)d$|^e(..)$", lambda m: m[1] or "r" + m[2], w) for w in side[-2:]] for side in (mine, other))
    return mine != other


def extended(register):
    return f"r{16 + bits(4)}{register[2] if register[1] else 'd' * (register[3] == 'e')}"


def without_apx(code):
    if code[0] != 0x62:
        return b"\x90" if 0xD5 in code[:2] else code
    return bytes([code[0], code[1] & ~8, code[2] | 4]) + code[3:]


def main():
    codes = list(candidates())
    decoded = llvm(".byte " + ",".join(map(str, code[:15])) for code in codes)
    answers, plain = ours((0, code) for code in codes), ours((0, without_apx(code)) for code in codes)
    problems = [f"{code.hex()}: {answer} | LLVM: {theirs}" for code, answer, base, theirs in zip(codes, answers, plain, decoded)
                if answer[0].isdigit() and (int(answer.split()[0]) != len(theirs[1]) if theirs else
                                            base != "older" and not ABSENT.match(answer.split()[1]))]
    texts = {theirs[2].partition("#")[0] for theirs in decoded if theirs and not ABSENT.match(words(theirs[2])[0])}
    texts |= {re.sub(r"\b(?:r(\d+)([bwd]?)|([er])[a-d]x)\b", extended, text) for text in sorted(texts) if "mm" in text or " k" in text}
    assembled = [theirs for theirs in llvm(sorted(text for text in texts if not MISASSEMBLED.search(text))) if theirs]
    again = ours(theirs[:2] for theirs in assembled)
    problems += [f"{theirs[1].hex()}: {answer} | assembled: {theirs[2]}" for answer, theirs in zip(again, assembled)
                 if answer != "older" and (answer == "invalid" or differs(answer, theirs))]
    names = {words(answer.partition(" ")[2])[0] for answer in again if answer[0].isdigit()}
    print(*sorted(names), sep="\n")
    sys.exit("\n".join(problems) or None)


main()
