package exam

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/exams"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// A Panel holds a worker's models, and lets only those that have passed answer a job's questions.
type Panel struct {
	first *llm.Client
	db    *pgxpool.Pool
	log   zerolog.Logger
	off   bool
	kinds []string

	// busy is held while a small model works on one page, whose start its server then need not read again.
	busy chan struct{}

	mu     sync.Mutex
	grades map[graded]*grade
}

type graded struct {
	model   *llm.Client
	subject Subject
}

type grade struct {
	lock chan struct{}
	exams.Grade
	at time.Time
}

// Recheck is how long a grade is kept in memory. After that, another model may be behind the name, or a new grade stored.
const Recheck = 10 * time.Minute

// NewPanel returns the panel of the first model and of those stronger ones that settings and tasks name.
func NewPanel(first *llm.Client, db *pgxpool.Pool, s settings.Settings, log zerolog.Logger) *Panel {
	p := &Panel{first: first, db: db, log: log, busy: make(chan struct{}, 1), grades: map[graded]*grade{}}
	p.off, p.kinds = settings.ModelExam.Get(s) == "off", []string{settings.ModelPrompts.Get(s)}
	if p.kinds[0] == "auto" {
		p.kinds = []string{Large, Small}
	}
	return p
}

// Models returns those that may answer for a task, weakest first.
func (p *Panel) Models(t *task.Task) (models []*llm.Client) {
	stronger := p.first.Stronger()
	if t.StrongModel != "" {
		stronger = p.first.Named(t.StrongModel)
	}
	if p.first.Ready() {
		models = append(models, p.first)
	}
	if stronger != nil && stronger != p.first && stronger.Ready() {
		models = append(models, stronger)
	}
	return models
}

// Prompts returns the kinds of prompt that a model may be given.
func (p *Panel) Prompts() []string { return p.kinds }

// A Meter adds up what one job spends on models.
type Meter struct {
	llm.Usage

	// Reserve is asked before each call but for those of an exam, and can refuse it.
	Reserve func(context.Context) error
}

// A Model is one that has passed in a subject.
type Model struct {
	Ask llm.Ask
	// Small is set if it needs small prompts.
	Small bool
}

// ErrPass is what work returns to have the next model try. If there is none, the work stands as it is.
var ErrPass = errors.New("left to a stronger model")

// Try does some work with each model in turn, until one has passed the exam and does not fail at it.
func (p *Panel) Try(ctx context.Context, models []*llm.Client, subject Subject, meter *Meter, work func(Model) error) error {
	if len(models) == 0 {
		models = []*llm.Client{p.first} // which says what is missing
	}
	var failed, tooWeak error
	for _, c := range models {
		g, err := p.gradeOf(ctx, c, subject, meter)
		if err != nil {
			return err
		}
		if g.Prompts == "" {
			tooWeak = fault.New(fault.ModelTooWeak, "the model %s is too weak to be trusted with %s: in rote's exam, %s. "+
				"Use a larger model; `rote doctor` gives the exam again", c.Model(), subject, g.Mistake)
			continue
		}
		failed = p.do(ctx, Model{meter.asking(c, meter.Reserve), g.Prompts == Small}, c.Local(), work)
		if !isModelsFault(failed) && !errors.Is(failed, ErrPass) {
			return failed
		}
	}
	if errors.Is(failed, ErrPass) {
		return nil
	}
	return cmp.Or(failed, tooWeak)
}

func (p *Panel) do(ctx context.Context, m Model, local bool, work func(Model) error) error {
	if m.Small && local {
		select {
		case p.busy <- struct{}{}:
			defer func() { <-p.busy }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return work(m)
}

func (m *Meter) asking(c *llm.Client, reserve func(context.Context) error) llm.Ask {
	return func(ctx context.Context, q llm.Question) (llm.Answer, error) {
		if reserve != nil {
			if err := reserve(ctx); err != nil {
				return llm.Answer{}, err
			}
		}
		answer, err := c.Ask(ctx, q)
		m.Add(answer.Usage)
		return answer, err
	}
}

func (p *Panel) gradeOf(ctx context.Context, c *llm.Client, subject Subject, meter *Meter) (exams.Grade, error) {
	if p.off || !c.Ready() {
		return exams.Grade{Prompts: p.kinds[0]}, nil
	}
	p.mu.Lock()
	g := p.grades[graded{c, subject}]
	if g == nil {
		g = &grade{lock: make(chan struct{}, 1)}
		p.grades[graded{c, subject}] = g
	}
	p.mu.Unlock()
	select {
	case g.lock <- struct{}{}:
		defer func() { <-g.lock }()
	case <-ctx.Done():
		return exams.Grade{}, ctx.Err()
	}
	if time.Since(g.at) > Recheck {
		taken, err := p.examine(ctx, c, subject, meter, false)
		if err != nil {
			return taken, err
		}
		g.Grade, g.at = taken, time.Now()
	}
	return g.Grade, nil
}

// Retake gives a model the exam in a subject whether or not it has taken it, and stores the grade.
func (p *Panel) Retake(ctx context.Context, c *llm.Client, subject Subject) (exams.Grade, error) {
	return p.examine(ctx, c, subject, &Meter{}, true)
}

// examine returns the stored grade, or else gives the exam while other workers wait.
func (p *Panel) examine(ctx context.Context, c *llm.Client, subject Subject, meter *Meter, again bool) (exams.Grade, error) {
	var g exams.Grade
	key, ask := exams.Key{Model: c.Identity(), Subject: string(subject), Edition: edition}, meter.asking(c, nil)
	if len(p.kinds) == 1 {
		key.Subject += " with " + p.kinds[0] + " prompts"
	}
	if c.Local() {
		// A local server may run any model under any name, so ask which it is. That also loads it before it is timed.
		ready := llm.Question{Name: "ready", Schema: llm.Object("ok", llm.OneOf("yes")), User: `Reply {"ok":"yes"}`}
		ready.MaxTokens = 20
		answer, err := ask(ctx, ready)
		if err != nil && !isModelsFault(err) || mayFitLater(err) {
			return g, err
		}
		key.Model += ", " + answer.Model
	}
	unlock, err := exams.Lock(ctx, p.db, key)
	if err != nil {
		return g, queue.StorageFault(err)
	}
	defer unlock()
	if stored, err := exams.Load(ctx, p.db, key); err != nil {
		return g, queue.StorageFault(err)
	} else if stored != nil && !again {
		return *stored, nil
	}
	p.log.Info().Str("model", c.Model()).Msgf("examining the model on %s, once", subject)
	g, final, err := sit(ctx, ask, subject, p.kinds, c.Local())
	if err != nil || !final {
		return g, err
	}
	if g.Prompts == "" {
		p.log.Warn().Str("model", c.Model()).Msgf("the model is too weak to be trusted with %s: %s", subject, g.Mistake)
	}
	return g, queue.StorageFault(exams.Save(ctx, p.db, key, g))
}
