# Joins the files named as arguments into one, with the project's headers written in place.
# Run it from the top of the source tree. FILE:io is left out under MERCER_NO_IO, and FILE:no-io is
# kept only then.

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

# The preprocessor's form of what the Makefile decides by leaving files out.
function condition(argument,    word, count, i, part, test) {
    count = split(argument, word, ":")
    for (i = 2; i <= count; i++)
        if (sub(/^no-/, "", word[i]))
            test = test " && defined(MERCER_NO_" toupper(word[i]) ")"
        else
            test = test " && !defined(MERCER_NO_" toupper(word[i]) ")"
    if (split(word[1], part, "/") == 3 && part[1] == "simd" && part[2] != "generic")
        test = test " && defined(MERCER_HAVE_" toupper(part[2]) (part[3] == "dot.c" ? "_DOT)" : ")")
    if (word[1] == "simd/neon/f64.c")
        test = test " && defined(__aarch64__)"
    return substr(test, length(" && ") + 1)
}

BEGIN {
    depth = 1
    for (i = 1; i < ARGC; i++) {
        file = ARGV[i]
        sub(/:.*/, "", file)
        if (!exists(file))
            fail("cannot read " file)
        test = condition(ARGV[i])
        if (test != "") {
            print "#if " test
            depth++
        }
        copy(file)
        if (test != "") {
            print "#endif"
            leave_conditional()
        }
    }
}
