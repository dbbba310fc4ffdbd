# shellcheck shell=bash
need_packages iproute2 nftables util-linux
