# What the scripts in this folder share. Each reads it from the root of the checkout.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/rolltop-ci

fail() {
  echo "$*" >&2
  exit 1
}

# conda_install FOLDER PACKAGE installs a package from conda-forge, once.
conda_install() {
  [[ ! -e $1/.installed ]] || return 0
  command -v micromamba >/dev/null || fail "$2 is needed: install it, or install micromamba"
  echo "installing $2 into $1"
  rm -rf "$1"
  micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$2"
  touch "$1/.installed"
}
