package settings

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

// The linker says nothing of a name that it does not find.
func TestReleasesAreStampedWhereTheVersionIsRead(t *testing.T) {
	flag := "-X " + reflect.TypeFor[Info]().PkgPath() + ".release="
	for _, file := range []string{"../../Dockerfile", "../../scripts/release.sh"} {
		if text, err := os.ReadFile(file); err != nil || !strings.Contains(string(text), flag) {
			t.Errorf("%s lacks %q: %v", file, flag, err)
		}
	}
}
