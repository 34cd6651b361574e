package task

import "slices"

// A verb is a kind of step.
type verb struct {
	key    string
	given  bool
	target *Target
	// needs and allows list the further keys that a step of this kind must and may have. See [Step.checkKeys].
	needs, allows string
}

// verbs returns the kinds of step whose key is given; a checked step has at most one.
// A new kind takes a field in [Step] and a line here.
func (s *Step) verbs() []verb {
	const sends = "commit repeatable accept first_of " // for a step that can make the page send something
	return slices.DeleteFunc([]verb{
		{"act", s.Act != "", nil, "", sends + "verify vision"},
		{"back", s.Back, nil, "", "repeatable first_of"},
		{"check", s.Check != nil, s.Check, "", sends + "value"},
		{"click", s.Click != nil, s.Click, "", sends},
		{"compute", s.Compute != "", nil, "as", ""},
		{"double_click", s.DoubleClick != nil, s.DoubleClick, "", sends},
		{"download", s.Download != nil, s.Download, "", sends},
		{"drag", s.Drag != nil, s.Drag, "to", sends},
		{"extract", s.Extract != "", nil, "as", "schema from vision"},
		{"fail", s.Fail != "", nil, "", ""},
		{"fill", s.Fill != nil, s.Fill, "value", sends + "verify"},
		{"for_each", s.ForEach != "", nil, "steps", "as"},
		{"for_each_match", s.ForEachMatch != nil, s.ForEachMatch, "steps", "as key limit next reopen"},
		{"goto", s.Goto != "", nil, "", "commit repeatable first_of"},
		{"hover", s.Hover != nil, s.Hover, "", "repeatable"},
		{"pdf", s.PDF != "", nil, "", ""},
		{"press", s.Press != "", s.On, "", sends + "on"},
		{"read", s.Read != nil, s.Read, "as", "attribute pattern"},
		{"read_url", s.ReadURL, nil, "as", "pattern"},
		{"repeat", len(s.Repeat) > 0, nil, "until", "limit"},
		{"right_click", s.RightClick != nil, s.RightClick, "", sends},
		{"screenshot", s.Screenshot != "", nil, "", ""},
		{"scroll", s.Scroll != nil, s.Scroll, "", "repeatable value"},
		{"select", s.Select != nil, s.Select, "value", sends + "verify"},
		{"skip", s.Skip != "", nil, "", ""},
		{"steps", s.ForEach == "" && s.ForEachMatch == nil && len(s.Steps) > 0, nil, "steps", ""},
		{"type", s.Type != nil, s.Type, "value", sends + "verify"},
		{"uncheck", s.Uncheck != nil, s.Uncheck, "", sends},
		{"upload", s.Upload != nil, s.Upload, "value", sends + "verify"},
		{"wait", s.Wait != nil, nil, "", ""},
	}, func(v verb) bool { return !v.given })
}

func (s *Step) verb() verb {
	switch verbs := s.verbs(); {
	case len(verbs) > 0:
		return verbs[0]
	case len(s.FirstOf) > 0:
		return verb{key: "first_of", needs: "first_of"}
	}
	return verb{key: "expect"}
}

// Verb returns the key that says what a checked step does, and its target if
// it has one. For a step that only waits to see something, the key is "expect" or "first_of".
func (s *Step) Verb() (string, *Target) {
	v := s.verb()
	return v.key, v.target
}
