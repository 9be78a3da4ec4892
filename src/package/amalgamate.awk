# Joins the files named as arguments into one, with the project's headers written in place.
# Run it from the top of the source tree.

function fail(message) {
    print "amalgamate: " message | "cat >&2"
    exit 1
}

function exists(path,    line, found) {
    if (path in reading)
        return 1
    found = (getline line < path) > 0
    close(path)
    return found
}

# Looks where the compiler would: beside the including file, then in src/ and simd/.
function locate(name, from) {
    sub(/[^\/]*$/, "", from)
    if (exists(from name))
        return from name
    if (exists("src/" name))
        return "src/" name
    if (exists("simd/" name))
        return "simd/" name
    fail("cannot find " name)
}

# A header with an include guard is written once. Past the end of the conditional that it was
# written in, the compiler may not have seen it, so it is written again.
function leave_conditional(    path) {
    for (path in written_at)
        if (written_at[path] == depth)
            written_at[path] = 0
    depth--
}

function copy(path,    line, word, open_here) {
    if (written_at[path] || path in reading)
        return
    reading[path] = 1
    print "/* ---- " path " ---- */"
    while ((getline line < path) > 0) {
        if (line ~ /^#ifndef MERCER_[A-Z0-9_]*_H$/) {
            written_at[path] = depth
        } else if (line ~ /^#if/) {
            open_here++
            depth++
        } else if (line ~ /^#(else|elif)/) {
            leave_conditional()
            depth++
        } else if (line ~ /^#endif/ && open_here > 0) {
            open_here--
            leave_conditional()
        }
        split(line, word, "\"")
        if (word[1] == "#include " && word[2] != "mercer.h")
            copy(locate(word[2], path))
        else
            print line
    }
    close(path)
    delete reading[path]
}

# What the Makefile decides by leaving files out.
function condition(path,    part, test) {
    if (path ~ /^src\/io\//)
        return "!defined(MERCER_NO_IO)"
    if (split(path, part, "/") != 3 || part[1] != "simd")
        return ""
    test = "defined(MERCER_HAVE_" toupper(part[2]) (part[3] == "dot.c" ? "_DOT)" : ")")
    if (part[2] == "generic")
        test = "1"
    if (part[3] == "f64.c")
        test = test " && !defined(MERCER_NO_F64)" (part[2] == "neon" ? " && defined(__aarch64__)" : "")
    return test
}

BEGIN {
    depth = 1
    for (i = 1; i < ARGC; i++) {
        if (!exists(ARGV[i]))
            fail("cannot read " ARGV[i])
        test = condition(ARGV[i])
        if (test != "") {
            print "#if " test
            depth++
        }
        copy(ARGV[i])
        if (test != "") {
            print "#endif"
            leave_conditional()
        }
    }
}
