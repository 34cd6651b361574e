package fault

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"testing"
	"time"
)

func TestFromFindsAWrappedFault(t *testing.T) {
	base := New(BadInput, "row 3: %w", io.EOF)
	err := fmt.Errorf("enqueue: %w", base.Retry().After(time.Second))
	got := From(err)
	if got.Code != BadInput || !got.Transient || got.Wait != time.Second || !errors.Is(err, io.EOF) || !Is(err, BadInput) {
		t.Errorf("From = %+v", got)
	}
	if base.Transient || base.Wait != 0 {
		t.Errorf("Retry and After changed their receiver: %+v", base)
	}
	if got := From(io.EOF); got.Code != Internal {
		t.Errorf("a plain error has code %q", got.Code)
	}
}

func TestEveryCodeIsDocumentedOnce(t *testing.T) {
	seen := map[Code]bool{}
	for _, m := range Meanings() {
		if seen[m.Code] || m.What == "" || m.Remedy == "" || !regexp.MustCompile(`^[a-z_]+$`).MatchString(string(m.Code)) {
			t.Errorf("%+v is repeated, undocumented or not snake case", m)
		}
		seen[m.Code] = true
	}
}
