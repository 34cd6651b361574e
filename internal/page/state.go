package page

import "slices"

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
