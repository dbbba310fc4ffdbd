# shellcheck shell=bash
need_packages sqlite3 unicode-data iso-codes
