# shellcheck shell=bash disable=SC2154 # scripts/setup.sh sets `root`.
need_packages nodejs chromium curl
# Some builds of Node.js bring their own.
command -v npm >/dev/null || need_packages npm
(
  cd "$root/tests/http" || exit
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --silent
)
unpack_program prometheus /usr/bin/promtool
