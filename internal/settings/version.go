package settings

import (
	"cmp"
	"runtime/debug"
)

// release is set by the linker, in scripts/release.sh and the Dockerfile.
var release string

// Version names rote's release, or else what Go knows of the source that it built. Another version ends kept results.
var Version = cmp.Or(release, sourceVersion())

func sourceVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "unreleased"
}
