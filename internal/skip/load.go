package skip

import (
	"net"
	"net/url"
	"slices"

	"golang.org/x/net/publicsuffix"

	"github.com/rote/rote/dom"
)

// A Load is what the browser has seen of a page's scripts.
type Load struct {
	// URL is the document's address.
	URL string `json:"-"`
	// Requests are those of a full load, in order.
	Requests []Request `json:"-"`
	// Ran names the functions that have run, by their script's address. It is nil unless the load was studied.
	Ran map[string][]string `json:"-"`

	// Globals are the names that scripts have defined. Functions and Objects are some of them, less the queues in which a
	// page leaves messages for a script that may never come.
	Globals   []string `json:"globals"`
	Functions []string `json:"functions"`
	Objects   []string `json:"objects"`
	// Events are those of the page's own making that it listens for, and "message".
	Events []string `json:"events"`
	// Missing are the watched globals that no script has defined, and Missed those of them that one has looked for.
	Missing []string `json:"missing"`
	Missed  []string `json:"missed"`
	Errors  []string `json:"errors"`
}

// A Kind says what a request is for.
type Kind int

// The kinds of request. An Opening is a frame or a socket.
const (
	Script Kind = iota
	Data
	Opening
	Style
)

// A Request is one that a page has made.
type Request struct {
	Kind        Kind
	Method, URL string
	// By holds the addresses of the scripts that were running then.
	By []string
	// Reply is nil if there was none, or no script has read it.
	Reply []byte
}

// An Omission is what a load leaves out.
type Omission struct {
	// Scripts are answered with nothing. Globals are watched for a script that looks for them.
	Scripts, Globals []string
}

// Omits reports whether a script is left out. o may be nil.
func (o *Omission) Omits(script string) bool { return o != nil && slices.Contains(o.Scripts, script) }

// A Page is a load with what was read from it.
type Page struct {
	*Load

	Tree *dom.Page
	// Elements hold the record's values, and Fields name them.
	Elements []dom.Node
	Fields   []string
	// Found says of each field, by its path, whether an element holds it. Lacks names one that has no value somewhere.
	Found map[string]bool
	Lacks string
}

// PartyOf names who serves an address: its registered domain, or else its host and port.
func PartyOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	if domain, err := publicsuffix.EffectiveTLDPlusOne(u.Hostname()); err == nil && net.ParseIP(u.Hostname()) == nil {
		return domain
	}
	return u.Host
}
