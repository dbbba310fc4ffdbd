# shellcheck shell=bash disable=SC2154
# The server's program is in redis-tools too, and that package starts no service.
need_packages redis-tools python3-redis haproxy
command -v npm >/dev/null || need_packages nodejs npm
clients=$root/tests/redis/clients
[[ $clients/node_modules/.package-lock.json -nt $clients/package-lock.json ]] ||
  npm ci --prefix "$clients" --ignore-scripts --no-audit --no-fund >&2
