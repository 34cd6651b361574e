package browser

import (
	"context"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/domsnapshot"
)

// The computed styles that a snapshot holds for each box. Each one costs time,
// so those from styleCursor on are asked for only when they are needed.
const (
	styleDisplay = iota
	styleVisibility
	styleDecoration
	styleOpacity
	styleContent
	styleCursor
	styleAnimation
	styleTransition
	styleTransform
)

var styleNames = []string{
	"display", "visibility", "text-decoration-line", "opacity", "content-visibility",
	"cursor", "animation-name", "transition-duration", "transform",
}

const elementNode, textNode, cdataNode = 1, 3, 4

// A snapshot is the part of DOMSnapshot.captureSnapshot's result that a tree
// needs. Numbers that stand for text are indexes into Strings, or -1.
type snapshot struct {
	Documents []snapshotDocument `json:"documents"`
	Strings   []string           `json:"strings"`
}

type snapshotDocument struct {
	BaseURL int32 `json:"baseURL"`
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
		if err := t.call(ctx, domsnapshot.CommandCaptureSnapshot, domsnapshot.CaptureSnapshotParams{ComputedStyles: styles}, s); err != nil {
			return nil, err
		}
		switch {
		case !revealed && s.uses(styleContent, "auto"):
			revealed = true
			err := t.eachFrame(ctx, func(frame cdp.FrameID) error {
				return t.run(ctx, frame, nil, `function () { window[Symbol.for("rote")]?.reveal() }`)
			})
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
	return slices.ContainsFunc(s.Documents, func(d snapshotDocument) bool {
		return slices.ContainsFunc(d.Layout.Styles, func(styles []int32) bool { return s.style(box{styles: styles}, style) == value })
	})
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
}

func boxesOf(d *snapshotDocument) []box {
	boxes := make([]box, len(d.Nodes.Parent))
	for i, node := range d.Layout.Node {
		if len(boxes[node].styles) == 0 {
			boxes[node].styles = d.Layout.Styles[i]
		}
		for ; node >= 0 && !boxes[node].holds; node = d.Nodes.Parent[node] {
			boxes[node].holds = true
		}
	}
	return boxes
}
