package pageload

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/web/guard"
	"github.com/rote/rote/internal/web/polite"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/internal/worker/login"
	"github.com/rote/rote/internal/xhr"
	"github.com/rote/rote/task"
)

// Requests makes the requests of one page over plain HTTP, as its scripts would. They count as one load of the page,
// as they do in the browser. Answers are kept, so that reading the page again asks the site nothing.
type Requests struct {
	target *Target
	recent *Recent

	session *login.Session
	jar     http.CookieJar
	html    *dom.Page
	answers map[string][]byte
	// goesOn says of each endpoint whether its last answer named a next part in its header.
	goesOn map[string]bool
	size   int
	visit  *polite.Visit

	unanswered bool
}

// MayRequest reports whether the page's own requests are worth making in place of a render.
func (t *Target) MayRequest() bool {
	return t.Task.Render == task.RenderAuto && t.MayRender() && !t.Given && !t.refused && t.Refusals.n.Load() < maxRefusals
}

// Requests returns those of the target. Call Done after each use.
func (t *Target) Requests(recent *Recent) *Requests {
	return &Requests{target: t, recent: recent, answers: map[string][]byte{}, goesOn: map[string]bool{}}
}

// Expired returns the same page's requests as they would be made once its login had expired. Its Page must have loaded.
func (r *Requests) Expired() *Requests {
	other := r.target.Requests(r.recent)
	other.session = r.session.Expired()
	other.jar = other.session.Jar
	return other
}

// Unanswered reports whether a request has failed for another reason than that the site refused it, such as an outage.
func (r *Requests) Unanswered() bool { return r.unanswered }

// Done lets other jobs have the host.
func (r *Requests) Done(ctx context.Context) {
	if r.visit != nil {
		_ = r.visit.Done(ctx, http.StatusOK, nil) // only a refusal gives an error
	}
	r.visit = nil
}

// Page loads the HTML. An error is an [xhr.Doubt] if the browser may fare better.
func (r *Requests) Page(ctx context.Context) (*xhr.Page, error) {
	t := r.target
	if err := r.signIn(ctx); err != nil {
		return nil, err
	}
	if r.html == nil {
		var p *Page
		err := r.send(ctx, xhr.Request{URL: t.URL}, func(response *fetch.Response) (err error) {
			response.URL = withFragment(response.URL, t.URL)
			p, err = parse(ctx, response.URL, response)
			return err
		})
		switch {
		case fault.Is(err, fault.NotFound) && t.Job.Task.Login == nil || fault.Is(err, fault.RobotsDisallowed):
			return nil, err
		case err != nil:
			return nil, r.doubt(ctx, err)
		case p.NotHTML:
			return nil, xhr.Doubt("it is no HTML")
		}
		r.html = p.Page
	}
	cookies := map[string]string{}
	if address, err := weburl.Parse(r.html.URL()); err == nil {
		for _, c := range r.jar.Cookies(address) {
			cookies[c.Name] = c.Value
		}
	}
	return r.page(r.html, cookies), nil
}

func (r *Requests) signIn(ctx context.Context) (err error) {
	if r.session == nil {
		if r.session, err = r.target.Loader.logins.Current(ctx, r.target.Job); err != nil {
			return err
		}
		if r.jar = r.session.Jar; r.jar == nil {
			r.jar = fetch.NewJar(nil)
		}
	}
	if r.target.Job.Task.Login != nil && r.session.State == nil {
		return xhr.Doubt("the login is not signed in")
	}
	return nil
}

func (r *Requests) page(html *dom.Page, cookies map[string]string) *xhr.Page {
	t := r.target.Job.Task
	options := t.OptionsFor(task.Host(r.target.URL))
	p := &xhr.Page{HTML: html, Session: map[string]string{}, Now: time.Now()}
	p.SignedIn = t.Login != nil || len(options.Headers) > 0
	if zone, err := time.LoadLocation(cmp.Or(options.TimeZone, "Local")); err == nil {
		p.Now = p.Now.In(zone)
	}
	for name, value := range cookies {
		p.Session["cookie "+name] = value
	}
	if r.session.State != nil {
		for _, kept := range r.session.State.Origins {
			for _, item := range slices.Concat(kept.Local, kept.Session) {
				if strings.HasPrefix(html.URL()+"/", kept.Origin+"/") {
					p.Session["stored "+item.Name] = item.Value
				}
			}
		}
	}
	return p
}

// Sample returns the target as the browser has loaded it, less its Data. That must have been recorded.
func (r *Requests) Sample(ctx context.Context) (*xhr.Sample, error) {
	r.session = nil // the render may have renewed it
	if err := r.signIn(ctx); err != nil {
		return nil, err
	}
	traffic := r.target.Rendered.traffic
	if traffic == nil {
		return nil, xhr.Doubt("the browser could not record them")
	}
	html := dom.Parse(withFragment(traffic.URL, r.target.URL), traffic.HTML)
	s := &xhr.Sample{Page: *r.page(html, traffic.Cookies), Exchanges: traffic.Exchanges}
	s.Now = r.target.Rendered.began.In(s.Now.Location()) // a date in its requests is no later
	for i := range s.Exchanges {
		s.Exchanges[i].Reads = reads(s.Exchanges[i].Request)
	}
	// The addresses are stored, and under a login one may hold a token.
	scripts := slices.DeleteFunc(slices.Clone(traffic.Scripts), func(address string) bool {
		at := strings.IndexAny(address, "?;")
		return s.SignedIn && at >= 0 && xhr.Masked(address[at:]) != address[at:]
	})
	var err error
	s.Scripts, err = r.Scripts(ctx, scripts)
	return s, err
}

func reads(r xhr.Request) bool {
	address, err := weburl.Parse(r.URL)
	return err == nil && wire.Parse(&http.Request{Method: r.Method, URL: address, Header: r.Header}, []byte(r.Body), true).Reads()
}

// Scripts returns the sum of each script, as of a short while ago in this batch.
func (r *Requests) Scripts(ctx context.Context, addresses []string) (map[string]string, error) {
	sums := make(map[string]string, len(addresses))
	for _, address := range addresses {
		sum, err := r.recent.get(ctx, address, r, func() (sum []byte, err error) {
			script := xhr.Request{Method: http.MethodGet, URL: address, Header: http.Header{"Accept": {"*/*"}}}
			err = r.send(ctx, script, func(response *fetch.Response) error {
				sum = []byte(xhr.Sum(response.Body))
				return nil
			})
			return sum, err
		})
		if err != nil {
			return nil, r.doubt(ctx, err)
		}
		sums[address] = string(sum)
	}
	return sums, nil
}

// Send is an [xhr.Send]. It makes no request that could change something.
func (r *Requests) Send(ctx context.Context, request xhr.Request, shared bool) (body []byte, err error) {
	key := request.Method + " " + request.URL + " " + request.Body
	if body, ok := r.answers[key]; ok {
		return body, nil
	}
	if !reads(request) {
		return nil, xhr.Doubt(request.String() + " may change something")
	}
	load := func() (body []byte, err error) {
		request.Header = r.asBrowser(request)
		err = r.send(ctx, request, func(response *fetch.Response) error {
			if shared && (response.Header.Get("Set-Cookie") != "" || response.URL != request.URL) { // a redirect may set one too
				r.recent.entry(key).personal.Store(true)
			}
			body, r.goesOn[request.String()] = bytes.Clone(response.Body), nextLink(response.Header) != ""
			return nil
		})
		if fault.Is(err, fault.NotFound) {
			return []byte{}, nil
		}
		return body, err
	}
	if shared && r.target.Job.Task.Login == nil { // under a login, such an answer may be what tells that it has expired
		body, err = r.recent.get(ctx, key, r, load)
	} else {
		body, err = load()
	}
	if r.size += len(body); r.size > fetch.MaxBytes {
		return nil, xhr.Doubt("the answers are too large")
	} else if err != nil {
		return nil, r.doubt(ctx, err)
	}
	r.answers[key] = body
	return body, nil
}

// CheckWhole returns an [xhr.Doubt] if the task scrolls to the end of a list, and an answer says that there is more of it.
func (r *Requests) CheckWhole() error {
	for endpoint, more := range r.goesOn {
		if more && r.target.Job.Task.Scroll {
			return xhr.Doubt("the answer to " + endpoint + " names a next part")
		}
	}
	return nil
}

// asBrowser returns a request's headers with those that a browser would add.
func (r *Requests) asBrowser(request xhr.Request) http.Header {
	from, _, _ := strings.Cut(r.html.URL(), "#")
	header := http.Header{"Accept": {"*/*"}, "Referer": {from}}
	if u, err := weburl.Parse(from); err == nil {
		origin := u.Scheme + "://" + u.Host
		own := strings.HasPrefix(request.URL, origin+"/")
		if !own {
			header.Set("Referer", origin+"/")
		}
		if !own || request.Method != http.MethodGet {
			header.Set("Origin", origin)
		}
	}
	maps.Copy(header, request.Header)
	return header
}

// doubt turns the fault of a request into a doubt, unless the job has to wait or to end.
func (r *Requests) doubt(ctx context.Context, err error) error {
	if waits(err) || ctx.Err() != nil {
		return err
	}
	if isRefusal(err) && r.target.Job.Task.Login == nil {
		r.target.Refusals.Note(true)
	}
	r.unanswered = r.unanswered || !isRefusal(err) && !fault.Is(err, fault.NotFound)
	return xhr.Doubt(xhr.Masked(err.Error()))
}

// begin waits until the page's host may be visited.
func (r *Requests) begin(ctx context.Context) (err error) {
	if r.visit == nil {
		r.visit, err = r.target.Loader.begin(ctx, r.target.Job, r.target.URL)
	}
	return err
}

// send calls use if the request succeeds. As in the browser, it goes by the settings of the page's host.
func (r *Requests) send(ctx context.Context, request xhr.Request, use func(*fetch.Response) error) error {
	to, err := weburl.Parse(request.URL)
	if err != nil {
		return fault.New(fault.BadInput, "the page asks for an address that is no URL")
	}
	if err := r.begin(ctx); err != nil {
		return err
	}
	out, header := r.visit.Request(ctx), http.Header{}
	if out.Follow != nil && request.URL != r.target.URL {
		if err := out.Follow(to); err != nil {
			return err
		}
	}
	maps.Copy(header, request.Header)
	if own, err := weburl.Parse(r.target.URL); err == nil && guard.SameAudience(own, to) {
		maps.Copy(header, out.Header)
	}
	out.URL, out.Header, out.Jar, out.Raw = request.URL, header, r.jar, true
	if request.Method == http.MethodPost {
		out.Body, out.ContentType = append([]byte{}, request.Body...), header.Get("Content-Type")
	}
	response, err := r.target.Loader.client.Get(ctx, out)
	if err != nil {
		return err
	}
	defer response.Release()
	if response.Status == http.StatusTooManyRequests || response.Status == http.StatusServiceUnavailable {
		v := r.visit
		r.visit = nil
		return done(ctx, v, response.Status, response.Header)
	}
	if err := statusFault(response.Status, response.Header); err != nil {
		return err
	}
	return use(response)
}
