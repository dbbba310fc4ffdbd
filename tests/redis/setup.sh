# shellcheck shell=bash disable=SC2154
# The server's program is in redis-tools too, and that package starts no service.
need_packages redis-tools python3-redis
# HAProxy, and the libraries that it needs.
need_packages liblua5.3-0 libopentracing-c-wrapper0 libpcre2-8-0 libssl3 libsystemd0
unpack_program haproxy /usr/sbin/haproxy
command -v npm >/dev/null || need_packages nodejs npm
clients=$root/tests/redis/clients
[[ $clients/node_modules/.package-lock.json -nt $clients/package-lock.json ]] ||
  npm ci --prefix "$clients" --ignore-scripts --no-audit --no-fund >&2
