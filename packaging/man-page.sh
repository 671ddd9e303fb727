#!/bin/sh
# Writes the man page: kwatch.1.in, with the --help of each command as its COMMANDS section.
#
#     packaging/man-page.sh KWATCH
set -eu
kwatch=$1
template=$(dirname "$0")/kwatch.1.in

help_as_roff() {
    "$kwatch" "$1" --help | sed 's/\\/\\e/g; s/-/\\-/g; s/'\''/\\(aq/g; s/`/\\(ga/g' | awk '
        function text(line) { sub(/^ +/, "", line); print "\\&" line }

        NR == 1               { sub(/^Usage: /, ""); print ".SS \"" $0 "\""; next }
        /^Options:$/          { part = "options"; next }
        /^Examples:$/         { part = "examples"; print ".PP\nExamples:\n.RS\n.nf"; next }
        part == "examples"    { text($0); next }
        /^$/                  { if (NR > 2) gap = 1; next }
        part == "options" && /^(  |      )\\-/ {
            sub(/^ +/, "")
            end = index($0 "  ", "  ")
            print ".TP\n\\fB" substr($0, 1, end - 1) "\\fR"
            text(substr($0, end))
            next
        }
        gap && !part          { print ".PP"; gap = 0 }
                              { text($0) }
        END                   { if (part == "examples") print ".fi\n.RE" }'
}

version=$("$kwatch" --version)
sed "s/@VERSION@/$version/; /@COMMANDS@/,\$d" "$template"
for command in $("$kwatch" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\).*/\1/p'); do
    help_as_roff "$command"
done
sed '1,/@COMMANDS@/d' "$template"
