package actjob

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/exam"
	"github.com/rote/rote/internal/llm/small"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/learned"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

// memory is the actor.Memory of one job on one site. Its waits hold no slot, and its failures put the job back.
type memory struct {
	store *learned.Store
	plans *learned.Plans[actor.Plan]
	job   *queue.Job
	site  string
}

// siteOf is stored with what is learned, so it must stay as it is.
func siteOf(address string) string {
	u, err := weburl.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + task.Host(address)
}

func (m memory) key(step actor.StepKey) learned.Key {
	return learned.Key{Task: m.job.Task.Name, Site: m.site, Instruction: step.Instruction, Place: step.Place}
}

func (m memory) Plans(ctx context.Context, step actor.StepKey, fresh bool) ([]actor.Plan, error) {
	found, err := m.plans.Load(ctx, m.key(step), fresh)
	return found, queue.StorageFault(err)
}

func (m memory) Lock(ctx context.Context, step actor.StepKey) (unlock func(), err error) {
	m.job.Idle(func() { unlock, err = m.store.Lock(ctx, m.key(step)) })
	return unlock, queue.StorageFault(err)
}

func (m memory) Save(ctx context.Context, step actor.StepKey, plan actor.Plan) error {
	return m.plans.Save(ctx, m.key(step), plan)
}

// A blank is an answer in which the model found nothing to do. For blankLife it is given again to the very same
// question, so that a dead step does not cost a call for every row.
type blank struct {
	choice page.Choice
	at     time.Time
}

const (
	blankLife    = 5 * time.Minute
	cachedBlanks = 256
)

// An advisor answers one actor's questions, from memory or else from the model, and adds up what that costs.
type advisor struct {
	memory
	panel    *exam.Panel
	models   []*llm.Client
	log      *zerolog.Logger
	blanks   *lru.Cache[[sha256.Size]byte, blank]
	redactor *redactor

	meter exam.Meter
	// unknown is the site's answer to a commit, if its meaning is not known.
	unknown *commit.Case
}

// ask has the model choose what to do on a page.
func (a *advisor) ask(ctx context.Context, q page.Question) (page.Choice, error) {
	if len(a.models) == 0 {
		return page.Choice{}, fault.New(fault.NoModel, "nothing that was learned fits this page, and no model is set up: "+
			"set OPENAI_API_KEY or OPENAI_BASE_URL, or write the step by role and name, as `rote observe` lists them")
	}
	encoded, _ := json.Marshal(q) // plain values
	key := sha256.Sum256(encoded)
	if before, ok := a.blanks.Get(key); ok && time.Since(before.at) < blankLife {
		return before.choice, nil
	}
	var choice page.Choice
	isBlank := func() bool { return len(choice.Actions) == 0 && choice.More == "" && (!q.Goal || !choice.Done) }
	subject := exam.Steps
	if q.Goal {
		subject = exam.Goals
	}
	err := a.panel.Try(ctx, a.models, subject, &a.meter, func(m exam.Model) (err error) {
		act := llm.Act
		if m.Small {
			act = small.Act
		}
		if choice, err = act(ctx, m.Ask, q); err == nil && isBlank() && !choice.Done {
			return exam.ErrPass
		}
		return err
	})
	if err == nil && isBlank() {
		a.blanks.Add(key, blank{choice, time.Now()})
	}
	return choice, err
}

// judge returns the known answer that a site's answer is like, and asks the model about one that is new.
func (a *advisor) judge(ctx context.Context, c commit.Case) (outcome.Example, error) {
	c.Step = a.redactor.redact(c.Step)
	key := a.key(actor.StepKey{Instruction: c.Step})
	recall := func() (outcome.Example, error) {
		known, err := learned.Outcomes[outcome.Example](ctx, a.store, key)
		return outcome.Judge(c.Answer, known), queue.StorageFault(err)
	}
	known, err := recall()
	if err == nil && known.Meaning == outcome.Unknown && c.Ask && len(a.models) > 0 && len(c.Answer.Said()) > 0 {
		var unlock func()
		if unlock, err = a.Lock(ctx, actor.StepKey{Instruction: "the outcome of " + c.Step}); err != nil {
			return known, err
		}
		defer unlock()
		if known, err = recall(); err == nil && known.Meaning == outcome.Unknown {
			known, err = a.askOutcome(ctx, key, c.Answer)
		}
	}
	if known.Meaning == outcome.Unknown {
		a.unknown = &c
	}
	return known, err
}

// askOutcome leaves the answer to a person if the model cannot be asked, cannot tell, or does not quote the site.
func (a *advisor) askOutcome(ctx context.Context, step learned.Key, answer outcome.Answer) (e outcome.Example, err error) {
	// A wrong meaning loses a record or has it sent twice, so the strongest model gives it.
	var said llm.Verdict
	err = a.panel.Try(ctx, a.models[len(a.models)-1:], exam.Outcomes, &a.meter, func(m exam.Model) (err error) {
		said, err = llm.Outcome(ctx, m.Ask, step.Instruction, answer.Status, answer.FormStays, answer.Said())
		return err
	})
	if err != nil {
		a.log.Warn().Err(err).Int64("job", a.job.ID).Msg("the model could not judge an outcome")
		return e, ctx.Err()
	}
	if m := outcome.Meaning(said.Outcome); (m == outcome.Saved || m == outcome.Refused) && answer.Quotes(said.Quote) {
		e = outcome.Example{Answer: answer, Meaning: m, Quote: said.Quote}
		err = a.store.SaveOutcome(ctx, step, answer, said.Outcome, said.Quote)
	}
	return e, queue.StorageFault(err)
}
