package doctor

import (
	"path/filepath"
	"testing"
)

func TestFreeDisk(t *testing.T) {
	if free, err := freeBytes(filepath.Join(t.TempDir(), "not", "made", "yet")); err != nil || free == 0 {
		t.Errorf("%d bytes, %v", free, err)
	}
	for free, want := range map[uint64]Verdict{0: Failed, 199 << 20: Failed, 1 << 30: Warning, 2 << 30: OK} {
		if f := judgeDisk(free, ""); f.Verdict != want || (f.Fix == "") != (want == OK) {
			t.Errorf("%d bytes: %+v, want %s", free, f, want)
		}
	}
}
