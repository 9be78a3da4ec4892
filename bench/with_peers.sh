#!/bin/sh
# Runs the benchmark beside its peers, from the build folder. The peers come from conda-forge, whose
# builds are newer than the distributions'. MERCER_PEERS names a prefix that already holds them.
set -eu

peers=${MERCER_PEERS:-$PWD/out/peers}
if [ -z "${MERCER_PEERS:-}" ] && [ ! -e "$peers/complete" ]; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo 'Installing the peers needs micromamba, mamba or conda. Or set MERCER_PEERS to a' \
            'prefix whose lib folder holds OpenBLAS, MKL, oneDNN or ARPACK.' >&2
        exit 1
    }
    mkl=''
    [ "$(uname -sm)" != 'Linux x86_64' ] || mkl=mkl
    "$installer" create -y -p "$peers" --override-channels -c conda-forge \
        openblas 'libblas=*=*openblas' arpack onednn $mkl
    touch "$peers/complete"
fi
[ -d "$peers/lib" ] || { echo "There is no folder $peers/lib." >&2 && exit 1; }

# These would force OpenBLAS onto an older kernel.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
exec out/mercer-bench --peers "$peers/lib" "$@"
