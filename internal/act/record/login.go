package record

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// entersCode reports a fill of a one-time code. In a sign-in, any field that is called a code is for one.
func (a *action) entersCode(signingIn bool) bool {
	if a.method != page.Fill {
		return false
	}
	labels := strings.Join(append(a.labels(), a.element.Node.Attr("autocomplete")), " ")
	return oneTimeWord.MatchString(labels) || signingIn && (codeWord.MatchString(labels) && shortCode.MatchString(a.value) ||
		a.element.Node.Attr("maxlength") == "1")
}

var shortCode = regexp.MustCompile(`^[A-Za-z\d -]{4,12}$`)

// endsForm reports an action of a sign-in that sends what was entered, as against one that shows the password.
func (a *action) endsForm() bool {
	return a.method == page.Press && a.value != "Tab" || a.method == page.Click && !a.element.Field() &&
		(a.target != nil && !passwordWord.MatchString(a.element.Name) && !remembers.MatchString(a.element.Name) ||
			a.target == nil && (len(a.requests) > 0 || a.navigated() || !shows(a.last(), a.handle())))
}

var remembers = regexp.MustCompile(`(?i)remember|keep me|stay|show|angemeldet`)

// splitSignIn cuts the sign-in out of the actions, if they have one.
func (c *composer) splitSignIn(actions []*action) (signIn, job []*action) {
	row := newColumns(c.Rows, c.Options.Row)
	isCell := func(a *action) bool {
		return a.setsField() && len(row.holding(func(cell string) bool { return len(cell) > 2 && cell == a.value })) > 0
	}
	at := slices.IndexFunc(actions, func(a *action) bool { return a.secret })
	code := signInByCode(actions, isCell)
	if code > 0 && (at < 0 || at > code && slices.ContainsFunc(actions[code:at], isCell)) {
		end := endOfSignIn(actions, code, isCell)
		return actions[:end], actions[end:]
	}
	if at < 0 || len(actions[at].on.Where(outline.Element.Password)) > 1 {
		return nil, actions
	}
	end := at + slices.IndexFunc(actions[at:], (*action).endsForm)
	if end < at || slices.ContainsFunc(actions[:at], (*action).announced) {
		return nil, actions
	}
	password := actions[at]
	buttons := password.on.Where(func(e outline.Element) bool { return e.Role == "button" && signInWord.MatchString(e.Name) })
	worded := len(buttons) > 0 || signInWord.MatchString(actions[end].element.Name) ||
		signInWord.MatchString(lastSegment(password.address()))
	// A form that makes an account takes a password too, and each row may bring its own.
	if isCell(password) || !worded && (end == len(actions)-1 || slices.ContainsFunc(actions[:end], isCell)) {
		return nil, actions
	}
	start := 0
	if slices.ContainsFunc(actions[:at], func(a *action) bool { return isCell(a) && a.address() != password.address() }) {
		start = slices.IndexFunc(actions, func(a *action) bool { return a.address() == password.address() })
	}
	end = endOfSignIn(actions, end+1, isCell)
	return actions[start:end], slices.Concat(actions[:start], actions[end:])
}

// signInByCode returns the index of the code in a sign-in that asks for a name and then only for that, or -1.
func signInByCode(actions []*action, isCell func(*action) bool) int {
	named, worded := false, false
	for i, a := range actions {
		worded = worded || a.submits() && named && signInWord.MatchString(a.element.Name) ||
			a.method == page.Fill && signInAddress(a.address())
		switch {
		case isCell(a):
			return -1
		case a.method != page.Fill:
		case !named:
			named = true
		case a.entersCode(true) && (worded || i+1 < len(actions) && actions[i+1].submits() &&
			signInWord.MatchString(actions[i+1].element.Name)):
			return i
		default:
			return -1
		}
	}
	return -1
}

func signInAddress(address string) bool {
	address, _, _ = strings.Cut(address, "?")
	return signInWord.MatchString(address)
}

// A code that is asked for before the password may as well be a company's, which stays the same.
var (
	drawnCode   = regexp.MustCompile(`^\d{3}[ -]?\d{3,5}$`)
	companyWord = word(`company|client|customer|tenant|organi[sz]ation|branch|account`, "")
)

func lastSegment(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return path.Base(address)
}

// endOfSignIn adds the steps that follow a password: a one-time code, and the questions of another host.
func endOfSignIn(actions []*action, end int, isCell func(*action) bool) int {
	host, home := task.Host(actions[end-1].address()), task.Host(actions[len(actions)-1].address())
	for coded := false; end < len(actions); end++ {
		switch a := actions[end]; {
		case a.entersCode(true) && !isCell(a):
			coded = true
		case coded && a.method == page.Check && !a.navigated():
		case coded && a.endsForm() && a.address() == actions[end-1].address():
			coded = false
		case host != home && task.Host(a.address()) == host && a.method != page.Goto && !isCell(a):
		default:
			return end
		}
	}
	return end
}

// login returns the login that signs in as the person did.
func (c *composer) login(address string, signIn, job []*action) *task.Login {
	l := &task.Login{Name: c.Login, URL: address, Check: c.check(signIn, job)}
	if c.address(address) != address || job[0].at.Before(signIn[0].at) {
		// It must not depend on the row, and the sign-in page may name the page that was asked for.
		l.URL, _, _ = strings.Cut(signIn[0].address(), "?")
		if l.URL = strings.NewReplacer("{", "%7B", "}", "%7D").Replace(l.URL); c.address(l.URL) != l.URL {
			l.URL = strings.SplitN(c.address(l.URL), "{{", 2)[0]
		}
	}
	own := c.columns
	c.columns = newColumns(nil, 0)
	defer func() { c.columns = own }()
	coded, entered, named := false, false, false
	hasPassword := slices.ContainsFunc(signIn, func(a *action) bool { return a.secret })
	for _, a := range signIn {
		early := named && !a.secret &&
			(!hasPassword || drawnCode.MatchString(a.value) && !companyWord.MatchString(a.element.Name))
		code := (entered || early) && a.entersCode(true)
		named = named || a.method == page.Fill
		if entered = entered || a.secret; code && coded {
			// One box for each digit passes the keys on to the next.
			last := &l.Steps[len(l.Steps)-1]
			last.Type, last.Fill = cmp.Or(last.Fill, last.Type), nil
			continue
		}
		if coded = code; code {
			c.passwords = append(c.passwords, a.value)
			l.Steps = append(l.Steps, task.Step{Fill: c.targetOf(a), Value: new(c.code(true))})
			continue
		}
		a.aimed = a.aimed || len(l.Steps) == 0
		l.Steps = append(l.Steps, c.step(a).Step)
	}
	return l
}

// code returns the variable for a one-time code, which is of no use a second time.
func (c *composer) code(signingIn bool) string {
	seed := "totp." + c.Login
	switch {
	case c.HasSeed:
	case signingIn:
		c.NeedsPerson = true
		c.note("The sign-in asks for a one-time code. When the session ends, a run waits for `rote login %s --code CODE`. "+
			"To do without, store the seed with `rote secrets set %[1]s --totp --host HOST`, and write {{%s}} for {{code}}.",
			c.Login, seed)
		return variable(task.CodeVariable)
	default:
		c.note("A step takes a one-time code. Store its seed with `rote secrets set %s --totp --host HOST`.", c.Login)
	}
	return variable(seed)
}

// A password of distinctPassword bytes is in no other text by chance.
const distinctPassword = 8

// typed returns what a fill enters. A password is replaced by the variable of a secret, wherever it was typed.
func (c *composer) typed(a *action) string {
	switch own := c.holding(func(cell string) bool { return cell == a.value }); {
	case a.entersCode(false) && len(own) == 0:
		return c.code(false)
	case a.value == "" || !a.secret && !slices.Contains(c.passwords, a.value):
	case len(own) > 0:
		return variable(c.choose(own, a.label(), a.labels()))
	default:
		return c.secret(a, a.value)
	}
	for _, password := range c.passwords {
		if before, after, found := strings.Cut(a.value, password); found && len(password) >= distinctPassword {
			return before + c.secret(a, password) + strings.ReplaceAll(after, password, c.secret(a, password))
		}
	}
	return c.value(a)
}

func (c *composer) secret(a *action, value string) string {
	s := Secret{Value: value, Host: task.Host(a.address())}
	// A frame of another host takes the keys.
	if base := a.element.Node.Resolve("/"); strings.HasPrefix(base, "http") && outline.Around(a.element.Node, "frame").OK() {
		s.Host = task.Host(base)
	}
	if at := slices.IndexFunc(c.Secrets, func(old Secret) bool { return old.Value == value && old.Host == s.Host }); at >= 0 {
		return variable(c.Secrets[at].Variable)
	}
	kind := "password"
	if len(c.names) > 0 || slices.Contains(c.fields, a) {
		kind = cmp.Or(strings.Join(literal.Words(strings.ToLower(a.element.Name)), "-"), kind)
		c.note("Every row gets the same in %s. It is stored as a secret.", a.label())
	}
	const longest = 40
	if kind == value || len(kind) > longest {
		kind = "secret"
	}
	s.Variable = "secret." + c.Login + "-" + kind
	for slices.ContainsFunc(c.Secrets, func(old Secret) bool { return old.Variable == s.Variable }) {
		s.Variable += "-new"
	}
	if c.SecretName != nil {
		s.Variable = c.SecretName(s)
	}
	c.Secrets = append(c.Secrets, s)
	return variable(s.Variable)
}

// check returns what holds on the pages that were seen signed in, and on none of the sign-in's.
func (c *composer) check(signIn, job []*action) *task.Condition {
	if c.imported {
		return guessCheck(signIn)
	}
	pages := []*outline.Outline{signIn[len(signIn)-1].last()}
	if first := slices.IndexFunc(job, func(a *action) bool { return a.at.After(signIn[0].at) }); first >= 0 {
		for _, a := range job[first:] {
			if a.method != page.Goto {
				pages = append(pages, a.on)
			}
		}
	}
	var best *task.Condition
	most := 0
	for _, e := range pages[0].Elements {
		name := tidy(e.Name)
		const longest = 40
		if !e.Control() || e.Field() || name == "" || len(name) > longest || strings.ContainsAny(name, "0123456789") ||
			c.inName(name) != name || c.leaks(name) || outline.Around(e.Node, "table").OK() && !signOutWord.MatchString(name) {
			continue
		}
		candidate := &task.Condition{Role: e.Role, Name: name}
		if e.Role == "clickable" { // plain HTTP does not tell
			candidate.Role = ""
		}
		holds := func(o *outline.Outline) bool { return len(o.Match(*candidate.Element(), nil)) > 0 }
		if slices.ContainsFunc(signIn, func(a *action) bool { return holds(a.on) }) || len(pages) > 1 && !holds(pages[1]) {
			continue
		}
		// What a visitor is offered too would never tell that the session has ended.
		score := len(slices.DeleteFunc(slices.Clone(pages), func(o *outline.Outline) bool { return !holds(o) }))
		switch {
		case namesSignOut(name):
			score += 1000
		case accountWord.MatchString(name) || slices.ContainsFunc(signIn, func(a *action) bool {
			return a.method == page.Fill && a.value != "" && outline.HasWords(name, a.value)
		}):
			score += 500
		}
		if score > most {
			best, most = candidate, score
		}
	}
	absent := &task.Condition{CSS: "input[type=password]", Not: true}
	// A visitor may see the user's name too, as that of an owner or an author.
	sure := best != nil && (namesSignOut(best.Name) || accountWord.MatchString(best.Name))
	if door := signInDoor(signIn, pages); !sure && door != nil {
		return door
	}
	if best == nil && !find.Holds(absent, pages[0].Page) {
		c.note("Nothing was seen that tells a signed-in page from the sign-in. Correct the login's `check`.")
	}
	return cmp.Or(best, absent)
}

// signInDoor returns the absence of the link by which a visitor gets to the sign-in, if the pages have one.
func signInDoor(signIn []*action, pages []*outline.Outline) *task.Condition {
	for _, e := range signIn[0].on.Elements {
		door := &task.Condition{Name: tidy(e.Name), Not: true}
		if e.Role == "link" && signInWord.MatchString(e.Name) && len(wordsOf(e.Name)) <= 2 &&
			!slices.ContainsFunc(pages, func(o *outline.Outline) bool { return !find.Holds(door, o.Page) }) &&
			!slices.ContainsFunc(signIn, func(a *action) bool { return find.Holds(door, a.on.Page) }) {
			return door
		}
	}
	return nil
}

// start returns the address at which each row begins, and the actions from there.
func (c *composer) start(address string, signIn, job []*action) (string, []*action) {
	if len(signIn) > 0 && len(job) > 0 && !job[0].at.Before(signIn[0].at) {
		// The page that answers a sign-in cannot always be loaded again.
		last := signIn[len(signIn)-1]
		posted := last.sent(func(q *request) bool {
			return q.Navigates && !q.Safe() && q.Status < 300 && strings.HasPrefix(job[0].address(), q.URL)
		})
		if !posted && c.address(address) == address || c.address(job[0].address()) != job[0].address() {
			address = withoutTokens(job[0].address())
		}
	}
	for len(job) > 0 && job[0].method == page.Goto && !job[0].commit {
		address, job = job[0].value, job[1:]
	}
	return address, job
}

var token = regexp.MustCompile(`(?i)^(code|state|session_state|nonce|ticket|.*token|.*sessid|sid)$`)

// withoutTokens drops from an address what a sign-in has added for one use.
func withoutTokens(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.RawQuery == "" {
		return address
	}
	const shortest = 16
	kept := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return token.MatchString(name) && len(value) >= shortest
	})
	return strings.TrimSuffix(strings.Replace(address, u.RawQuery, strings.Join(kept, "&"), 1), "?")
}
