# Turns the --help texts of the commands into sections of the man page.
function escaped(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  gsub(/'/, "\\(aq", text)
  return "\\&" text
}

function keep_lines(wanted) {
  if (wanted != kept) print wanted ? ".nf" : ".fi"
  kept = wanted
}

/^Usage: / { keep_lines(0); options = 0; print ".SS \"" escaped(substr($0, 16)) "\""; next }
/^Options:/ { options = 1; next }
/^Examples:/ { options = 0; print ".PP"; next }
/^$/ { keep_lines(0); print ".sp"; next }
options {
  sub(/^ +/, "")
  match($0, /  +/)
  print ".TP\n\\fB" escaped(substr($0, 1, RSTART - 1)) "\\fR\n" escaped(substr($0, RSTART + RLENGTH))
  next
}
{ keep_lines($0 ~ /^  /); print escaped($0) }
END { keep_lines(0) }
