package browser

import (
	"cmp"
	"context"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/keys"
)

const shift = keys.Shift

var unidentified = &kb.Key{Key: "Unidentified", Windows: 229}

// parseKey reads a key with its modifiers, such as "Enter" or "Control+A".
func parseKey(chord string) (key *kb.Key, modifiers int, err error) {
	name, modifiers := keys.Split(chord)
	if strings.EqualFold(name, "Enter") {
		name = "\r"
	}
	if modifiers&^shift != 0 {
		name = strings.ToLower(name)
	}
	if r, size := utf8.DecodeRuneInString(name); size == len(name) && kb.Keys[r] != nil {
		return kb.Keys[r], modifiers, nil
	}
	for _, key := range kb.Keys {
		if len(name) > 1 && strings.EqualFold(key.Key, name) {
			return key, modifiers, nil
		}
	}
	return nil, 0, fault.New(fault.BadInput, "%q is not a key; write it as Enter, Tab, ArrowDown or Control+A", chord)
}

func (t *tab) press(ctx context.Context, chord string) error {
	key, modifiers, err := parseKey(chord)
	if err != nil {
		return err
	}
	return t.stroke(ctx, key, modifiers)
}

// tap presses a key without the character that it would enter, so that the browser does nothing of its own with it.
func (t *tab) tap(ctx context.Context, chord string) error {
	key, modifiers, err := parseKey(chord)
	if err != nil {
		return err
	}
	return cmp.Or(t.key(ctx, "rawKeyDown", key, modifiers), t.key(ctx, "keyUp", key, modifiers))
}

// selectAll returns the keys by which an editor selects all of its text.
func selectAll() string {
	if runtime.GOOS == "darwin" {
		return "Meta+A"
	}
	return "Control+A"
}

func (t *tab) stroke(ctx context.Context, key *kb.Key, modifiers int) error {
	if key.Shift {
		modifiers |= shift
	}
	down := "rawKeyDown"
	if key.Print && (modifiers&^shift == 0 || key.Key == "Enter") {
		down = "keyDown"
	}
	if err := t.key(ctx, down, key, modifiers); err != nil {
		return err
	}
	return t.key(ctx, "keyUp", key, modifiers)
}

func (t *tab) key(ctx context.Context, kind string, key *kb.Key, modifiers int) error {
	params := map[string]any{"type": kind, "key": key.Key, "code": key.Code, "windowsVirtualKeyCode": key.Windows,
		"modifiers": modifiers}
	if kind == "keyDown" {
		params["text"], params["unmodifiedText"] = key.Text, key.Unmodified
	}
	return t.call(ctx, input.CommandDispatchKeyEvent, params, nil)
}

// insert enters a text between the events of a key that does nothing, as many fields listen for keys and not for input.
func (t *tab) insert(ctx context.Context, key *kb.Key, text string) error {
	return cmp.Or(t.key(ctx, "rawKeyDown", key, 0),
		do(ctx, t.session, input.InsertText, input.InsertTextParams{Text: text}), t.key(ctx, "keyUp", key, 0))
}

// typeText presses a key for each character that has one. A line break or tab
// is inserted as text, as its key would send the form or leave the field.
func (t *tab) typeText(ctx context.Context, text string) (err error) {
	for _, r := range text {
		if key := kb.Keys[r]; key != nil && r >= ' ' && r <= '~' {
			err = t.stroke(ctx, key, 0)
		} else {
			err = t.insert(ctx, &kb.Key{Key: string(r)}, string(r))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
