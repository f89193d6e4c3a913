#!/usr/bin/env bash
# Build a conda environment from the last commit, and run every notebook in it on one core.
#   tools/rehearse.sh                    binder/, with postBuild and start, as repo2docker does
#   tools/rehearse.sh environment.yml    the conda route of the README
# Needs Linux and micromamba. Started by root, it hands the work to the user "nobody".
set -euo pipefail
file=${1:-binder/environment.yml}
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
mkdir "$home/repo"
git -C "$(dirname "$0")/.." archive HEAD | tar -x -C "$home/repo"
if [[ -n ${DIALOGKIT_DATA:-} ]]; then  # a copy, since that user may be unable to reach the folder
    cp -r "$DIALOGKIT_DATA" "$home/corpora"
    export DIALOGKIT_DATA=$home/corpora
fi

as_user=(env -u PYTHONPATH -u DIALOGKIT_CACHE -u XDG_CACHE_HOME -u HF_HOME
    HOME="$home" MAMBA_ROOT_PREFIX="$home/mamba" PATH="$home/env/bin:/usr/local/bin:/usr/bin:/bin")
if [[ $(id -u) == 0 ]]; then
    chown -R nobody "$home"
    as_user=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "${as_user[@]}")
fi

cd "$home/repo"
"${as_user[@]}" "$(command -v micromamba)" create --yes --quiet --prefix "$home/env" --file "$file"
start=()
if [[ $file == binder/* ]]; then
    "${as_user[@]}" binder/postBuild
    start=(binder/start)
fi
core=$(taskset -cp $$ | sed -E 's/.*: ([0-9]+).*/\1/')
"${as_user[@]}" taskset -c "$core" "${start[@]}" python tools/run_notebooks.py notebooks/*.ipynb
