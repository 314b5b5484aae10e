# shellcheck shell=bash
# What the scripts share. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
[[ $target == /* ]] || target=$PWD/$target
tools=${HASHGROVE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/hashgrove/tools}

fail() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# Installs conda-forge packages into $tools.
install_tools() {
  command -v micromamba >/dev/null || fail "installing $* needs micromamba"
  local verb=create
  [ ! -d "$tools/conda-meta" ] || verb=install
  micromamba "$verb" --yes --quiet --prefix "$tools" --override-channels --channel conda-forge "$@" >&2
}

# The plain SHA-256 root over the four messages a, b, c and d, computed with sha256sum.
root_of_abcd() (
  sha256() { sha256sum | cut -c1-64; }
  parent() { printf '%b' "$(sed 's/../\\x&/g' <<<"$1$2")" | sha256; }
  leaf() { printf %s "$1" | sha256; }
  parent "$(parent "$(leaf a)" "$(leaf b)")" "$(parent "$(leaf c)" "$(leaf d)")"
)

# Lets the command link with no toolkit. It opens the driver at run time, so an empty library will do.
link_without_toolkit() {
  export CUDA_LIBRARY_PATH=$target/empty-cuda
  mkdir -p "$CUDA_LIBRARY_PATH/lib64"
  [ -f "$CUDA_LIBRARY_PATH/lib64/libcuda.so" ] || echo '/* An empty linker script. */' >"$CUDA_LIBRARY_PATH/lib64/libcuda.so"
}
