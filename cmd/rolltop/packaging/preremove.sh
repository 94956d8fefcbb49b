#!/bin/sh
# Turns the timer off on a removal, which dpkg calls "remove" and rpm calls 0, and not on an upgrade.
# The user and the store stay.
set -e
case "$1" in
  remove | 0)
    if [ -d /run/systemd/system ]; then
      systemctl stop rolltop.timer || true
    fi
    if command -v systemctl >/dev/null; then
      systemctl disable rolltop.timer || true
    fi
    ;;
esac
