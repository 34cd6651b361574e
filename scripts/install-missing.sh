#!/bin/sh
# Installs whichever of Postgres, Redis and Chromium is missing, on Debian and
# Ubuntu. Elsewhere it says what to install. It changes nothing if all are there.
# With the argument "test", it adds Django, on which the tests run an example, and
# a full Chromium with a screen and a mouse, on which they record.
set -eu

have() {
	for program; do
		command -v "$program" >/dev/null 2>&1 && return 0
	done
	return 1
}

have_browser() {
	have "${ROTE_BROWSER:-chromium-headless-shell}" chrome-headless-shell chromium google-chrome google-chrome-stable \
		"/Applications/Chromium.app/Contents/MacOS/Chromium" "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" ||
		chromium-browser --version >/dev/null 2>&1 # on Ubuntu, this can be a stub that asks for the snap
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

offered() {
	apt-cache policy "$1" 2>/dev/null | grep -q 'Candidate: [0-9]'
}

missing=
have postgres /usr/lib/postgresql/*/bin/initdb /usr/pgsql-*/bin/initdb \
	/opt/homebrew/opt/postgresql@*/bin/initdb /usr/local/opt/postgresql@*/bin/initdb || missing="$missing postgresql"
have redis-server || missing="$missing redis-server"
[ "${1:-}" != test ] || have django-admin || missing="$missing python3-django"
if [ "${1:-}" = test ]; then
	have Xvfb || missing="$missing xvfb"
	have xdotool || missing="$missing xdotool"
	have chromium chromium-browser google-chrome || missing="$missing chromium fonts-liberation"
fi
packages=$missing
have_browser || missing="$missing chromium"
[ -n "$missing" ] || exit 0

if ! have apt-get || { [ "$(id -u)" != 0 ] && ! have sudo; }; then
	cat >&2 <<END
rote needs:$missing. Install them and try again.
  Debian:  apt-get install postgresql redis-server chromium-headless-shell
  Fedora:  dnf install postgresql-server redis chromium
  Arch:    pacman -S postgresql redis chromium
  macOS:   brew install postgresql@17 redis && brew install --cask google-chrome
The tests also need Django (pipx install django), a full Chromium, Xvfb and xdotool.
END
	exit 1
fi

echo "Installing:$missing" >&2
export LC_ALL=C
as_root apt-get update -qq || echo "Some package lists could not be updated; trying with the rest." >&2
# Ubuntu offers no package of a full Chromium.
offered chromium || packages=$(echo "$packages" | sed 's/ chromium / /')
if ! have_browser; then
	if offered chromium-headless-shell; then
		packages="$packages chromium-headless-shell fonts-liberation"
	elif offered chromium; then
		packages="$packages chromium fonts-liberation"
	fi
fi
if [ -n "$packages" ]; then
	# shellcheck disable=SC2086 # one word for each package
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $packages
fi
# Ubuntu has Chromium only as a snap.
if ! have_browser && ! { have snap && as_root snap install chromium; }; then
	echo "This system has no Chromium package. Install Google Chrome or Chromium, or set ROTE_BROWSER to one." >&2
	exit 1
fi
