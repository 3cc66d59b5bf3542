# Prints "NAME<tab>FILE<tab>LINE" for each line of each definition of the C++ functions in `names`.
# It relies on clang-format: a definition begins and ends at the left margin, or two columns in if
# it is inside its class.

BEGIN { count = split(names, wanted, " ") }

FNR == 1 { current = class = "" }

{ sub(/\r$/, "") }

current == "" {
  if ($0 ~ /^(class|struct) [^;]*$/) class = $2
  else if ($0 ~ /^}/) class = ""
  margin = class == "" ? "" : "  "
  if (!index($0, "(") || $0 !~ "^" margin "[A-Za-z_~[]") next

  head = " " $0
  gsub(/[*&]/, " ", head)
  for (i = 1; i <= count; i++) {
    name = wanted[i]
    if (class != "" && !sub("^" class "::", "", name)) continue
    if (index(head, " " name "(")) current = wanted[i]
  }
  if (current == "") next
  lines = opened = 0
}

{
  text[++lines] = $0
  code = $0
  sub(/[ \t]*(\/\/.*|\/\*.*\*\/)?$/, "", code)
  if (!opened && code ~ /[{}]$/) {
    opened = 1
    ended = code ~ /}$/
  } else if (!opened) {
    if (code ~ /;$/) current = "" # Only a declaration.
    next
  } else {
    ended = index(code, margin "}") == 1
  }
  if (ended) {
    for (i = 1; i <= lines; i++) print current "\t" FILENAME "\t" text[i]
    current = ""
  }
}
