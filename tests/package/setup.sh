# shellcheck shell=bash
need_packages dpkg-dev fakeroot file groff-base perl systemd
