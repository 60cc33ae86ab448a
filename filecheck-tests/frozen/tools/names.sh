# Prints every name that a user's command line, pipeline or C program can hold.
for command in "" run check doctor; do
    kopt $command --help | sed -nE "s/^ +(-[A-Za-z]+), (--[a-z-]+).*/\1\n\2/p; s/^ +(--?[A-Za-z][a-z-]*)( .*|\[.*|=.*|$)/\1/p; s/^ +- ([a-z0-9-]+):.*/\1/p" |
        sed "s/^/kopt${command:+ $command} /"
done
kopt --list-passes | sed -n "/^MLIR's/q; s/^  \([a-z-]*\) .*/pass \1/p"
grep -ohE '\b(kopt_[a-z_]+\(|KOPT_[A-Z_]+ = [0-9]+)' "$ROOT"/bindings/c/include/*.h | sed 's/^/C /'
sed -nE 's/^### `([a-z._]+)`.*/operation \1/p' "$ROOT"/docs/{spmd,simt}.md
