package sent

import (
	"crypto/sha256"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"github.com/rote/rote/task"
)

// A digest is stored as a uuid.
type digest = [16]byte

// A mark is one way to know a row again.
type mark struct {
	digest digest
	// contents is set for the mark of a key.
	contents []byte
}

func hash(text []byte) digest {
	sum := sha256.Sum256(text)
	return digest(sum[:])
}

// A marker works out the marks of one task's rows.
type marker struct {
	task *task.Task
	// used holds the columns that reach the site, and the key.
	used []string
	// scope keeps apart tasks that share a name by chance.
	scope []any
	Spellings
}

// Spellings are further ways in which the rows of a batch may have come before, or may come again.
type Spellings struct {
	// Aliases name the columns that only repeat another, under a variable's name. A row is also known without them.
	Aliases []string
	// Also, if set, returns a row that counts as the same.
	Also func(task.Row) task.Row
}

func newMarker(t *task.Task) *marker {
	m := &marker{task: t, used: slices.DeleteFunc(t.Variables(), task.IsDate)}
	if t.Key != "" {
		m.used = append(m.used, t.Key)
	}
	if t.Name == task.Host(t.URL) { // as are all of an agent's tasks on that site
		m.scope = []any{t.URL, t.Steps, t.Goal}
	}
	return m
}

// marks returns those of a row that is sent to url. A row is known by all its values, which outlasts a change to the
// task, and by those that the task uses, which outlasts a new column in the file.
func (m *marker) marks(row task.Row, url string) []mark {
	marks := m.ownMarks(row, url)
	var others []mark
	if m.Also != nil {
		others = m.ownMarks(m.Also(row), url)
	}
	if len(m.Aliases) > 0 && !m.task.Repeatable {
		others = append(others, mark{digest: m.whole(row, url, m.Aliases)})
	}
	for _, other := range others {
		if !slices.ContainsFunc(marks, func(own mark) bool { return own.digest == other.digest }) {
			marks = append(marks, other)
		}
	}
	return marks
}

func (m *marker) ownMarks(row task.Row, url string) (marks []mark) {
	if m.task.Key != "" {
		value, _ := row.Text(m.task.Key)
		marks = append(marks, mark{keyDigest(value), contents(row)})
	}
	if m.task.Repeatable {
		return marks
	}
	whole := m.whole(row, url, nil)
	marks = append(marks, mark{digest: whole})
	if len(m.used) > 0 {
		if used := m.digest(row, url, func(task.Row) []string { return m.used }); used != whole {
			marks = append(marks, mark{digest: used})
		}
	}
	return marks
}

// whole hashes all of a row's columns but some.
func (m *marker) whole(row task.Row, url string, but []string) digest {
	return m.digest(row, url, func(row task.Row) []string {
		return slices.DeleteFunc(row.Names(), func(name string) bool {
			return task.IsDate(name) && name != m.task.Key || m.task.GroupBy != "" && name == "rows" || slices.Contains(but, name)
		})
	})
}

// digest hashes some columns of a row, and of each row of its group in any order.
func (m *marker) digest(row task.Row, url string, columns func(task.Row) []string) digest {
	var members []string
	if m.task.GroupBy != "" {
		items, _ := row.Items("rows") // a row that was not grouped is a group of one
		for _, item := range items {
			members = append(members, cells(task.Row(item), columns(task.Row(item))))
		}
	}
	if slices.Sort(members); len(members) == 0 {
		members = append(members, cells(row, columns(row)))
	}
	encoded, _ := json.Marshal([]any{task.Host(url), m.scope, members}) // texts, and steps that were read from JSON
	return hash(encoded)
}

var decimal = regexp.MustCompile(`^-?\d+[.,]\d*0$`)

// cells spells a row's values the same, whichever way a spreadsheet has saved them again.
func cells(row task.Row, columns []string) string {
	var pairs [][2]string
	for _, name := range columns {
		if strings.HasSuffix(name, task.AsWritten) {
			continue
		}
		text, rewritten := row.Text(name + task.AsWritten)
		if !rewritten {
			text, _ = row.Text(name)
		}
		// Zeros at the end are dropped, unless three digits follow the separator, which may then mark thousands.
		text = strings.Join(strings.Fields(text), " ")
		if decimal.MatchString(text) && len(text)-strings.IndexAny(text, ".,") != 4 {
			text = strings.TrimRight(strings.TrimRight(text, "0"), ".,")
		}
		if text != "" {
			pairs = append(pairs, [2]string{nameMarks.Replace(strings.ToLower(name)), norm.NFC.String(text)})
		}
	}
	slices.SortFunc(pairs, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	encoded, _ := json.Marshal(slices.Compact(pairs)) // texts
	return string(encoded)
}

var (
	nameMarks = strings.NewReplacer(" ", "", "_", "", "-", "")
	// Turkish pairs I with ı and İ with i, which folding keeps apart.
	dottedI = strings.NewReplacer("ı", "i", "i\u0307", "i")
)

// keyDigest is the same for values that differ only in letter case, width or spaces.
func keyDigest(value string) digest {
	folded := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKC.String(value)))
	return hash([]byte(dottedI.Replace(folded)))
}

// keySpellings adds to a key's digest those of its usual spellings. Version
// 0.1 hashed a key as it was typed, and nothing else is left of a job that it pruned.
func keySpellings(value string) []digest {
	all, words := []digest{keyDigest(value)}, strings.Fields(value)
	for _, spaced := range []string{strings.TrimSpace(value), strings.Join(words, " "), strings.Join(words, "")} {
		title := cases.Title(language.Und).String(spaced)
		for _, spelling := range []string{spaced, strings.ToLower(spaced), strings.ToUpper(spaced), title} {
			if d := hash([]byte(spelling)); !slices.Contains(all, d) {
				all = append(all, d)
			}
		}
	}
	return all
}

// contents is the same for a row whose columns were reordered, or whose numbers were saved as text.
func contents(row task.Row) []byte {
	values := map[string]string{}
	for _, name := range row.Names() {
		if text, _ := row.Text(name); text != "" {
			values[name] = text
		}
	}
	sorted, _ := json.Marshal(values) // A map of strings always encodes.
	sum := sha256.Sum256(sorted)
	return sum[:]
}
