// Package wire reads the requests that a page sends: their fields, whether they
// hold a row's values, and whether they differ from a preview. It does no I/O.
package wire

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Message is the method of a Request that is a message on a WebSocket.
const Message = "MESSAGE"

// BodyField names the one field of a body that is neither a form nor JSON.
const BodyField = "(body)"

// A Request is what a page sends. It is stored with an approval, so fields are only added.
// It is not safe for concurrent use.
type Request struct {
	Method string `json:"method"`
	// URL has no query. That is among the Fields, before those of the body.
	URL    string  `json:"url"`
	Fields []Field `json:"fields,omitempty"`

	// Navigates is set if the answer is to be shown as a page.
	Navigates bool `json:"-"`

	path string
	body []byte
	// opaque is set for a body that is binary or was cut off, and so may hold anything.
	opaque bool
	// whole is all its texts, once a value has been looked for.
	whole *haystack
}

// A Field is one value of a request. JSON is flattened, to names such as "lines.0.item".
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// file is set for a file that is not empty. Value then describes it.
	file bool
}

// Parse reads a request, given its body or, if that is not whole, its beginning.
func Parse(r *http.Request, body []byte, whole bool) *Request {
	q := newRequest(r.Method, r.URL, body)
	q.Navigates, q.opaque = r.Header.Get("Upgrade-Insecure-Requests") != "", !whole
	switch kind, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case len(body) == 0:
	case kind == "multipart/form-data":
		q.addParts(multipart.NewReader(bytes.NewReader(body), params["boundary"]))
	case kind == "application/x-www-form-urlencoded" && !gjson.ValidBytes(body):
		q.addForm(string(body))
	default:
		q.addBody(body)
	}
	return q
}

// ParseMessage reads a message on the socket at an address.
func ParseMessage(socket *url.URL, payload []byte) *Request {
	address := *socket
	address.RawQuery = ""
	q := newRequest(Message, &address, payload)
	// Socket.IO puts a number before its JSON.
	if rest := bytes.TrimLeft(payload, "0123456789"); len(rest) > 0 && gjson.ValidBytes(rest) {
		payload = rest
	}
	q.addBody(payload)
	return q
}

func newRequest(method string, u *url.URL, body []byte) *Request {
	q := &Request{Method: method, URL: u.Scheme + "://" + u.Host + u.EscapedPath(), path: u.Path, body: body}
	q.addForm(u.RawQuery)
	return q
}

// String is such as "POST /suppliers".
func (q *Request) String() string {
	if q.Method == Message {
		return "a message to " + q.path
	}
	return q.Method + " " + q.path
}

// Safe reports a method that is meant to change nothing.
func (q *Request) Safe() bool {
	return q.Method == http.MethodGet || q.Method == http.MethodHead || q.Method == http.MethodOptions
}

func (q *Request) addForm(encoded string) {
	for pair := range strings.SplitSeq(encoded, "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			q.Fields = append(q.Fields, Field{Name: unescape(name), Value: unescape(value)})
		}
	}
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

func (q *Request) addParts(parts *multipart.Reader) {
	for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
		data, _ := io.ReadAll(part) // of a body that was cut off, there is only the start
		field := Field{Name: part.FormName(), Value: string(data)}
		if part.FileName() != "" {
			field.Value, field.file = "the file "+part.FileName()+", "+summary(data), len(data) > 0
		}
		q.Fields = append(q.Fields, field)
	}
}

func summary(data []byte) string {
	return fmt.Sprintf("%d bytes, SHA-256 %.8x", len(data), sha256.Sum256(data))
}

func (q *Request) addBody(body []byte) {
	switch parsed := gjson.ParseBytes(body); {
	case (parsed.IsObject() || parsed.IsArray()) && gjson.ValidBytes(body):
		q.addJSON("", parsed)
	case utf8.Valid(body) && !bytes.ContainsRune(body, 0):
		q.Fields = append(q.Fields, Field{Name: BodyField, Value: string(body)})
	default:
		q.Fields, q.opaque = append(q.Fields, Field{Name: BodyField, Value: summary(body)}), true
	}
}

func (q *Request) addJSON(name string, value gjson.Result) {
	const deepest = 200 // bytes of a name
	switch {
	case value.Type == gjson.String:
		q.Fields = append(q.Fields, Field{Name: name, Value: value.Str})
	case value.Type != gjson.JSON || len(name) > deepest:
		q.Fields = append(q.Fields, Field{Name: name, Value: value.Raw})
	default:
		for key, inner := range value.ForEach {
			q.addJSON(strings.TrimPrefix(name+"."+key.String(), "."), inner)
		}
	}
}

// Rewrite returns a copy that is fit to show and to store, with each value as rewrite gives it.
// The address is passed with no name.
func (q *Request) Rewrite(rewrite func(name, value string) string) *Request {
	clean := func(text string) string {
		// Bytes of another encoding stay apart from each other, so that a change in them is seen.
		if quoted := fmt.Sprintf("%+q", text); !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return quoted[1 : len(quoted)-1]
		}
		return text
	}
	shown := &Request{Method: q.Method, URL: rewrite("", q.URL), path: rewrite("", q.path)}
	for _, f := range q.Fields {
		shown.Fields = append(shown.Fields, Field{Name: clean(f.Name), Value: clean(rewrite(f.Name, f.Value))})
	}
	return shown
}

// SameName reports whether a request's field is the one that a form's markup calls name.
func SameName(field, name string) bool {
	return name != "" && (field == name || strings.HasSuffix(field, "."+name))
}
