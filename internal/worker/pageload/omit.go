package pageload

import (
	"context"

	"github.com/rote/rote/internal/skip"
	"github.com/rote/rote/internal/worker/login"
)

// RenderWithout loads the page in the browser with some scripts left out, and studies that load if asked to. The page is
// not kept as the target's, so whatever needs that still gets it in full. It is nil, with no error, if a full load may
// fare better.
func (t *Target) RenderWithout(ctx context.Context, omit *skip.Omission, study bool) (*Page, error) {
	l, o := t.Loader, renderOptions{scroll: t.Task.Scroll, study: study, omit: omit}
	p, err := l.signedIn(ctx, t.Job, t.URL, func(s *login.Session) (*Page, error) { return l.render(ctx, t.Job, t.URL, o, s) })
	switch {
	case waits(err) || ctx.Err() != nil:
		return nil, err
	case err != nil || p == nil || p.anonymous || p.maybeNotHTML || p.CutShort != "" || p.Study == nil:
		return nil, nil //nolint:nilnil,nilerr // the full load meets the fault again, if it is the page's
	}
	return p, nil
}
