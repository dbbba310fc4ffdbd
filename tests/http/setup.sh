# shellcheck shell=bash disable=SC2154 # scripts/setup.sh sets `root`.
need_packages nodejs chromium curl
# Some builds of Node.js bring their own.
command -v npm >/dev/null || need_packages npm
(
  cd "$root/tests/http" || exit
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --silent

  # promtool comes only with the Prometheus server, whose installation would start it. So it is just unpacked.
  if [[ ! -x tools/usr/bin/promtool ]]; then
    mkdir -p tools && cd tools || exit
    apt-get download -qq prometheus
    dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x ./usr/bin/promtool
    rm prometheus_*.deb
  fi
)
