package skip

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"net/http"
	"regexp"
	"slices"
)

// maxCode bounds what is studied of one party. A larger one is always loaded.
const maxCode = 8 << 20

// A party is another site whose scripts a page loads, with all that those load in their turn.
type party struct {
	// sums are those of its scripts and of the answers that they get, by address.
	sums    map[string][sha256.Size]byte
	scripts []string
	// opens is set if it opens frames or sockets, and unknown if some of what it got could not be studied.
	opens, unknown bool
	// styled is set if it loads a style sheet.
	styled bool
	// texts are kept until code has been made of them.
	texts [][]byte
	size  int
	code  code
}

// acknowledgement matches an answer that says nothing but that a report has arrived.
var acknowledgement = regexp.MustCompile(
	`(?i)^("?(ok|success|accepted)"?|1|true|\{\}|\{"(ok|status|success)": ?(1|true|"ok")\}|)$`)

// partiesOf sorts the requests of a full load by the other sites that caused them.
func partiesOf(full *Load) map[string]*party {
	parties, owners, site := map[string]*party{}, map[string]string{}, PartyOf(full.URL)
	for _, r := range full.Requests {
		var name string
		if at := slices.IndexFunc(r.By, func(script string) bool { return owners[script] != "" }); at >= 0 {
			name = owners[r.By[at]]
		} else if name = PartyOf(r.URL); name == site || name == "" {
			continue
		} else if r.Kind != Script && (r.Kind != Style || parties[name] == nil) { // the browser may not say who imports one
			continue
		}
		if r.Kind == Script || r.Kind == Style {
			owners[r.URL] = name
		}
		if parties[name] == nil {
			parties[name] = &party{sums: map[string][sha256.Size]byte{}}
		}
		parties[name].add(r)
	}
	return parties
}

func (p *party) add(r Request) {
	switch {
	case r.Kind == Opening:
		p.opens = true
	case r.Kind == Data && r.Method != http.MethodGet:
		p.unknown = p.unknown || !acknowledgement.Match(bytes.TrimSpace(r.Reply))
	default:
		if r.Kind == Script {
			p.scripts = append(p.scripts, r.URL)
		}
		p.styled = p.styled || r.Kind == Style
		p.sums[r.URL], p.texts, p.size = sha256.Sum256(r.Reply), append(p.texts, r.Reply), p.size+len(r.Reply)
		p.unknown = p.unknown || r.Reply == nil || p.size > maxCode
	}
}

// mayFill reports whether the party could give a page a value for which that has no element, and so no name.
func (p *party) mayFill() bool { return p.opens || p.styled || p.code.uses(writes) }

// same reports whether another load got the same from the party. What differs by page, or by load, is data.
func (p *party) same(other *party) bool {
	return other != nil && !other.unknown && p.opens == other.opens && maps.Equal(p.sums, other.sums)
}
