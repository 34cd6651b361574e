#!/usr/bin/env bash
# Builds archives and Debian packages into dist/.
#
#   scripts/release.sh [VERSION [OS/ARCH...]]
#
# The version defaults to the newest tag, and the targets to all four.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${1:-$(git describe --tags --match 'v*' --dirty 2>/dev/null || echo "v0.0.0-g$(git rev-parse --short HEAD)")}
version=${version#v}
targets=("${@:2}")
((${#targets[@]})) || targets=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || { echo "$version is not a version such as v1.2.3" >&2; exit 2; }

stage=dist/stage # where packaging/nfpm.yaml looks
rm -rf dist
mkdir -p "$stage/completions"
trap 'rm -rf "$stage"' EXIT

nfpm() {
	if type -P nfpm >/dev/null; then command nfpm "$@"; else go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0 "$@"; fi
}

# The model's client is a great deal of generated code that is never busy, so it is not worth optimising.
build() {
	CGO_ENABLED=0 GOOS=${1%/*} GOARCH=${1#*/} go build -trimpath -gcflags='github.com/openai/...=-N -l' \
		-ldflags="-s -w -X github.com/rote/rote/internal/settings.release=v$version" -o "$stage/rote" ./cmd/rote
}

# The licences of what is linked in ask to be passed on with it.
notices() {
	GOOS=${1%/*} GOARCH=${1#*/} go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/rote |
		{ echo "go $(go env GOROOT)"; sort -u; } | while read -r module dir; do
		find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort | while read -r file; do
			printf '==== %s: %s\n\n%s\n\n' "$module" "${file##*/}" "$(cat "$file")"
		done
	done >"$stage/THIRD_PARTY_LICENSES"
}

build "$(go env GOHOSTOS)/$(go env GOHOSTARCH)"
for shell in bash zsh fish; do
	"$stage/rote" completion "$shell" >"$stage/completions/rote.$shell"
done

for target in "${targets[@]}"; do
	name=rote_${version}_${target/\//_}
	build "$target"
	notices "$target"
	mkdir "$stage/$name"
	cp -R "$stage"/{rote,completions,THIRD_PARTY_LICENSES} LICENSE docs examples "$stage/$name"
	[ ! -f README.md ] || cp README.md "$stage/$name"
	tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
	if [[ $target == linux/* ]]; then
		VERSION=$version ARCH=${target#*/} nfpm package --config packaging/nfpm.yaml --packager deb --target dist/ >/dev/null
	fi
done
(cd dist && shasum -a 256 rote_* | tee SHA256SUMS)
