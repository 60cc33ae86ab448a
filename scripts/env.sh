# Where scripts/setup puts what it gets from PyPI. kopt looks there for libdevice and ptxas.
KOPT_DATA="${XDG_DATA_HOME:-$HOME/.local/share}/kopt"
export PYTHONPATH="$KOPT_DATA${PYTHONPATH:+:$PYTHONPATH}"
export CUDA_HOME="$KOPT_DATA/nvidia/cu13"

# Installs packages into the folder that is given first, unless this same list is there already.
install_wheels() {
    local folder=$1 wanted
    shift
    wanted="$(python3 --version) $*"
    [ "$(cat "$folder/installed" 2>/dev/null)" = "$wanted" ] && return
    python3 -m pip install --quiet --upgrade --target "$folder" "$@"
    echo "$wanted" >"$folder/installed"
}
