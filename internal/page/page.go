// Package page holds the types that the browser and the actor share about a
// page that is being acted on, so that neither imports the other.
package page

import (
	"context"
	"errors"
	"image"
	"net/http"
	"slices"
	"time"

	"github.com/rote/rote/dom"
)

// A live tree has attributes for what only the browser knows. A page's own attributes with this prefix are dropped.
const (
	Marks = "rote:"
	// Clickable marks an element that listens for clicks or shows a pointer.
	Clickable = Marks + "clickable"
	// Filled marks a password field that is not empty.
	Filled = Marks + "filled"
)

// Redacted stands in a captured text for a secret.
const Redacted = "[secret]"

// Timer is what a page is busy with if it has only set a timer. Some pages always have one.
const Timer = "a timer"

// ErrStale means that the page has moved on since it was looked at, and that no input was sent.
var ErrStale = errors.New("the page kept changing")

// A Window is all that acting needs of a browser. The browser package documents its methods.
type Window interface {
	Goto(ctx context.Context, url string) (int, http.Header, error)
	Storage(ctx context.Context) ([]Storage, error)
	Restart(ctx context.Context, url string, storage []Storage) error
	Back(ctx context.Context) error
	ReloadFrames(ctx context.Context) (bool, error)
	NextTab()
	Settle(ctx context.Context, fully bool) error
	Busy(ctx context.Context, longest time.Duration) (string, error)
	Look(ctx context.Context) (*View, error)
	Query(ctx context.Context, css, xpath string) ([]int64, error)
	Do(ctx context.Context, in Input) error
	Field(ctx context.Context, n dom.Node) (Field, error)
	Blur(ctx context.Context, n dom.Node) error
	Seek(ctx context.Context, option dom.Node, text string, first bool) (Sought, error)
	Screenshot(ctx context.Context, boxes map[int]dom.Node) ([]byte, error)
	Picture(ctx context.Context) ([]byte, error)
	PDF(ctx context.Context) ([]byte, error)
	Downloads(ctx context.Context) ([]File, error)
}

// A View is the current tab at one moment.
type View struct {
	// Page has handles, and what controls hold now. Only the nodes of the latest View take input.
	Page *dom.Page
	// Status is the main document's, and Broken says why it did not load.
	Status int
	Broken error
	// Load changes whenever another document is shown.
	Load int64
	// Posted means that the document answered a form, so that loading it again would send the form again.
	Posted bool
	// Tabs counts the open tabs and popups.
	Tabs int
	// Focus is the handle of the focused element, or 0.
	Focus int64
	// The viewport shows the page's rows of pixels from Top to Bottom, of Height in all.
	Top, Bottom, Height int
}

// A Method is a kind of input. Task files, the model and the cache use the same words.
type Method string

// The methods. The browser carries out those from Click to Upload.
const (
	Click       Method = "click"
	DoubleClick Method = "double_click"
	RightClick  Method = "right_click"
	Hover       Method = "hover"
	Fill        Method = "fill"
	Type        Method = "type"
	Press       Method = "press"
	Select      Method = "select"
	Drag        Method = "drag"
	Scroll      Method = "scroll"
	Upload      Method = "upload"
	Check       Method = "check"
	Uncheck     Method = "uncheck"
	Download    Method = "download"
	Goto        Method = "goto"
	Back        Method = "back"
	Wait        Method = "wait"
)

// The methods that only serve others, and that no task can name.
const (
	// ClickBeside clicks next to an element, on nothing that takes a click. That closes a menu, and no dialog around it.
	ClickBeside Method = "click_beside"
	// Tap is a Press that only scripts hear, so that Enter sends no form.
	Tap Method = "tap"
)

// An Input is one thing that a person's hands would do.
type Input struct {
	Method Method
	// Node is the target. Without one, a key goes to the focused element, and the mouse to Point.
	Node  dom.Node
	Point image.Point
	// To is where a drag ends. Without it, a drag goes as far as Point says.
	To dom.Node
	// Text returns what to enter, the key to press, the option to select or the
	// way to scroll. It is given the host of the target's frame. Nil means none.
	Text  func(host string) (string, error)
	Files []string
	// Secret hides the text from screenshots.
	Secret bool
	// Before is called once the target can take the input, just before anything
	// is sent. Its error stops the input, and so does that of Text.
	Before func() error
}

// Plain is the Text of an input that holds no secret.
func Plain(text string) func(string) (string, error) {
	return func(string) (string, error) { return text, nil }
}

// NotSent reports an error after which the input was not sent and may be tried again.
func NotSent(err error) bool {
	_, blocked := errors.AsType[*ObstacleError](err)
	return blocked || errors.Is(err, ErrStale)
}

// Moving is the Reason of an obstacle that will pass by itself.
const Moving = "still moving"

// An ObstacleError is why an element cannot take input now. None was sent to it.
type ObstacleError struct {
	// Reason is such as "not visible", "disabled" or "covered".
	Reason string
	// Cover is the handle of the layer that lies over the element, or 0.
	Cover int64
}

func (o *ObstacleError) Error() string { return o.Reason }

// A Field is what an element holds.
type Field struct {
	// Value is a control's value, and any other element's text.
	Value   string `json:"value"`
	Checked bool   `json:"checked"`
	// Chosen is set for a native list that still has what was last selected in it.
	Chosen bool `json:"chosen"`
	// Complaint is why the browser has just refused to send the element's form.
	Complaint string `json:"complaint"`
}

// A File is a finished download.
type File struct {
	Name string
	Data []byte
}

// Send passes a request on to the network, and never sends it twice.
type Send func(*http.Request) (*http.Response, error)

// An Interceptor stands between a window and the network. It is called concurrently, for every request of every tab,
// frame and worker, and an error refuses the request. The browser does not repeat a request that failed.
type Interceptor func(r *http.Request, send Send) (*http.Response, error)

// State is what keeps a browser signed in. Its JSON is Playwright's storage state, with session storage added.
type State struct {
	Cookies []Cookie  `json:"cookies"`
	Origins []Storage `json:"origins"`
}

// Renewed returns s with the values that its cookies and entries have in a later
// state. It takes no new ones, which could be one job's drafts or notices.
func (s *State) Renewed(later *State) *State {
	renewed := &State{
		Cookies: renew(s.Cookies, later.Cookies, func(c Cookie) [3]string { return [3]string{c.Name, c.Domain, c.Path} }),
		Origins: slices.Clone(s.Origins),
	}
	name := func(item Item) string { return item.Name }
	for i, old := range s.Origins {
		for _, now := range later.Origins {
			if now.Origin == old.Origin {
				renewed.Origins[i] = Storage{old.Origin, renew(old.Local, now.Local, name), renew(old.Session, now.Session, name)}
			}
		}
	}
	return renewed
}

func renew[T any, K comparable](old, later []T, key func(T) K) []T {
	renewed := slices.Clone(old)
	for i, item := range old {
		if at := slices.IndexFunc(later, func(other T) bool { return key(other) == key(item) }); at >= 0 {
			renewed[i] = later[at]
		}
	}
	return renewed
}

// A Cookie belongs to one host, or to a whole domain if Domain begins with a dot.
type Cookie struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Domain string `json:"domain"`
	Path   string `json:"path"`
	// Expires is in Unix seconds. It is not positive for a cookie that lasts as long as the browser.
	Expires  float64 `json:"expires,omitzero"`
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"sameSite,omitempty"`
}

// Storage is what one origin keeps.
type Storage struct {
	Origin  string `json:"origin"`
	Local   []Item `json:"localStorage"`
	Session []Item `json:"sessionStorage,omitempty"`
}

// An Item is one entry of a Storage.
type Item struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}
