# shellcheck shell=bash
# Sourced by the other scripts: the packages that Gyre needs, and how it is built.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Unlike make, it builds targets side by side. A directory that is already configured keeps its own.
export CMAKE_GENERATOR=Ninja

# Installs whichever of the named Debian packages are missing.
need_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    "${missing[@]}" </dev/null >&2
}

# unpack_program PACKAGE PATH
# Puts one program of a Debian package in build/tools, for a package whose installation would start a service.
unpack_program() (
  [[ -x $root/build/tools/${2##*/} ]] && exit
  mkdir -p "$root/build/tools" && cd "$root/build/tools" || exit
  apt-get download -qq "$1"
  dpkg-deb --fsys-tarfile "$1"_*.deb | tar -x --transform 's|.*/||' ".$2"
  rm "$1"_*.deb
)

need_build_packages() {
  # Debian 12's default Boost is too old.
  local boost=libboost-dev
  if grep -q '^VERSION_ID="12"' /etc/os-release; then boost=libboost1.81-dev; fi
  need_packages g++ cmake ninja-build pkgconf "$boost" capnproto libcapnp-dev liblmdb-dev libmurmurhash-dev libxxhash-dev \
    libabsl-dev libjemalloc-dev libfmt-dev libspdlog-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev doctest-dev \
    libsimdjson-dev libssl-dev libcsv-dev prometheus-cpp-dev
}

# build DIRECTORY [TARGET...]
build() {
  local directory=$root/$1
  shift
  [[ -f $directory/Makefile || -f $directory/build.ninja ]] || cmake -S "$root" -B "$directory" >&2
  cmake --build "$directory" --parallel "$(nproc)" --target "${@:-all}" >&2
}
