package weburl

import (
	"math/rand/v2"
	"net/url"
	"testing"
)

func TestAPlainAddressIsReadAsByBothFullParsers(t *testing.T) {
	r, plain := rand.New(rand.NewPCG(1, 1)), 0
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	for range 20_000 {
		address := pick("http://", "https://", "HTTP://") + pick("a.example", "a.example", "10.0.0.1", "A.b", "u@h", "a..b", "") +
			pick("", "", ":8080", ":80", ":0", ":70000") + "/"
		for range r.IntN(5) {
			address += pick("a", "B", "/", "?", "=", "&", ".", "-", "~", "$", "+", ",", ";", ":", "@", "!", "(", "*", "%2F", "#", " ")
		}
		got := parsePlain(address)
		if IsPlain(address) {
			if u, err := parser.Parse(address); err != nil || u.String() != address {
				t.Fatalf("%q is plain, and a browser reads it as %v, %v", address, u, err)
			}
		}
		if got == nil {
			continue
		}
		plain++
		if want, err := url.Parse(address); err != nil || *got != *want {
			t.Fatalf("%q: got %#v, want %#v, %v", address, got, want, err)
		}
	}
	if plain < 1000 {
		t.Errorf("only %d addresses were plain", plain)
	}
}
