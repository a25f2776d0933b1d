# Sourced by the tests of `exec --check`.
. "$(dirname "${BASH_SOURCE[0]}")/../lib/amx_programs.sh"

# checked STATUS [OPTION...] -- PROGRAM...
checked() { expect "$1" timeout -s KILL 60 "$TILEEMU" exec --check --json report.json "${@:2}"; }

silent() {
  checked 0 "$@"
  json report.json '.findings == []'
  lacks err warning
}

# only_finding SOURCE: the report has the one finding that the source marks, at that line.
only_finding() {
  local line code
  line=$(line_of "$1" '/* finding:')
  code=$(sed -n 's|.*/\* finding: \([a-z-]*\).*|\1|p' "$PROGRAMS/$1")
  has err "$1:$line: warning: "
  json report.json "[.findings[] | [.code, (.file | endswith(\"$1\")), .line]] == [[\"$code\", true, $line]]"
}

# twins NAME [FLAG...]: builds `buggy` and `mended`.
twins() {
  build buggy "mistakes/$1.c" "${@:2}"
  build mended "mistakes/$1.c" "${@:2}" -DMENDED
}

# mistake NAME STATUS TEXT...: the twin is silent, and the buggy program's message has each text.
mistake() {
  local text
  twins "$1"
  silent -- ./mended
  checked "$2" -- ./buggy
  only_finding "mistakes/$1.c"
  for text in "${@:3}"; do has err "$text"; done
}

# wrong_line SOURCE CASE: the line of a program in tests/check/programs that is marked for that case.
wrong_line() {
  local found
  found=$(grep -nE -m1 "wrong in (.*, )?$2[, ]" "$PROGRAMS/programs/$1") || fail_from_substitution "$1 marks no line for $2"
  echo "${found%%:*}"
}

# finds NAME CASE CODE TEXT...: ./NAME, built from programs/NAME.c, is silent when mended, and else has that
# finding at the marked line and no other. STATUS may give its exit status.
finds() {
  local text line
  line=$(wrong_line "$1.c" "$2")
  silent -- "./$1" "$2" mended
  checked "${STATUS:-1}" -- "./$1" "$2"
  json report.json "[.findings[] | [.code, (.file | endswith(\"$1.c\")), .line]] == [[\"$3\", true, $line]]"
  for text in "${@:4}"; do has err "$text"; done
}
