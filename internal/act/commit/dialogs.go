package commit

import (
	"slices"
	"strings"
	"sync"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// sureWords are those of a question that only asks whether the user is sure.
//
//nolint:misspell // not all are English
var sureWords = strings.Fields(`are you sure want wish to do really this these the a it proceed continue confirm please
	ok go on now would like record item entry form changes selected action cannot can t be undone
	sind sie sicher wollen möchten wirklich dass diesen diese dieses den die das eintrag datensatz änderungen
	fortfahren bitte bestätigen
	êtes vous sûr sûre de voulez vouloir vraiment ce cet cette le la les l élément modifications continuer confirmer
	está estás seguro segura que desea deseas quiere quieres realmente este esta el los registro cambios continuar confirmar
	sei sicuro di voler vuoi davvero questo questa il continuare confermi tem certeza deseja o
	weet u je zeker dat wilt dit deze het doorgaan är du säker på att vill czy na pewno chcesz вы уверены что хотите продолжить`)

// sureEndings are the same for scripts that put no spaces between words.
var sureEndings = strings.NewReplacer("してもよろしいですか", " ", "してよろしいですか", " ", "よろしいですか", " ", "しますか", " ", "します", " ", "本当に", " ",
	"确定要", " ", "确定", " ", "確定要", " ", "確定", " ", "吗", " ", "嗎", " ", "하시겠습니까", " ")

// Dialogs answers a window's alerts, confirms and prompts, and keeps what they said. It is safe for concurrent use.
type Dialogs struct {
	gate *Gate
	rule string

	mu sync.Mutex
	// refuse holds the texts that make a dialog be dismissed, whatever the rule, and accept those that are foreseen.
	refuse, accept []string
	// about holds the words for what is being done, which a question may repeat.
	about []string
	said  []string
}

// NewDialogs returns the rule of a task. A question that it does not foresee stops the gate.
func NewDialogs(t *task.Task, gate *Gate) *Dialogs { return &Dialogs{gate: gate, rule: t.Dialogs} }

// Answer reports whether to accept a dialog. One that asks has a choice, which an alert has not.
func (d *Dialogs) Answer(message string, asks bool) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if message = dom.Squeeze(message); len(d.said) < tab.MaxNotes {
		d.said = append(d.said, message)
	}
	says := func(text string) bool { return outline.Count(message, text) > 0 }
	switch {
	case slices.ContainsFunc(d.refuse, says):
		return false
	case !asks:
		return true
	case slices.ContainsFunc(d.accept, says), d.rule == "accept", d.rule == "" && d.restates(message):
		d.gate.locked(func() { d.gate.cause.sends = true })
		return true
	case d.rule == "":
		// The page may take Cancel for an answer and send all the same.
		d.gate.stop(fault.New(fault.UnknownQuestion, "a dialog asked %.300q, which the task does not foresee. "+
			"To answer OK, add `accept:` with some of its words to the step or the task. "+
			"To fail the row, add them under `reject:`", message))
	}
	return false
}

// restates reports a question that has no words but those of "Are you sure?" and of what is being done.
func (d *Dialogs) restates(message string) bool {
	words := func(text string) []string { return literal.Words(strings.ToLower(text)) }
	about := words(strings.Join(d.about, " "))
	return !slices.ContainsFunc(words(sureEndings.Replace(message)), func(w string) bool {
		return !slices.Contains(sureWords, w) && !slices.Contains(about, w) && !slices.Contains(about, w+"s")
	})
}

// begin starts a step, for which no dialog has said anything yet.
func (d *Dialogs) begin(refuse, accept []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.refuse, d.accept, d.said = refuse, accept, nil
}

// Messages returns what the step's dialogs have said.
func (d *Dialogs) Messages() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.said)
}
