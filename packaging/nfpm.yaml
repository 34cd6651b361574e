# The Debian package. scripts/release.sh stages its files and sets the variables.
name: rote
version: ${VERSION}
arch: ${ARCH}
section: web
maintainer: The rote project <https://github.com/rote/rote/issues>
homepage: https://github.com/rote/rote
license: Apache-2.0
description: |-
  job queue for web work
  rote reads pages into JSON and fills in forms. It asks a language model the
  first few times, replays what it learned on every other page, and notices
  when a site changes.
depends:
  - adduser
  - ca-certificates
  - chromium-headless-shell | chromium | google-chrome-stable | chromium-browser
  - postgresql (>= 15)
  - redis-server | valkey-server
recommends:
  - fonts-liberation
umask: 0o022
contents:
  - {src: dist/stage/rote, dst: /usr/bin/rote}
  - {src: dist/stage/completions/rote.bash, dst: /usr/share/bash-completion/completions/rote}
  - {src: dist/stage/completions/rote.zsh, dst: /usr/share/zsh/vendor-completions/_rote}
  - {src: dist/stage/completions/rote.fish, dst: /usr/share/fish/vendor_completions.d/rote.fish}
  - {src: packaging/systemd/*.service, dst: /lib/systemd/system/}
  - {src: packaging/systemd/rote.env, dst: /etc/rote/rote.env, type: config|noreplace, file_info: {mode: 0o600}}
  - {src: LICENSE, dst: /usr/share/doc/rote/copyright}
  - {src: dist/stage/THIRD_PARTY_LICENSES, dst: /usr/share/doc/rote/THIRD_PARTY_LICENSES}
  - {src: docs, dst: /usr/share/doc/rote/docs, type: tree}
  - {src: examples, dst: /usr/share/doc/rote/examples, type: tree}
scripts:
  postinstall: packaging/deb/postinst
  preremove: packaging/deb/prerm
  postremove: packaging/deb/postrm
