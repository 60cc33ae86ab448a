# Commands for RUN lines.

# Compiles to PTX, has ptxas assemble it, and prints it.
ptx() {
    local file chip
    file=$(mktemp -p . XXXXXX.ptx)
    kopt "$@" -o "$file" || return
    # CUDA 13 starts at sm_75, which takes older PTX too.
    chip=$(sed -nE 's/^\.target sm_7[02]/sm_75/p; s/^\.target //p' "$file")
    ptxas -arch="$chip" "$file" -o /dev/null || return
    cat "$file"
}

# Runs a command that must end with this status, and prints both its outputs.
exits() {
    local status=0
    "${@:2}" 2>&1 || status=$?
    [ "$status" = "$1" ] || { echo "exit status $status, not $1" >&2; return 1; }
}

# `kopt run` on each machine in $ON, which must all print the same; then prints that.
run() {
    local machine first other
    for machine in ${ON:-interp sim ${GPU:-}}; do
        other=$(kopt run --on="$machine" --show=all "$@") || return
        diff <(echo "${first-$other}") <(echo "$other") >&2 || { echo "--on=$machine differs" >&2; return 1; }
        first=${first-$other}
    done
    echo "$first"
}

# The values of argument N, one a line, from what `run` printed.
values() {
    sed -nE "s/^arg$1: .* = \[(.*)\]$/\1/p" | tr -d ' ' | tr , '\n'
}

# Runs the cases in cases/sets whose names hold this word, and again on any GPU.
cases() {
    python3 -B "$ROOT/filecheck-tests/cases/sets/run.py" "$1"
    [ -z "$GPU" ] || python3 -B "$ROOT/filecheck-tests/cases/sets/run.py" --on "$GPU" "$1"
}

# Tries a file as its header says; see expect.py.
expect() {
    python3 -B "$ROOT/filecheck-tests/expect.py" "$1"
}

# Prints the first entry of the launched kernel whose remark holds these words.
entry_with() {
    kopt run --on=sim --dry-run --remarks "${@:2}" 2>&1 | sed -nE "s/.* as \`(\w+)\`.*$1.*/\1/p" | grep -m1 .
}

# Launches that entry, which must print what the interpreter does; then prints that.
run_with() {
    local entry want
    entry=$(entry_with "$@") && want=$(ON=interp run "${@:2}") || return
    ON="sim $GPU" run "${@:2}" --entry="$entry" | diff <(echo "$want") - >&2 && echo "$want"
}
