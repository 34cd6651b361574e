package browser

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/domsnapshot"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/page"
)

// capture returns the tab's frames as one tree. A live tree is for acting: it has handles, and what controls hold now
// in place of what the markup gave them. Neither kind holds a password.
func (t *tab) capture(ctx context.Context, address string, acting bool) (*dom.Page, error) {
	s, err := t.snapshot(ctx, acting)
	if err != nil {
		return nil, err
	}
	return t.treeOf(s, address, acting), nil
}

func (t *tab) treeOf(s *snapshot, address string, acting bool) *dom.Page {
	if redact := t.window.visit.Redact; redact != nil {
		address = redact(address)
		s.redact(redact)
	}
	if hooks := t.window.hooks; hooks != nil && hooks.Redact != nil {
		address = hooks.Redact(address)
		s.redact(hooks.Redact)
	}
	g := treeBuilder{snapshot: s, acting: acting, handles: acting || t.window.visit.Photograph, tree: dom.NewBuilder(address)}
	if len(g.Documents) == 0 {
		return g.tree.Page()
	}
	g.addDocument(&g.Documents[0], false)
	tree := g.tree.Page()
	tree.SetCharset(g.text(g.Documents[0].Charset))
	return tree
}

type treeBuilder struct {
	*snapshot

	acting, handles bool
	tree            *dom.Builder
	attrs           []dom.Attr
}

// An opened element is one whose children are being added.
type opened struct {
	node int32
	tag  string
	// faded is set below an element that is not seen, whatever its children's styles say.
	hidden, faded, pointer, clipped bool
	// folded is set in a tab or a section that a reader could open, which counts as seen.
	folded bool
}

func (g *treeBuilder) addDocument(d *snapshotDocument, faded bool) {
	g.tree.Base(g.text(d.BaseURL))
	boxes, nodes := boxesOf(d, g.acting), &d.Nodes
	skipped := make([]bool, len(nodes.Parent))
	stack := []opened{{faded: faded}}
	for i := int32(1); int(i) < len(nodes.Parent); i++ {
		if skipped[i] = skipped[nodes.Parent[i]] || nodes.Pseudo.has(i); skipped[i] {
			continue
		}
		for ; len(stack) > 1 && stack[len(stack)-1].node != nodes.Parent[i]; stack = stack[:len(stack)-1] {
			g.tree.Close()
		}
		parent := stack[len(stack)-1]
		switch nodes.Type[i] {
		case textNode, cdataNode:
			if parent.tag != "style" {
				g.tree.Text(g.text(nodes.Value[i]))
			}
		case elementNode:
			e := g.open(d, i, boxes[i], parent)
			stack = append(stack, e)
			if content := nodes.Content.get(i); content >= 0 {
				g.addDocument(&g.Documents[content], e.hidden)
				skipped[i] = true // the markup inside a frame element is never shown
			}
		default:
			skipped[i] = true
		}
	}
	for range stack[1:] {
		g.tree.Close()
	}
}

func (g *treeBuilder) open(d *snapshotDocument, i int32, b box, parent opened) opened {
	e := opened{node: i, tag: g.text(d.Nodes.Name[i]), pointer: g.style(b, styleCursor) == "pointer"}
	if e.tag == strings.ToUpper(e.tag) { // SVG's names, such as foreignObject, keep their case
		e.tag = strings.ToLower(e.tag)
	}
	// A see-through control often lies over the picture of one, so it can be acted on.
	e.faded = parent.faded || !g.acting && g.invisible(b)
	g.attributes(d, i, e.tag)
	isPanel := !g.acting && !parent.hidden && g.attr("role") == "tabpanel"
	e.folded = parent.folded || isPanel && !b.holds || !g.acting && e.tag == "details" && !g.has("open")
	visibility := g.style(b, styleVisibility)
	switch {
	case isPanel:
	case parent.folded && !b.holds:
		e.hidden = parent.hidden || g.has("hidden") ||
			strings.Contains(strings.ReplaceAll(g.attr("style"), " ", ""), "display:none")
	case b.holds:
		e.hidden = e.faded || visibility == "hidden" || visibility == "collapse" || visibility == "" && parent.hidden
	case parent.tag == "select" || parent.tag == "optgroup":
		e.hidden = parent.hidden // a closed list has no boxes
	default:
		e.hidden = true
	}
	display := g.style(b, styleDisplay)
	state := dom.State{
		Hidden: e.hidden,
		Block:  display != "" && !strings.HasPrefix(display, "inline") && display != "ruby" && display != "math",
		Struck: strings.Contains(g.style(b, styleDecoration), "line-through"),
	}
	if g.handles {
		state.Handle = d.Nodes.ID[i]
	}
	if g.acting {
		g.liveAttributes(d, i, e, parent)
		e.clipped = g.layoutAttributes(b, e.tag, parent.clipped)
	}
	g.tree.Open(e.tag, g.attrs, state)
	return e
}

func (g *treeBuilder) attributes(d *snapshotDocument, i int32, tag string) {
	g.attrs = g.attrs[:0]
	for pair := range slices.Chunk(d.Nodes.Attributes[i], 2) {
		if name := g.text(pair[0]); !strings.HasPrefix(name, page.Marks) {
			g.attrs = append(g.attrs, dom.Attr{Name: name, Value: g.text(pair[1])})
		}
	}
	if tag == "input" && g.isPassword() {
		g.set("value", "", false)
	}
}

func (g *treeBuilder) has(name string) bool {
	return slices.ContainsFunc(g.attrs, func(a dom.Attr) bool { return a.Name == name })
}

func (g *treeBuilder) attr(name string) string {
	if at := slices.IndexFunc(g.attrs, func(a dom.Attr) bool { return a.Name == name }); at >= 0 {
		return g.attrs[at].Value
	}
	return ""
}

func (g *treeBuilder) isPassword() bool { return strings.EqualFold(g.attr("type"), "password") }

func (g *treeBuilder) liveAttributes(d *snapshotDocument, i int32, e, parent opened) {
	switch value := g.text(max(d.Nodes.InputValue.get(i), d.Nodes.TextValue.get(i))); {
	case e.tag == "input" && g.isPassword():
		g.set(page.Filled, "", value != "")
	case e.tag == "input" || e.tag == "textarea":
		g.set("value", value, true)
		g.set("checked", "", d.Nodes.Checked.has(i))
	case e.tag == "option":
		g.set("selected", "", d.Nodes.Selected.has(i))
	case d.Nodes.Clickable.has(i) || e.pointer && !parent.pointer:
		g.set(page.Clickable, "", true)
	}
}

// set replaces an attribute of the element being opened, or removes it.
func (g *treeBuilder) set(name, value string, present bool) {
	g.attrs = slices.DeleteFunc(g.attrs, func(a dom.Attr) bool { return a.Name == name })
	if present {
		g.attrs = append(g.attrs, dom.Attr{Name: name, Value: value})
	}
}

// The computed styles that a snapshot holds for each box. Each one costs time,
// so those from styleCursor on are asked for only when they are needed.
const (
	styleDisplay = iota
	styleVisibility
	styleDecoration
	styleOpacity
	styleContent
	styleCursor
	stylePosition
	styleOverflow
	styleAnimation
	styleTransition
	styleTransform
)

var styleNames = []string{
	"display", "visibility", "text-decoration-line", "opacity", "content-visibility",
	"cursor", "position", "overflow-x", "animation-name", "transition-duration", "transform",
}

const elementNode, textNode, cdataNode, documentNode = 1, 3, 4, 9

// A snapshot is the part of DOMSnapshot.captureSnapshot's result that a tree
// needs. Numbers that stand for text are indexes into Strings, or -1.
type snapshot struct {
	Documents []snapshotDocument `json:"documents"`
	Strings   []string           `json:"strings"`
}

type snapshotDocument struct {
	BaseURL int32 `json:"baseURL"`
	Charset int32 `json:"encodingName"`
	// Nodes are in the order of the flat tree: shadow roots stand in for their hosts' children.
	Nodes struct {
		Parent     []int32   `json:"parentIndex"`
		Type       []int32   `json:"nodeType"`
		Name       []int32   `json:"nodeName"`
		Value      []int32   `json:"nodeValue"`
		ID         []int64   `json:"backendNodeId"`
		Attributes [][]int32 `json:"attributes"`
		TextValue  sparse    `json:"textValue"`
		InputValue sparse    `json:"inputValue"`
		Checked    sparse    `json:"inputChecked"`
		Selected   sparse    `json:"optionSelected"`
		Content    sparse    `json:"contentDocumentIndex"`
		Pseudo     sparse    `json:"pseudoType"`
		Clickable  sparse    `json:"isClickable"`
	} `json:"nodes"`
	Layout struct {
		Node   []int32   `json:"nodeIndex"`
		Styles [][]int32 `json:"styles"`
		// Bounds is decoded only for acting.
		Bounds json.RawMessage `json:"bounds"`
	} `json:"layout"`
}

// sparse lists, in order, the few nodes that have some property.
type sparse struct {
	Index []int32 `json:"index"`
	Value []int32 `json:"value"`
}

func (s sparse) has(node int32) bool {
	_, ok := slices.BinarySearch(s.Index, node)
	return ok
}

func (s sparse) get(node int32) int32 {
	if at, ok := slices.BinarySearch(s.Index, node); ok {
		return s.Value[at]
	}
	return -1
}

// snapshot takes one with the styles that the page turns out to need.
func (t *tab) snapshot(ctx context.Context, acting bool) (*snapshot, error) {
	for revealed := false; ; {
		styles := styleNames[:styleCursor]
		if acting {
			styles = styleNames[:styleAnimation]
		} else if t.fades {
			styles = styleNames
		}
		s := new(snapshot)
		params := domsnapshot.CaptureSnapshotParams{ComputedStyles: styles}
		if err := t.call(ctx, domsnapshot.CommandCaptureSnapshot, params, s); err != nil {
			return nil, err
		}
		switch {
		case !revealed && s.uses(styleContent, "auto"):
			revealed = true
			err := t.eachFrame(ctx, func(frame cdp.FrameID) error { return t.watcher(ctx, frame, nil, "reveal") })
			if err != nil {
				return nil, err
			}
		case !acting && !t.fades && s.uses(styleOpacity, "0"):
			t.fades = true
		default:
			return s, nil
		}
	}
}

// redact rewrites the texts and values of a snapshot. The names of tags, attributes and styles stay as they are.
func (s *snapshot) redact(rewrite func(string) string) {
	apply := func(indexes []int32) {
		for i := range indexes {
			if text := s.text(indexes[i]); text != "" {
				if clean := rewrite(text); clean != text {
					indexes[i], s.Strings = int32(len(s.Strings)), append(s.Strings, clean)
				}
			}
		}
	}
	for _, d := range s.Documents {
		apply(d.Nodes.Value)
		apply(d.Nodes.InputValue.Value)
		apply(d.Nodes.TextValue.Value)
		for _, attributes := range d.Nodes.Attributes {
			for i := 0; i < len(attributes); i += 2 {
				if s.text(attributes[i]) != "type" {
					apply(attributes[i+1 : i+2])
				}
			}
		}
	}
}

// uses reports whether any box has a style's value.
func (s *snapshot) uses(style int, value string) bool {
	has := func(styles []int32) bool { return s.style(box{styles: styles}, style) == value }
	return slices.ContainsFunc(s.Documents, func(d snapshotDocument) bool { return slices.ContainsFunc(d.Layout.Styles, has) })
}

func (s *snapshot) text(index int32) string {
	if index < 0 {
		return ""
	}
	return s.Strings[index]
}

func (s *snapshot) style(b box, which int) string {
	if which >= len(b.styles) {
		return ""
	}
	return s.text(b.styles[which])
}

// invisible reports a see-through box that shows no sign of being about to fade or slide in.
func (s *snapshot) invisible(b box) bool {
	return s.style(b, styleOpacity) == "0" && s.style(b, styleAnimation) == "none" &&
		s.style(b, styleTransition) == "0s" && s.style(b, styleTransform) == "none"
}

// A box is how a node is drawn.
type box struct {
	styles []int32 // nil for a node with no box of its own
	// holds is set when the node or anything below it has a box.
	holds bool
	// bounds are its left edge, top edge, width and height.
	bounds [4]float32
}

func boxesOf(d *snapshotDocument, placed bool) []box {
	boxes := make([]box, len(d.Nodes.Parent))
	var bounds [][4]float32
	if placed {
		_ = json.Unmarshal(d.Layout.Bounds, &bounds) // without them, the boxes are empty
	}
	for i, node := range d.Layout.Node {
		if len(boxes[node].styles) == 0 {
			if boxes[node].styles = d.Layout.Styles[i]; i < len(bounds) {
				boxes[node].bounds = bounds[i]
			}
		}
		for ; node >= 0 && !boxes[node].holds; node = d.Nodes.Parent[node] {
			boxes[node].holds = true
		}
	}
	return boxes
}
