#!/bin/sh
# Makes the user and its folders. The timer stays off, since there is no pipeline to run yet.
set -e
if command -v systemd-sysusers >/dev/null; then
  systemd-sysusers rolltop.conf
elif ! getent passwd rolltop >/dev/null; then
  useradd --system --user-group --home-dir /var/lib/rolltop --shell /usr/sbin/nologin rolltop
fi

if [ -d /run/systemd/system ]; then
  systemd-tmpfiles --create rolltop.conf
  systemctl daemon-reload || true
else
  # In a container or a chroot, systemd-tmpfiles is absent or lacks the /proc that it needs.
  grep '^d ' /usr/lib/tmpfiles.d/rolltop.conf | while read -r _ folder mode user group; do
    install -d -m "$mode" -o "$user" -g "$group" "$folder"
  done
fi
