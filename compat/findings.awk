# awk -v crate=NAME -v status=CODE -f findings.awk PATHS.TSV REPORT
#
# Prints the findings of cargo-semver-checks that are breaks, and fails if there is one.
# The tool calls an item missing when it is re-exported from another crate, or has become an alias.
# That is no break if its path is in PATHS.TSV, because compat/api then checks the item itself.

FILENAME == ARGV[1] {
  covered[$1]
  name = $1
  sub(/.*::/, "", name)
  if (index($1, crate "::") == 1) defined[name, $2]
  next
}

/^--- / { heading = $0; lint = $3; sub(/:$/, "", lint); listing = 0; failure = $2 == "failure"; lints += failure }
/^ *Summary / { finished = 1; listing = 0 }
/^Failed in:/ { listing = failure; listed += failure; next }

listing && /^  [^ ]/ {
  path = $2
  sub(/,$/, "", path)
  if (lint ~ /^(enum|function|module|struct|trait)_missing$/ && path in covered) moved++
  # This lint gives no path, but a name and where it was defined.
  else if (lint == "pub_module_level_const_missing" && ($1, $NF) in defined) moved++
  else {
    if (heading != "") print heading
    heading = ""
    print
    breaks++
  }
}

END {
  if (breaks) exit 1
  # The tool fails in the same way when it cannot run, so its verdict must agree with what was read here.
  if (!finished || listed != lints || status != (moved > 0)) exit 2
  printf "ok  %s, with %d moved items left to compat/api\n", crate, moved
}
