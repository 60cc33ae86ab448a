# Where scripts/setup puts what it gets from PyPI. kopt looks there for libdevice and ptxas.
KOPT_DATA="${XDG_DATA_HOME:-$HOME/.local/share}/kopt"
export PYTHONPATH="$KOPT_DATA${PYTHONPATH:+:$PYTHONPATH}"

# Installs packages into $KOPT_DATA, unless this same list is there already.
install_wheels() {
    local stamp
    stamp="$KOPT_DATA/installed-$( (python3 --version; echo "$@") | cksum | cut -d' ' -f1)"
    [ -e "$stamp" ] && return
    python3 -m pip install --quiet --upgrade --target "$KOPT_DATA" "$@"
    touch "$stamp"
}
