# Fills in the manual page. Reads `wallprof record --help`, which has every option, and then the template.

NR == FNR {
    gsub(/\\/, "\\e")
    gsub(/-/, "\\-")
    if ($0 == "Options:")
        listing = 1
    else if (listing && sub(/^      /, ""))
        options = options "\\&" $0 "\n"
    else if (listing && sub(/^  /, ""))
        options = options ".TP\n\\fB" $0 "\\fR\n"
    next
}

$0 == "@OPTIONS@" {
    printf "%s", options
    next
}

{
    sub(/@VERSION@/, version)
    print
}
