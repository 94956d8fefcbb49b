#!/usr/bin/env bash
# Takes docs/screenshot.png from the real dashboard on the demo.
# Needs tmux, perl, freeze, rsvg-convert, pngquant and the fonts DejaVu Sans Mono and Agave.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
terminal() { tmux -u -f /dev/null -S "$scratch/tmux" "$@"; }
trap 'terminal kill-server 2>/dev/null || true; rm -rf "$scratch"' EXIT

wait_for() {
  for _ in $(seq 1200); do
    [[ $(terminal capture-pane -p) == *"$1"* ]] && return
    sleep 0.1
  done
  echo "the dashboard never showed: $1" >&2
  return 1
}

# tmux ends a colour with codes that freeze ignores, so each change is written out as a reset and both colours.
restate_colours() {
  perl -pe '$_ = "\e[m$_"; s{\e\[([\d;]*)m}{
    my $code = $1;
    $fg = $code =~ /^38/ ? "\e[${code}m" : $code =~ /^(39|0)/ ? "" : $fg;
    $bg = $code =~ /^48/ ? "\e[${code}m" : $code =~ /^(49|0)/ ? "" : $bg;
    "\e[0m$bg" . ($fg || "\e[38;2;205;210;222m")
  }ge'
}

go build -o "$scratch/rolltop" ./cmd/rolltop
terminal new-session -d -x 148 -y 40 \
  "env -u NO_COLOR TERM=xterm-256color COLORTERM=truecolor ROLLTOP_THEME=dark $scratch/rolltop demo"
wait_for "Gift card"
terminal capture-pane -e -N -p | restate_colours |
  freeze --language ansi --background '#16181f' --padding 14,14,0,14 --border.radius 8 --line-height 1.17 \
    --font.family 'DejaVu Sans Mono' --output "$scratch/screen.svg" >/dev/null
# At this size the font's cells are as wide as the backgrounds that freeze draws behind them.
# The font has no braille, so that comes from another, at the size that has the same width.
perl -CSD -pe 's/font-size="14.00px"/font-size="13.84px"/; s/fill="(#\w+)"/$& color="$1"/g;
  s{([\x{2800}-\x{28ff}]+)}{<tspan font-family="Agave" font-size="16.665px" stroke="currentColor" stroke-width="0.9">$1</tspan>}g' "$scratch/screen.svg" | rsvg-convert --zoom 1.5 |
  pngquant --nofs --strip 128 >docs/screenshot.png
