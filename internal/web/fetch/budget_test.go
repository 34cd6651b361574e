package fetch

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestOnlyAFewBodiesGrowLarge(t *testing.T) {
	b := budget{{10, make(chan struct{}, 1)}}
	ended, end := context.WithCancel(t.Context())
	end()
	read := func(ctx context.Context, size int) (*metered, error) {
		m := &metered{ctx: ctx, body: strings.NewReader(strings.Repeat("x", size)), budget: b}
		_, err := io.ReadAll(m)
		return m, err
	}
	first, errFirst := read(t.Context(), 20)
	_, errSmall := read(ended, 10)
	_, errSecond := read(ended, 20)
	first.release()
	_, errThird := read(t.Context(), 20)
	if errors.Join(errFirst, errSmall, errThird) != nil || !errors.Is(errSecond, context.Canceled) {
		t.Errorf("first %v, small %v, second %v, third %v", errFirst, errSmall, errSecond, errThird)
	}
}
