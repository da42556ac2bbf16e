# Folds the text of `perf script` into "thread;outermost;...;innermost period", as perfdecode does.
/^\t/ {
    module = name = $0
    sub(/^\t *[0-9a-f]+ /, "", name)
    if (!sub(/\+0x[0-9a-f]+ \(.*$/, "", name)) {
        sub(/^.*[(\/]/, "", module)
        sub(/\)$/, "", module)
        name = module ~ /^\[/ ? module : "[" module "]"
    }
    stack = ";" name stack
    next
}
/^$/ {
    weights[thread stack] += period
    stack = ""
    next
}
{
    period = $(NF - 1)
    thread = $0
    sub(/ +-?[0-9]+ +(\[[0-9]+\] +)?[0-9]+\.[0-9]+: .*$/, "", thread)
}
END { for (line in weights) printf "%s %.0f\n", line, weights[line] }
