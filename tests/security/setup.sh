# shellcheck shell=bash
need_packages curl openssl python3-redis redis-tools
