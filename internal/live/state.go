package live

// State is what keeps a browser signed in. Its JSON is Playwright's storage
// state, with session storage added.
type State struct {
	Cookies []Cookie  `json:"cookies"`
	Origins []Storage `json:"origins"`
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
