package pdf

import (
	"bytes"
	"compress/zlib"
	"encoding/ascii85"
	"strings"
	"testing"

	"github.com/rote/rote/internal/document/pdf/pdfwrite"
	"github.com/rote/rote/internal/fault"
)

func deflate(text string) []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	w.Close()
	return packed.Bytes()
}

func withStream(dictionary string, stream []byte) []byte {
	return []byte("%PDF-1.4\n1 0 obj\n<<" + dictionary + ">>\nstream\n" + string(stream) + "\nendstream\nendobj\n%%EOF\n")
}

func TestOnlyLostContentMakesAFileDamaged(t *testing.T) {
	const flate = "/Filter /FlateDecode"
	packed := deflate(strings.Repeat("BT (Some text) Tj ET\n", 20))
	letters := make([]byte, ascii85.MaxEncodedLen(len(packed)))
	letters = append(letters[:ascii85.Encode(letters, packed)], "~>"...)
	for name, c := range map[string]struct {
		file  []byte
		whole bool
	}{
		"as it should be":       {withStream(flate, packed), true},
		"in letters":            {withStream("/Filter [ /ASCII85Decode /FlateDecode ]", letters), true},
		"with no checksum":      {withStream(flate, packed[:len(packed)-4]), true},
		"a page after its end":  {append(withStream(flate, packed), "<html>Thank you</html>"...), true},
		"a broken picture":      {withStream("/Subtype /Image"+flate, packed[5:]), true},
		"half its content":      {withStream(flate, packed[:len(packed)/2]), false},
		"cut in a later update": {append(withStream(flate, packed), "2 0 obj\n<<"...), false},
	} {
		if err := checkWhole(c.file); (err == nil) != c.whole {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestContentThatUnpacksWithoutEndIsRefused(t *testing.T) {
	one := withStream("/Filter/FlateDecode", deflate(strings.Repeat(" ", 4<<20)))
	if err := checkWhole(bytes.Repeat(one, maxUnpacked>>22+1)); !fault.Is(err, fault.DocumentTooLarge) {
		t.Error(err)
	}
}

func FuzzCheckWhole(f *testing.F) {
	f.Add(pdfwrite.File(pdfwrite.Text(1, 1, 1, false, "stream")))
	f.Add(withStream("/Filter[/ASCII85Decode/FlateDecode]", []byte("zz~>")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := checkWhole(data); err != nil && !fault.Is(err, fault.DocumentDamaged) && !fault.Is(err, fault.DocumentTooLarge) {
			t.Errorf("the error has no code: %v", err)
		}
	})
}
