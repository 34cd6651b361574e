package task

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Watch says how a run is compared with the runs before it, and which changes matter.
type Watch struct {
	// Key names the fields, or input columns, that identify a record. Without
	// one, a page's only record is known by its page, and one of a list by all its values.
	Key []string `json:"key,omitempty"`
	// Fields are those whose changes count. Empty means all.
	Fields []string `json:"fields,omitempty"`
	// Changes are the kinds that count: added, removed, changed. Empty means all.
	Changes []string `json:"changes,omitempty"`
	// OnlyNew reports just the records that no earlier run has seen.
	OnlyNew bool `json:"only_new,omitempty"`
	// Keywords keep the records that hold one of them, in any letter case.
	Keywords []string `json:"keywords,omitempty"`
	// Thresholds are by numeric field.
	Thresholds map[string]Threshold `json:"thresholds,omitempty"`
}

// A Threshold filters changes by a number.
type Threshold struct {
	// Above and Below keep the records whose value lies past them.
	Above *float64 `json:"above,omitempty"`
	Below *float64 `json:"below,omitempty"`
	// By and ByPercent are how far the value must move before it counts as changed. Small moves add up.
	By        float64 `json:"by,omitempty"`
	ByPercent float64 `json:"by_percent,omitempty"`
}

// A Notice sends events to a webhook, or to a channel that workers' settings name.
type Notice struct {
	// Webhook is a URL that is sent each event, signed as Standard Webhooks says.
	Webhook string `json:"webhook,omitempty"`
	// Channel is the NAME of a worker's ROTE_CHANNEL_<NAME>, for email or chat.
	Channel string `json:"channel,omitempty"`
	// Events are among finished, changes, health, in_doubt and approval. Empty
	// means all, less finished if the task watches for changes.
	Events []string `json:"events,omitempty"`
}

var (
	changeKinds = []string{"added", "removed", "changed"}
	topics      = []string{"finished", "changes", "health", "in_doubt", "approval"}
)

// Records returns the shape of one record, and the name of the field that lists the records, if any does: a page holds
// one record, unless its schema is a list or an object that has nothing but one list of objects.
func (s *Shape) Records() (record *Shape, field string) {
	switch {
	case s.Kind == List:
		return s.Item, ""
	case len(s.Fields) == 1 && s.Fields[0].Kind == List && s.Fields[0].Item.Kind == Object:
		return s.Fields[0].Item, s.Fields[0].Name
	}
	return s, ""
}

func (w *Watch) check(t *Task) error {
	if w == nil {
		return nil
	}
	p := at("watch")
	if t.Shape() == nil {
		return p.errorf("needs a `schema`")
	}
	record, _ := t.ResultShape().Records()
	names := record.names()
	if err := cmp.Or(among(p.at("key"), w.Key, slices.Concat(names, t.Variables())),
		among(p.at("fields"), w.Fields, names), among(p.at("changes"), w.Changes, changeKinds)); err != nil {
		return err
	}
	if w.OnlyNew && len(w.Changes) > 0 {
		return p.at("only_new").errorf("cannot be used with `changes`")
	}
	for _, name := range slices.Sorted(maps.Keys(w.Thresholds)) {
		if field := record.Field(name); field == nil || field.Kind != Number && field.Kind != Integer {
			return p.at("thresholds", name).errorf("not a numeric field of the record")
		}
		if limit := w.Thresholds[name]; limit.By < 0 || limit.ByPercent < 0 || limit == (Threshold{}) {
			return p.at("thresholds", name).errorf("needs above, below, or a positive by or by_percent")
		}
	}
	return nil
}

func checkNotices(notices []Notice) error {
	for i, n := range notices {
		p := at("notify", i)
		if (n.Webhook == "") == (n.Channel == "") {
			return p.errorf("needs either `webhook` or `channel`")
		}
		if strings.ContainsAny(n.Channel, ":/ ") {
			return p.at("channel").errorf("must be a name; put its URL in the workers' ROTE_CHANNEL_<NAME>")
		}
		if _, err := cleanURL(n.Webhook); n.Webhook != "" && (err != nil || !strings.Contains(n.Webhook, "://")) {
			return p.at("webhook").errorf("must be a URL that starts with http:// or https://, without a password")
		}
		if err := among(p.at("events"), n.Events, topics); err != nil {
			return err
		}
	}
	return nil
}

func among(p path, words, known []string) error {
	for i, word := range words {
		if !slices.Contains(known, word) {
			return p.at(i).errorf("%q is not known here%s", word, suggest(word, known))
		}
	}
	return nil
}
