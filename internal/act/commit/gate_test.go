package commit

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/fault"
)

// A site stands in for the network behind a gate. Its ledger lists, in order, the intent and each request that left.
type site struct {
	*Gate

	ledger []string
	// status, body and broken are its next answers. An unreachable site breaks before it is connected.
	status      int
	body        string
	broken      error
	unreachable bool
	intentErr   error
}

func newSite(rules Rules) *site {
	s := &site{status: http.StatusOK}
	rules.Site = &url.URL{Scheme: "https", Host: "shop.test"}
	rules.Intend = func() error {
		s.ledger = append(s.ledger, "intent")
		return s.intentErr
	}
	s.Gate = NewGate(rules)
	return s
}

// script sends a script's request, such as "POST /save name=Ada", and returns the gate's or the network's error.
func (s *site) script(line string) error { return s.request(line, http.Header{}) }

// load is script for a form or a link.
func (s *site) load(line string) error {
	return s.request(line, http.Header{"Upgrade-Insecure-Requests": {"1"}, "Sec-Fetch-Dest": {"document"}})
}

func (s *site) request(line string, header http.Header) error {
	parts := append(strings.SplitN(line, " ", 3), "")
	address, _ := s.Site().Parse(parts[1])
	r := &http.Request{Method: parts[0], URL: address, Header: header}
	if parts[2] != "" {
		r.Body = io.NopCloser(strings.NewReader(parts[2]))
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	resp, err := s.Intercept(r, func(r *http.Request) (*http.Response, error) {
		if !s.unreachable {
			httptrace.ContextClientTrace(r.Context()).GotConn(httptrace.GotConnInfo{})
			s.ledger = append(s.ledger, line)
		}
		if s.broken != nil {
			return nil, s.broken
		}
		header := http.Header{"Content-Type": {"application/json"}}
		return &http.Response{StatusCode: s.status, Header: header, Body: io.NopCloser(strings.NewReader(s.body))}, nil
	})
	if err == nil {
		err = resp.Body.Close()
	}
	return err
}

// click tells the gate of a click on a form's button, after the fields of the given names have got "Ada Lovelace".
func (s *site) click(names ...string) {
	var due []*value
	for _, name := range names {
		due = append(due, &value{Value: wire.Value{Label: name, Name: name, Texts: []string{"Ada Lovelace"}}, step: "step 1"})
	}
	s.values = append(s.values, due...)
	s.setCause(cause{kind: Submitted, step: "step 2", sends: true}, due)
}

// commitStep is click for a step that is marked as the commit.
func (s *site) commitStep(t *testing.T, names ...string) {
	t.Helper()
	s.click(names...)
	if err := s.commit(); err != nil {
		t.Fatal(err)
	}
}

func (s *site) want(t *testing.T, ledger ...string) {
	t.Helper()
	if !slices.Equal(s.ledger, ledger) {
		t.Errorf("the ledger is %q, want %q", s.ledger, ledger)
	}
}

func wantFault(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if code == "" && err == nil {
		return
	}
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q with %q", err, code, words)
	}
}

const save = "POST /save name=Ada+Lovelace"

func TestTheIntentIsStoredOnceBeforeAnyCommitLeaves(t *testing.T) {
	s := newSite(Rules{})
	s.commitStep(t, "name")
	s.want(t, "intent")
	wantFault(t, errors.Join(s.load(save), s.script("POST /lines item=1")), "", "")
	s.want(t, "intent", save, "POST /lines item=1")
	wantFault(t, s.Review(t.Context(), Mark{}, 0, false), "", "")
	if s.Close() {
		t.Error("a commit that left counts as harmless")
	}
}

func TestAnUnmarkedWriteStoresTheIntentToo(t *testing.T) {
	s := newSite(Rules{Unmarked: true})
	s.click()
	wantFault(t, s.script(save), "", "")
	s.want(t, "intent", save)
	if what, step := s.Unmarked(); what != "POST /save" || step != "step 2" {
		t.Errorf("Unmarked() = %q, %q", what, step)
	}
}

func TestNothingLeavesIfTheIntentIsNotStored(t *testing.T) {
	s := newSite(Rules{})
	s.intentErr = errors.New("the database is away")
	s.click()
	for _, err := range []error{s.commit(), s.Halted()} {
		if !errors.Is(err, s.intentErr) {
			t.Errorf("got %v", err)
		}
	}
	if s.script(save) == nil || !s.Close() {
		t.Error("the request was let through, or counts as sent")
	}
	s.want(t, "intent")
}

func TestAnUnansweredCommitIsInDoubtAndIsNotSentAgain(t *testing.T) {
	for words, fail := range map[string]func(*site){
		"got no answer: the site closed the connection": func(s *site) { s.broken = io.EOF },
		"with 502 Bad Gateway":                          func(s *site) { s.status = http.StatusBadGateway },
	} {
		s := newSite(Rules{})
		fail(s)
		s.commitStep(t, "name")
		_ = s.script(save)
		s.broken, s.status = nil, http.StatusOK
		wantFault(t, s.script(save), fault.Unconfirmed, "no further request")
		s.want(t, "intent", save)
		wantFault(t, s.Review(t.Context(), Mark{}, 0, true), fault.Unconfirmed, words)
		if s.Close() {
			t.Errorf("%s: it counts as harmless", words)
		}
	}
}

func TestACommitThatIsStillOnItsWayIsInDoubt(t *testing.T) {
	s := newSite(Rules{})
	s.commitStep(t)
	post := &http.Request{Method: http.MethodPost, URL: s.Site().JoinPath("/save")}
	if _, err := s.admit(wire.Parse(post, nil, true), true, ""); err != nil {
		t.Fatal(err)
	}
	wantFault(t, s.Review(t.Context(), Mark{}, 0, false), fault.Unconfirmed, "has had no answer")
	if s.Refuse(Mark{}); s.Close() {
		t.Error("it counts as harmless")
	}
}

func TestACommitThatNeverConnectedIsHarmless(t *testing.T) {
	s := newSite(Rules{})
	s.unreachable, s.broken = true, errors.New("connection refused")
	s.commitStep(t, "name")
	if s.script(save) == nil || !s.Close() {
		t.Error("it may have been sent")
	}
}

func TestARefusalIsHarmlessOnlyIfItIsOfTheFirstCommit(t *testing.T) {
	for _, second := range []bool{false, true} {
		s, since := newSite(Rules{}), Mark{}
		s.commitStep(t)
		_ = s.load(save)
		if second {
			s.EndStep()
			since = s.Mark()
			s.commitStep(t)
			_ = s.load(save)
		}
		if s.Refuse(since); s.Close() == second {
			t.Errorf("with second = %v, harmless = %v", second, second)
		}
	}
}

func TestJSONThatSaysNoIsNoSuccess(t *testing.T) {
	s := newSite(Rules{})
	s.body = `{"ok": false}`
	s.commitStep(t, "name")
	_ = s.script(save)
	wantFault(t, s.Review(t.Context(), Mark{}, 0, true), fault.Unconfirmed, `"ok": false`)
}

func TestAPageMaySendAgainAfterAnExpiredToken(t *testing.T) {
	s := newSite(Rules{})
	s.commitStep(t, "name")
	for _, s.status = range []int{http.StatusUnauthorized, http.StatusOK} {
		_ = s.script(save)
	}
	s.want(t, "intent", save, save)
	wantFault(t, s.Review(t.Context(), Mark{}, 0, false), "", "")
}

func TestWhatCountsAsACommit(t *testing.T) {
	for _, c := range []struct {
		name    string
		rules   Rules
		kind    InputKind
		request string
		commits bool
	}{
		{"a post after a click", Rules{}, Submitted, save, true},
		{"a field that saves itself", Rules{}, Entered, save, true},
		{"a link that deletes", Rules{}, Submitted, "GET /delete?id=7", true},
		{"a repeatable task", Rules{Repeatable: true}, Submitted, save, false},
		{"a repeatable step", Rules{}, Inert, save, false},
		{"the page's own post", Rules{}, byPage, save, false},
		{"a plain GET", Rules{}, Submitted, "GET /list?page=2", false},
		{"a GraphQL query", Rules{}, Submitted, `POST /graphql {"query":"query { me }"}`, false},
		{"a counter", Rules{}, Submitted, "POST /analytics n=1", false},
		{"a keystroke told to another site", Rules{}, Entered, "POST https://other.test/in n=1", false},
	} {
		s := newSite(c.rules)
		s.setCause(cause{kind: c.kind}, nil)
		wantFault(t, s.script(c.request), "", "")
		if slices.Contains(s.ledger, "intent") != c.commits || !slices.Contains(s.ledger, c.request) || s.Close() == c.commits {
			t.Errorf("%s: the ledger is %q", c.name, s.ledger)
		}
	}
}

func TestAFormThatLacksAnEnteredValueStaysIn(t *testing.T) {
	s := newSite(Rules{})
	s.commitStep(t, "name")
	_ = s.load("POST /save name=")
	s.want(t, "intent")
	wantFault(t, s.Halted(), fault.ValueRefused, `lacks "Ada Lovelace"`)
	if !s.Close() {
		t.Error("it counts as sent")
	}
}

func TestADryRunSendsNothingAndShowsTheCommit(t *testing.T) {
	s := newSite(Rules{Hold: true})
	s.setCause(cause{kind: Entered, step: "step 1"}, nil)
	if _ = s.script("POST /draft name=A"); s.Halted() != nil {
		t.Errorf("what a field sent has stopped the job: %v", s.Halted())
	}
	s.commitStep(t, "name")
	_ = s.load(save)
	s.want(t)
	held, earlier := s.Held()
	if held.Request.String() != "POST /save" || !held.Marked || len(earlier) != 1 || earlier[0].Step != "step 1" {
		t.Errorf("Held() = %+v, %+v", held, earlier)
	}
	if !errors.Is(s.Halted(), ErrHeld) || !s.Close() {
		t.Errorf("Halted() = %v, or it counts as sent", s.Halted())
	}
}

// approvedAmount approves the request whose only field has that value.
type approvedAmount string

func (approvedAmount) Concerns(*wire.Request) bool { return true }

func (a approvedAmount) Difference(q *wire.Request) string {
	if q.Fields[0].Value != string(a) {
		return "the amount is " + q.Fields[0].Value
	}
	return ""
}

func TestOnlyTheApprovedRequestLeaves(t *testing.T) {
	s := newSite(Rules{Approval: approvedAmount("10")})
	s.commitStep(t)
	_ = s.load("POST /pay amount=10")
	s.want(t, "intent", "POST /pay amount=10")

	s = newSite(Rules{Approval: approvedAmount("10")})
	s.commitStep(t)
	_ = s.load("POST /pay amount=99")
	_ = s.load("POST /pay amount=10")
	s.want(t, "intent")
	if held, _ := s.Held(); held.Difference != "the amount is 99" || !errors.Is(s.Halted(), ErrHeld) || !s.Close() {
		t.Errorf("Held() = %+v, Halted() = %v", held, s.Halted())
	}
}

func TestAClosedGateStoresNoIntent(t *testing.T) {
	s := newSite(Rules{})
	s.click()
	if !s.Close() || s.script(save) == nil || s.script("GET /") == nil {
		t.Error("it let something through")
	}
	s.want(t)
}

func TestAGoalStaysOnItsHosts(t *testing.T) {
	s := newSite(Rules{MayOpen: func(u *url.URL) bool { return u.Host == "shop.test" }})
	wantFault(t, s.load("GET https://other.test/"), fault.GoalNotReached, "other.test")
	wantFault(t, s.load("GET /list"), "", "")
	s.want(t, "GET /list")
}

func TestEachCommitHasAnIntentOfItsOwn(t *testing.T) {
	s := newSite(Rules{})
	for range 2 {
		s.commitStep(t, "name")
		wantFault(t, s.script(save), "", "")
		s.EndStep()
	}
	s.intentErr = fault.New(fault.Internal, "the job was given to another worker")
	s.click("name")
	wantFault(t, s.script(save), fault.Internal, "another worker")
	if s.want(t, "intent", save, "intent", save, "intent"); s.Close() {
		t.Error("a job that has saved twice is taken for harmless")
	}
}

func TestARefusalUndoesOnlyItsOwnCommit(t *testing.T) {
	for _, c := range []struct {
		refused  []bool
		harmless bool
	}{{[]bool{true, true}, true}, {[]bool{true, false}, false}, {[]bool{false, true}, false}} {
		s := newSite(Rules{})
		for _, refused := range c.refused {
			before := s.Mark()
			s.commitStep(t, "name")
			wantFault(t, s.script(save), "", "")
			if s.EndStep(); refused {
				if s.Refuse(before); !s.goOn(before) {
					t.Fatal("the job cannot go on")
				}
			}
		}
		if s.Close() != c.harmless {
			t.Errorf("with refusals %v, harmless is not %t", c.refused, c.harmless)
		}
	}
}
